"""What Ansible's own commands make of our playbooks and roles. None of these runs contacts a host."""

import json
import os
import re
import subprocess
import sys

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import HOST_LAYERS, LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import specs

from tools.collection import ROOT

PLAYBOOKS = ROOT / "playbooks"
INVENTORY = """
[kube_control_plane]
cp1
[kube_node]
gpu1 gpu_class=exclusive
gpu2 kind=MPS gpu_class="{{ kind | trim }}"
share1 gpu_class=gpushare
web1
[all:vars]
ansible_ssh_executable=/bin/false
"""
INSTALLED = {"ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}


def ansible(*words, cwd=ROOT, **variables):
    env = {key: value for key, value in os.environ.items() if not key.startswith("ANSIBLE_")} | variables
    command = [sys.executable, "-m", "ansible", *map(str, words)]
    done = subprocess.run(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def hosts(tmp_path):
    (tmp_path / "hosts").write_text(INVENTORY)
    return tmp_path / "hosts"


def plays():
    files = [*PLAYBOOKS.glob("*.yml"), *PLAYBOOKS.glob("plays/*.yml")]
    return [play for path in files for play in yaml.safe_load(path.read_text()) if "hosts" in play]


def test_no_setting_of_the_users_can_choose_another_strategy():
    """With free, a host could pass the plan's barrier; with Mitogen, a change would die with the controller."""
    assert {play.get("strategy") for play in plays()} == {"ansible.builtin.linear"}


def test_no_tag_makes_ansible_skip_a_task_after_the_first_play():
    assert [play["name"] for play in plays() if play.get("tags") != "always"] == [
        "Check the inventory and the tags, on the controller"
    ]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["site.yml", "--tags", "driver"], "Did you mean nvidia_driver?"),
        (["site.yml", "--skip-tags", "always"], "nothing would run"),
        (["gpufleet.k8s.upgrade_driver", "--skip-tags", "verify"], "takes no tags"),
    ],
)
def test_a_tag_that_we_do_not_know_is_no_success(hosts, arguments, error):
    code, output = ansible("playbook", "-i", hosts, *arguments, **INSTALLED)
    assert (code, error in output, "Observe" in output) == (2, True, False), output


def test_the_tags_of_the_users_own_plays_pass_ours_over(hosts):
    own = [
        *(
            {"import_playbook": f"gpufleet.k8s.{name}", "tags": "gpu"}
            for name in ("site", "host", "status", "mirror_list")
        ),
        {"hosts": "cp1", "gather_facts": False, "tasks": [{"debug": {"msg": "monitored"}, "tags": "monitoring"}]},
    ]
    (path := hosts.with_name("own.yml")).write_text(yaml.safe_dump(own))
    code, output = ansible("playbook", "-i", hosts, path, "--tags", "monitoring", **INSTALLED)
    assert (code, "monitored" in output, "choose no role of gpufleet.k8s" in output) == (0, True, True), output
    assert "Read each host" in ansible("playbook", "-i", hosts, path, "--tags", "gpu", "--limit", "cp1", **INSTALLED)[1]


@pytest.mark.parametrize(
    ("playbook", "read", "schedulers", "drained"),
    [
        ("mps", {"cp1", "gpu2"}, set(), {"gpu2"}),
        ("gpushare", {"cp1", "share1"}, {"cp1"}, {"share1"}),
    ],
)
def test_a_class_lists_the_hosts_that_it_may_touch(hosts, playbook, read, schedulers, drained):
    output = ansible("playbook", "-i", hosts, f"playbooks/{playbook}.yml", "--list-hosts")[1]
    found = re.findall(r"play #\d+ \(.*?\): (.*?)\t.*\n.*\n.*\n((?: {6}.*\n)*)", output)
    listed = {name: set(names.split()) for name, names in found}
    assert set().union(*listed.values()) == listed["Set up new hosts, side by side"] == read, output
    assert listed["Change the schedulers' extenders"] == schedulers
    assert listed["Change hosts that are in use, a few at a time"] == drained


@pytest.mark.parametrize(("playbook", "roles"), [("site", LAYERS), ("host", HOST_LAYERS)])
def test_a_playbook_lists_its_roles_as_tags_and_as_tasks(hosts, playbook, roles):
    output = ansible("playbook", "-i", hosts, f"playbooks/{playbook}.yml", "--list-tasks")[1]
    offered = re.search(r"Offer each role's name as a tag\tTAGS: \[always, (.*)\]", output)[1].split(", ")
    assert offered == sorted(roles)
    assert set(roles) <= set(re.findall(r"Role (\w+)", output))


def test_the_comments_name_the_roles_in_the_order_of_the_tasks(hosts):
    output = ansible("playbook", "-i", hosts, "site.yml", "--list-tasks")[1]
    order = ["preflight", *dict.fromkeys(re.findall(r"Role (\w+)", output)), "report"]
    for name in ("site", "gpushare"):
        assert re.findall(r"^#   (\w+)", (PLAYBOOKS / f"{name}.yml").read_text(), re.M) == order


@pytest.mark.parametrize(("setting", "shown"), [({}, False), ({"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "true"}, True)])
def test_with_no_config_skipped_tasks_are_hidden_unless_asked_for(hosts, setting, shown):
    env = {**INSTALLED, **setting}
    output = ansible("playbook", "-i", hosts, "gpufleet.k8s.site", "--limit", "cp1", cwd=hosts.parent, **env)[1]
    assert ("Read each host" in output, "skipping: [" in output) == (True, shown), output


def test_ansible_doc_shows_every_variable_from_a_checkout():
    roles = [f"gpufleet.k8s.{path.parts[-3]}" for path in ROOT.glob("roles/*/meta/argument_specs.yml")]
    documented = json.JSONDecoder().raw_decode(ansible("doc", "--json", "-t", "role", *roles)[1])[0]
    shown = {name for role in documented.values() for each in role["entry_points"].values() for name in each["options"]}
    assert shown == set(specs.options())


def test_molecule_runs_the_play_of_every_roles_readme():
    imported = re.findall(r"examples/roles/(\w+)\.yml", (ROOT / "molecule/roles/converge.yml").read_text())
    assert sorted(imported) == sorted(path.parts[-3] for path in ROOT.glob("roles/*/meta/argument_specs.yml"))


def test_an_inventory_that_parses_only_in_part_is_refused(hosts):
    hosts.write_text(INVENTORY.replace("web1", "web1 no-value"))
    code, output = ansible("playbook", "-i", hosts, "site.yml", "--limit", "cp1")
    assert (code, "Ansible could read only a part" in output, "Observe" in output) == (2, True, False), output


def test_the_reason_why_ssh_failed_is_shown(hosts):
    (ssh := hosts.with_name("ssh")).write_text("#!/bin/sh\necho 'Permission denied (publickey).' >&2; exit 255\n")
    ssh.chmod(0o755)
    output = ansible("playbook", "-i", hosts, "site.yml", "--limit", "cp1", "-e", f"ansible_ssh_executable={ssh}")[1]
    assert "Permission denied (publickey)" in output, output


def test_ansible_galaxy_does_not_take_the_checkout_for_an_installed_collection():
    listed = ansible("galaxy", "collection", "list")[1]
    assert ("kubernetes.core" in listed, str(ROOT / "collections") in listed) == (True, False), listed
