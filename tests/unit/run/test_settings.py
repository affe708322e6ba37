"""Variables as INI files, surveys and YAML deliver them."""

import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import pins, specs
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings

from tests.unit.hosts import settings_of

DIGEST = "ab" * 32


@pytest.mark.parametrize(
    ("key", "given", "expected"),
    [
        *(
            ("gpu_allow_reboot", word, False)
            for word in ("false", "False", "FALSE", "no", "No", "off", "0", 0, "", " ", None)
        ),
        *(("gpu_allow_drain", word, True) for word in ("true", "True", "yes", " YES ", "on", "1", 1, True)),
        ("gpu_max_unavailable", "3", 3),
        ("gpu_max_unavailable", " 3\n", 3),
        ("gpu_max_unavailable", "", 1),
        ("gpu_class", "Exclusive ", "exclusive"),
        ("gpu_class", "", None),
        ("gpu_runtime", "ContainerD", "containerd"),
        ("gpu_kubeadm_pod_network", "NONE", "none"),
        ("gpu_driver_version", "580.65.06", "580.65.06"),
        ("gpu_driver_version", "550.120", "550.120"),
        ("gpu_driver_version", 550.127, "550.127"),
        ("gpu_cuda_version", 12.0, "12.0"),
        ("gpu_cuda_version", "12.4.1", "12.4.1"),
        ("gpu_cuda_toolkits", [12.4, "v13.0.2"], ["12.4", "13.0.2"]),
        ("gpu_cuda_toolkits", "12.4, 11.8", ["12.4", "11.8"]),
        ("gpu_cuda_installers", {12.4: "files/cuda.run"}, {"12.4": "files/cuda.run"}),
        ("gpu_runtime", "CRIO", "cri-o"),
        ("gpu_driver_state", "Absent", "absent"),
        ("gpu_no_proxy", ".example.test, 10.0.0.0/8", [".example.test", "10.0.0.0/8"]),
        ("gpu_toolkit_version", "1.17.8-1", "1.17.8"),
        ("gpu_kubeadm_version", "v1.34.3", "1.34.3"),
        ("gpu_kubeadm_version", "1.34.3-1.1", "1.34.3"),
        *(
            ("gpu_driver_checksum", form, DIGEST)
            for form in (DIGEST, f"SHA256: {DIGEST.upper()}", f"sha256:{DIGEST}", f"{DIGEST}  a.run\n")
        ),
        ("gpu_driver_mirror", "https://mirror.example/tesla/", "https://mirror.example/tesla"),
        ("gpu_kubeadm_node_address", "192.0.2.7", "192.0.2.7/32"),
        ("gpu_kubeadm_node_address", "192.0.2.7/24", "192.0.2.0/24"),
        ("gpu_kubeadm_pod_subnet", "10.32.0.0/16", "10.32.0.0/16"),
        ("gpu_kubeadm_ignore_preflight_errors", "Swap, Mem,", ["Swap", "Mem"]),
        ("gpu_kubeadm_ignore_preflight_errors", '["Swap", "Mem"]', ["Swap", "Mem"]),
        ("gpu_node_labels", {"rack": "010", "example.com/spare": None}, {"rack": "010", "example.com/spare": ""}),
        ("gpu_node_labels", "team=ml, rack=a1", {"team": "ml", "rack": "a1"}),
        ("gpu_node_labels", '{"team": "ml"}', {"team": "ml"}),
        ("gpu_node_taints", "[]", []),
        ("gpu_node_taints", ["gpu=yes:noschedule"], [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]),
        (
            "gpu_node_taints",
            "a:NoExecute, a:NoSchedule",
            [{"key": "a", "effect": "NoExecute"}, {"key": "a", "effect": "NoSchedule"}],
        ),
    ],
)
def test_value_is_converted(key, given, expected):
    value = settings_of(**{key: given})[key]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("key", "given", "cause", "remedy"),
    [
        ("gpu_class", "exclusve", "'exclusve'", "Did you mean exclusive?"),
        ("gpu_class", ["exclusive"], "takes one value", "Correct it"),
        ("gpu_allow_reboot", "maybe", "true or false", "Correct it"),
        ("gpu_max_unavailable", "25%", "whole number", "Correct it"),
        ("gpu_max_unavailable", True, "whole number", "Correct it"),
        ("gpu_max_unavailable", "0", "is 0", "1 or more"),
        ("gpu_proof_timeout", -5, "is -5", "1 or more"),
        ("gpu_driver_version", 550.120, "trailing zero", "in quotes"),
        ("gpu_driver_version", 550, "not a whole version", "580."),
        ("gpu_driver_version", "latest", "not a whole version", "580."),
        ("gpu_kubeadm_version", 1.30, "trailing zero", "in quotes"),
        ("gpu_kubeadm_version", "1.30", "not a whole version", "1.34.3"),
        ("gpu_driver_checksum", "md5:" + "a" * 32, "no SHA-256", "sha256sum"),
        ("gpu_driver_checksum", DIGEST + "a", "no SHA-256", "sha256sum"),
        ("gpu_cuda_toolkits", ["12.4.0", "12.4.1"], "two patches", "Keep one"),
        ("gpu_driver_packages", ["--force"], "no package name", "Correct it"),
        ("gpu_driver_signing_key", "/root/$(id).pem", "$(id)", "absolute path"),
        ("gpu_http_proxy", "proxy.example:3128", "no HTTP", "Give one"),
        ("gpu_driver_url", "mirror.example/a.run", "no HTTP", "Give one"),
        ("gpu_image_registry", "https://registry.example", "image's name", "https://"),
        ("gpu_kubeadm_pod_subnet", "10.244.0.0/33", "no address or range", "/16"),
        ("gpu_kubeadm_pod_subnet", "10.244.0.0", "one address", "/16"),
        ("gpu_node_labels", yaml.safe_load("rack: 010"), "read as 8", "in quotes"),
        ("gpu_node_labels", yaml.safe_load("window: 12:30"), "read as 750", "in quotes"),
        ("gpu_node_labels", yaml.safe_load("010: a"), "read as 8", "in quotes"),
        ("gpu_node_labels", {"kubernetes.io/hostname": "a"}, "Kubernetes sets itself", "another key"),
        ("gpu_node_labels", {"node-role.kubernetes.io/control-plane": ""}, "Kubernetes sets itself", "another key"),
        ("gpu_node_taints", ["node.kubernetes.io/not-ready:NoSchedule"], "Kubernetes sets and lifts", "another key"),
        ("gpu_node_labels", {"spot": True}, "spot", "in quotes"),
        ("gpu_node_labels", {"cuda": 12.10}, "cuda", "in quotes"),
        ("gpu_node_labels", {"my team": "a"}, "'my team'", "example.com/team"),
        ("gpu_node_labels", {"a" * 254 + "/b": "a"}, "does not accept", "example.com/team"),
        ("gpu_node_labels", {"team": "a" * 64}, "does not accept", "63"),
        ("gpu_node_labels", {"gpufleet/class": "mps"}, "belong to this collection", "another key"),
        ("gpu_node_taints", ["gpu=yes"], "no taint", "key=value:NoSchedule"),
        ("gpu_node_taints", "[a", "a list", "Correct it"),
        ("gpu_node_taints", ["a=1:NoSchedule", "a=2:NoSchedule"], "twice", "Keep one"),
    ],
)
def test_bad_value_names_variable_cause_and_remedy(key, given, cause, remedy):
    values, (problem,) = settings.read({key: given}.get)
    first, second = problem.split("\n")
    assert first.startswith(f"{key} ")
    assert cause in first
    assert remedy in second
    assert values == settings_of()


