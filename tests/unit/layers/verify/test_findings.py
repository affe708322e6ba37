"""What counts against a card, how much, and what mends it. Sound cards must pass."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.verify import findings

from tests.unit.hosts import A100, ADDRESS, card, card_health, cuda_init, gpu, logged, serving

OTHER = "0000:5e:00.0"


def verdicts(host, widths=None):
    return [(each["code"], each["severity"], each["remedy"]) for each in findings.of_host(host, widths)]


def with_card(events=(), **health):
    return serving(health__cards={ADDRESS: card_health(**health)}, health__events=list(events))


def pair(first, second, **facts):
    cards = [card(A100, "nvidia"), {**card(A100, "nvidia"), "address": OTHER}]
    return serving(cards=cards, health__cards={ADDRESS: card_health(**first), OTHER: card_health(**second)}, **facts)


@pytest.mark.parametrize(
    ("health", "expected"),
    [
        ({"recovery_action": "None", "remapped_rows": 511, "retired_pages": 62, "nvlinks": 0, "link_width": 8}, None),
        ({"fabric": {"State": "Completed", "Status": "Success", "Health/Bandwidth": "Full"}}, None),
        ({"uncorrectable_errors": 1}, ("fatal", "reset")),
        ({"remap_pending": True}, ("fatal", "reset")),
        ({"remap_failed": True}, ("fatal", "replace")),
        ({"sram_worn": True}, ("fatal", "replace")),
        ({"unrepairable": True}, ("fatal", "replace")),
        ({"retired_pages": 63}, ("fatal", "replace")),
        ({"retirement_pending": True}, ("warning", "reset")),
        ({"repair_pending": True}, ("warning", "reboot")),
        ({"remapped_rows": 512}, ("warning", "inspect")),
        ({"recovery_action": "Drain and Reset"}, ("fatal", "reset")),
        ({"recovery_action": "Reboot"}, ("fatal", "reboot")),
        ({"recovery_action": "Drain P2P"}, ("warning", "inspect")),
        ({"slowdowns": ["SW Thermal Slowdown"]}, ("warning", "inspect")),
        ({"inforom_corrupt": True}, ("warning", "inspect")),
        ({"fabric": {"State": "In Progress"}}, ("warning", "inspect")),
        ({"fabric": {"State": "Completed", "Status": "Insufficient Resources"}}, ("fatal", "reboot")),
        ({"fabric": {"Health/Route Unhealthy": "True"}}, ("fatal", "inspect")),
    ],
)
def test_what_the_driver_reports(health, expected):
    assert [each[1:] for each in verdicts(with_card(**health))] == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        *((logged(code), ("fatal", "reset")) for code in (48, 64, 74, 95, 119, 120, 140)),
        *((logged(code), ("info", "none")) for code in (13, 31, 43, 45, 63, 94, 145)),
        (logged(79), ("fatal", "reboot")),
        (logged(54), ("fatal", "inspect")),
        (logged(149, fatal=True), ("fatal", "reset")),
        (logged(9999), ("warning", "inspect")),
        (logged(119, stale=True), None),
        (logged(79, stale=True), ("fatal", "reboot")),
        (logged(79, address=OTHER), ("fatal", "reboot")),
        (logged(154, "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)"), ("fatal", "reboot")),
        (logged(12020, kind="SXid", address=OTHER), ("fatal", "reboot")),
        (logged(20034, kind="SXid", address=OTHER, fatal=True), ("fatal", "reboot")),
        (logged(12028, kind="SXid", address=OTHER), ("warning", "none")),
    ],
)
def test_what_the_kernel_has_logged(event, expected):
    assert [each[1:] for each in verdicts(with_card([event]))] == ([expected] if expected else [])


def test_the_drivers_recovery_action_wins_but_not_over_a_replacement():
    remedies = {
        each[0]: each[2] for each in verdicts(with_card([logged(119)], recovery_action="Reboot", sram_worn=True))
    }
    assert remedies == {"RecoveryAction": "reboot", "Xid119": "reboot", "SramWorn": "replace"}
    assert verdicts(with_card([logged(154, "changed to 0x1 (GPU Reset Required)")], recovery_action="None")) == []


def test_a_card_that_is_left_out_is_not_judged():
    host = pair(
        {}, {"remap_failed": True}, health__events=[logged(79, address=OTHER)], variables={"gpu_ignore_cards": OTHER}
    )
    assert verdicts(host) == []


@pytest.mark.parametrize(
    ("links", "facts", "expected"),
    [
        ((12, 11), {"nvswitches": 6}, ["fatal"]),
        ((0, 0), {"nvswitches": 6}, ["fatal", "fatal"]),
        ((8, 8), {"nvswitches": 6}, []),
        ((0, 0), {"nvswitches": 6, "driver__cuda": cuda_init(802)}, []),
        ((0, 12), {"nvswitches": 6, "driver__smi__gpus": [gpu(mig=True, bus_id=ADDRESS)]}, []),
        ((12, 8), {}, ["warning"]),
        ((4, 0), {}, []),
        ((0, 0), {}, []),
    ],
)
def test_a_link_is_down_only_where_it_is_expected(links, facts, expected):
    assert [each[1] for each in verdicts(pair(*({"nvlinks": count} for count in links), **facts))] == expected


def test_a_pcie_link_is_narrow_only_against_most_like_cards_of_the_fleet():
    x16, x8 = with_card(), with_card(link_width=8)
    assert verdicts(x8, findings.usual_widths([x8, x8, x16, pair({}, {})])) == []
    assert verdicts(x8, findings.usual_widths([x8, x16])) == [("NarrowLink", "warning", "inspect")]


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"health": None}, "until the driver is loaded"),
        ({"health__cards": {}, "health__unread": "no answer"}, "no answer"),
        ({"health__cards": {}}, f"does not list {ADDRESS}"),
        ({"health__log_unread": "not permitted"}, "log can't be read: not permitted"),
    ],
)
def test_what_was_not_read_is_not_called_sound(facts, words):
    assert words in findings.unread(serving(**facts)) and findings.unread(serving()) is None
