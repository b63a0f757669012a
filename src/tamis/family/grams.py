"""The distinct n-grams of token sequences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tamis.family.tokens import Codes

START = -1
"""Stands for the tokens before a sequence's first."""


class Grams(NamedTuple):
    """A trace's distinct n-grams as rows, and what each weighs."""

    rows: Codes
    weights: NDArray[np.intp]


def distinct_grams(codes: Codes, length: int, *, repeats: bool = False) -> Grams:
    """The runs that end at each token of a sequence that has some; with `repeats`, counted."""
    windows = sliding_window_view(np.append(np.full(length - 1, START, np.int32), codes), length)
    keys = _keys(windows)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    weights = np.diff(starts, append=len(keys)) if repeats else np.ones_like(starts)
    return Grams(windows[order[starts]], weights)


def number_grams(tables: Sequence[Codes]) -> tuple[Codes, NDArray[np.intp]]:
    """The distinct rows of these tables, and the number among them of each row in turn."""
    rows = np.concatenate(tables)
    _, first, numbers = np.unique(_keys(rows), return_index=True, return_inverse=True)
    return rows[first], numbers


def _keys(rows: Codes) -> NDArray[np.int64]:
    """Numbers that are equal where the rows are."""
    base = int(rows.max(initial=0)) + 2
    keys = np.zeros(len(rows), np.int64)
    bound = 1
    for column in rows.T:
        if bound * base >= 1 << 63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(rows)
        keys *= base
        keys += column - START
        bound *= base
    return keys
