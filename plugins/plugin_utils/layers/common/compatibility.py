"""Which driver fits which cards, kernel and CUDA."""

from typing import NamedTuple

from ...model.cards import BEFORE_TURING, needs_open_modules, title
from ...model.facts import Card
from ...model.values import numbers
from . import cuda_releases

# Its last release calls follow_pfn, which Linux 6.10 removed. A patched installer may still be named.
_TOO_NEW_KERNELS = {"470.256.02": (6, 10)}


class Support(NamedTuple):
    first_branch: int
    last_branch: int | None
    first_cuda: str
    last_cuda_major: int | None


_SUPPORT = {
    "Kepler": Support(0, 470, "0.0", 11),
    "Maxwell": Support(0, 580, "0.0", 12),
    "Pascal": Support(367, 580, "8.0", 12),
    "Volta": Support(384, 580, "9.0", 12),
    "Turing": Support(410, None, "10.0", None),
    "Ampere": Support(450, None, "11.0", None),
    "Ada": Support(520, None, "11.8", None),
    "Hopper": Support(520, None, "11.8", None),
    "Blackwell": Support(570, None, "12.8", None),
}

Misfit = tuple[str, str]  # what is wrong, and what would fit


def is_known(card: Card) -> bool:
    return card["architecture"] in _SUPPORT


def is_before(version: str, other: str) -> bool:
    """A branch alone stands for its newest driver."""
    parts = numbers(version)
    return parts < numbers(other)[: 1 if len(parts) == 1 else None]


def matches(found: str, version: str) -> bool:
    return f"{found}.".startswith(f"{version}.")


def _kinds(cards: list[Card]) -> dict[str, Support]:
    return {title(card): _SUPPORT[card["architecture"]] for card in cards if is_known(card)}


def card_misfits(version: str, cards: list[Card]) -> list[Misfit]:
    branch = numbers(version)[0]
    misfits = []
    for name, support in _kinds(cards).items():
        if branch < support.first_branch:
            misfits.append((f"is too old for the {name}", f"{support.first_branch} or later"))
        if support.last_branch and branch > support.last_branch:
            misfits.append((f"no longer supports the {name}", f"branch {support.last_branch} or earlier"))
    return misfits


def kernel_misfits(version: str, kernel: str) -> list[Misfit]:
    if numbers(version)[0] >= 555 and numbers(kernel) < (4, 15):
        return [(f"needs kernel 4.15 or later, not {kernel}", "branch 550 or earlier")]
    return []


def pinned_misfits(version: str, kernel: str) -> list[Misfit]:
    too_new = version in _TOO_NEW_KERNELS and numbers(kernel) >= _TOO_NEW_KERNELS[version]
    return [(f"does not build on kernel {kernel}", "a later one")] if too_new else []


def cuda_misfits(version: str, cudas: dict[str, str]) -> list[Misfit]:
    """`cudas` has the variable that names each release."""
    needs = {cuda: cuda_releases.lowest_driver(cuda) for cuda in cudas}
    return [
        (f"is too old for CUDA {cuda} ({cudas[cuda]})", f"{needed} or later")
        for cuda, needed in needs.items()
        if needed and is_before(version, needed)
    ]


def cuda_card_misfits(cuda: str, cards: list[Card]) -> list[Misfit]:
    misfits = []
    for name, support in _kinds(cards).items():
        if numbers(cuda) < numbers(support.first_cuda):
            misfits.append((f"is too old for the {name}", f"{support.first_cuda} or later"))
        if support.last_cuda_major and numbers(cuda)[0] > support.last_cuda_major:
            misfits.append((f"no longer supports the {name}", f"{support.last_cuda_major}.x or earlier"))
    return misfits


def module_type_needs(version: str, cards: list[Card]) -> dict[str, str]:
    """Return each module type that something here can't do without, and the reason."""
    needs = {}
    branch = numbers(version)[0]
    if branch >= 615:
        needs["open"] = f"driver {version} has only the open kernel modules"
    if branch < 515:
        needs["proprietary"] = f"driver {version} has only the proprietary kernel modules"
    for card in cards:
        if needs_open_modules(card):
            needs["open"] = f"the {title(card)} needs the open kernel modules"
        elif card["architecture"] in BEFORE_TURING:
            needs["proprietary"] = f"the {title(card)} needs the proprietary kernel modules"
    return needs


def default_module_type(version: str) -> str:
    return "open" if numbers(version)[0] >= 560 else "proprietary"


def module_type_flags(version: str, kind: str) -> list[str]:
    branch = numbers(version)[0]
    if branch >= 555:
        return [f"--kernel-module-type={kind}"]
    if branch >= 515:
        return ["-m=kernel-open" if kind == "open" else "-m=kernel"]
    return []