@pytest.mark.parametrize(
    "variables",
    [
        {"gpu_driver_url": "ftp://me:hunter2@mirror.example/a.run"},
        {"gpu_toolkit_mirror": "https://me:hunter2@mirror.example"},
        {"gpu_driver_url": "me:hunter2@mirror.example/a.run"},
        {"gpu_image_registry": "https://me:hunter2@registry.example"},
        {"gpu_containerd_cri_options": [{"password": "hunter2"}]},
    ],
)
def test_problem_shows_no_password(variables):
    (problem,) = settings.read(variables.get)[1]
    assert "hunter2" not in problem


def test_all_problems_are_reported_together():
    def lookup(name):
        if name == "gpu_runtime":
            raise FleetError("can't be evaluated")
        return {"gpu_class": "x", "gpu_allow_drain": "x"}.get(name)

    assert {text.split()[0] for text in settings.read(lookup)[1]} == {"gpu_runtime", "gpu_class", "gpu_allow_drain"}


def test_only_variables_with_a_value_count_as_named():
    assert settings_of(gpu_allow_drain="no", gpu_driver_version="")["named"] == ["gpu_allow_drain"]


def test_registry_replaces_that_of_default_images_only():
    values = settings_of(gpu_image_registry="registry.example:5000/cache/", gpu_proof_image="other.example/a:1")
    assert values["gpu_device_plugin_image"].startswith("registry.example:5000/cache/nvidia/k8s-device-plugin:v")
    assert values["gpu_kubeadm_flannel_image"].startswith("registry.example:5000/cache/flannel-io/flannel:v")
    assert values["gpu_proof_image"] == "other.example/a:1"


