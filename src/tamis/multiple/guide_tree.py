"""Guide trees: average linkage on how much longer than chance common subsequences are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tamis.core.threads import ordered_map
from tamis.multiple import kmers
from tamis.multiple._trees import common_lengths, linkage

Codes = NDArray[np.int32]
Numbers = NDArray[np.int64]
Distances = NDArray[np.float32]

_BLOCK = 64
_THINNED_LENGTH = 2000


@dataclass(frozen=True, eq=False)
class GuideTree:
    """A rooted binary tree. Nodes below n are the n sequences; join k makes node n + k."""

    children: Numbers
    """The two nodes of each join. Children come before their parents."""
    heights: NDArray[np.float64]
    """The distance between the two sides of each join, which is never below theirs."""

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    @classmethod
    def from_distances(cls, distances: Distances, nearness: float) -> "GuideTree":
        """From a symmetric matrix; `nearness` goes from average linkage, 0, to single, 1."""
        return cls(*linkage(np.array(distances, np.float32), nearness))._by_height()

    @classmethod
    def ladder(cls, n_leaves: int, height: float = 0) -> "GuideTree":
        """The tree that adds its leaves one at a time."""
        leaves = np.arange(1, n_leaves)
        so_far = np.where(leaves > 1, n_leaves + leaves - 2, 0)
        return cls(np.column_stack([so_far, leaves]), np.full(n_leaves - 1, float(height)))

    def grafted(self, subtrees: Sequence["GuideTree"], members: Sequence[Numbers]) -> "GuideTree":
        """Put a subtree in the place of each leaf; `members` renumbers the leaves of each."""
        next_node = sum(map(len, members))
        children, heights, roots, tops = [], [], [], []
        for subtree, leaves in zip(subtrees, members, strict=True):
            if len(leaves) == 1:
                roots.append(leaves[0])
                tops.append(0.0)
                continue
            nodes = np.concatenate([leaves, next_node + np.arange(len(leaves) - 1)])
            next_node += len(leaves) - 1
            children.append(nodes[subtree.children])
            heights.append(subtree.heights)
            roots.append(nodes[-1])
            tops.append(subtree.heights[-1])
        nodes = np.concatenate([roots, next_node + np.arange(len(roots) - 1)])
        for (left, right), height in zip(self.children.tolist(), self.heights, strict=True):
            tops.append(max(height, tops[left], tops[right]))
        children.append(nodes[self.children])
        heights.append(np.array(tops[len(roots) :]))
        return GuideTree(np.concatenate(children), np.concatenate(heights))._by_height()

    def renumbered(self, leaves: Numbers) -> "GuideTree":
        """The same tree with leaf k called `leaves[k]`."""
        nodes = np.concatenate([leaves, np.arange(self.n_leaves, 2 * self.n_leaves - 1)])
        return GuideTree(nodes[self.children], self.heights)

    def with_top(self, nodes: Sequence[int], top: "GuideTree") -> "GuideTree":
        """Replace the joins above these nodes, which are the leaves of `top`."""
        n_kept = self.n_leaves - top.n_leaves
        numbers = np.concatenate([nodes, self.n_leaves + n_kept + np.arange(top.n_leaves - 1)])
        heights = np.concatenate([self.heights[:n_kept], top.heights])
        children = np.concatenate([self.children[:n_kept], numbers[top.children]])
        return GuideTree(children, np.maximum.accumulate(heights))

    def _by_height(self) -> "GuideTree":
        order = np.argsort(self.heights, kind="stable")
        nodes = np.concatenate([np.arange(self.n_leaves), self.n_leaves + np.argsort(order)])
        return GuideTree(nodes[self.children[order]], self.heights[order])


class Sketch:
    """Sequences, none of them empty, packed for measuring the distances between them.

    Long ones are thinned to a sample of their words.
    """

    def __init__(self, sequences: Sequence[Codes], threads: int | None) -> None:
        mean_length = sum(map(len, sequences)) // len(sequences)
        if mean_length > 2 * _THINNED_LENGTH:
            sequences = _as_words(sequences, 14, one_in=mean_length // _THINNED_LENGTH)
        elif kmers.chance_of_identity(np.concatenate(sequences)) > 0.2:
            # With so few letters, any fragment is a subsequence of any long sequence.
            sequences = _as_words(sequences, 6, one_in=1)
        self.lengths = np.array([len(sequence) for sequence in sequences])
        self._offsets = np.concatenate([[0], np.cumsum(self.lengths)])
        self._codes = np.concatenate(sequences)
        self._n_symbols = int(self._codes.max()) + 1
        self._chance = kmers.chance_of_identity(self._codes)
        self._threads = threads

    def longest_first(self, numbers: Numbers) -> Numbers:
        return numbers[np.argsort(-self.lengths[numbers], kind="stable")]

    def distances(self, rows: Numbers, columns: Numbers) -> Distances:
        """From 0 for identical sequences to about 1 for unrelated ones."""
        common = common_lengths(self._codes, self._offsets, self._n_symbols, rows, columns)
        m, n = self.lengths[rows, None].astype(np.float32), self.lengths[columns].astype(np.float32)
        # The mean for random sequences, in the Bernoulli matching model (Seppäläinen 1997).
        p = self._chance
        shorter = np.minimum(m, n)
        longer = np.minimum(np.maximum(m, n), shorter / p)
        by_chance = (2 * np.sqrt(p * shorter * longer) - p * (shorter + longer)) / (1 - p)
        distances: Distances = 1 - (common - by_chance) / (np.sqrt(m * n) - by_chance)
        return distances

    def all_pairs(self, numbers: Numbers) -> Distances:
        def block(start: int) -> Distances:
            return self.distances(numbers[start : start + _BLOCK], numbers[start:])

        distances = np.empty((len(numbers),) * 2, np.float32)
        starts = range(0, len(numbers), _BLOCK)
        threads = self._threads if len(starts) > 1 else 1
        for start, values in zip(starts, ordered_map(block, starts, threads), strict=True):
            distances[start : start + _BLOCK, start:] = values
            distances[start:, start : start + _BLOCK] = values.T
        return np.minimum(distances, distances.T)

    def nearest(self, numbers: Numbers, seeds: Numbers) -> tuple[Numbers, Distances]:
        """For each sequence, the index of its nearest seed and the distance to it."""

        def block(start: int) -> tuple[Numbers, Distances]:
            distances = self.distances(numbers[start : start + _BLOCK], seeds)
            return distances.argmin(axis=1), distances.min(axis=1)

        starts = range(0, max(len(numbers), 1), _BLOCK)
        indices, distances = zip(*ordered_map(block, starts, self._threads), strict=True)
        return np.concatenate(indices), np.concatenate(distances)


def _as_words(sequences: Sequence[Codes], bits: int, one_in: int) -> list[Codes]:
    """A symbol for each overlapping word. Words are kept by hash, so relatives keep the same."""
    length = kmers.word_length(bits, kmers.chance_of_identity(max(sequences, key=len)))
    rewritten = []
    for codes in sequences:
        hashes = (kmers.word_hashes(codes, length) >> np.uint64(40)).astype(np.int32)
        symbols = hashes[(hashes & 0xFFFF) % one_in == 0] >> 16
        rewritten.append(np.append(np.int32(0), symbols))
    return rewritten


def guide_tree(sequences: Sequence[Codes], n_seeds: int, threads: int | None) -> GuideTree:
    """Compares all pairs of up to 2 × `n_seeds` sequences, and more only with seeds."""
    sketch = Sketch(sequences, threads)
    numbers = sketch.longest_first(np.arange(len(sequences)))
    return _tree_of(sketch, numbers, n_seeds).renumbered(numbers)


def _tree_of(sketch: Sketch, numbers: Numbers, n_seeds: int) -> GuideTree:
    if len(numbers) == 1:
        return GuideTree.ladder(1)
    if len(numbers) <= 2 * n_seeds:
        return GuideTree.from_distances(sketch.all_pairs(numbers), nearness=0)
    seeds, homes = _spread_seeds(sketch, numbers, n_seeds)
    members = groups_of(homes)
    subtrees = [_tree_of(sketch, numbers[group], n_seeds) for group in members]
    return _tree_of(sketch, numbers[seeds], n_seeds).grafted(subtrees, members)


def _spread_seeds(sketch: Sketch, numbers: Numbers, n_seeds: int) -> tuple[Numbers, Numbers]:
    """Choose seeds, and give each sequence its nearest.

    Half are spread evenly over the lengths. The rest are the sequences farthest from any seed so
    far, since an outlier left in a crowd would be aligned too early.
    """
    seeds = np.empty(0, np.int64)
    homes, gaps = np.zeros(len(numbers), np.int64), np.full(len(numbers), np.inf, np.float32)
    new = np.linspace(0, len(numbers) - 1, n_seeds // 2).astype(np.int64)
    for _ in range(5):
        indices, distances = sketch.nearest(numbers, numbers[new])
        indices[new], distances[new] = np.arange(len(new)), -np.inf
        closer = distances < gaps
        homes[closer], gaps[closer] = len(seeds) + indices[closer], distances[closer]
        seeds = np.concatenate([seeds, new])
        new = np.argsort(-gaps, kind="stable")[: n_seeds // 8]
    return seeds, homes


def groups_of(labels: Numbers) -> list[Numbers]:
    """The positions of the labels 0, 1, 2 …"""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
