"""Comparing two profiles. Long, similar ones are first cut into blocks at exact matches."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.core.threads import Item, Result, ordered_map
from tamis.multiple import kmers
from tamis.multiple._posterior import PairModel
from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.scoring import Scoring

_MOST_UNCUT_CELLS = 4_000_000
_MOST_CELLS = 200_000**2
_BLOCK_COLUMNS = 200
_WORD_BITS = 30
_LEAST_COVERAGE = 0.05


class Comparer:
    def __init__(self, scoring: Scoring) -> None:
        self.n_symbols = len(scoring.odds)
        self._model = PairModel(scoring)

    def posteriors(self, first: ColumnProfile, second: ColumnProfile) -> Sparse:
        """A row for each column of the first profile, and a column for each of the second."""
        if first.n_columns * second.n_columns <= _MOST_UNCUT_CELLS:
            return self._model.posteriors(first, second)
        cuts = [(0, 0), *_cuts(first, second), (first.n_columns, second.n_columns)]
        if np.diff(cuts, axis=0).prod(axis=1).max() > _MOST_CELLS:
            raise InputError("sequences over 200,000 long can be aligned only where they are alike")
        return Sparse.diagonal(
            [
                self._model.posteriors(first.part(top, bottom), second.part(left, right))
                for (top, left), (bottom, right) in pairwise(cuts)
            ]
        )

    def path(self, first: ColumnProfile, second: ColumnProfile) -> NDArray[np.int32]:
        """The alignment with the greatest expected number of right matches."""
        return self.posteriors(first, second).best_path()

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], threads: int | None
    ) -> Iterator[Result]:
        """`ordered_map` for work that compares; if it is interrupted, the comparisons stop."""
        try:
            yield from ordered_map(function, items, threads, on_exit=self._stop)
        finally:
            self._model.stopped = False

    def _stop(self) -> None:
        self._model.stopped = True


def _cuts(first: ColumnProfile, second: ColumnProfile) -> list[tuple[int, int]]:
    """Pairs of columns that surely match, about a block apart.

    They lie in the middle of long matches, on the longest chain of the words that each consensus
    has once. A sparse chain might be a stray repeat, so it gives none.
    """
    (a_columns, a), (b_columns, b) = first.consensus(0.5), second.consensus(0.5)
    if min(len(a), len(b)) < _BLOCK_COLUMNS:
        return []
    length = kmers.word_length(_WORD_BITS, kmers.chance_of_identity(a))
    (a_words, a_at), (b_words, b_at) = _single_words(a, length), _single_words(b, length)
    _, in_a, in_b = np.intersect1d(a_words, b_words, assume_unique=True, return_indices=True)
    order = np.argsort(a_at[in_a])
    i, j = a_at[in_a][order], b_at[in_b][order].astype(np.int32)
    path = Sparse.ones(j, len(b)).best_path()
    on_chain = path[path[:, 0] >= 0, 1] == j
    i, j = i[on_chain], j[on_chain]
    if len(i) < _LEAST_COVERAGE * min(len(a), len(b)):
        return []
    is_long = (i[length:] - i[:-length] == length) & (j[length:] - j[:-length] == length)
    i, j = i[length:][is_long], j[length:][is_long]
    _, chosen = np.unique(i // _BLOCK_COLUMNS, return_index=True)
    return list(zip(a_columns[i[chosen]].tolist(), b_columns[j[chosen]].tolist(), strict=True))


def _single_words(
    codes: NDArray[np.int32], length: int
) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The words that occur once, and their places."""
    hashes = kmers.word_hashes(codes, length)
    order = np.argsort(hashes)
    differs = np.concatenate([[True], np.diff(hashes[order]) != 0, [True]])
    places = order[differs[:-1] & differs[1:]]
    return hashes[places], places
