"""Progressive alignment: groups of sequences are joined along a guide tree, leaves first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import Codes

Path = NDArray[np.int32]
"""A row for each joint column: the column of each group that goes there, or -1."""

_CELLS_PER_TASK = 4_000_000
_SIZE_POWER = 0.9


class Group(NamedTuple):
    """Aligned sequences: their profile, and how they came together."""

    profile: ColumnProfile
    history: int
    """A node of the `Joins`."""


class Joins:
    """The record of a progressive alignment, from which every residue's column follows."""

    def __init__(self, sequences: Sequence[Codes], n_symbols: int) -> None:
        self._sequences, self._n_symbols = sequences, n_symbols
        self._steps: list[tuple[int, int, Path]] = []

    def leaf(self, number: int) -> Group:
        return Group(ColumnProfile.of_sequence(self._sequences[number], self._n_symbols), number)

    def record(self, first: int, second: int, path: Path, profile: ColumnProfile) -> Group:
        self._steps.append((first, second, path))
        return Group(profile, len(self._sequences) + len(self._steps) - 1)

    def columns(self, group: Group) -> dict[int, NDArray[np.int32]]:
        """For each sequence of a group, the column of each residue."""
        n_leaves, found = len(self._sequences), {}
        pending = [(group.history, np.arange(group.profile.n_columns, dtype=np.int32))]
        while pending:
            node, columns = pending.pop()
            if node < n_leaves:
                found[node] = columns
                continue
            first, second, path = self._steps[node - n_leaves]
            pending += (first, columns[path[:, 0] >= 0]), (second, columns[path[:, 1] >= 0])
        return found

    def follow(
        self,
        children: NDArray[np.int64],
        comparer: Comparer,
        threads: int | None,
    ) -> dict[int, Group]:
        """Make the first joins of a guide tree, and return the groups that are left, by node."""
        n_leaves, pairs = len(self._sequences), children.tolist()
        groups: dict[int, Group] = {}
        widths = [len(sequence) for sequence in self._sequences] + [0] * len(pairs)

        def take(node: int) -> Group:
            return self.leaf(node) if node < n_leaves else groups.pop(node)

        def run(task: list[int]) -> list[tuple[int, int, Path, ColumnProfile]]:
            results = []
            for join in task:
                first, second = map(take, pairs[join])
                path = comparer.path(first.profile, second.profile)
                profile = joined(first.profile, second.profile, path)
                results.append((first.history, second.history, path, profile))
            return results

        for wave in _waves(pairs, n_leaves):
            tasks = list(_tasks(wave, [widths[pairs[j][0]] * widths[pairs[j][1]] for j in wave]))
            done = comparer.map(run, tasks, threads if len(tasks) > 1 else 1)
            for join, result in zip(wave, (r for results in done for r in results), strict=True):
                groups[n_leaves + join] = self.record(*result)
                widths[n_leaves + join] = len(result[2])
        alone = np.flatnonzero(np.bincount(children.ravel(), minlength=n_leaves)[:n_leaves] == 0)
        return {node: self.leaf(node) for node in alone.tolist()} | groups


def first_weight(first: ColumnProfile, second: ColumnProfile) -> float:
    """The first group's share of the weight, a little nearer to even than their sizes are."""
    return float(1 / (1 + (second.size / first.size) ** _SIZE_POWER))


def joined(first: ColumnProfile, second: ColumnProfile, path: Path) -> ColumnProfile:
    return first.joined(second, path, first_weight(first, second))


def same_rows(matrix: Sparse) -> Path:
    """The path that pairs each row of two matrices with the same row of the other."""
    return np.arange(matrix.n_rows, dtype=np.int32).repeat(2).reshape(-1, 2)


def _waves(pairs: list[list[int]], n_leaves: int) -> list[list[int]]:
    """The joins in batches, each of which needs only the results of earlier ones."""
    depths = [0] * n_leaves
    waves: list[list[int]] = []
    for join, (first, second) in enumerate(pairs):
        depth = max(depths[first], depths[second])
        if depth == len(waves):
            waves.append([])
        waves[depth].append(join)
        depths.append(depth + 1)
    return waves


def _tasks(joins: list[int], cells: list[int]) -> Iterator[list[int]]:
    start = total = 0
    for stop, n_cells in enumerate(cells, 1):
        total += n_cells
        if total >= _CELLS_PER_TASK or stop == len(joins):
            yield joins[start:stop]
            start, total = stop, 0
