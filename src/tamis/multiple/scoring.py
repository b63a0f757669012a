"""The scores by which profiles are compared, for proteins, nucleotides and any tokens.

Each column of a profile has five terms, and each term is a weighted sum of the column's features.
The weights were fitted by benchmarks/accuracy/fit_msa.py. Scores and costs are in bits.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.core.alphabet import AMINO, DNA, Alphabet
from tamis.core.errors import InputError
from tamis.pairwise.matrices import SubstitutionMatrix

Table = NDArray[np.floating]

SHARPNESS, BIAS, OPEN, EXTEND, SITE = range(5)
"""The factor on a match's log odds; what is added to them; half the cost of opening a gap across
the column; the cost of each of its residues in a gap; and the reward for an insertion beside it."""


class Ends(NamedTuple):
    """The costs that belong to no column."""

    jump: float
    """Leaving any stretch of both profiles unaligned."""
    local_end: float
    """Leaving any stretch of both unaligned at an end."""
    open: float
    """A terminal gap."""
    extend: float
    """Each residue of a terminal gap."""


@dataclass(frozen=True, eq=False)
class Scoring:
    odds: Table
    """How much likelier each pair of symbols is in a column than by chance. Symmetric."""
    traits: Table
    """For each symbol, its hydropathy and its liking for loops."""
    weights: Table
    """Features × terms."""
    ends: Ends


WEIGHTS = np.array(
    [
        [+1.202, +0.050, +3.565, +0.414, -0.671],  # constant
        [+0.569, +0.080, +0.300, +0.060, +0.214],  # depth: from 0 for one sequence towards 1 for many
        [-0.412, -0.579, +0.185, -0.024, -0.032],  # share of gaps, among the sequences that span it
        [-0.083, -1.017, +0.076, -0.009, -0.022],  # the same, stressing nearly empty columns
        [-0.032, -0.100, +0.105, -0.008, +0.017],  # share of sequences that end before or start after it
        [+0.012, -0.030, +0.085, -0.004, -0.008],  # conservation
        [-0.092, +0.054, +0.189, +0.030, -0.217],  # hydropathy
        [+0.017, -0.033, -0.232, -0.032, +0.168],  # liking for loops
        [+0.014, +0.024, -0.058, +0.005, -0.005],  # share of sequences whose gap ends here
        [-0.037, +0.014, +0.126, -0.007, +0.000],  # conservation nearby
        [+0.129, +0.112, +0.368, +0.051, -0.277],  # hydropathy nearby
        [-0.018, -0.023, -0.113, -0.039, +0.087],  # liking for loops nearby
        [+0.039, -0.040, -0.026, +0.006, -0.021],  # gap ends nearby
    ]
)
"""A row for each feature of a column, and a column for each term."""
ENDS = Ends(jump=22.64, local_end=9.14, open=2.93, extend=0.0193)
PROTEIN_UNIT, IDENTITY_BONUS = 0.291, -0.036
"""Bits for each unit of PFASUM43, and what is added to its diagonal."""
# Kyte and Doolittle (1982), in the order ACDEFGHIKLMNPQRSTVWY.
_HYDROPATHY = (
    *(1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8),
    *(1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3),
)
_LOOP_LIKING = {"G": 3, "P": 3, "D": 2, "N": 2, "S": 1.4}
_IDENTITY_BITS = 2.7
"""What a symbol gains against itself over a random partner, once a given matrix is in bits."""


def protein_odds(bits_per_unit: float, identity_bonus: float) -> Table:
    matrix = SubstitutionMatrix.named("PFASUM43")
    codes = matrix.encode(AMINO.symbols[: AMINO.size])
    bits = matrix.scores[np.ix_(codes, codes)] * bits_per_unit + identity_bonus * np.eye(AMINO.size)
    odds = _normalised(np.exp2(bits), np.array(AMINO.background))
    mixtures = _mixtures(AMINO)
    return mixtures @ odds @ mixtures.T


@cache
def protein_scoring() -> Scoring:
    loops = [_LOOP_LIKING.get(letter, 0) for letter in AMINO.symbols[: AMINO.size]]
    traits = np.column_stack([np.divide(_HYDROPATHY, 3), loops])
    traits = _mixtures(AMINO) @ (traits - AMINO.background @ traits)
    return Scoring(protein_odds(PROTEIN_UNIT, IDENTITY_BONUS), traits, WEIGHTS, ENDS)


@cache
def nucleotide_scoring() -> Scoring:
    same, transition, transversion = 2.6, 0.7, 0.35
    odds = np.full((4, 4), transversion)
    odds[range(4), range(4)], odds[range(4), (2, 3, 0, 1)] = same, transition
    mixtures = _mixtures(DNA)
    return _without_traits(mixtures @ odds @ mixtures.T)


def token_scoring(shares: Table) -> Scoring:
    """A token is kept or else drawn anew, so rare tokens that match count for more."""
    kept = 0.6
    odds = np.full((len(shares),) * 2, 1 - kept, np.float32)
    np.fill_diagonal(odds, 1 - kept + kept / np.maximum(shares, 0.02))
    return _without_traits(odds)


def matrix_scoring(
    scores: NDArray[np.number], shares: Table, gap_open: float | None, gap_extend: float | None
) -> Scoring:
    """From scores in any unit, the symbols' frequencies, and gap costs in the scores' unit."""
    bits = np.add(scores, scores.T, dtype=np.float32) / 2
    mean = float(shares @ bits @ shares)
    gain = float(shares @ bits.diagonal()) - mean
    if gain < -1e-4 * abs(mean):
        raise InputError("the matrix scores equal symbols below others; is it one of distances?")
    unit = _IDENTITY_BITS / gain if gain > 1e-4 * abs(mean) else 1
    odds = _normalised(np.exp2(np.clip((bits - mean) * unit, -20, 10)), shares)
    scoring = _without_traits(odds)
    extend = WEIGHTS[0, EXTEND] if gap_extend is None else min(gap_extend * unit, 8)
    half = WEIGHTS[0, OPEN] if gap_open is None else np.clip((gap_open * unit - extend) / 2, 0, 8)
    scoring.weights[0, [OPEN, EXTEND]] = half, extend
    jump = ENDS.jump + max(2 * (half - WEIGHTS[0, OPEN]) + extend - WEIGHTS[0, EXTEND], 0)
    return Scoring(odds, scoring.traits, scoring.weights, ENDS._replace(jump=jump))


def _without_traits(odds: Table) -> Scoring:
    return Scoring(odds, np.zeros((len(odds), 2)), WEIGHTS.copy(), ENDS)


def _normalised(odds: Table, shares: Table) -> Table:
    return odds / float(shares @ odds @ shares)


def _mixtures(alphabet: Alphabet) -> Table:
    """Symbols × canonical residues: what each stands for. A stop stands for any."""
    shares = np.array(
        [
            [
                share * (code in members or not members)
                for code, share in enumerate(alphabet.background)
            ]
            for members in alphabet.members
        ]
    )
    mixtures: Table = shares / shares.sum(axis=1, keepdims=True)
    return mixtures
