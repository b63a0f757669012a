"""The model of genes with introns, and prediction with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tamis.annotate.genes import _scan, junctions
from tamis.annotate.genes.arrays import Codes, Flags, Floats, Integers
from tamis.annotate.genes.chain import Grammar, Parser, Segments, survivors
from tamis.annotate.genes.content import ContentSensor, gc_classes
from tamis.annotate.genes.exons import Sites, candidate_exons
from tamis.annotate.genes.gene import Gene, Transcript
from tamis.annotate.genes.junctions import BETWEEN_GENES, intron_states
from tamis.annotate.genes.lengths import length_scores
from tamis.annotate.genes.sites import SiteSensor
from tamis.annotate.genes.strands import Strands
from tamis.core.genetic_code import GeneticCode
from tamis.core.runs import run_bounds
from tamis.core.sequences import Record

if TYPE_CHECKING:
    from tamis.formats.streams import Destination

EXON_KINDS = ("internal", "initial", "terminal", "single")
SHORTEST_INTRON = 20
LONG_INTRON = 400
"""Beyond this length the probability of an intron falls geometrically."""
GC_FLANK = 5000

# A Markov chain overstates the evidence of a long stretch.
_CONTENT_WEIGHT = 0.55
# The cost of each gene, and the further cost of an end that is missing from the sequence.
_GENE_NATS = -9.0
_PARTIAL_NATS = -5.0
# Exons are dropped below a floor, or far behind the best one with their 3' end.
_EXON_FLOOR, _EXON_BEAM = -6, 16
# Candidates are weighed window by window, which bounds memory. The few plausible ones are then
# parsed together, so a gene may be of any length. The margin exceeds the longest exon.
_WINDOW, _WINDOW_MARGIN = 500_000, 35_000
_LEAST_POSTERIOR = 1e-4


def exon_kinds(has_start: Flags, has_stop: Flags) -> Integers:
    """Indices of `EXON_KINDS`."""
    return has_start + 2 * has_stop.astype(np.int64)


class _Exons(NamedTuple):
    """Scored candidates, each on the forward strand's coordinates of its own sequence."""

    sequence: Integers
    left: Integers
    right: Integers
    entry: Codes
    exit: Codes
    reverse: Flags
    phase: Integers
    score: Floats

    @staticmethod
    def joined(parts: Iterable["_Exons"]) -> "_Exons":
        return _Exons._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Integers | Flags) -> "_Exons":
        return _Exons._make(column[rows] for column in self)


