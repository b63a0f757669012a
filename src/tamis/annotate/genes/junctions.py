"""Which exons may follow which: the states of the spliced model and the links between them.

An intron can fall inside a codon. The state at an exon's edge names the strand and the bases of
that codon on the exon's side, so that a link keeps the reading frame and never makes a stop.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from tamis.annotate.genes.arrays import Codes, Flags, Integers
from tamis.annotate.genes.chain import FORBIDDEN
from tamis.core.genetic_code import GeneticCode

_PARTS = ["".join(bases) for n in range(3) for bases in product("ACGT", repeat=n)]
BETWEEN_GENES = 2 * len(_PARTS)
N_STATES = BETWEEN_GENES + 1
INTERGENIC, INTRON = range(2)


def intron_states(bases: Codes, begins: Integers, n_bases: Integers, reverse: Flags) -> Codes:
    """The state for the 0, 1 or 2 bases at each position. An unknown base counts as A."""
    first, second = bases[begins] & 3, bases[begins + 1] & 3
    parts = np.choose(n_bases, [0, 1 + first, 5 + 4 * first + second])
    states: Codes = (parts + len(_PARTS) * reverse).astype(np.uint8)
    return states


def links(code: GeneticCode) -> NDArray[np.int8]:
    def joins(codon: str) -> bool:
        return len(codon) % 3 == 0 and codon not in code.stop_codons

    forward = np.where([[joins(a + b) for b in _PARTS] for a in _PARTS], INTRON, FORBIDDEN)
    table = np.full((N_STATES, N_STATES), FORBIDDEN, np.int8)
    table[: len(_PARTS), : len(_PARTS)] = forward
    table[len(_PARTS) : BETWEEN_GENES, len(_PARTS) : BETWEEN_GENES] = forward.T
    table[BETWEEN_GENES, BETWEEN_GENES] = INTERGENIC
    return table
