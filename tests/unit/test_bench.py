"""The counts behind the benchmarks. Times are for `make bench`."""

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import planning

from tests.bench import figures
from tests.bench.generated_fleet import Generated
from tests.bench.planning import run_of, work


def requests(size, monkeypatch):
    fleet = Generated(size)
    with fleet.served() as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        work(fleet.observations)
    return fleet.requests


def test_api_requests_grow_only_by_pages_of_500(monkeypatch):
    few, many = requests(3, monkeypatch), requests(24, monkeypatch)
    assert [url for url in many if "continue=" not in url] == few
    assert len(many) == len(few) + 1  # 720 pods


def test_a_figure_is_judged_by_its_medians_against_every_target():
    row = figures.Figure("job", "s", [9, 12, 500], [1, 3, 3], ratio=4, limit=10).row()
    assert (row["median"], row["ratio"], row["verdict"]) == ("12 s", "4.00", "MISSED")
    assert figures.Figure("job", "s", [12], [3], ratio=4).row()["verdict"] == "met"


def test_nor_do_they_when_every_node_is_drained_and_its_pods_are_tried(monkeypatch):
    def switching(size):
        fleet = Generated(size)
        for seen in fleet.observations.values():
            seen["settings"].update({"gpu_class": "time_slicing", "gpu_replicas": 9, "named": ["gpu_replicas"]})
        with fleet.served() as environment:
            for name, value in environment.items():
                monkeypatch.setenv(name, value)
            planned = planning.plan(run_of(fleet.observations), list(LAYERS))
        assert all(plan["service"]["drain"] for plan in planned["hosts"].values())
        return [url for url in fleet.requests if "continue=" not in url]

    assert switching(24) == (few := switching(3))
    assert sum("dryRun" in url for url in few) == 2
