"""Multiple alignment of encoded sequences, from the guide tree to each residue's column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tamis.multiple.comparer import Comparer
from tamis.multiple.consistency import join_consistently
from tamis.multiple.guide_tree import Codes, GuideTree, groups_of, guide_tree
from tamis.multiple.layout import Layout
from tamis.multiple.progressive import Joins
from tamis.multiple.realignment import realign

_MOST_STORED_COLUMNS = 5e6
"""Of posteriors between witnesses, which then take about 300 MB."""


class Effort(NamedTuple):
    """How much work goes into accuracy."""

    n_seeds: int
    """Of a guide tree that does not compare all pairs."""
    witnesses: tuple[int, int]
    """The fewest that are worth their time, and the most."""
    witness_cells: float
    """Comparing witnesses may take this many cells of dynamic programming …"""
    pairs_per_sequence: float
    """… or this many comparisons for each sequence, if that is more."""
    lonely_distance: float
    """A sequence that was joined from farther than this is realigned to the final profile …"""
    fewest_to_realign: int
    """… if there are this many. Among few, its own share of the profile holds it in place."""

    def n_witnesses(self, sequences: Sequence[Codes]) -> int:
        """How many groups are joined by consistency; 1 for none."""
        mean_length = sum(map(len, sequences)) / len(sequences)
        n_pairs = max(self.witness_cells / mean_length**2, self.pairs_per_sequence * len(sequences))
        n_pairs = min(n_pairs, _MOST_STORED_COLUMNS / mean_length)
        n = min(int((2 * n_pairs) ** 0.5), self.witnesses[1], len(sequences))
        return n if n >= self.witnesses[0] else 1


ACCURATE = Effort(
    n_seeds=1000,
    witnesses=(3, 48),
    witness_cells=8e7,
    pairs_per_sequence=1.5,
    lonely_distance=0.3,
    fewest_to_realign=48,
)
FAST = Effort(
    n_seeds=144,
    witnesses=(8, 24),
    witness_cells=0,
    pairs_per_sequence=0.1,
    lonely_distance=0.75,
    fewest_to_realign=150,
)


def align(
    sequences: Sequence[Codes], comparer: Comparer, effort: Effort, threads: int | None
) -> tuple[Layout, GuideTree]:
    """Align sequences that are not all empty. Equal ones get equal rows."""
    numbers: dict[bytes, int] = {}
    kinds = [
        numbers.setdefault(codes.tobytes(), len(numbers)) if len(codes) else -1
        for codes in sequences
    ]
    empty, *members = groups_of(np.array(kinds) + 1)
    layout, tree = _align_distinct(
        [sequences[group[0]] for group in members], comparer, effort, threads
    )
    if len(members) == len(kinds):
        return layout, tree
    if len(empty):
        pair = GuideTree.ladder(2, height=1)
        parts = [np.arange(len(members)), np.array([len(members)])]
        tree, members = pair.grafted([tree, GuideTree.ladder(1)], parts), [*members, empty]
    ladders = {size: GuideTree.ladder(size) for size in set(map(len, members))}
    columns = [*layout.columns, np.empty(0, np.int32)]
    return (
        Layout([columns[kind] for kind in kinds], layout.n_columns),
        tree.grafted([ladders[len(group)] for group in members], members),
    )


def _align_distinct(
    sequences: Sequence[Codes], comparer: Comparer, effort: Effort, threads: int | None
) -> tuple[Layout, GuideTree]:
    tree, n = guide_tree(sequences, effort.n_seeds, threads), len(sequences)
    n_plain = n - effort.n_witnesses(sequences)
    joins = Joins(sequences, comparer.n_symbols)
    groups = joins.follow(tree.children[:n_plain], comparer, threads)
    if len(groups) == 1:
        (whole,) = groups.values()
    else:
        whole, top = join_consistently(list(groups.values()), joins, comparer, threads)
        tree = tree.with_top(list(groups), top)
    columns = joins.columns(whole)
    layout = Layout([columns[number] for number in range(n)], whole.profile.n_columns)
    distant = tree.children[:n_plain][tree.heights[:n_plain] > effort.lonely_distance]
    if n >= effort.fewest_to_realign and (lonely := distant[distant < n].tolist()):
        layout = realign(sequences, lonely, layout, whole.profile, comparer, threads)
    return layout, tree
