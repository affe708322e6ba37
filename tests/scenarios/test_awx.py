"""Every template, the workflow and the schedule, launched through ansible-runner with AWX's two credentials."""

import base64

import pytest
import yaml

from lab import access, layout
from tests.awx.launching import Launcher
from tests.awx.server import Awx
from tests.scenarios.harness.cluster import get, kubectl, offers, out_of_service
from tests.scenarios.harness.hosts import SETTINGS, loaded, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "volc1")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive")
WORKFLOW = "plan, approve, apply"
PASSWORD = "lab only"
OLD, NEW = "570.211.01", "580.178.04"


@pytest.fixture(scope="module")
def awx(fleet):
    """Only the credential has the user, the key, and the password that this user's sudo wants."""
    for host in HOSTS:
        shell(host, "id operator1 || useradd -m -G sudo operator1; chpasswd", stdin=f"operator1:{PASSWORD}")
        shell(host, f"cd /etc/ssh/authorized; cp {layout.LOGIN} operator1")
    config = [
        line for line in layout.SSH_CONFIG.read_text().splitlines() if not line.startswith(("  Ident", "  User "))
    ]
    (fleet.folder / "ssh_config").write_text("\n".join([*config, ""]))
    variables = {**SETTINGS, "ansible_ssh_common_args": f"-F {fleet.folder}/ssh_config", "gpu_driver_version": OLD}
    del variables["ansible_user"]
    (fleet.folder / "group_vars").unlink()
    (fleet.folder / "group_vars").mkdir()
    (fleet.folder / "group_vars/all.yml").write_text(yaml.safe_dump(variables))
    server = Awx()
    assert server.load().returncode == 0
    machine = {"username": "operator1", "ssh_key": access.CLIENT_KEY.read_text(), "become_password": PASSWORD}
    return Launcher(server, fleet.folder, machine)


def succeeded(job):
    assert job.code == 0, job.output[-6000:]
    assert PASSWORD not in job.output
    return job


def states(job):
    return {node["name"]: node["state"] for node in job.artifacts["gpufleet_status"]["nodes"]}


def test_the_workflow_builds_a_cluster_once_its_plan_is_approved(awx):
    def approve(jobs):
        assert not shell("cp1", "ls /etc/kubernetes", check=False)
        return "create a Kubernetes" in str(jobs["plan"].artifacts["gpufleet_plan"]["steps"]["cp1"])

    jobs = awx.workflow(WORKFLOW, approve, gpu_max_unavailable=1)
    assert [name for name, job in jobs.items() if succeeded(job)] == ["plan", "apply", "status"]
    assert [row["state"] for row in jobs["apply"].artifacts["gpufleet_result"]["nodes"]] == ["Ready", "Ready"]
    assert states(jobs["status"]) == {"cp1": "ok", "gpu1": "ok"}


def test_the_templates_of_a_clusters_later_life(awx, fleet):
    succeeded(awx.template("renew_certificates"))
    succeeded(awx.template("kubeconfig", gpu_kubeconfig_out=str(fleet.folder / "kubeconfig")))
    assert "client-key-data" in (fleet.folder / "kubeconfig").read_text()
    job = succeeded(awx.template("upgrade_cluster", gpu_kubeadm_version=layout.KUBERNETES))
    assert not any(job.artifacts["gpufleet_plan"]["steps"].values())


def test_it_applies_nothing_that_came_after_the_plan(awx):
    jobs = awx.workflow(WORKFLOW, lambda _: "unlabeled" in kubectl("label", "node", "gpu1", "classify-"))
    assert (list(jobs), jobs["apply"].code != 0) == (["plan", "apply"], True)
    assert "new since the approved plan" in jobs["apply"].artifacts["gpufleet_plan"]["refusals"][0]
    assert "classify" not in get("node", "gpu1")["metadata"]["labels"]


def test_the_schedule_fails_on_that_drift_and_still_publishes(awx):
    job = awx.schedule("nightly drift")
    assert (job.code != 0, states(job)["gpu1"]) == (True, "drift")


def test_with_a_kubernetes_credential_no_control_plane_is_needed(awx, fleet):
    kubectl("create", "serviceaccount", "awx")
    kubectl("create", "clusterrolebinding", "awx", "--clusterrole=cluster-admin", "--serviceaccount=default:awx")
    cluster = yaml.safe_load(shell("cp1", "cat /etc/kubernetes/admin.conf"))["clusters"][0]["cluster"]
    (fleet.folder / "ca").write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
    token = kubectl("create", "token", "awx", "--duration=2h").strip()
    injected = {
        "HOST": cluster["server"],
        "API_KEY": token,
        "VERIFY_SSL": "True",
        "SSL_CA_CERT": str(fleet.folder / "ca"),
    }
    awx.kubernetes = {f"K8S_AUTH_{name}": value for name, value in injected.items()}
    fleet.inventory("", "gpu1 gpu_class=exclusive", "volc1 gpu_class=volcano")  # whose chart Helm installs
    job = succeeded(awx.template("site", gpu_allow_drain="false", gpu_wait_for_jobs="true"))
    assert token not in job.output
    assert offers("volc1")["volcano.sh/gpu-memory"] == 15360
    assert set(states(succeeded(awx.template("status", gpu_status_fail_on_drift="true"))).values()) == {"ok"}


def test_switch_class(awx):
    succeeded(awx.template("switch_class", limit="gpu1", gpu_new_class="time_slicing"))
    assert offers("gpu1") == {"nvidia.com/gpu.shared": 8}


def test_upgrade_driver(awx):
    succeeded(awx.template("upgrade_driver", limit="gpu1", gpu_driver_version=NEW))
    assert (loaded("gpu1"), loaded("volc1")) == (NEW, OLD)


def test_maintenance_keeps_its_reason_as_text(awx):
    reason = "fan {{ 6 * 7 }} 'é'"
    succeeded(awx.template("maintenance", limit="gpu1", gpu_maintenance="out", gpu_maintenance_reason=reason))
    assert reason in out_of_service("gpu1")
    assert reason in awx.template("status", limit="gpu1").artifacts["gpufleet_status"]["nodes"][0]["out_of_service"]
    succeeded(awx.template("maintenance", limit="gpu1", gpu_maintenance="back", gpu_maintenance_reason=""))
    assert out_of_service("gpu1") is None


def test_the_schedule_closes_a_sick_node_and_the_template_repairs_it(awx):
    shell("gpu1", "echo xid-119 >> /etc/lab/faults")
    succeeded(awx.schedule("quarantine"))
    assert "Xid 119" in out_of_service("gpu1")
    succeeded(awx.template("health", gpu_health_action="repair", gpu_allow_drain="true"))
    assert (out_of_service("gpu1"), offers("gpu1")) == (None, {"nvidia.com/gpu.shared": 8})


def test_remove_node_and_reset(awx):
    succeeded(awx.template("remove_node", limit="volc1", gpu_confirm="volc1"))
    succeeded(awx.template("reset", gpu_confirm="gpu1, volc1", gpu_confirm_destroy=""))
    assert [node["metadata"]["name"] for node in get("nodes")["items"]] == ["cp1"]
    assert not [host for host in HOSTS[1:] if shell(host, "dkms status")]
