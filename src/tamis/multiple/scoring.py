"""The scores by which profiles are compared, for proteins, nucleotides and any tokens.

Each column of a profile has five terms, and each term is a weighted sum of the column's features.

    sharpness   a factor on the log odds of its matches
    bias        added to those log odds
    open        half the cost of opening a gap opposite it
    extend      the cost of each of its residues opposite a gap
    site        the reward for an insertion beside it

Scores and costs are in bits. Those for proteins were fitted by benchmarks/accuracy/fit_msa.py.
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
    crossing: float = 0.7
    """Running a gap on where the profile's own gaps start or end, for their share."""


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
        [+1.139, +0.053, +3.374, +0.459, -0.694],  # constant
        [+0.448, +0.224, +0.066, +0.221, +0.119],  # depth: 0 for one sequence, near 1 for many
        [-0.557, -1.046, +0.246, -0.056, +0.096],  # share of gaps, among the sequences that span it
        [-0.385, -1.125, +0.185, -0.044, +0.073],  # the same, stressing nearly empty columns
        [-0.381, -0.779, +0.356, -0.033, +0.545],  # share of sequences that do not span it
        [+1.015, -0.452, -0.554, +0.022, -0.906],  # conservation
        [-0.155, +0.065, +0.331, +0.022, +0.064],  # hydropathy
        [-0.012, -0.143, -0.341, -0.026, +0.444],  # liking for loops
        [+0.560, +0.503, -1.375, +0.175, +1.125],  # share of sequences whose gap ends here
        [-0.513, +0.330, -0.138, -0.071, -2.226],  # conservation nearby
        [+0.264, +0.219, -0.133, +0.141, -1.044],  # hydropathy nearby
        [+0.084, +0.012, +0.182, -0.048, +0.031],  # liking for loops nearby
        [+0.247, -1.020, +0.265, +0.422, -0.075],  # gap ends nearby
    ]
)
"""A row for each feature of a column, and a column for each term."""
ENDS = Ends(jump=21.69, local_end=12.28, open=5.99, extend=0.0230)
PROTEIN_UNIT, IDENTITY_BONUS = 0.313, -0.119
"""Bits for each unit of PFASUM43, and what is added to its diagonal."""
# Kyte and Doolittle (1982), in the order ACDEFGHIKLMNPQRSTVWY.
_HYDROPATHY = (
    *(1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8),
    *(1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3),
)
_LOOP_LIKING = {"G": 3, "P": 3, "D": 2, "N": 2, "S": 1.4}
_OPEN_BITS, _TOKEN_OPEN_BITS, _EXTEND_BITS = 7.5, 5.0, 0.55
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
    return _plain_scoring(mixtures @ odds @ mixtures.T, _OPEN_BITS, _EXTEND_BITS)


def token_scoring(shares: Table) -> Scoring:
    """A token is kept or else drawn anew, so rare tokens that match count for more."""
    kept = 0.75
    odds = np.full((len(shares),) * 2, 1 - kept, np.float32)
    np.fill_diagonal(odds, 1 - kept + kept / np.clip(shares, 0.04, 0.25))
    return _plain_scoring(odds, _TOKEN_OPEN_BITS, _EXTEND_BITS)


def matrix_scoring(
    scores: NDArray[np.number], shares: Table, gap_open: float | None, gap_extend: float | None
) -> Scoring:
    """From scores in any unit, the symbols' frequencies, and gap costs in the scores' unit."""
    bits = np.add(scores, scores.T, dtype=np.float32)
    if (top := bits.diagonal().max()) > 0:
        # A score that is meant to forbid a pair must not set the scale.
        np.maximum(bits, -4 * top, out=bits)
    bits -= float(shares @ bits @ shares)
    gain, spread = float(shares @ bits.diagonal()), float(np.ptp(bits))
    if not np.isfinite(spread) or gain < -1e-4 * spread:
        raise InputError("the matrix must score equal symbols above others; is it of distances?")
    scale = _IDENTITY_BITS / max(gain, spread / 8) if spread else 0.5
    bits *= scale
    odds = _normalised(np.exp2(bits, out=bits), shares)
    # The scores were doubled above.
    extend = _EXTEND_BITS if gap_extend is None else 2 * scale * gap_extend
    opening = _OPEN_BITS if gap_open is None else 2 * scale * gap_open
    return _plain_scoring(odds, min(opening, 24), min(extend, 8))


def _plain_scoring(odds: Table, open_bits: float, extend_bits: float) -> Scoring:
    """For symbols with no chemistry: only a column's depth and gaps count."""
    half_open = max(open_bits - extend_bits, 0) / 2
    weights = np.zeros_like(WEIGHTS)
    weights[:4] = [
        [1.2, 0.05, half_open, extend_bits, 0],
        [0.5, 0.1, 0.2, 0.1, 0],
        [-0.4, -0.6, 0, 0, 0],
        [-0.1, -1.0, 0, 0, 0],
    ]
    ends = Ends(jump=open_bits + 13, local_end=10, open=0.75 * open_bits, extend=0.03)
    return Scoring(odds, np.zeros((len(odds), 2)), weights, ends)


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
