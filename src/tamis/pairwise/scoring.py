"""A mode, a matrix and gap costs: checked once, and put in the form that a kernel takes."""

from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.core.alphabet import ILLEGAL
from tamis.core.errors import InputError
from tamis.pairwise._aligner import MODES, Tables
from tamis.pairwise.matrices import SubstitutionMatrix

MAX_MAGNITUDE = 1e100
_MODE_NAMES = {name.replace("-", ""): name for name in MODES} | {"overlap": "semi-global"}
# Scores such as 0.5 and 2.4 become whole numbers when multiplied by one of these.
_SCALES = (1, 2, 4, 10, 20, 100)
_INT16_REACH = 32_000
_WIDEST_TILE, _NARROWEST_TILE, _REAL_TILE = 2048, 64, 512
_PAD = 31


class Scoring:
    """How to align: a gap of length x costs `gap_open + gap_extend·(x − 1)`."""

    def __init__(
        self, matrix: SubstitutionMatrix, mode: str, gap_open: float, gap_extend: float
    ) -> None:
        self.matrix, self.mode = matrix, _checked_mode(mode)
        self.gap_open = _checked_cost("gap_open", gap_open)
        self.gap_extend = _checked_cost("gap_extend", gap_extend)
        if not matrix.is_integer and np.abs(matrix.scores).max() > MAX_MAGNITUDE:
            raise InputError(f"a matrix's scores must be within ±{MAX_MAGNITUDE:g}")
        costs = np.array([self.gap_open, self.gap_extend])
        self.is_integer = matrix.is_integer and _are_whole(costs, 1)
        self.code_type = np.dtype(np.uint8 if len(matrix) <= ILLEGAL else np.uint16)

        self.scale, side = self._scale_and_tile_side(costs)
        scores, narrow = matrix.scores, None
        if side:
            costs = np.rint(costs * self.scale)
            if self.scale > 1 or not matrix.is_integer:
                scores = np.rint(scores * float(self.scale)).astype(np.int32)
            narrow = _narrow_tables(scores, costs, self.mode)
        else:
            scores = scores.astype(np.float64, copy=False)
        self.tables = Tables(
            self.mode,
            scores,
            narrow,
            *costs,
            scale=self.scale,
            tile_side=side or _REAL_TILE,
            letter_table=matrix.letter_table,
            code_bytes=self.code_type.itemsize,
            whole_scores=self.is_integer,
        )

    @staticmethod
    def of(matrix: SubstitutionMatrix, mode: str, gap_open: float, gap_extend: float) -> "Scoring":
        """A scoring that is kept for the next calls, since making one takes longer than a pair."""
        cached = _with_small_matrix if len(matrix) <= ILLEGAL else _with_large_matrix
        try:
            return cached(matrix, mode, gap_open, gap_extend)
        except TypeError:  # an argument is not hashable, which the checks explain better
            return Scoring(matrix, mode, gap_open, gap_extend)

    def in_given_units(self, scores: NDArray[np.float64]) -> NDArray[Any]:
        """Convert a table of the kernels' scores in place: it may fill most of the memory."""
        if not self.is_integer:
            return np.divide(scores, self.scale, out=scores)
        for row in scores:
            row.view(np.int64)[:] = row.astype(np.int64)
        return scores.view(np.int64)

    def _scale_and_tile_side(self, costs: NDArray[np.float64]) -> tuple[int, int]:
        """What lets 16-bit integers give exact results (striped.h has the bound); else side 0."""
        scores = self.matrix.scores
        if self.gap_open >= self.gap_extend:
            highest = max(1, float(scores.max(initial=0)))
            for scale in _SCALES:
                room = _INT16_REACH / scale - 6 * self.gap_open
                side = min(_WIDEST_TILE, int(room / (highest + 5 * self.gap_extend)) // 32 * 32)
                if (
                    side >= _NARROWEST_TILE
                    and _are_whole(costs, scale)
                    and _are_whole(scores[:1], scale)  # saves a pass over most large matrices
                    and _are_whole(scores, scale)
                ):
                    return scale, side
        return 1, 0


_with_small_matrix = lru_cache(32)(Scoring)
_with_large_matrix = lru_cache(1)(Scoring)


def _checked_mode(mode: str) -> str:
    name = str(mode).lower().replace("-", "").replace("_", "")
    if name not in _MODE_NAMES:
        raise InputError(f"unknown mode {mode!r}: choose {', '.join(MODES)}")
    return _MODE_NAMES[name]


def _checked_cost(name: str, cost: object) -> float:
    if not isinstance(cost, Real) or not 0 <= float(cost) <= MAX_MAGNITUDE:
        raise InputError(f"{name} is a cost, from 0 to {MAX_MAGNITUDE:g}: got {cost!r}")
    return float(cost)


def _are_whole(values: NDArray[Any], scale: int) -> bool:
    """Whether these are the nearest doubles to multiples of 1 / scale that fit in 32 bits."""
    if values.dtype == np.int32 and scale == 1:
        return True
    scaled = np.rint(values * float(scale))
    return bool((scaled / scale == values).all() and (np.abs(scaled) < 2**31).all())


def _narrow_tables(
    scores: NDArray[Any], costs: NDArray[np.float64], mode: str
) -> NDArray[np.int8] | None:
    """Byte scores for lookups in registers, if there are few tokens and the scores are small."""
    n = len(scores)
    if n > _PAD or costs.sum() > 127:
        return None
    # A substitution that is worse than two gaps is never taken, however much worse.
    clipped = np.maximum(scores, -2 * int(costs[0]) - 1)
    if clipped.min(initial=0) < -128 or clipped.max(initial=0) > 127:
        return None
    narrow = np.zeros((2, 32, 32), np.int8)
    narrow[:, :n, :n] = clipped, clipped.T
    narrow[:, :, _PAD] = -128 if mode == "global" else 0
    return narrow
