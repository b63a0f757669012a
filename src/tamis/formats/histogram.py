"""Histograms of scores as text."""

import math
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from tamis.core.text import to_bytes
from tamis.engine.modes.histogram import Histogram

_BAR_WIDTH = 60


def write_text(histograms: Iterable[Histogram], file: BinaryIO) -> None:
    for histogram in histograms:
        file.write(to_bytes("".join(_lines(histogram))))


def _lines(histogram: Histogram) -> Iterator[str]:
    name, mode, edges, observed, expected = histogram
    unit = max(1, math.ceil(max(*observed, *expected) / _BAR_WIDTH))
    yield f"HMM: {name}\n"
    yield f"{sum(observed)} {mode} scores in bits; one = is {unit} observed, and * is expected\n"
    yield f"{'score':>9} {'obs':>8} {'exp':>10}\n"
    labels = [f"< {edges[0]}", *map(str, edges[:-1]), f">= {edges[-1]}"]
    for label, count, due in zip(labels, observed, expected, strict=True):
        bar = "=" * math.ceil(count / unit)
        if due >= 0.5:
            at = math.ceil(due / unit) - 1
            bar = f"{bar[:at]:{at}}*{bar[at + 1 :]}"
        yield f"{label:>9} {count:8} {due:10.2f} |{bar}\n"
    yield "//\n"
