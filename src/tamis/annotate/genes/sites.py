"""The signal sensors of spliced genes: starts, stops, donors and acceptors."""

from dataclasses import dataclass

import numpy as np

from tamis.annotate.genes import _scan
from tamis.annotate.genes.arrays import Floats, Integers, normalised
from tamis.annotate.genes.estimation import Stage, refined
from tamis.annotate.genes.strands import UNKNOWN_TRIPLET, Strands

WINDOWS = {
    "start": range(-12, 6),
    "stop": range(-3, 6),
    "donor": range(-3, 9),
    "acceptor": range(-40, 3),
}
"""The bases that each sensor weighs, relative to the edge of the exon."""

_STAGES = (Stage(0, 0.5), Stage(1, 15), Stage(2, 60))


@dataclass(frozen=True, eq=False)
class SiteSensor:
    """A second-order Markov chain for each position of a window."""

    window: range
    log_odds: Floats
    """[position, triplet that ends there]: of its last base, against DNA outside exons."""

    @classmethod
    def fitted(
        cls, window: range, strands: Strands, sites: Integers, background: Floats
    ) -> "SiteSensor":
        """Estimate from known sites; `background` gives the probability of each triplet."""
        columns = strands.codons[sites[:, None] + np.array(window) - 2].T
        counts = np.array([np.bincount(c, minlength=UNKNOWN_TRIPLET + 1)[:-1] for c in columns])
        outside = normalised(background.reshape(16, 4))
        chain = refined(np.tile(outside, (len(window), 1, 1)), counts.reshape(-1, 16, 4), _STAGES)
        return cls(window, np.log(chain / outside).reshape(len(window), 64))

    def scores(self, strands: Strands, sites: Integers) -> Floats:
        weights = np.pad(self.log_odds, [(0, 0), (0, 1)]).astype(np.float32)
        return _scan.score_windows(strands.codons, sites + (self.window.start - 2), weights, 1)
