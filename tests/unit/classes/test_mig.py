"""MIG's layouts: what fits a card, and when the cards are split or made whole."""

import itertools
import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import mig_profiles
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.node_class import layout
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet, host_planner, rollback

from tests.unit.clusters import assert_refused, plan
from tests.unit.hosts import A100, DRIVER, H100, T4, bare, card, gpu, holder, service
from tests.unit.sharing import converged, fresh, sharing

HALVES = ["3g.20gb"] * 2
DRAIN = {"gpu_allow_drain": True}


def host(variables, instances=None, node_class="mig", **facts):
    listed = {**gpu(40960, mig=instances is not None), "bus_id": "00000000:3B:00.0"}
    listed |= {"instances": instances, "devices": facts.pop("devices", instances)} if instances is not None else {}
    return sharing(node_class, variables, device=A100, driver__smi__gpus=[listed], **facts)


def laid_out(variables, instances=tuple(HALVES), **facts):
    """A host on which an earlier run has made two halves."""
    files = plan(host({"gpu_mig_layout": HALVES, **DRAIN}), fresh())["node_class"]["files"]
    own = {"own_files": {toolkit.LINKS_UNIT: toolkit.LINKS_UNIT_TEXT, **files}, "services__gpufleet-layout": service()}
    return host(variables, instances, **own, **facts)


def its_cluster():
    return converged(host({"gpu_mig_layout": HALVES, **DRAIN}))


@pytest.mark.parametrize("given", ["3g.20gb,2x1g.5gb", ["1G.5GB", "3g.20gb ", "1g.5gb"], "[2 x 1g.5gb, 3g.20gb]"])
def test_a_layout_as_people_write_it(given):
    result = plan(host({"gpu_mig_layout": given, **DRAIN}), fresh())
    assert result["verify"]["resources"] == {"nvidia.com/mig-1g.5gb": 2, "nvidia.com/mig-3g.20gb": 1}


def test_no_layout_takes_more_than_the_card_has_or_depends_on_its_order():
    spans = {"1g.5gb": 1, "1g.10gb": 2, "2g.10gb": 2, "3g.20gb": 4, "4g.20gb": 4, "7g.40gb": 8}
    fitting = set()
    for names in (each for size in range(1, 9) for each in itertools.combinations_with_replacement(spans, size)):
        try:
            placed = mig_profiles.place(list(names), card(A100))
        except FleetError:
            continue
        slices = [int(each[-1]) + offset for each in placed for offset in range(spans[each[:-2]])]
        assert len(slices) == len(set(slices))
        assert sum(int(name[0]) for name in names) <= 7
        assert mig_profiles.place(list(reversed(names)), card(A100)) == placed
        fitting.add(names)
    assert {("3g.20gb", "4g.20gb"), ("2g.10gb", "2g.10gb", "3g.20gb"), ("1g.5gb",) * 7, ("1g.10gb",) * 4} <= fitting


@pytest.mark.parametrize(
    ("device", "variables", "words"),
    [
        (A100, {}, "Card 0 has no MIG layout"),
        (T4, {"gpu_mig_layout": "1g.5gb"}, "has no MIG."),
        (H100, {"gpu_mig_layout": "1g.5gb"}, "1g.10gb, 1g.20gb, 2g.20gb"),
        (A100, {"gpu_mig_layout": "7x1g.5gb,1g.5gb"}, "no room"),
        (A100, {"gpu_mig_layout": "1g.5gb; reboot"}, "no plain MIG profile"),
        (A100, {"gpu_mig_layout": "1g.5gb", "gpu_mig_card_layouts": {1: "7g.40gb"}}, "the host has 1 card"),
    ],
)
def test_refused_before_there_is_a_driver(device, variables, words):
    assert_refused(plan(bare(variables={"gpu_class": "mig", **variables}, cards=[card(device)]), fresh()), words)


def test_a_card_may_have_a_layout_of_its_own():
    variables = {"gpu_class": "mig", "gpu_mig_layout": HALVES, "gpu_mig_card_layouts": {1: "7g.40gb"}}
    result = plan(bare(variables=variables, cards=[card(A100), {**card(A100), "address": "0000:3c:00.0"}]), fresh())
    assert result["verify"]["resources"] == {"nvidia.com/mig-3g.20gb": 2, "nvidia.com/mig-7g.40gb": 1}
    assert "mig -i 0000:3c:00.0 -cgi 7g.40gb:0 -C" in str(result["node_class"]["files"])


