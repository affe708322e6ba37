import pytest

from tests.scenarios.harness.fleet import COMPUTED, Fleet
from tests.scenarios.harness.hosts import started


@pytest.fixture(scope="package")
def fleet(tmp_path_factory):
    """Build a cluster in which gpu1 serves whole cards."""
    with started("cp1", "gpu1"):
        result = Fleet(tmp_path_factory.mktemp("inventory")).inventory("cp1", "gpu1 gpu_class=exclusive")
        result.succeeds().says(COMPUTED)
        yield result
