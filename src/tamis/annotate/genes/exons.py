"""The candidate exons of a spliced model: pairs of sites with no stop codon between them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tamis.annotate.genes.arrays import Flags, Floats, Integers
from tamis.annotate.genes.sites import SiteSensor
from tamis.annotate.genes.strands import Strands
from tamis.core.genetic_code import CODONS, GeneticCode

LONGEST_EXON = 30_000

_SITE_FLOOR = -1.5
# An exon that runs off its sequence may have any greater length, not only the one that is scored.
_EDGE_NATS = 5.0
_PAIRS_AT_ONCE = 100_000
# Only tandem repeats have more; the cap keeps their pairs from growing with the square.
_MOST_PARTNERS = 200


class Sites(NamedTuple):
    """Possible ends of exons, each in one reading frame."""

    position: Integers
    loose_bases: Integers
    """The bases between the site and the exon's whole codons."""
    is_gene_end: Flags
    """Whether it is a start or a stop, not a splice site."""
    score: Floats

    def take(self, rows: Integers | Flags) -> "Sites":
        return Sites(
            self.position[rows], self.loose_bases[rows], self.is_gene_end[rows], self.score[rows]
        )


def candidate_exons(
    strands: Strands, sensors: Mapping[str, SiteSensor], code: GeneticCode
) -> Iterator[tuple[Sites, Sites]]:
    """Batches of 5' and 3' ends. Exons that share a 3' end are adjacent, the shortest first."""

    def found(kind: str, codons: Iterable[str], shift: int) -> tuple[Integers, Floats]:
        positions = strands.find(codons) + shift
        scores = sensors[kind].scores(strands, positions)
        likely = scores > _SITE_FLOOR
        return positions[likely], scores[likely]

    # An exon may run off either end of its sequence, as if a splice site lay there.
    edges = strands.mirrored(np.column_stack([strands.offsets, strands.offsets + strands.lengths]))
    acceptors = found("acceptor", [codon for codon in CODONS if codon.endswith("AG")], 3)
    donors = found("donor", [codon for codon in CODONS if codon.startswith(("GT", "GC"))], 0)
    openers = _with_edges(acceptors, edges[:, 0]), found("start", ["ATG"], 0)
    closers = _with_edges(donors, edges[:, 1]), found("stop", code.stop_codons, 3)
    stops = strands.find(code.stop_codons)
    for frame in range(3):
        fives = _in_frame(*openers, frame, inwards=1)
        threes = _in_frame(*closers, frame, inwards=-1)
        yield from _pairs(strands, fives, threes, stops[stops % 3 == frame])


def _with_edges(sites: tuple[Integers, Floats], edges: Integers) -> tuple[Integers, Floats]:
    return np.append(sites[0], edges), np.append(sites[1], np.full(len(edges), _EDGE_NATS))


def _in_frame(
    splices: tuple[Integers, Floats], gene_ends: tuple[Integers, Floats], frame: int, inwards: int
) -> Sites:
    positions, scores = np.append(splices[0], gene_ends[0]), np.append(splices[1], gene_ends[1])
    is_gene_end = np.arange(len(positions)) >= len(splices[0])
    sites = Sites(positions, (frame - positions) * inwards % 3, is_gene_end, scores)
    usable = np.flatnonzero(~is_gene_end | (sites.loose_bases == 0))
    return sites.take(usable[np.argsort(positions[usable], kind="stable")])


def _pairs(
    strands: Strands, fives: Sites, threes: Sites, stops: Integers
) -> Iterator[tuple[Sites, Sites]]:
    # Where the sense codons end: before the loose bases, or before the stop codon.
    ends = threes.position - threes.loose_bases - 3 * threes.is_gene_end
    pieces = strands.piece_at(threes.position - 1)
    last_stops = np.append(-1, stops)[np.searchsorted(stops, ends)]
    earliest = np.maximum(np.maximum(last_stops + 1, pieces[:, 0]), ends - LONGEST_EXON)
    lows = np.searchsorted(fives.position, earliest)
    highs = np.searchsorted(fives.position, ends - 3, "right")
    counts = np.clip(highs - lows, 0, _MOST_PARTNERS) * (threes.position <= pieces[:, 1])
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(counts)), cuts):
        sizes = counts[batch]
        partners = np.repeat(lows[batch] + sizes.cumsum() - 1, sizes) - np.arange(sizes.sum())
        yield fives.take(partners), threes.take(np.repeat(batch, sizes))
