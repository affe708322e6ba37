"""What health.yml plans for a sick node, and that no other playbook opens one."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import leases, marks, quarantine
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import health as report

from tests.unit.cluster.fake_api import merge_patch
from tests.unit.clusters import GPU, assert_refused, cluster, host_plan, node
from tests.unit.hosts import A100, ADDRESS, card_health, changed, cuda_init, gpu, holder, logged, service, serving
from tests.unit.run.test_jobs import one, out, run
from tests.unit.sharing import converged, sharing

XID = {"health__events": [logged(119)]}
WORN = {"health__cards": {ADDRESS: card_health(remap_failed=True)}}
QUARANTINE = {"gpu_health_action": "Quarantine"}
REPAIR = {"gpu_health_action": "repair", "gpu_allow_drain": True}
REBOOTING = {**REPAIR, "gpu_allow_reboot": True}


def with_record(item, findings, *ago, cards=(ADDRESS,)):
    repairs = [{"time": time, "remedy": "reset", "cards": list(cards)} for time in ago]
    item["metadata"]["annotations"][marks.HEALTH] = json.dumps({"format": 1, "findings": findings, "repairs": repairs})
    return item


def closed(*ago, name="gpu1", code="Xid119"):
    item = with_record(out(name, reason="in quarantine"), [f"{ADDRESS} {code}"], *ago)
    item["status"]["conditions"].append({"type": quarantine.CONDITION, "status": "True", "reason": code})
    return item


def test_site_leaves_a_sick_node_alone_and_fails_it_while_the_others_converge():
    labelled = {"gpu_node_labels": {"team": "a"}}
    result = run("", [serving("gpu1", labelled, **XID), serving("gpu2", labelled)])
    assert (result["sick"], result["relabelled"], result["refusals"]) == (["gpu1"], ["gpu2"], [])
    assert result["hosts"]["gpu1"]["steps"] == [] and "Xid 119" in result["hosts"]["gpu1"]["job"]["sick"]


def test_no_other_playbook_opens_a_sick_node_and_each_can_take_it_out():
    assert one("upgrade_driver", {"gpu_driver_version": "580.178.04"}, **XID)["steps"] == []
    assert_refused(host_plan(serving(**XID)), "Xid 119", "Reboot the host")
    assert_refused(one("switch_class", {"gpu_new_class": "time_slicing"}, **XID), "Xid 119")
    assert_refused(one("maintenance", {"gpu_maintenance": "back"}, **XID), "Xid 119", "gpu_health_action=repair")
    rebooted = {"gpu_maintenance": "back", "gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
    assert_refused(one("maintenance", rebooted, **WORN), "Replace the card")
    assert (
        one("maintenance", rebooted, **XID)["refusals"]
        == one("maintenance", {"gpu_maintenance": "out"}, **WORN)["refusals"]
        == []
    )
    assert one("remove_node", {"gpu_confirm": "gpu1"}, **XID)["job"]["stays_cordoned"]


def test_a_report_plans_nothing_and_fails_only_on_a_fatal_finding():
    result = run("health", [serving("gpu1", **WORN), serving("gpu2", health__events=[logged(9999)]), serving("gpu3")])
    assert (result["sick"], [plan["steps"] for plan in result["hosts"].values()]) == (["gpu1"], [[], [], []])
    text = " ".join(report.render(result["health"]).split())
    for words in (
        "1320000000001 FATAL replace",
        "warning inspect Xid 9999",
        "serial 1320000000001, UUID GPU-1",
        "1 of 3",
    ):
        assert words in text


def test_a_quarantine_takes_no_turn_needs_no_consent_and_is_planned_once():
    where = cluster(node(), out("gpu2", maintenance=True))
    result = run("health", [serving(variables=QUARANTINE, **XID)], where)
    assert (result["quarantine"], result["serving"], result["sick"], result["refusals"]) == (["gpu1"], [], [], [])
    assert not any(result["hosts"]["gpu1"]["service"].values())
    assert one("health", QUARANTINE, cluster(closed()), health__events=[logged(119, count=9)])["steps"] == []
    assert one("health", QUARANTINE, cluster(closed()), **WORN)["job"]["steps"] == ["quarantine"]
    reopened = changed(closed(), {"spec": {}})
    assert one("health", QUARANTINE, cluster(reopened), **XID)["job"]["steps"] == ["quarantine"]


def test_a_node_on_which_cuda_does_not_start_is_closed_too_but_not_drained():
    result = one("health", REBOOTING, driver__cuda=cuda_init(3))
    assert (result["job"]["steps"], result["job"]["quarantine"]["reason"]) == (["quarantine"], "BrokenAtCuda")
    assert "uvm_disable_hmm" in result["job"]["sick"]


@pytest.mark.parametrize(
    ("where", "facts"),
    [
        (cluster(out(maintenance=True)), XID),
        (cluster(out(run="dead")), {"driver__cuda": None}),
    ],
    ids=["in maintenance", "being changed"],
)
def test_a_node_that_is_out_for_another_reason_is_left_alone(where, facts):
    result = run("health", [serving(variables=REBOOTING, **facts)], where)
    assert (result["hosts"]["gpu1"]["steps"], result["sick"]) == ([], [])


def test_a_sick_host_without_a_class_is_reported_and_not_closed():
    result = one("health", REPAIR, cluster(node(metadata__labels={})), **XID)
    assert result["steps"] == [] and "Reboot the host" in result["job"]["sick"]


@pytest.mark.parametrize(
    ("size", "sick", "already", "percent", "trips"),
    [
        (1, 1, 0, 25, False),
        (2, 2, 0, 25, True),
        (8, 2, 0, 25, False),
        (8, 3, 0, 25, True),
        (8, 1, 2, 25, True),
        (8, 0, 7, 25, False),
        (2, 2, 0, "100", False),
    ],
)
def test_the_breaker_counts_the_whole_cluster_whatever_the_limit(size, sick, already, percent, trips):
    names, variables = [f"n{each}" for each in range(size)], {**REPAIR, "gpu_health_max_sick_percent": percent}
    where = cluster(*(closed(name=name) if index < already else node(name) for index, name in enumerate(names)))
    refusals = run("health", [serving(name, variables, **XID) for name in names[: already + sick]], where)["refusals"]
    assert ["look sick at once" in each for each in refusals] == [True] * trips


def test_a_repair_drains_parks_resets_and_proves_one_node_at_a_time():
    facts = {**XID, "services__nvidia-persistenced": service(), "driver__holders": [holder("pod")]}
    hosts = [
        serving(name, {**REPAIR, "gpu_burn_in_seconds": 5, "gpu_health_max_sick_percent": 100}, **facts)
        for name in ("gpu1", "gpu2")
    ]
    result = run("health", hosts, cluster(node(), node("gpu2"), closed(name="gpu3")))
    plan = result["hosts"]["gpu1"]
    assert (result["refusals"], plan["refusals"], result["serving"], result["batches"]) == (
        [],
        [],
        ["gpu1", "gpu2"],
        [1],
    )
    assert plan["service"] == {"taint": True, "drain": True, "park": True, "holders": ["uid-1"], "vacant": False}
    assert plan["job"]["reset_cards"] == {"cards": [ADDRESS], "stop": ["nvidia-persistenced"]}
    assert (plan["node_class"]["steps"], plan["verify"]["steps"]) == (["unpark"], ["burn_in", "prove"])


def test_a_repair_needs_each_consent_and_kills_no_process():
    assert_refused(one("health", {"gpu_health_action": "repair"}, **XID), "reset the card", "gpu_allow_drain")
    assert_refused(one("health", REPAIR, health__events=[logged(79)]), "gpu_allow_reboot")
    assert_refused(one("health", REPAIR, driver__holders=[holder("host")], **XID), "python (pid 4242)")


def test_a_card_that_hangs_nvidia_smi_takes_a_reboot():
    hung = {"driver__smi": {"gpus": [], "error": "no answer"}, "health__cards": {}, "driver__cuda": None}
    result = one("health", REBOOTING, **XID, **hung)
    assert (result["refusals"], result["job"]["steps"], result["verify"]["steps"]) == (
        [],
        ["quarantine", "reboot"],
        ["prove"],
    )


@pytest.mark.parametrize(
    ("item", "variables", "steps"),
    [
        (closed("2020-01-01T00:00:00Z"), REPAIR, ["reset_cards"]),
        (closed("2020-01-01T00:00:00Z"), REBOOTING, ["reboot"]),
        (closed("2020-01-01T00:00:00Z", "2020-01-02T00:00:00Z"), REBOOTING, []),
        (with_record(node(), [], quarantine.now(), quarantine.now()), REBOOTING, ["quarantine"]),
        (
            with_record(node(), [], "2020-01-01T00:00:00Z", "2020-01-02T00:00:00Z"),
            REBOOTING,
            ["quarantine", "reset_cards"],
        ),
        (
            with_record(node(), [], quarantine.now(), quarantine.now(), cards=["0000:5e:00.0"]),
            REBOOTING,
            ["quarantine", "reset_cards"],
        ),
    ],
    ids=["again", "further", "given up", "it keeps coming back", "long ago", "another card"],
)
def test_two_repairs_are_tried_and_no_more(item, variables, steps):
    job = one("health", variables, cluster(item), **XID)["job"]
    assert job["steps"] == steps
    assert ("2 repairs were in vain" in job.get("sick", "")) == ("repair" not in job)


def test_a_card_to_replace_is_closed_and_not_drained():
    result = one("health", REBOOTING, **WORN)
    assert (result["job"]["steps"], result["service"]["drain"]) == (["quarantine"], False)
    assert "For the vendor" in result["job"]["sick"]


def test_a_node_that_is_well_again_is_opened_only_by_a_repair_that_could_read_it():
    well = one("health", {"gpu_health_action": "repair", "gpu_burn_in_seconds": 5}, cluster(closed()))
    assert (well["refusals"], well["verify"]["steps"], well["service"]["drain"]) == ([], ["burn_in", "prove"], False)
    assert one("health", QUARANTINE, cluster(closed()))["steps"] == []
    for job, variables in (("health", REPAIR), ("", {})):
        unread = one(job, variables, cluster(closed()), health__log_unread="not permitted")
        assert unread["steps"] == [] and "stays in quarantine" in unread["job"]["sick"]


@pytest.mark.parametrize(("codes", "steps"), [([94], ["restart_plugin"]), ([94, 9999], []), ([], [])])
def test_a_plugin_is_restarted_only_if_a_harmless_xid_made_it_drop_a_card(codes, steps):
    where = cluster(node(gpus=0, status__capacity={GPU: "1"}))
    result = one("health", {"gpu_health_action": "repair"}, where, health__events=list(map(logged, codes)))
    assert (result["refusals"], result["job"]["steps"], result["service"]["taint"]) == ([], steps, False)


def test_a_repair_needs_room_beside_a_drained_node_and_none_beside_those_in_quarantine():
    hosts = [serving(variables=REPAIR, **XID)]
    for own in (node(), closed()):
        assert_refused(
            run("health", hosts, cluster(own, out("gpu2", reason="fan", maintenance=True))), "no room beside gpu2"
        )
    assert run("health", hosts, cluster(closed(), closed(name="gpu2")))["refusals"] == []
    assert (
        run("health", [serving(variables=REPAIR)], cluster(closed(), out("gpu2", maintenance=True)))["refusals"] == []
    )


def test_a_node_that_is_well_again_neither_trips_the_breaker_nor_goes_before_a_repair():
    result = run("health", [serving("gpu1", REPAIR), serving("gpu2", REPAIR, **XID)], cluster(closed(), node("gpu2")))
    assert (result["refusals"], result["serving"]) == ([], ["gpu2", "gpu1"])


def test_a_repair_that_died_with_its_controller_is_planned_again():
    item = with_record(out(run="dead"), [f"{ADDRESS} Xid119"])
    where = cluster(item, fetch={leases.of_run("dead"): {"spec": {}}}.get)
    assert "reset_cards" in one("health", REPAIR, where, **XID)["job"]["steps"]


def test_a_quarantine_that_was_cut_off_is_finished():
    begun = with_record(node(spec={"taints": [marks.UNPROVEN]}), ["host BrokenAtCuda"])
    assert one("health", QUARANTINE, cluster(begun), driver__cuda=cuda_init(3))["job"]["steps"] == ["quarantine"]


def test_a_report_fails_on_a_sick_card_of_a_node_in_maintenance_too():
    assert "sick" in one("health", {}, cluster(out(maintenance=True)), **WORN)["job"]


def test_a_failed_burn_in_is_a_repair_in_vain_and_is_owed_whatever_the_next_run_sets():
    def after(*repairs):
        item = closed(*repairs)
        return one("health", REPAIR, cluster(merge_patch(item, quarantine.burn_in_patch(item, 30, "wrong result"))))

    again = after(quarantine.now())
    assert ("reset_cards" in again["job"]["steps"], again["verify"]["burn_in"]) == (True, 30)
    given_up = after(quarantine.now(), quarantine.now())
    assert given_up["verify"]["steps"] == [] and "wrong result" in given_up["job"]["sick"]


def test_a_host_that_shows_no_card_is_not_rebooted_without_a_proof():
    gone = {"cards": [], "health__events": [logged(79)]}
    result = one("health", REBOOTING, **gone)
    assert result["job"]["steps"] == ["quarantine"] and "sick" in result["job"]
    rebooted = {"gpu_maintenance": "back", "gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
    assert_refused(one("maintenance", rebooted, **gone), "shows no card")


@pytest.mark.parametrize(
    "name", sorted(set(classes.ALL) - {"amd", "intel", "dra", "hami", "volcano", "volcano_vgpu", "gpu_manager"})
)
def test_a_repair_can_be_planned_although_the_card_no_longer_describes_itself(name):
    variables = {"gpu_mig_layout": "7g.40gb"} if name == "mig" else {}
    where = converged(sharing(name, {**variables, "gpu_allow_drain": True}, (40960,), A100))
    mute = {"driver__smi__gpus": [gpu(0, has_mig=False, needs_reset=True, bus_id=ADDRESS)]}
    result = run("health", [sharing(name, {**variables, **REPAIR}, (40960,), A100, **mute)], where)["hosts"]["gpu1"]
    assert (result["refusals"], result["job"]["steps"]) == ([], ["quarantine", "reset_cards"])
