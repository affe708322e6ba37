"""awx/load.yml, run with the real awx.awx modules, and what it leaves in a stand-in for AWX."""

import re
import subprocess
import sys

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import specs
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import jobs, settings

from tests.awx import rules
from tests.awx.server import Awx
from tests.scenarios.harness.hosts import ROOT


@pytest.fixture(scope="module")
def awx():
    server = Awx()
    done = server.load()
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    return server


def surveyed(awx):
    return awx.all("job_template") + awx.all("workflow_job_template")


def test_what_is_not_given_is_named_before_any_change():
    server = Awx()
    assert (
        "gpu_awx_inventory, gpu_awx_machine_credential, gpu_awx_scm_url" in server.load({"gpu_awx_image": "x"}).stdout
    )
    assert server.items == Awx().items


def test_site_and_every_day2_playbook_has_a_template_that_awx_would_offer(awx):
    for name in ("site", "status", "renew_certificates", "kubeconfig", *jobs.ALL):
        template = awx.named(name)
        text = (ROOT / template["playbook"]).read_text()
        assert re.search(r"^ +(hosts|ansible\.builtin\.import_playbook):", text, re.M)
        assert [awx.items[each]["name"] for each in template["credentials"]] == ["Nodes", "Cluster"]


def test_no_playbook_prompts():
    files = [path for folder in ("playbooks", "roles") for path in (ROOT / folder).rglob("*.yml")]
    assert len(files) > 50
    assert not [path for path in files if re.search(r"vars_prompt|\bpause:", path.read_text())]


def test_surveys_keep_awxs_rules_and_each_choice_is_one_that_we_take(awx):
    for survey in (each["survey_spec"] for each in surveyed(awx)):
        rules.check_survey(survey)
        for question in survey["spec"]:
            assert question["variable"] in specs.options()
            for choice in question.get("choices", []):
                assert settings.read({question["variable"]: choice}.get)[1] == []


def test_no_default_consents_to_anything_or_hides_another_setting(awx):
    questions = [question for each in surveyed(awx) for question in each["survey_spec"]["spec"]]
    assert {question["default"] for question in questions if "default" in question} == {"false"}


def test_every_class_is_on_offer(awx):
    assert awx.named("switch_class")["survey_spec"]["spec"][0]["choices"] == sorted(classes.ALL)


def test_the_workflow_plans_in_check_mode_and_goes_on_only_after_success(awx):
    nodes = {node["identifier"]: node for node in awx.all("workflow_job_template_node")}
    leads = {name: [awx.items[n]["identifier"] for n in node.get("success_nodes", [])] for name, node in nodes.items()}
    assert leads == {"plan": ["approve"], "approve": ["apply"], "apply": ["status"], "status": []}
    assert not any(node.get("always_nodes") or node.get("failure_nodes") for node in nodes.values())
    assert [rules.prompts(awx.named("site"), nodes[name]).get("job_type") for name in ("plan", "apply")] == [
        "check",
        None,
    ]
    assert awx.items[nodes["approve"]["unified_job_template"]]["type"] == "workflow_approval_template"


def test_the_schedule_is_daily_and_fails_on_drift(awx):
    schedule = awx.named("nightly drift")
    assert re.fullmatch(r"DTSTART:\d{8}T\d{6}Z RRULE:FREQ=DAILY;INTERVAL=1", schedule["rrule"])
    given = rules.variables(awx.items[schedule["unified_job_template"]], schedule["extra_data"])
    assert settings.read(given.get)[0]["gpu_status_fail_on_drift"] is True


def test_the_quarantine_starts_turned_off_and_loading_again_changes_nothing_even_once_it_is_on(awx):
    schedule = awx.named("quarantine")
    given = settings.read(rules.variables(awx.items[schedule["unified_job_template"]], schedule["extra_data"]).get)[0]
    assert (schedule["enabled"], given["gpu_health_action"], given["gpu_allow_drain"]) == (False, "quarantine", False)
    schedule["enabled"] = True
    assert re.search(r"changed=0 .* failed=0", awx.load().stdout) and schedule["enabled"]


def test_ansible_builder_makes_a_context_with_our_dependencies_and_helm(tmp_path):
    builder = [
        sys.executable,
        "-m",
        "ansible_builder",
        "create",
        "--context",
        tmp_path,
        "--output-filename=Containerfile",
    ]
    subprocess.run(builder, cwd=ROOT, check=True)
    assert "/usr/local/bin $platform/helm" in (tmp_path / "Containerfile").read_text()
    assert (tmp_path / "_build/requirements.txt").read_text() == (ROOT / "requirements.txt").read_text()
    wanted = yaml.safe_load((tmp_path / "_build/requirements.yml").read_text())["collections"]
    assert [each["name"] for each in wanted] == list(yaml.safe_load((ROOT / "galaxy.yml").read_text())["dependencies"])
