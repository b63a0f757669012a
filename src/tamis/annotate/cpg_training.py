"""Fitting a CpG model to known islands.

The dinucleotide frequencies are counted. Counting alone puts the boundary between the states in
the wrong place, since neither islands nor the rest are uniform, so the four numbers that turn
frequencies into scores are then tuned for the per-base F1 of the calls themselves.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.annotate.cpg import (
    BREAK,
    LIMITS,
    N_BASES,
    CpgModel,
    Island,
    Pairs,
    count_pairs,
    measure,
    other_strand,
    pairs_of,
)
from tamis.core.errors import InputError
from tamis.core.runs import run_bounds
from tamis.core.sequences import SequenceBlock
from tamis.markov.parameters import Floats

Mask = NDArray[np.bool_]

_TUNING_PIECE, _TUNING_BASES = 1 << 16, 1 << 23
_TUNED = ("cpg_weight", "threshold", "sharpness", "switch_nats")
_FIRST_STEPS = (0.4, -0.15, 0.6, -0.25)
_OUTLIER_SHARE = 0.02


class _EvenSample:
    """Every nth piece of a stream, with n doubling whenever too much is held."""

    def __init__(self) -> None:
        self.pieces: list[tuple[Pairs, Mask]] = []
        self._stride, self._n_seen, self._n_bases = 1, 0, 0

    def add(self, pairs: Pairs, is_island: Mask) -> None:
        for start in range(0, len(pairs), _TUNING_PIECE):
            if self._n_seen % self._stride == 0:
                piece = slice(start, start + _TUNING_PIECE)
                self.pieces.append((pairs[piece].copy(), is_island[piece].copy()))
                self._n_bases += len(self.pieces[-1][0])
            self._n_seen += 1
            if self._n_bases > _TUNING_BASES:
                self.pieces, self._stride = self.pieces[::2], 2 * self._stride
                self._n_bases = sum(len(kept) for kept, _ in self.pieces)


def train(labelled: Iterable[tuple[SequenceBlock, Mask]]) -> CpgModel:
    """From blocks, each with a flag for every base that lies in an island."""
    counts, sample = np.zeros((2, N_BASES**2)), _EvenSample()
    known: list[Island] = []
    for block, is_island in labelled:
        pairs, is_island = pairs_of(block), np.append(is_island, False)
        counts += count_pairs(pairs[is_island]), count_pairs(pairs)
        bounds = np.union1d(run_bounds(is_island), block.offsets)
        for start, end in np.column_stack([bounds[:-1], bounds[1:]])[
            is_island[bounds[:-1]]
        ].tolist():
            if end - start > 1:
                known.append(measure(pairs, start, end))
        sample.add(pairs, is_island)
    inside, outside = counts[0], counts[1] - counts[0]
    if not known or not outside[:BREAK].any():
        raise InputError("training needs some bases inside islands and some outside")

    # The classical limits hold, unless the known islands themselves fall short of them.
    shapes = [(one.end - one.start, one.gc_content, one.cpg_ratio) for one in known]
    length, gc_content, cpg_ratio = np.quantile(shapes, _OUTLIER_SHARE, axis=0).tolist()
    counted = CpgModel(
        _frequencies(inside),
        _frequencies(outside),
        cpg_weight=0.6,
        threshold=0.35,
        sharpness=0.15,
        switch_nats=6.0,
        min_length=min(CpgModel.min_length, int(length)),
        min_gc_content=min(CpgModel.min_gc_content, gc_content),
        min_cpg_ratio=min(CpgModel.min_cpg_ratio, cpg_ratio),
    )
    pairs, is_island = map(np.concatenate, zip(*sample.pieces, strict=True))
    pairs[0] = BREAK
    return _tuned(counted, pairs, is_island)


def _frequencies(counts: Floats) -> Floats:
    """The same for both strands, with one pseudocount."""
    table = counts.reshape(N_BASES, N_BASES)[:4, :4]
    table = table + other_strand(table) + 1
    return np.asarray(table / table.sum())


def _tuned(model: CpgModel, pairs: Pairs, is_island: Mask) -> CpgModel:
    """Nelder and Mead's search, twice, since its simplex may collapse on a step of the F1."""
    from scipy.optimize import minimize  # slow to import

    n_known = int(np.count_nonzero(is_island))

    def moved(point: Floats) -> CpgModel:
        weight, threshold, log_sharpness, log_switch = point
        values = weight, threshold, np.exp(log_sharpness), np.exp(log_switch)
        changes: dict[str, Any] = {
            name: round(float(np.clip(value, *LIMITS[name])), 4)
            for name, value in zip(_TUNED, values, strict=True)
        }
        return replace(model, **changes)

    def loss(point: Floats) -> float:
        calls = [is_island[island.start : island.end] for island in moved(point).spans(pairs)]
        n_right, n_called = sum(map(np.count_nonzero, calls)), sum(map(len, calls))
        return float(-2 * n_right / max(n_called + n_known, 1))

    point = np.array(
        [model.cpg_weight, model.threshold, *np.log([model.sharpness, model.switch_nats])]
    )
    for _ in range(2):
        simplex = point + np.vstack([np.zeros(len(point)), np.diag(_FIRST_STEPS)])
        options: Any = {"initial_simplex": simplex, "maxfev": 80, "xatol": 0.05, "fatol": 5e-4}
        point = minimize(loss, point, method="Nelder-Mead", options=options).x
    return moved(point)
