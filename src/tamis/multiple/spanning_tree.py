"""Feng and Doolittle's progressive alignment, along a spanning tree of pair scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import GAP_TOKEN
from tamis.core.errors import InputError
from tamis.pairwise.batch import Packed, PathFields, Task, align_all, score_all
from tamis.pairwise.matrices import SubstitutionMatrix
from tamis.pairwise.scoring import Scoring

MAX_SEQUENCES = 10_000
"""The scores of all their pairs take 800 MB."""


@dataclass(frozen=True, eq=False)
class SpanningTreeAlignment:
    """An alignment, with the scores and the tree that it came from."""

    codes: NDArray[np.int32]
    """Rows in input order × columns: an index into the matrix's tokens, or `GAP_TOKEN`."""
    scores: NDArray[Any]
    """The score of each sequence with each other."""
    edges: list[tuple[int, int]]
    """In the order of joining: a sequence in the alignment, and the one added through it."""

    @property
    def order(self) -> list[int]:
        """The sequences in the order in which they were added."""
        return [self.edges[0][0], *(new for _, new in self.edges)] if self.edges else [0]


def spanning_tree_alignment(
    sequences: Sequence[NDArray[Any]],
    matrix: SubstitutionMatrix,
    *,
    mode: str = "global",
    gap_open: float = 11,
    gap_extend: float = 1,
    threads: int | None = 1,
) -> SpanningTreeAlignment:
    """Align sequences that `matrix.encode` made.

    Each is added through its pairwise alignment with its neighbour in the tree, which the result
    contains unchanged. Ends that a local alignment leaves out stand opposite gaps of the neighbour.
    """
    if not 0 < len(sequences) <= MAX_SEQUENCES:
        raise InputError(
            f"the spanning-tree method takes 1 to {MAX_SEQUENCES:,} sequences, "
            f"got {len(sequences):,}"
        )
    scoring = Scoring.of(matrix, mode, gap_open, gap_extend)
    packed = Packed.from_codes(sequences, scoring)
    if any(len(c) and not 0 <= np.min(c) <= np.max(c) < len(matrix) for c in sequences):
        raise InputError("the sequences must be encoded with the matrix")
    scores = score_all(scoring, packed, None, threads)
    edges = maximum_spanning_tree(scores)

    # Columns keep their number for good; `layout` lists them from left to right.
    first = edges[0][0] if edges else 0
    layout = np.arange(len(sequences[first]))
    columns = {first: layout}
    tasks = (Task(old, np.array([new])) for old, new in edges)
    for old, new, path in align_all(scoring, packed, packed, tasks, threads):
        layout, columns[new] = _add(layout, columns[old], len(sequences[new]), path)

    places = _inverse(layout)
    codes = np.full((len(sequences), len(layout)), GAP_TOKEN, np.int32)
    for row, own in columns.items():
        codes[row, places[own]] = sequences[row]
    return SpanningTreeAlignment(codes, scores, edges)


def maximum_spanning_tree(scores: NDArray[Any]) -> list[tuple[int, int]]:
    """Prim's algorithm from the best pair; of equal scores, the earlier sequence wins."""
    n = len(scores)
    best_partners = [np.delete(row, k).max(initial=row.min()) for k, row in enumerate(scores)]
    newest = int(np.argmax(best_partners))
    outside, best, neighbours = np.ones(n, bool), np.full(n, -np.inf), np.zeros(n, int)
    edges = []
    for _ in range(n - 1):
        outside[newest], best[newest] = False, -np.inf
        better = outside & (scores[newest] > best)
        best[better], neighbours[better] = scores[newest, better], newest
        newest = int(best.argmax())
        edges.append((int(neighbours[newest]), newest))
    return edges


def _add(
    layout: NDArray[np.int64], neighbour: NDArray[np.int64], length: int, path: PathFields
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The layout with room for a new sequence, and that sequence's columns.

    Slot k is the space before the neighbour's token k. New tokens that have no partner fill the
    gap columns that their slot has already, which are neutral, before it gets more.
    """
    _, a_start, a_end, b_start, b_end, operations = path
    letters = np.frombuffer(b"D" * b_start + operations + b"D" * (length - b_end), np.uint8)
    in_neighbour, in_new = letters != ord("D"), letters != ord("I")
    slots = (a_start + in_neighbour.cumsum() - in_neighbour)[in_new]
    inserted = ~in_neighbour[in_new]
    needed = np.bincount(slots[inserted], minlength=len(neighbour) + 1)

    ends = np.append(_inverse(layout)[neighbour], len(layout))
    missing = np.maximum(0, needed - (np.diff(ends, prepend=-1) - 1))
    layout = np.insert(layout, ends.repeat(missing), len(layout) + np.arange(missing.sum()))
    ends += missing.cumsum()

    # Insertions follow the token before them; those at the start lead up to the one after.
    starts = np.append(0, ends[:-1] + 1)
    if a_end > a_start:
        starts[a_start] = ends[a_start] - needed[a_start]
    places = ends[slots]
    places[inserted] = (starts - (needed.cumsum() - needed))[slots[inserted]]
    places[inserted] += np.arange(needed.sum())
    return layout, layout[places]


def _inverse(permutation: NDArray[np.int64]) -> NDArray[np.int64]:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse
