"""Runs of equal values in an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_PIECE = 1 << 20  # bounds the temporary arrays of a chromosome


def run_bounds(values: NDArray[Any]) -> NDArray[np.intp]:
    """Where each run of equal values begins, and then where the last one ends."""
    pieces = ((at, values[at : at + _PIECE + 1]) for at in range(0, len(values), _PIECE))
    changes = [np.flatnonzero(piece[1:] != piece[:-1]) + (at + 1) for at, piece in pieces]
    return np.concatenate([[0], *changes, [len(values)]] if len(values) else [[0]], dtype=np.intp)
