"""CUDA's releases: the two minimum drivers of each, and where its installer lies."""

from ...model.values import numbers

# The driver that each installer bundles, and has in its name.
_BUNDLED = {
    "10.1": {243: "418.87.00"},
    "10.2": {89: "440.33.01"},
    "11.0": {2: "450.51.05", 3: "450.51.06"},
    "11.1": {0: "455.23.05", 1: "455.32.00"},
    "11.2": {0: "460.27.04", 1: "460.32.03", 2: "460.32.03"},
    "11.3": {0: "465.19.01", 1: "465.19.01"},
    "11.4": {0: "470.42.01", 1: "470.57.02", 2: "470.57.02", 3: "470.82.01", 4: "470.82.01"},
    "11.5": {0: "495.29.05", 1: "495.29.05", 2: "495.29.05"},
    "11.6": {0: "510.39.01", 1: "510.47.03", 2: "510.47.03"},
    "11.7": {0: "515.43.04", 1: "515.65.01"},
    "11.8": {0: "520.61.05"},
    "12.0": {0: "525.60.13", 1: "525.85.12"},
    "12.1": {0: "530.30.02", 1: "530.30.02"},
    "12.2": {0: "535.54.03", 1: "535.86.10", 2: "535.104.05"},
    "12.3": {0: "545.23.06", 1: "545.23.08", 2: "545.23.08"},
    "12.4": {0: "550.54.14", 1: "550.54.15"},
    "12.5": {0: "555.42.02", 1: "555.42.06"},
    "12.6": {0: "560.28.03", 1: "560.35.03", 2: "560.35.03", 3: "560.35.05"},
    "12.8": {0: "570.86.10", 1: "570.124.06"},
    "12.9": {0: "575.51.03", 1: "575.57.08", 2: "575.57.08"},
    "13.0": {0: "580.65.06", 1: "580.82.07", 2: "580.95.05", 3: "580.126.20"},
    "13.1": {0: "590.44.01", 1: "590.48.01", 2: "590.48.01"},
    "13.2": {0: "595.45.04", 1: "595.58.03", 2: "595.71.05"},
    "13.3": {0: "610.43.02", 1: "610.43.02"},
    "13.4": {1: "615.71.09", 2: "615.71.09", 3: "615.71.09"},
    "13.5": {0: "620"},
}
_FIRST_WITHOUT_DRIVER_IN_NAME = (13, 4)
# Where a release's own minimum is lower than the driver that it bundles.
_OWN_MINIMUM = {
    "10.1.243": "418.39",
    "10.2.89": "440.33",
    "11.1.0": "455.23",
    "11.2.0": "460.27.03",
    "11.7.1": "515.48.07",
    "12.2.1": "535.86.09",
    "12.8.0": "570.26",
}
# From CUDA 11 on, a release also runs on the first driver of its major version, less its newer features.
_COMPATIBLE = {11: "450.80.02", 12: "525.60.13", 13: "580.65.06"}


def minor(release: str) -> str:
    return ".".join(release.split(".")[:2])


def whole(release: str) -> str:
    """Complete `12.4` with its newest patch."""
    return release if release != minor(release) else f"{release}.{max(_BUNDLED.get(release, [0]))}"


def _bundled(release: str) -> str | None:
    return _BUNDLED.get(minor(release), {}).get(numbers(whole(release))[2])


def is_known(release: str) -> bool:
    return _bundled(release) is not None


def own_driver(release: str) -> str | None:
    """Return the first driver on which all of the release works."""
    return _OWN_MINIMUM.get(whole(release)) or _bundled(release)


def lowest_driver(release: str) -> str | None:
    """Return the first driver on which the release runs at all."""
    known = [each for each in (_COMPATIBLE.get(numbers(release)[0]), own_driver(release)) if each]
    return min(known, key=numbers, default=None)


def installer_path(release: str, machine: str) -> str:
    release = whole(release)
    driver = _bundled(release) if numbers(release) < _FIRST_WITHOUT_DRIVER_IN_NAME else None
    name = "_".join(["cuda", release, *([driver] if driver else []), "linux", *(["sbsa"] * (machine == "aarch64"))])
    folder = f"{minor(release)}/Prod" if numbers(release)[0] == 10 else release
    return f"{folder}/local_installers/{name}.run"
