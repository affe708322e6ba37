import platform

import pytest

from tests.scenarios.harness.fleet import Fleet
from tests.scenarios.harness.hosts import started


@pytest.fixture(scope="session", autouse=True)
def _x86_64():
    if platform.machine() != "x86_64":
        pytest.skip("THE LAB NEEDS x86-64, SO THIS SCENARIO DID NOT RUN")


@pytest.fixture(scope="module")
def fleet(request, tmp_path_factory):
    """Start the module's HOSTS bare. Its tests then run in order, each on what the one before left."""
    with started(*getattr(request.module, "LAB_OPTIONS", ()), *request.module.HOSTS):
        result = Fleet(tmp_path_factory.mktemp("inventory"))
        yield result.inventory(*request.module.INVENTORY) if hasattr(request.module, "INVENTORY") else result
