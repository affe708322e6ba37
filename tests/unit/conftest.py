import time

import pytest

from tests.unit.cluster.fake_api import DAEMON_SET, NODE, FakeApi
from tests.unit.clusters import daemon_set, node, plugin_pod
from tests.unit.module_utils.fake_root import FakeRoot


@pytest.fixture
def api(monkeypatch):
    """A cluster with one serving node, on a clock that only sleeping moves."""
    fake = FakeApi()
    fake.store(NODE, node())
    fake.store(DAEMON_SET, daemon_set())
    fake.add_pod(plugin_pod())
    monkeypatch.setattr(time, "sleep", fake.sleep)
    monkeypatch.setattr(time, "monotonic", lambda: fake.now)
    return fake


@pytest.fixture
def host(tmp_path):
    return FakeRoot(tmp_path)
