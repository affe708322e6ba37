"""host.yml on a Docker host with a past and a running container, and on a bare host."""

import json
import re

from tests.scenarios.harness import IMAGE, SETTINGS, fault, shell

HOSTS = ("gpu1", "gpu2", "plain1")
DAEMON_JSON = "/etc/docker/daemon.json"
CONFIG = "/etc/containerd/config.toml"
USERS = {"data-root": "/var/lib/containerd/docker", "log-opts": {"max-size": "10m"}}
REPOSITORY = SETTINGS["gpu_toolkit_mirror"]
PAST = f"""set -e
cd /etc/apt/sources.list.d
echo 'deb [signed-by=/usr/share/keyrings/lab.asc] {REPOSITORY}/stable/deb/$(ARCH) /' > nvidia.list
apt-get update
apt-get install --yes --no-install-recommends nvidia-docker2 nvidia-container-toolkit=1.19.1-1 \\
    nvidia-container-toolkit-base=1.19.1-1 libnvidia-container-tools=1.19.1-1 libnvidia-container1=1.19.1-1
echo '{json.dumps(USERS)}' > {DAEMON_JSON}
systemctl restart docker
docker run --detach --name job {IMAGE} sleep 3600
echo 'deb {REPOSITORY}/stable/deb/amd64 /' > unsigned.list
echo '<!doctype html><title>Not found</title>' > nvidia-docker.list
"""


def job():
    return shell("gpu1", "docker inspect --format '{{.State.Running}} {{.State.Pid}}' job; cat /run/docker.pid")


def cards_seen(options):
    return shell("gpu1", f"docker run --rm {options} {IMAGE} nvidia-smi -L", check=False).count("GPU-")


def test_check_mode_shows_the_plan_although_apt_is_broken(fleet):
    shell("gpu1", PAST)
    shell("gpu1", "! apt-get update")
    fleet.servers("gpu1 gpu_toolkit_version=1.20.2", "gpu2", "plain1")
    fleet.changes_nothing(HOSTS, "--check", "--diff").says(
        "nvidia-docker.list and comment out an entry", "remove nvidia-docker2 but keep daemon.json", "and reload docker"
    )


def test_a_container_keeps_running_through_the_change(fleet):
    before = job()
    outcome = fleet.succeeds()
    assert job() == before
    assert before.startswith("true ")
    outcome.says("a container under docker saw 2 card(s)", "a container under containerd saw 1 card(s)")
    assert re.search(r"plain1 .* no NVIDIA card, so left alone", outcome.output)

    nvidia = {"default-runtime": "nvidia", "runtimes": {"nvidia": {"path": "/usr/bin/nvidia-container-runtime"}}}
    merged = json.loads(shell("gpu1", f"cat {DAEMON_JSON}"))
    merged["runtimes"]["nvidia"].pop("runtimeArgs", None)
    assert merged == {**USERS, **nvidia}
    assert cards_seen("--env NVIDIA_VISIBLE_DEVICES=all") == 2
    assert len(shell("gpu1", "apt-get -qq update && apt-mark showhold").split()) == 4
    assert (
        shell("gpu1", "dpkg-query --show --showformat='${db:Status-Status}' nvidia-docker2", check=False) != "installed"
    )
    assert shell("gpu1", "readlink /dev/char/195:255; systemctl is-active nvidia-persistenced").split()[1] == "active"


def test_a_second_run_changes_nothing(fleet):
    fleet.changes_nothing(HOSTS).says("docker saw 2 card(s); 2 idle card(s) computed the right answer in a container")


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
