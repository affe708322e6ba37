"""Judges a burn-in: each card's result and speed, its clocks, DCGM's verdict, and what is new in its health."""

import json
from collections.abc import Iterator
from statistics import median

from ....module_utils.cuda.burn_in import GRACE_SECONDS
from ...cuda_check import failures
from ...model.values import Data, dig
from ..common.host import Host
from ..common.session import Answer
from . import findings

_LEAST_SHARE = 2 / 3  # of the speed of like cards; sound ones differ by a few percent, and a braked one by half or more
_NO_HOST_ENGINE = 235  # dcgmi's exit code


def _of_cards(cards: dict[str, Data]) -> Iterator[str]:
    for uuid, outcome in cards.items():
        like = [
            other["speed"]
            for name, other in cards.items()
            if name != uuid
            and "speed" in other
            and all(other[key] == outcome.get(key) for key in ("model", "memory_mib"))
        ]
        if outcome.get("hung"):
            yield f"{uuid} had not finished {GRACE_SECONDS} s after its time"
        elif error := failures.describe(outcome):  # type: ignore[arg-type]  # its failures are the proof's
            yield f"on {uuid}, {error[0]}"
        elif not outcome["right"]:
            yield f"{uuid} computed a wrong result"
        elif like and outcome["speed"] < _LEAST_SHARE * median(like):
            yield f"{uuid} had {outcome['speed'] / median(like):.0%} of the speed of like cards"


def _dcgm_failures(run: Data) -> Iterator[str]:
    try:
        whole = json.JSONDecoder().raw_decode(run["output"], run["output"].index("{"))[0]
    except ValueError:
        whole = {}
    report = whole.get("DCGM Diagnostic") or whole.get("DCGM GPU Diagnostic") or {}
    failed = [
        f"DCGM's test {test['name']} failed" + "".join(f": {text}" for text in _warnings(result))
        for category in report.get("test_categories", [])
        for test in category["tests"]
        for result in [*test.get("results", []), test.get("test_summary", {})]
        if result.get("status") == "Fail"
    ]
    yield from dict.fromkeys(failed)
    if not failed and (run["rc"] or "runtime_error" in report or not report):
        cause = dig(report, "runtime_error") or run["output"].strip()[-300:]
        yield f"dcgmi diag exited with {run['rc']}: {' '.join(cause.split())}"


def _warnings(result: Data) -> list[str]:
    """Version 2 has one text in place of the list."""
    found = result.get("warnings") or []
    return [found] if isinstance(found, str) else [each["warning"] for each in found[:1]]


def _new_findings(before: Host, after: Host) -> Iterator[str]:
    """Even an application's Xid counts, since the application was ours."""
    known = findings.of_host(before)
    for finding in findings.of_host(after):
        if finding not in known:
            yield f"{finding['card'] or 'the host'} has a new finding: {finding['evidence']}"


def _is_diagnosed(dcgm: Data) -> bool:
    return bool(dcgm) and dcgm["rc"] != _NO_HOST_ENGINE


def failure(result: Answer, before: Host, after: Host) -> str:
    """Say why the cards have not passed, if they have not."""
    cards, dcgm = result["cards"], result["dcgm"]
    split = any(name.startswith("MIG-") for name in cards)  # clocks are known only by the whole card
    slowdowns = {uuid: names for uuid, names in result["slowdowns"].items() if split or uuid in cards}
    problems = [
        *_of_cards(cards),
        *(f"{uuid} was throttled by {' and '.join(names)}" for uuid, names in slowdowns.items()),
        *(_dcgm_failures(dcgm) if _is_diagnosed(dcgm) else ()),
        *_new_findings(before, after),
    ]
    return "; ".join(problems)


def evidence(result: Answer, seconds: int) -> str:
    dcgm = result["dcgm"]
    of_dcgm = (
        f", and dcgmi diag -r {dcgm['level']} passed" if _is_diagnosed(dcgm) else ", without DCGM's engine" * bool(dcgm)
    )
    return f"{len(result['cards'])} idle device(s) worked for {seconds} s{of_dcgm}"
