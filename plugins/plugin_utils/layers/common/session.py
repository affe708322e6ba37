"""What a role's logic may do on a host while it applies a plan. The action plugins provide it."""

from typing import Any, Literal, Protocol

from ...formats.merging import Merge
from ...model.facts import UserFiles
from ...model.settings import Settings
from ...model.work import FileAnswer, Reload
from .host import Host
from .parcel import Parcel

ModuleName = Literal[
    "gpu_node_facts",
    "internal_build_logs",
    "internal_burn_in",
    "internal_cards",
    "internal_cdi",
    "internal_clean",
    "internal_container",
    "internal_control_plane",
    "internal_dkms",
    "internal_kubeadm",
    "internal_packages",
    "internal_probe",
    "internal_scheduler",
    "internal_service_file",
    "internal_transfer",
    "internal_upgrade",
]
# What a module returns.
Answer = dict[str, Any]


class Session(Protocol):
    @property
    def subject(self) -> str:
        """The host's name in the inventory."""

    @property
    def settings(self) -> Settings:
        """Its settings, with those that its plan takes from the cluster or the playbook."""

    def module(self, name: ModuleName, **arguments: Any) -> Answer:
        """Run one of our modules on the host."""

    def host_now(self, route_to: str | None = None, cuda: bool = False) -> Host:
        """Read the host again. Whether CUDA starts is asked only with `cuda`, and then in earnest."""

    def change_files(self, merges: list[Merge], observed: UserFiles, daemon: Reload | None) -> Answer:
        """Write a service's files, have it load them, and put them back if it suffers."""

    def collect(self, parcel: Parcel, offered: FileAnswer) -> None:
        """Fetch a file that the host offers to the others."""

    def deliver(self, parcel: Parcel, dest: str) -> bool:
        """Give the host such a file, and say whether it lacked it."""
