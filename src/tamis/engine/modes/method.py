"""The alignment modes other than local multi-hit, as `Method`s that the scheduler can run."""

import threading
from array import array
from collections.abc import Callable, Sequence

from tamis.core.genetic_code import reverse_complement
from tamis.core.sequences import SequenceBlock
from tamis.engine._library import Targets
from tamis.engine._ranking import Rule
from tamis.engine.local import LocalMethod
from tamis.engine.modes._best_domains import keep_best_domains
from tamis.engine.modes._passes import Decoder
from tamis.engine.modes._viterbi import Viterbi
from tamis.engine.modes.library import ModeLibrary
from tamis.engine.options import SearchOptions
from tamis.engine.schedule import N_STAGES
from tamis.plan7.profile import Profile

# What a cell costs, in cells of the ungapped filter.
_CELL_COST = 12


class ViterbiMethod:
    """Bounds every score from above, and works out and traces those that could be reported."""

    max_length = 250_000_000

    def __init__(self, profiles: Sequence[Profile], options: SearchOptions, rule: Rule) -> None:
        self._library = ModeLibrary(profiles, options.mode, bool(options.multihit))
        self._options, self._rule = options, rule
        self._counting = threading.Lock()
        self.part_costs = [_CELL_COST * len(options.strands) * len(profile) for profile in profiles]

    def search(
        self,
        parts: slice,
        targets: Targets,
        counts: "array[int]",
        by_target: bool,
        checkpoint: Callable[[], None],
    ) -> bytes:
        options, indices = self._options, range(len(self.part_costs))[parts]
        # Z can only grow from here, so what would not be reported now never will be.
        n_targets = len(self.part_costs) if by_target else targets.first + targets.size
        least_space = options.search_space(n_targets, None)
        strands = {s: _reversed(targets) if s < 0 else targets for s in options.strands}
        longest, _ = targets.longest()
        records = []
        for index in indices:
            viterbi = Viterbi(self._library.model(index), checkpoint)
            least_score, greatest_evalue = self._rule.reporting_bounds(index)
            for strand, sequences in strands.items():
                bounds = viterbi.bounds(sequences)
                if max(bounds) >= least_score:
                    found = Decoder(viterbi, options.null2).report(
                        sequences,
                        bounds,
                        self._library.law(index, viterbi, longest),
                        least_score,
                        greatest_evalue / least_space,
                        index,
                        strand,
                        options.alignments,
                    )
                    records.append(found)
            checkpoint()

        with self._counting:  # with no filters, every pair passes them all
            for query in range(targets.size) if by_target else indices:
                counts[N_STAGES * (query + 1) - 1] += len(indices) if by_target else targets.size
        return b"".join(records)


def _reversed(targets: Targets) -> Targets:
    """Each sequence's reverse complement, under its own number and label."""
    block = targets.block
    assert block.alphabet
    letters = reverse_complement(block.alphabet.symbols)[::-1].encode()
    complement = letters.translate(block.alphabet.aligned_table).ljust(256)
    codes = b"".join(block.sequence_codes(index)[::-1] for index in range(len(block)))
    other = SequenceBlock(
        block.alphabet,
        codes.translate(complement),
        block.offsets,
        block.labels,
        block.label_offsets,
    )
    return Targets(other, targets.first)


class SingleHitLocalMethod(LocalMethod):
    """A local domain is scored as its sequence's only one, so the best is the single hit."""

    def search(
        self,
        parts: slice,
        targets: Targets,
        counts: "array[int]",
        by_target: bool,
        checkpoint: Callable[[], None],
    ) -> bytes:
        return keep_best_domains(super().search(parts, targets, counts, by_target, checkpoint))
