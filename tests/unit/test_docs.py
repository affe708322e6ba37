"""The manual names only what exists."""

import re

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import specs
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings

from tests.scenarios.harness import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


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
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in read("README.md")]


@pytest.mark.parametrize("name", classes.ALL)
def test_a_class_has_its_playbook_example_and_rows(name):
    assert f"__gpu_only_class: {name}\n" in read(f"playbooks/{name}.yml")
    node_class = classes.ALL[name]
    asked = node_class.proof.request(settings.read({}.get)[0]) or [node_class.registers[0].rstrip("*")]
    assert all(resource in read(f"examples/{name}.yml") for resource in asked)
    assert all(f"\n| `{name}` |" in read(page) for page in ("docs/classes.md", "README.zh.md"))
