"""The distances between neighbouring bacterial genes, which are negative where they overlap."""

import numpy as np

from tamis.annotate.genes.arrays import Codes, Floats, Integers
from tamis.annotate.genes.chain import Grammar

MAX_OVERLAP = 200
GAP_LENGTHS = np.arange(-MAX_OVERLAP, 201)
DISTANT_NATS = -7.5
"""The score of a gene whose neighbour is further away than any of `GAP_LENGTHS`."""
TANDEM, CONVERGENT, DIVERGENT = range(3)

# A gene's state is its strand: 0 forward, 1 reverse.
_LINKS = np.array([[TANDEM, CONVERGENT], [DIVERGENT, TANDEM]], np.int8)
_TANDEM_SHARE = 0.7
_PRIOR_COUNT = 10


def expected_spacing() -> Floats:
    """[orientation, gap]: the probability of the next gene's strand and distance, before training.

    Genes of an operon are close, and often share the bases of ATGA (-4) or TAATG (-1).
    """
    gaps = GAP_LENGTHS

    def decay(mean: float) -> Floats:
        return np.where((gaps < 0) == (mean < 0), np.exp(-np.abs(gaps / mean)) / abs(mean), 0)

    tandem = 0.12 * (gaps == -4) + 0.05 * (gaps == -1)
    tandem += 0.08 * decay(-12) + 0.3 * decay(25) + 0.45 * decay(170)
    convergent = 0.05 * (gaps == -4) + 0.2 * decay(-30) + 0.35 * decay(50) + 0.4 * decay(200)
    divergent = 0.01 * decay(-20) + 0.99 * decay(120) * (gaps + 1) / 120
    turns = (1 - _TANDEM_SHARE) * np.array([convergent, divergent])
    return np.vstack([_TANDEM_SHARE * tandem, turns])


def fitted_spacing(records: Integers, left: Integers, right: Integers, strands: Codes) -> Floats:
    """`expected_spacing` moved towards that of these genes, which are sorted by position."""
    gaps = left[1:] - right[:-1]
    neighbours = np.diff(records) == 0
    near = neighbours & (np.abs(gaps) <= MAX_OVERLAP)
    prior = expected_spacing()
    counts = np.zeros_like(prior)
    np.add.at(counts, (_LINKS[strands[:-1], strands[1:]][near], gaps[near] + MAX_OVERLAP), 1)
    # Half of all turns are of either kind.
    expected = prior * neighbours.sum() * np.array([[1], [0.5], [0.5]])
    # Exact lengths matter only where the stop and start codons touch.
    widths = 0.3 + 0.2 * np.maximum(np.abs(GAP_LENGTHS + 2) - 3, 0)
    kernel = np.exp(-0.5 * np.minimum(((GAP_LENGTHS[:, None] - GAP_LENGTHS) / widths) ** 2, 50))
    spacing: Floats = prior * (counts @ kernel + _PRIOR_COUNT) / (expected @ kernel + _PRIOR_COUNT)
    return spacing


def spacing_grammar(spacing: Floats) -> Grammar:
    scores = np.log(spacing)
    # Where two genes' codons share bases, both signals have been given credit for them.
    for kind, gap, n_shared in [(TANDEM, -4, 2), (TANDEM, -1, 1), (CONVERGENT, -4, 2)]:
        scores[kind, gap + MAX_OVERLAP] -= n_shared * np.log(4)
    scores[:, -1] = DISTANT_NATS
    return Grammar(_LINKS, scores, MAX_OVERLAP)
