"""An alignment as the column of each residue, and the edits that change its number of columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Columns = NDArray[np.int32]
Piece = tuple[int, slice]
"""The number of a sequence, and a run of its residues."""


class Layout(NamedTuple):
    columns: list[Columns]
    """For each sequence, the column of each residue."""
    n_columns: int

    def without_empty_columns(self) -> "Layout":
        is_used = np.zeros(self.n_columns, bool)
        for columns in self.columns:
            is_used[columns] = True
        moved = np.cumsum(is_used, dtype=np.int32) - 1
        return Layout([moved.take(columns) for columns in self.columns], int(is_used.sum()))


def stacked(pieces: list[Piece]) -> Layout:
    """Start all the pieces in one column."""
    columns = [np.arange(run.stop - run.start, dtype=np.int32) for _, run in pieces]
    return Layout(columns, max(map(len, columns)))


def make_room(
    placed: Sequence[Columns], n_columns: int, arrange: Callable[[list[Piece]], Layout] = stacked
) -> tuple[Layout, Columns]:
    """Open columns for the residues that `placed` marks with -1; tell where each old one has gone.

    `arrange` aligns the pieces that are inserted at one place.
    """
    insertions: dict[int, list[Piece]] = defaultdict(list)
    for number, partners in enumerate(placed):
        if partners.min(initial=0) == 0:
            continue
        edges = np.flatnonzero(np.diff(partners < 0, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            # An insertion follows its row's last column, or at the start precedes its first.
            following = partners[stop] if stop < len(partners) else 0
            site = partners[start - 1] + 1 if start else following
            insertions[int(site)].append((number, slice(start, stop)))

    layouts = {site: arrange(pieces) for site, pieces in insertions.items()}
    widths = np.zeros(n_columns + 1, np.int32)
    widths[list(layouts)] = [layout.n_columns for layout in layouts.values()]
    moved = (np.cumsum(widths) + np.arange(n_columns + 1)).astype(np.int32)
    columns = [moved.take(partners) for partners in placed]
    for site, pieces in insertions.items():
        for (number, run), within in zip(pieces, layouts[site].columns, strict=True):
            columns[number][run] = moved[site] - widths[site] + within
    return Layout(columns, int(moved[-1])), moved[:-1]
