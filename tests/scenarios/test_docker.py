"""host.yml when things go wrong. Molecule's scenario `docker` has the run that succeeds."""

import json

import pytest

from tests.scenarios.harness.cluster import IMAGE
from tests.scenarios.harness.hosts import SETTINGS, fault, shell

pytestmark = pytest.mark.long

HOSTS = ("gpu1", "gpu2")
DAEMON_JSON = "/etc/docker/daemon.json"
CONFIG = "/etc/containerd/config.toml"
USERS = {"data-root": "/var/lib/containerd/docker", "log-opts": {"max-size": "10m"}}
RUN_A_JOB = f"""set -e
echo 'deb [signed-by=/usr/share/keyrings/lab.asc] {SETTINGS["gpu_toolkit_mirror"]}/stable/deb/$(ARCH) /' \\
    > /etc/apt/sources.list.d/nvidia.list
apt-get update
apt-get install --yes --no-install-recommends nvidia-docker2
echo '{json.dumps(USERS)}' > {DAEMON_JSON}
systemctl restart docker
docker run --detach --name job {IMAGE} sleep 3600
"""


def job():
    return shell("gpu1", "docker inspect --format '{{.State.Running}} {{.State.Pid}}' job; cat /run/docker.pid")


def cards_seen(options):
    return shell("gpu1", f"docker run --rm {options} {IMAGE} nvidia-smi -L", check=False).count("GPU-")


def test_the_tags_choose_the_roles_and_a_whole_run_does_the_rest(fleet):
    shell("gpu1", RUN_A_JOB)
    outcome = fleet.servers(*HOSTS).succeeds("--tags", "nvidia_driver").says("not proven, as the tags left roles out")
    assert "Role container_toolkit" not in outcome.output
    fleet.succeeds().says("a container under docker saw 2 card(s)", "a container under containerd saw 1 card(s)")


def test_a_card_that_computes_wrongly_fails_and_so_does_an_image_with_no_python(fleet):
    with fault("gpu1", "wrong-result"):
        outcome = fleet.fails(gpu_proof_image="{{ '" + IMAGE + "' if inventory_hostname == 'gpu2' else '' }}")
    outcome.says("in a container, computed a wrong result", f"gpu_proof_image is {IMAGE}, which can't run the proof")


def test_a_config_that_the_daemon_rejects_at_start_is_taken_back(fleet):
    before = shell("gpu2", f"cat {CONFIG}")
    # containerd's own parser accepts it, but the daemon dies, as sshd has that port.
    outcome = fleet.fails("--limit", "gpu2", gpu_containerd_cri_options={"stream_server_port": "22"})
    outcome.says("The old file is back, and containerd.service is running as before", "address already in use")
    assert shell("gpu2", f"cat {CONFIG}") == before
    shell("gpu2", "sleep 2; ctr version")


def test_isolation_hides_the_cards_from_a_container_that_only_sets_the_variable(fleet):
    fleet.succeeds("--limit", "gpu1", gpu_toolkit_isolation="true").says("a container under docker saw 2 card(s)")
    assert cards_seen("--env NVIDIA_VISIBLE_DEVICES=all") == 0
    assert cards_seen("--volume /dev/null:/var/run/nvidia-container-devices/0") == 1


def test_a_change_that_can_not_be_proven_leaves_docker_as_it_was(fleet):
    text = json.dumps(USERS)
    shell("gpu1", f"cat > {DAEMON_JSON}; systemctl restart docker; docker start job", stdin=text)
    before = job()
    fleet.fails("--limit", "gpu1", gpu_proof_image=f"{IMAGE}-absent").says(f"{DAEMON_JSON} is back.")
    assert (shell("gpu1", f"cat {DAEMON_JSON}"), job()) == (text, before)
    assert shell("gpu1", "docker info --format '{{.DefaultRuntime}}'") == "runc\n"
