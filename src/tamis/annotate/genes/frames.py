"""The candidates for genes without introns."""

from collections.abc import Sequence

import numpy as np

from tamis.annotate.genes import _scan
from tamis.annotate.genes.content import gc_classes
from tamis.annotate.genes.strands import Strands, codon_flags
from tamis.core.genetic_code import CODONS, GeneticCode
from tamis.core.runs import run_bounds
from tamis.core.sequences import Record

SHORTEST_GENE = 90
GC_FLANK = 100
START_SHARES = {"ATG": 0.78, "GTG": 0.15, "TTG": 0.07}


def start_codons(code: GeneticCode) -> list[str]:
    return [codon for codon in START_SHARES if codon in code.start_codons]


class Frames:
    """Every stretch from a start codon or a piece's edge to the next stop codon or edge.

    Rows that share an end are adjacent; `bounds` cuts them into these open reading frames.
    """

    def __init__(self, records: Sequence[Record], code: GeneticCode) -> None:
        self.strands = strands = Strands(records)
        is_stop = codon_flags(code.stop_codons)
        roles = (codon_flags(start_codons(code)) + 2 * is_stop).astype(np.uint8)
        ranges = _scan.open_frames(strands.codons, roles, strands.pieces, SHORTEST_GENE)
        self.begins, self.ends = np.ascontiguousarray(ranges.T)
        self.bounds = run_bounds(self.ends)
        self.first_codons = strands.codons[self.begins]
        self.last_codons = strands.codons[self.ends - 3]
        self.has_stop = is_stop[self.last_codons]

        longest = self.bounds[1:] - 1
        begins = self.begins[longest]
        classes = gc_classes(strands, begins, self.ends[longest], GC_FLANK)
        self.classes = np.repeat(classes, np.diff(self.bounds))
        # At an edge a start codon is more often chance than a start, unless the sequence is a
        # gene that was cut out exactly.
        room = begins - strands.piece_at(begins)[:, 0]
        cut_out = (room == 0) & (self.first_codons[longest] == CODONS.index("ATG"))
        self.has_start = np.ones(len(self.begins), bool)
        self.has_start[longest] = cut_out | (room >= 3)
