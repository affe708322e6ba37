"""Operations on plain data."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import values
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError


def test_plain_drops_subclasses():
    class Tagged(str):
        pass

    ((key, items),) = values.plain({Tagged("a"): (Tagged("b"), True, 1)}).items()
    assert [type(item) for item in (key, items, *items)] == [str, list, str, bool, int]


def test_plain_refuses_a_cycle():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(FleetError, match="nested"):
        values.plain(cycle)


def test_merged_replaces_lists_and_leaves_its_inputs():
    base = {"a": {"b": [1], "c": 2}}
    assert values.merged(base, {"a": {"b": [3]}}) == {"a": {"b": [3], "c": 2}}
    assert base == {"a": {"b": [1], "c": 2}}


@pytest.mark.parametrize(
    ("live", "wanted", "expected"),
    [
        ({"a": 1, "added": 2}, {"a": 1}, True),
        ({"a": [{"b": 1, "added": 2}]}, {"a": [{"b": 1}]}, True),
        ({}, {"value": 0}, True),
        ({}, {"args": []}, True),
        ({"a": [1, 2]}, {"a": [1]}, False),
        ({"a": True}, {"a": False}, False),
        (None, {"a": 1}, False),
        ({}, {"emptyDir": {}}, False),
    ],
)
def test_contains(live, wanted, expected):
    assert values.contains(live, wanted) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("580.65.06", (580, 65, 6)), ("v1.34.3+k3s1", (1, 34, 3)), ("6.1.0-28-amd64", (6, 1, 0)), ("", ())],
)
def test_numbers(text, expected):
    assert values.numbers(text) == expected


@pytest.mark.parametrize("url", ["https://me:p@ss@a.example/x@1", "https://a.example/x@1?signature=s"])
def test_public_url(url):
    assert values.public_url(url) == "https://a.example/x@1"
