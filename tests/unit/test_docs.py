"""The manual names only what exists."""

import re

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import specs
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings

from tests.manual import OUTPUT, PAGES
from tests.scenarios.harness.hosts import ROOT

pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pages
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor


@pages
def test_variables_and_playbooks_exist(page):
    known = {*specs.options(), *classes.ALL, "gpu_node_facts", *re.findall(r"gpu_awx_\w+", read("awx/load.yml"))}
    assert set(re.findall(r"(?<![\w/.])gpu_\w+", read(page))) <= known
    assert all((ROOT / path).exists() for path in re.findall(r"playbooks/[a-z_]+\.yml", read(page)))


def test_the_readme_lists_every_page():
    assert not [page for page in ROOT.glob("docs/**/*.md") if f"({page.relative_to(ROOT)})" not in read("README.md")]


@pages
def test_terminal_output_names_the_run_that_checks_it(page):
    marks = [mark for mark, _indent, _text in OUTPUT.findall(read(page))]
    assert len(marks) == read(page).count("```text")
    assert all(f'assert_shown("{mark}"' in read("tests/scenarios/test_manual.py") for mark in marks)


def test_both_readmes_show_the_same_output():
    assert OUTPUT.findall(read("README.md")) == OUTPUT.findall(read("README.zh.md")) != []


def test_the_changelog_starts_with_this_version():
    assert re.search("^## (.*)", read("CHANGELOG.md"), re.M)[1] == yaml.safe_load(read("galaxy.yml"))["version"]


@pytest.mark.parametrize("name", classes.ALL)
def test_a_class_has_its_playbook_example_and_rows(name):
    assert f"__gpu_only_class: {name}\n" in read(f"playbooks/{name}.yml")
    node_class = classes.ALL[name]
    asked = node_class.proof.request(settings.read({}.get)[0]) or [node_class.registers[0].rstrip("*")]
    assert all(resource in read(f"examples/{name}.yml") for resource in asked)
    assert f"\n| `{name}` |" in read("README.zh.md")


@pytest.mark.parametrize("name", classes.ALL)
def test_a_class_has_a_section_with_an_inventory_and_its_example_pod(name):
    section = read("docs/reference/classes.md").partition(f"\n## `{name}`\n")[2].partition("\n## ")[0]
    assert f"gpu_class={name}" in section
    shown = [each for block in re.findall("```yaml\n(.*?)```", section, re.S) for each in yaml.safe_load_all(block)]
    assert all(each in shown for each in yaml.safe_load_all(read(f"examples/{name}.yml")))