def test_hosts_share_no_default():
    assert settings_of()["gpu_node_labels"] is not settings_of()["gpu_node_labels"]


def test_each_default_passes_its_own_check():
    defaults = {name: spec.get("default") for name, spec in specs.options().items()}
    assert {**settings_of(**defaults), "named": []} == settings_of()


@pytest.mark.parametrize("role", specs.by_owner())
def test_option_is_the_same_in_every_role(role):
    own = specs.by_owner()[role]["options"]
    for name, spec in own.items():
        pinned = {"default": pin} if (pin := pins.read()["variables"].get(name)) else {}
        choices = {key: value for key, value in specs.options()[name].items() if key == "choices"}  # one role has them
        assert pinned | choices | spec == specs.options()[name]
    assert all(name.startswith("gpu_") for name in own)


@pytest.mark.parametrize(
    "path", ["examples/vars/china.yml", "examples/vars/offline.yml", "inventories/example/group_vars/all.yml"]
)
def test_example_variables_are_valid_with_their_comments_taken_in(path):
    text = (Path(__file__).parents[3] / path).read_text().replace("\n# gpu_", "\ngpu_")
    variables = {name: value for name, value in yaml.safe_load(text).items() if name.startswith("gpu_")}
    assert set(settings_of(**variables)["named"]) == set(variables)


def test_extenders_from_a_survey_keep_their_types_and_a_bad_one_shows_no_secret():
    entry = {"managedResources": [{"name": "a.b/c"}], "enableHTTPS": False, "weight": 2}
    for text in (json.dumps([entry]), yaml.safe_dump([entry])):
        assert settings_of(gpu_scheduler_extenders=text)["gpu_scheduler_extenders"] == [entry]
    (problem,) = settings.read({"gpu_scheduler_extenders": {"urlPrefix": "https://a:hunter2@b"}}.get)[1]
    assert "not a list of mappings" in problem
    assert "hunter2" not in problem


def test_what_json_lacks_is_text_in_a_charts_values_as_it_is_to_helm():
    """Before 2.19, Ansible would make text of the whole plan."""
    assert settings_of(gpu_hami_values=yaml.safe_load("a: [2026-01-31, .inf]"))["gpu_hami_values"] == {
        "a": ["2026-01-31", "Infinity"]
    }
