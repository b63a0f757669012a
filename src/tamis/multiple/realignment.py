"""Placing single sequences in an alignment by its profile.

A sequence without close relatives is joined early, on little evidence, and progressive alignment
never revisits that. The profile of the finished alignment knows better.
"""

from collections.abc import Sequence

from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import Codes
from tamis.multiple.layout import Columns, Layout, make_room
from tamis.multiple.progressive import same_rows

_LEAST_OCCUPANCY = 0.15
_OLD_SHARE = 0.25
"""The weight of a residue's present column, beside its posteriors."""
_BATCH = 16


class Placer:
    """Compares sequences with the well filled columns of a profile.

    The others would cost time and, lying between most columns of a large alignment, would let a
    gap open anywhere for nothing.
    """

    def __init__(self, profile: ColumnProfile, comparer: Comparer) -> None:
        kept, _ = profile.consensus(_LEAST_OCCUPANCY)
        if not len(kept):
            kept, _ = profile.consensus(0)
        self._core, self._comparer = profile.without_rare(kept), comparer
        self._onto_all = Sparse.ones(kept, profile.n_columns)

    def place(self, sequence: ColumnProfile, opinion: Sparse, weight: float) -> Columns:
        """Each residue's column or -1, by its posteriors and a second opinion with this weight."""
        posteriors = self._comparer.posteriors(sequence, self._core).times(self._onto_all, 1e-3)
        path = opinion.mixed(posteriors, weight, same_rows(opinion)).best_path()
        columns: Columns = path[path[:, 0] >= 0, 1]
        return columns


def realign(
    sequences: Sequence[Codes],
    chosen: list[int],
    layout: Layout,
    profile: ColumnProfile,
    comparer: Comparer,
    threads: int | None,
) -> Layout:
    """Place the chosen sequences anew in the alignment that `profile` sums up."""
    placer = Placer(profile, comparer)

    def place(number: int) -> Columns:
        sequence = ColumnProfile.of_sequence(sequences[number], comparer.n_symbols)
        present = Sparse.ones(layout.columns[number], layout.n_columns)
        return placer.place(sequence, present, _OLD_SHARE)

    batches = [chosen[start : start + _BATCH] for start in range(0, len(chosen), _BATCH)]
    done = comparer.map(lambda batch: list(map(place, batch)), batches, threads)
    placed = list(layout.columns)
    for number, columns in zip(chosen, (c for batch in done for c in batch), strict=True):
        placed[number] = columns
    return make_room(placed, layout.n_columns)[0].without_empty_columns()
