"""The pieces of work that several roles' plans have, most of them as a module takes them."""

from typing import Literal, TypedDict

from .facts import LoadedConfig
from .settings import SettingName
from .values import Data

Command = list[str]
# Each package, as NAME or NAME=PATTERN, and what to tell the user if it is not offered.
WantedPackages = dict[str, str]
# What the package manager must not read: lines by file for apt, and repositories' ids for yum.
DisabledSources = dict[str, list[int]] | list[str]


class _Repository(TypedDict):
    file: str
    text: str
    uris: list[str]
    key: str
    key_url: str
    variable: SettingName  # its mirror
    same: str  # matches a repository of the host's that does the job


class Repository(_Repository, total=False):
    ids: list[str]
    key_variable: SettingName
    key_remedy: str
    renewed_key_url: str  # tried before key_url
    only_renews: bool  # the work goes on without it if its key can't be had


class _PackageWork(TypedDict):
    manager: str
    install: WantedPackages
    optional: WantedPackages
    remove: list[str]
    hold: list[str]
    hold_version: str
    new: list[str]  # to be recorded as ours
    repositories: list[Repository]
    renewed: list[Repository]
    adopted: list[str]
    keep_files: list[str]
    still_wanted: list[str]


class PackageWork(_PackageWork, total=False):
    """The packages to install, hold and remove, and the repositories to add."""

    for_rollback: bool
    replaces: list[str]  # those that may go, in the same transaction, because they conflict
    runtime: dict[Literal["unit", "config"], str]  # that they replace: it keeps its config, and is restarted


class PackageSetup(TypedDict):
    """What holds for all package work on the host."""

    proxy: dict[str, str]
    disable_sources: DisabledSources
    optional_packages: list[str]  # those that preflight found on offer


class PackageQuery(TypedDict, total=False):
    manager: str
    names: list[str]
    install: list[str]
    optional: list[str]
    remove: list[str]
    repositories: list[Repository]
    disable: DisabledSources
    pins: dict[str, str]


class PackageOffers(TypedDict):
    failed: bool
    complaint: str
    versions: dict[str, list[str]]
    fetchable: dict[str, list[str]]
    dependents: list[str]
    displaced: list[str]
    brings_kernel: list[str]


class NeededFile(TypedDict, total=False):
    """A file that the plan needs, from a URL or from the controller."""

    url: str
    file: str
    dest: str
    sha256: str | None
    variable: str  # for messages; it starts with the name of the one that leads there
    checksum_variable: SettingName
    # Of the hosts that need it: whether they share one download, and whether this one reads or fetches it for all.
    shared: bool
    digest: bool
    fetches: bool


class FileAnswer(TypedDict, total=False):
    path: str
    sha256: str
    error: str


class NeededProgram(TypedDict):
    name: str
    refusal: str


class Cleanup(TypedDict, total=False):
    """list[Command] to run, and then network interfaces and paths to remove."""

    commands: list[Command]
    interfaces: list[str]
    paths: list[str]


class Reload(TypedDict):
    """How a daemon takes a new config, and shows that it has."""

    name: str
    unit: str
    verb: Literal["reload", "restart"]
    validate: Command
    expected: LoadedConfig


class _Chart(TypedDict):
    release: str
    namespace: str
    name: str
    variable: SettingName  # which says where it is
    version: str
    values: Data


class Chart(_Chart, total=False):
    """A Helm release."""

    skip_crds: bool  # which Helm would never take away again
    scheduler_of: str  # the class whose scheduler it installs, unless another run has meanwhile
    # A plugin's chart has these.
    title: str
    digest: str
    class_wide: str  # names a change that no node of the class can be left out of
    stale: bool  # it needs an upgrade that leaves the plugin's pods as they are
    pod_labels: dict[str, dict[str, str]]  # by DaemonSet, where the chart has no value for them
