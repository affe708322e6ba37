"""Writes a kubeconfig for people, and never over one that holds anything else."""

import base64
import contextlib
import os
from pathlib import Path

import yaml

from ...module_utils import store
from ..kube import certificates
from ..model.errors import FleetError
from ..model.values import Data
from . import credentials

_VARIABLE = "gpu_kubeconfig_out"


def _identity(config: Data) -> object:
    """Return the CA of each cluster, and who logs in how. A renewal changes neither, and nor does another address."""
    with contextlib.suppress(KeyError, TypeError, ValueError, FleetError):
        pems = (base64.b64decode(each["cluster"]["certificate-authority-data"]).decode() for each in config["clusters"])
        users = [(each["name"], sorted(each["user"])) for each in config["users"]]
        names = [each["name"] for each in config["clusters"]]
        return list(map(certificates.ca_hashes, pems)), names, users
    return None


def write(name: str, config: Data, check_mode: bool) -> bool:
    """Say whether the file changes."""
    try:
        path = Path(name).expanduser().resolve()
        if path.exists() and not (path.is_file() and path.stat().st_uid == os.geteuid()):
            raise FleetError(f"{name} is not a plain file of your own.", f"Name another file in {_VARIABLE}.")
        old = credentials.read_file(path, f"{_VARIABLE} ({name})") if path.exists() and path.stat().st_size else None
        if old is not None:
            if _identity(old) is None or _identity(old) != _identity(config):
                raise FleetError(
                    f"{name} is the kubeconfig of another cluster, or has other clusters or users too.",
                    f"It is never written over. Name another file in {_VARIABLE}.",
                )
            config = {
                **config,
                **{key: old[key] for key in ("contexts", "current-context") if key in old},
            }  # a namespace
        if old == config and path.stat().st_mode & 0o777 == 0o600:
            return False
        if not check_mode:
            with contextlib.suppress(FileNotFoundError):
                path.chmod(0o600)  # which the new file takes over
            store.write_atomically(str(path), yaml.safe_dump(config).encode(), 0o600)
    except (OSError, RuntimeError) as error:
        raise FleetError(f"{name} can't be written on the controller: {error}.", f"Check {_VARIABLE}.") from None
    return True
