"""The model of genes with introns, and prediction with it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tamis.annotate.genes import _scan, junctions
from tamis.annotate.genes.arrays import Codes, Flags, Floats, Integers, run_bounds
from tamis.annotate.genes.chain import Grammar, Parser, Segments, survivors
from tamis.annotate.genes.content import ContentSensor, gc_classes
from tamis.annotate.genes.exons import Sites, candidate_exons
from tamis.annotate.genes.gene import Gene, Transcript
from tamis.annotate.genes.junctions import BETWEEN_GENES, intron_states
from tamis.annotate.genes.lengths import length_scores
from tamis.annotate.genes.sites import SiteSensor
from tamis.annotate.genes.strands import Strands
from tamis.core.genetic_code import GeneticCode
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


def exon_kinds(has_start: Flags, has_stop: Flags) -> Integers:
    """Indices of `EXON_KINDS`."""
    return has_start + 2 * has_stop.astype(np.int64)


class _Exons(NamedTuple):
    """Scored candidates, on the forward strand's coordinates."""

    left: Integers
    right: Integers
    entry: Codes
    exit: Codes
    reverse: Flags
    phase: Integers
    score: Floats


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
        strands = Strands(records)
        if not len(strands.pieces):
            return []
        pairs = candidate_exons(strands, self.sites, self.code)
        weights = self.content.weights(_CONTENT_WEIGHT, credit=0)
        batches = [self._scored(strands, weights, *pair) for pair in pairs]
        exons = _Exons._make(map(np.concatenate, zip(*batches, strict=True)))
        parser = Parser(self._segments(strands, exons), self._grammar())
        chain = parser.best_chain()
        called = _Exons._make(column[chain] for column in exons)
        return list(self._genes(strands, called, parser.posteriors()[chain]))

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
        return _Exons(
            *strands.to_forward(fives.position, threes.position),
            np.where(reverse, three, five),
            np.where(reverse, five, three),
            reverse,
            fives.loose_bases,
            scores[kept],
        )

    def _segments(self, strands: Strands, exons: _Exons) -> Segments:
        """Exons that also pay `intron_decay` for each base of the introns beside them.

        The cost is in proportion to the distance, so each exon's part depends on itself only.
        """
        indices = strands.record_at(exons.left)
        offsets, decay = strands.offsets[indices], self.intron_decay
        after_intron, before_intron = exons.entry != BETWEEN_GENES, exons.exit != BETWEEN_GENES
        bases = before_intron * (exons.right - offsets) - after_intron * (exons.left - offsets)
        return Segments(
            *(indices, exons.left, exons.right, exons.entry, exons.exit),
            score=exons.score + decay * bases,
            opening=_GENE_NATS + after_intron * _PARTIAL_NATS,
            closing=before_intron * (_PARTIAL_NATS - decay * strands.lengths[indices]),
        )

    def _grammar(self) -> Grammar:
        lengths = np.arange(SHORTEST_INTRON, LONG_INTRON + 1)
        gaps = np.full((2, LONG_INTRON + 1), -np.inf)
        gaps[junctions.INTERGENIC] = _GENE_NATS
        gaps[junctions.INTRON, lengths] = length_scores(self.intron_lengths, lengths)
        gaps[junctions.INTRON, lengths] += self.intron_decay * lengths
        return Grammar(junctions.links(self.code), gaps, max_overlap=0)

    def _genes(self, strands: Strands, exons: _Exons, posteriors: Floats) -> Iterator[Gene]:
        indices = strands.record_at(exons.left)
        offsets = strands.offsets[indices]
        spans = list(
            zip((exons.left - offsets).tolist(), (exons.right - offsets).tolist(), strict=True)
        )
        firsts = np.flatnonzero((exons.entry == BETWEEN_GENES) | (np.diff(indices, prepend=-1) > 0))
        counts: Counter[int] = Counter()
        for first, end in pairwise([*firsts, len(spans)]):
            name, sequence, *_ = strands.records[indices[first]]
            counts[indices[first]] += 1
            reverse = exons.reverse[first]
            phase = int(exons.phase[end - 1 if reverse else first])
            transcript = Transcript("-" if reverse else "+", tuple(spans[first:end]), phase)
            closed = [
                bool(state == BETWEEN_GENES) for state in (exons.entry[first], exons.exit[end - 1])
            ]
            has_start, has_stop = closed[::-1] if reverse else closed
            yield Gene(
                f"{name}_{counts[indices[first]]}",
                name,
                transcript,
                has_start,
                has_stop,
                float(exons.score[first:end].sum() / np.log(2)),
                tuple(posteriors[first:end].tolist()),
                transcript.spliced(sequence),
                self.code,
            )