@pytest.mark.parametrize("variables", [{}, {"gpu_mig_layout": HALVES}])
def test_a_second_run_has_no_work(variables):
    assert plan(laid_out(variables), its_cluster())["steps"] == []


def test_a_layout_that_was_made_by_hand_is_kept_with_no_drain():
    result = plan(host({"gpu_mig_layout": HALVES}, HALVES), fresh())
    assert (result["refusals"], result["node_class"]["steps"]) == ([], ["keep_layout", "label"])


@pytest.mark.parametrize(
    ("instances", "devices", "flags"),
    [(None, None, []), (HALVES, [], ["-dgi"]), (["7g.40gb"], ["7g.40gb"], ["-dci", "-dgi"])],
)
def test_a_layout_that_differs_is_mended_only_on_a_drained_and_parked_node(instances, devices, flags):
    state = {"devices": devices} if instances else {}
    assert_refused(plan(laid_out({}, instances, **state), its_cluster()), "split the cards", "gpu_allow_drain")
    result = plan(laid_out(DRAIN, instances, driver__holders=[holder("pod")], **state), its_cluster())
    assert result["service"] == {"taint": True, "drain": True, "park": True, "holders": ["uid-1"], "vacant": False}
    commands = layout.changes(host({"gpu_mig_layout": HALVES}, instances, **state))
    assert [each[-1] for each in commands] == [*flags, "1", "-C"]


def test_a_program_on_the_host_that_holds_a_card_is_named():
    holders = [
        holder("host", "nv-hostengine", "nvidia-dcgm.service"),
        holder("host", "d", "nvidia-persistenced.service"),
    ]
    assert_refused(
        plan(laid_out(DRAIN, None, driver__holders=holders), its_cluster()), "card: nv-hostengine (pid 4242)."
    )


def test_leaving_the_class_makes_the_cards_whole_and_removes_the_unit():
    result = plan(laid_out(DRAIN, node_class="exclusive"), its_cluster())
    assert (result["refusals"], result["job"]["steps"]) == ([], ["stop_plugin", "remove_layout", "undo_layout"])


@pytest.mark.parametrize(
    ("instances", "steps"), [(None, ["remove_layout"]), (HALVES, ["remove_layout", "undo_layout"])]
)
def test_backing_out_of_a_failed_switch_undoes_it_too(instances, steps):
    result = plan(laid_out(DRAIN, instances, node_class="exclusive"))
    assert (result["refusals"], result["job"]["steps"], result["service"]["drain"]) == ([], steps, bool(instances))


def test_a_role_alone_does_not_relabel_a_split_node():
    result = host_planner.plan(laid_out(DRAIN, node_class="exclusive"), ["node_class"], its_cluster())
    assert_refused(result, "no role undoes")


def test_instances_that_could_not_be_listed_are_not_taken_for_none():
    unread = laid_out(DRAIN, [])
    unread.facts["driver"]["smi"]["gpus"][0]["unread"] = "no answer"
    assert_refused(plan(unread, its_cluster()), "can't be listed: no answer")


def upgrade(which, version, where):
    return fleet.plan([which.taking({"gpu_driver_version": version})], [], where, job_name="upgrade_driver")["hosts"][
        "gpu1"
    ]


def test_an_upgrade_with_nothing_to_do_leaves_a_layout_that_somebody_changed():
    assert_refused(upgrade(laid_out({}, ["7g.40gb"]), DRIVER, its_cluster()), "not split as they last were")


def test_an_upgrade_and_its_rollback_split_the_cards_again():
    result = upgrade(laid_out({}), "580.178.04", its_cluster())
    assert result["node_class"]["steps"] == ["layout", "unpark"]
    back = rollback.plan(laid_out({}, ["7g.40gb"]), its_cluster().snapshot.nodes["gpu1"], result)
    assert back["node_class"]["steps"] == ["layout", "label"]


def test_a_record_from_a_later_release_is_refused():
    files = {"own_files": {layout.RECORD: json.dumps({"format": 2})}}
    assert_refused(plan(host({}, **files), fresh()), "later release")
