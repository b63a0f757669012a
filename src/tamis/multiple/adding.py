"""New sequences into an existing alignment, whose columns stay as they are."""

from collections.abc import Sequence

import numpy as np

from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.aligner import FAST, align
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import Codes, Sketch, guide_tree
from tamis.multiple.layout import Columns, Layout, Piece, make_room, stacked
from tamis.multiple.progressive import joined
from tamis.multiple.realignment import Placer

_MOST_NEIGHBOURS = 2000
_LONGEST_STACKED = 4


def add(
    old: Sequence[Codes],
    layout: Layout,
    new: Sequence[Codes],
    comparer: Comparer,
    threads: int | None,
) -> tuple[Layout, Columns]:
    """The layout of the new sequences, and where each old column has gone.

    Each is aligned on its own, by a mix of its posteriors against the whole alignment and
    against its nearest old row. What they insert at the same place is then aligned together.
    """
    rows = [row for row, codes in enumerate(old) if len(codes)]
    sequences, columns = [old[row] for row in rows], [layout.columns[row] for row in rows]
    whole, occupied = _profile_of(sequences, columns, comparer.n_symbols, threads)
    placer = Placer(whole, comparer)
    wanted = [number for number, codes in enumerate(new) if len(codes)]
    sketch = Sketch([*sequences, *(new[number] for number in wanted)], threads)
    candidates = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_NEIGHBOURS)).astype(np.int64)
    nearest, distances = sketch.nearest(len(rows) + np.arange(len(wanted)), candidates)

    def place(index: int) -> Columns:
        row = int(candidates[nearest[index]])
        if np.array_equal(sequences[row], new[wanted[index]]):
            return columns[row]
        query = ColumnProfile.of_sequence(new[wanted[index]], comparer.n_symbols)
        neighbour = ColumnProfile.of_sequence(sequences[row], comparer.n_symbols)
        onto_whole = Sparse.ones(
            np.searchsorted(occupied, columns[row]).astype(np.int32), len(occupied)
        )
        near = comparer.posteriors(query, neighbour).times(onto_whole, 1e-3)
        trust = np.clip(1 - distances[index], 0.2, 0.8)
        partners = placer.place(query, near, trust)
        return np.where(partners >= 0, occupied[partners], -1)

    def arrange(pieces: list[Piece]) -> Layout:
        inserted = [new[number][run] for number, run in pieces]
        if len(inserted) == 1 or max(map(len, inserted)) <= _LONGEST_STACKED:
            return stacked(pieces)
        return align(inserted, comparer, FAST, threads)[0]

    placed = [np.empty(0, np.int32)] * len(new)
    for number, partners in zip(
        wanted, comparer.map(place, range(len(wanted)), threads), strict=True
    ):
        placed[number] = partners
    return make_room(placed, layout.n_columns, arrange)


def _profile_of(
    sequences: Sequence[Codes], columns: Sequence[Columns], n_symbols: int, threads: int | None
) -> tuple[ColumnProfile, Columns]:
    """An alignment's profile, weighted along a guide tree, and the columns that it covers."""
    parts: dict[int, tuple[ColumnProfile, Columns]] = {}

    def take(node: int) -> tuple[ColumnProfile, Columns]:
        if node < len(sequences):
            return ColumnProfile.of_sequence(sequences[node], n_symbols), columns[node]
        return parts.pop(node)

    node = 0
    tree = guide_tree(sequences, FAST.n_seeds, threads)
    for node, pair in enumerate(tree.children.tolist(), len(sequences)):
        (first, first_columns), (second, second_columns) = map(take, pair)
        both = np.union1d(first_columns, second_columns)
        path = np.full((len(both), 2), -1, np.int32)
        for side, own in enumerate([first_columns, second_columns]):
            path[np.searchsorted(both, own), side] = np.arange(len(own))
        parts[node] = joined(first, second, path), both
    return take(node)
