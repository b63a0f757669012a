"""New sequences into an existing alignment, whose columns stay as they are."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.aligner import FAST, Layout, align
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import Codes, Sketch, guide_tree
from tamis.multiple.progressive import joined, same_rows

Columns = NDArray[np.int32]

_MOST_NEIGHBOURS = 2000


def add(
    old: Sequence[Codes],
    layout: Layout,
    new: Sequence[Codes],
    comparer: Comparer,
    threads: int | None,
) -> tuple[Layout, Columns]:
    """The layout of the new sequences, and where each old column has gone.

    Each is aligned on its own, by the mean of its posteriors against the whole alignment and
    against its nearest old row. What they insert at the same place is then aligned together.
    """
    rows = [row for row, codes in enumerate(old) if len(codes)]
    sequences, columns = [old[row] for row in rows], [layout.columns[row] for row in rows]
    whole, occupied = _profile_of(sequences, columns, comparer.n_symbols, threads)
    wanted = [number for number, codes in enumerate(new) if len(codes)]
    sketch = Sketch([*sequences, *(new[number] for number in wanted)], threads)
    candidates = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_NEIGHBOURS)).astype(np.int64)
    nearest, distances = sketch.nearest(len(rows) + np.arange(len(wanted)), candidates)

    def place(index: int) -> Columns:
        row = candidates[nearest[index]]
        if np.array_equal(sequences[row], new[wanted[index]]):
            return columns[row]
        query = ColumnProfile.of_sequence(new[wanted[index]], comparer.n_symbols)
        neighbour = ColumnProfile.of_sequence(sequences[row], comparer.n_symbols)
        onto_whole = Sparse.ones(
            np.searchsorted(occupied, columns[row]).astype(np.int32), len(occupied)
        )
        near = comparer.posteriors(query, neighbour).times(onto_whole, 1e-3)
        trust = np.clip(1 - distances[index], 0.2, 0.8)
        path = near.mixed(comparer.posteriors(query, whole), trust, same_rows(near)).best_path()
        partners = path[path[:, 0] >= 0, 1]
        return np.where(partners >= 0, occupied[partners], -1)

    placed = [np.empty(0, np.int32)] * len(new)
    for number, partners in zip(
        wanted, comparer.map(place, range(len(wanted)), threads), strict=True
    ):
        placed[number] = partners
    return _make_room(new, placed, layout.n_columns, comparer, threads)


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


def _make_room(
    new: Sequence[Codes],
    placed: list[Columns],
    n_columns: int,
    comparer: Comparer,
    threads: int | None,
) -> tuple[Layout, Columns]:
    """Open columns for the residues that `placed` marks with -1."""
    insertions: dict[int, list[tuple[int, slice]]] = defaultdict(list)
    for number, partners in enumerate(placed):
        edges = np.flatnonzero(np.diff(partners < 0, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            # An insertion follows its row's last column, or at the start precedes its first.
            site = (
                partners[start - 1] + 1 if start else partners[stop] if stop < len(partners) else 0
            )
            insertions[int(site)].append((number, slice(start, stop)))

    widths = np.zeros(n_columns + 1, np.int32)
    layouts = {}
    for site, pieces in insertions.items():
        layouts[site] = _align_insertions([new[n][piece] for n, piece in pieces], comparer, threads)
        widths[site] = layouts[site].n_columns
    moved = (np.cumsum(widths) + np.arange(n_columns + 1)).astype(np.int32)
    columns = [moved[partners] for partners in placed]
    for site, pieces in insertions.items():
        for (number, piece), within in zip(pieces, layouts[site].columns, strict=True):
            columns[number][piece] = moved[site] - widths[site] + within
    return Layout(columns, int(moved[-1])), moved[:-1]


def _align_insertions(pieces: list[Codes], comparer: Comparer, threads: int | None) -> Layout:
    """Pieces too short to tell anything are just stacked."""
    longest = max(map(len, pieces))
    if longest > 4 and len(pieces) > 1:
        return align(pieces, comparer, FAST, threads)[0]
    return Layout([np.arange(len(piece), dtype=np.int32) for piece in pieces], longest)