@dataclass(frozen=True, eq=False)
class SplicedModel:
    """Sensors for the genes of one eukaryote."""

    code: GeneticCode
    content: ContentSensor
    sites: Mapping[str, SiteSensor]
    exon_lengths: Floats
    """A distribution for each of `EXON_KINDS`."""
    exon_shares: Floats
    """For each kind, its share of first exons or of later ones."""
    intron_lengths: Floats
    intron_phases: Floats
    """The share of introns after 0, 1 and 2 bases of a codon."""
    intron_decay: float
    """The nats that each base costs in a long intron."""
    stop_in_cds: bool
    """Whether the training annotation counted stop codons as part of the coding sequence."""

    def save(self, destination: "Destination") -> None:
        """Write JSON that `find_genes` takes as its `model`."""
        from tamis.formats.gene_models import write_gene_model

        write_gene_model(self, destination)

    def predict(self, records: Sequence[Record]) -> list[Gene]:
        """The genes of these upper-case DNA sequences."""
        lengths = np.array([len(record.sequence) for record in records], np.int64)
        found = [self._plausible_exons(records, batch) for batch in _window_batches(lengths)]
        if not found:
            return []
        exons = _Exons.joined(exons for exons, _ in found)
        posteriors = np.concatenate([posteriors for _, posteriors in found])
        chain = self._parser(exons, lengths).best_chain()
        return list(self._genes(records, exons.take(chain), posteriors[chain]))

    def _plausible_exons(
        self, records: Sequence[Record], windows: Integers
    ) -> tuple[_Exons, Floats]:
        """The exons that begin in these (record, start) windows, and their posteriors."""
        indices, starts = windows.T
        lows, highs = np.maximum(starts - _WINDOW_MARGIN, 0), starts + _WINDOW + _WINDOW_MARGIN
        spans = zip(indices.tolist(), lows.tolist(), highs.tolist(), strict=True)
        strands = Strands([Record("", records[i].sequence[low:high]) for i, low, high in spans])
        weights = self.content.weights(_CONTENT_WEIGHT, credit=0)
        pairs = candidate_exons(strands, self.sites, self.code)
        exons = _Exons.joined(self._scored(strands, weights, *pair) for pair in pairs)
        posteriors = self._parser(exons, strands.lengths).posteriors()

        window = exons.sequence
        left, right = exons.left + lows[window], exons.right + lows[window]
        kept = (left // _WINDOW * _WINDOW == starts[window]) & (posteriors > _LEAST_POSTERIOR)
        exons = exons._replace(sequence=indices[window], left=left, right=right)
        return exons.take(kept), posteriors[kept]

    def _scored(self, strands: Strands, weights: Floats, fives: Sites, threes: Sites) -> _Exons:
        begins, ends = fives.position + fives.loose_bases, threes.position - threes.loose_bases
        classes = gc_classes(strands, ends - 1, ends, GC_FLANK)
        scores = _scan.score_frames(strands.codons, begins, ends, classes, weights)
        scores += fives.score + threes.score
        kinds = exon_kinds(fives.is_gene_end, threes.is_gene_end)
        for kind, distribution in enumerate(self.exon_lengths):
            lengths = (threes.position - fives.position)[kinds == kind]
            scores[kinds == kind] += length_scores(distribution, lengths)
        # The frame allows only one length in three, for a given phase of the next intron.
        phases = np.where(threes.is_gene_end, 1, self.intron_phases[threes.loose_bases])
        scores += np.log(3 * phases * self.exon_shares[kinds])

        kept = survivors(scores, run_bounds(threes.position), _EXON_FLOOR, _EXON_BEAM)
        fives, threes, ends = fives.take(kept), threes.take(kept), ends[kept]
        reverse = strands.is_reverse(ends)

        def states(sites: Sites, loose_begins: Integers) -> Codes:
            inside = intron_states(strands.bases, loose_begins, sites.loose_bases, reverse)
            return np.where(sites.is_gene_end, np.uint8(BETWEEN_GENES), inside)

        five, three = states(fives, fives.position), states(threes, ends)
        left, right = strands.to_forward(fives.position, threes.position)
        indices = strands.record_at(left)
        return _Exons(
            indices,
            left - strands.offsets[indices],
            right - strands.offsets[indices],
            np.where(reverse, three, five),
            np.where(reverse, five, three),
            reverse,
            fives.loose_bases,
            scores[kept],
        )

    def _parser(self, exons: _Exons, lengths: Integers) -> Parser:
        """Exons also pay `intron_decay` for each base of the introns beside them.

        That cost is in proportion to the distance, so each exon's part depends on itself only.
        """
        offsets, decay = (np.cumsum(lengths) - lengths)[exons.sequence], self.intron_decay
        after_intron, before_intron = exons.entry != BETWEEN_GENES, exons.exit != BETWEEN_GENES
        segments = Segments(
            exons.sequence,
            exons.left + offsets,
            exons.right + offsets,
            exons.entry,
            exons.exit,
            score=exons.score + decay * (before_intron * exons.right - after_intron * exons.left),
            opening=_GENE_NATS + after_intron * _PARTIAL_NATS,
            closing=before_intron * (_PARTIAL_NATS - decay * lengths[exons.sequence]),
        )
        return Parser(segments, self._grammar())

    def _grammar(self) -> Grammar:
        lengths = np.arange(SHORTEST_INTRON, LONG_INTRON + 1)
        gaps = np.full((2, LONG_INTRON + 1), -np.inf)
        gaps[junctions.INTERGENIC] = _GENE_NATS
        gaps[junctions.INTRON, lengths] = length_scores(self.intron_lengths, lengths)
        gaps[junctions.INTRON, lengths] += self.intron_decay * lengths
        return Grammar(junctions.links(self.code), gaps, max_overlap=0)

    def _genes(
        self, records: Sequence[Record], exons: _Exons, posteriors: Floats
    ) -> Iterator[Gene]:
        spans = list(zip(exons.left.tolist(), exons.right.tolist(), strict=True))
        opens, closes = exons.entry == BETWEEN_GENES, exons.exit == BETWEEN_GENES
        firsts = np.flatnonzero(opens | (np.diff(exons.sequence, prepend=-1) > 0))
        counts: Counter[str] = Counter()
        for first, end in pairwise([*firsts, len(spans)]):
            name, sequence, *_ = records[exons.sequence[first]]
            counts[name] += 1
            reverse = exons.reverse[first]
            phase = int(exons.phase[end - 1 if reverse else first])
            transcript = Transcript("-" if reverse else "+", tuple(spans[first:end]), phase)
            ends = bool(opens[first]), bool(closes[end - 1])
            has_start, has_stop = ends[::-1] if reverse else ends
            yield Gene(
                f"{name}_{counts[name]}",
                name,
                transcript,
                has_start,
                has_stop,
                float(exons.score[first:end].sum() / np.log(2)),
                tuple(posteriors[first:end].tolist()),
                transcript.spliced(sequence),
                self.code,
            )


def _window_batches(lengths: Integers) -> list[Integers]:
    """The (record, start) of every window, in groups of up to about `_WINDOW` bases."""
    windows = [(i, start) for i, size in enumerate(lengths) for start in range(0, size, _WINDOW)]
    if not windows:
        return []
    indices, starts = np.transpose(windows)
    sizes = np.minimum(lengths[indices] - starts, _WINDOW)
    cuts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // _WINDOW)) + 1
    return np.split(np.array(windows), cuts)
