"""Reads meta/pins.yml: the versions, images and checksums that we choose, and when each version's support ends."""

import functools
from datetime import date
from pathlib import Path

import yaml

from .values import Data, numbers

_FILE = Path(__file__).resolve().parents[3] / "meta/pins.yml"


@functools.cache
def read() -> Data:
    return dict(yaml.load(_FILE.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def sha256(file_name: str) -> str | None:
    return read()["sha256"].get(file_name)


def ended(product: str, version: str, today: date | None = None) -> str:
    """Say that a `driver`'s branch or a release of `kubernetes` is past its end of life; nothing if it is not."""
    ends = {numbers(series): day for series, day in read()["end_of_life"][product].items()}
    series = numbers(version)[: len(min(ends))]
    title = f"{'Driver branch' if product == 'driver' else 'Kubernetes'} {'.'.join(map(str, series))}"
    if series in ends and ends[series] < (today or date.today()):
        return f"{title} reached its end of life on {ends[series]}, and gets no security fixes."
    return f"{title} is past its end of life, and gets no security fixes." if series and series < min(ends) else ""
