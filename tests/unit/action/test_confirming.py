"""The actions that read a host again after a change."""

import pytest

from tests.unit.action.task import Task
from tests.unit.clusters import plan
from tests.unit.hosts import DRIVER, KERNEL, bare, card, cuda_init, dkms, gpu, serving


@pytest.mark.parametrize(
    ("check", "facts", "message"),
    [
        ("confirm_cards_free", {"cards": [card(driver="nouveau")]}, r"nouveau has a card.*\n.*/etc/modules"),
        ("confirm_cards_free", {"system__kernel": "6.12.0"}, r"kernel 6.12.0.*\nRun again"),
        ("confirm_build", {f"driver__kernels__{KERNEL}__module": ""}, r"has no module.*\n.*make.log"),
        ("confirm_driver", {"driver__cuda": cuda_init(802)}, r"802.*\n.*fabricmanager"),
        ("confirm_driver", {"driver__smi__error": "No devices"}, r"No devices.*\n.*dmesg"),
        ("confirm_driver", {"driver__loaded": "535.1"}, r"loaded module is 535.1"),
        ("confirm_driver", {"driver__smi__gpus": [gpu(mig=True)]}, r"MIG mode is on.*\n.*-mig 0"),
        ("confirm_toolkit", {"toolkit__version": "1.13.5"}, r"says 1.13.5.*\nReinstall"),
        ("confirm_toolkit", {"toolkit__runtime": ""}, r"nvidia-container-runtime is not on PATH.*\nReinstall"),
    ],
)
def test_outcome(check, facts, message):
    planned = plan(serving())
    arguments = {
        "plan": planned["nvidia_driver"],
        **({"verify": planned["verify"]} if check == "confirm_driver" else {}),
    }
    arguments = {"version": planned["container_toolkit"]["version"]} if check == "confirm_toolkit" else arguments
    Task(serving()).succeeds(check, **arguments)
    Task(serving(**facts)).fails(check, message, **arguments)


@pytest.mark.parametrize(
    ("facts", "message"),
    [({"driver__dkms": dkms()}, "dkms status does not show"), ({"driver__module_type": "open"}, "not the proprietary")],
)
def test_an_installers_exit_code_is_not_believed(facts, message):
    planned = plan(bare(variables={"gpu_driver_version": DRIVER}))
    Task(serving()).succeeds("confirm_build", plan=planned["nvidia_driver"])
    Task(serving(**facts)).fails("confirm_build", message, plan=planned["nvidia_driver"])


def test_a_driver_is_gone_only_when_none_of_it_is_left():
    Task(bare()).succeeds("confirm_driver_gone")
    Task(bare(driver__on_disk=DRIVER)).fails("confirm_driver_gone", rf"left \(on disk: {DRIVER}\)")
