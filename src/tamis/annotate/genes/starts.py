"""The signal sensor for bacterial starts: motifs upstream, and the bases around the codon."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tamis.annotate.genes import _scan
from tamis.annotate.genes.arrays import Floats, Integers, normalised
from tamis.annotate.genes.strands import UNKNOWN_TRIPLET, Strands

MOTIF_WIDTH = 6
UPSTREAM = 36
"""A motif lies within this many bases before the start codon."""
N_PLACES = UPSTREAM - MOTIF_WIDTH + 1
CONTEXT = np.arange(-21, 33)
"""The positions, relative to the start codon, whose bases are weighed one by one."""

_TRIPLETS = np.indices((4, 4, 4)).reshape(3, -1)
_HEXAMERS = np.indices((4,) * MOTIF_WIDTH).reshape(MOTIF_WIDTH, -1)
_N_TRIPLETS = UNKNOWN_TRIPLET + 1
_PRIOR_GENES = 30
_EM_ROUNDS = 3
# The context repeats some of what the motifs and the content sensor say.
_CONTEXT_WEIGHT = 0.6
# The far end of the window, which is mostly free of motifs, gives the background.
_BACKGROUND_BASES = 16
_MOST_RIVALS = 10_000


@dataclass(frozen=True, eq=False)
class Motif:
    """Six bases that some genes have at a variable distance before their start."""

    bases: Floats
    """[position, base] probabilities."""
    places: Floats
    """The share of genes in which it begins at each offset of the upstream window."""

    @classmethod
    def around(cls, consensus: str, share: float, spacer: float, spread: float) -> "Motif":
        bases = np.array([[0.64 if a == b else 0.12 for b in "ACGT"] for a in consensus])
        spacers = np.arange(N_PLACES)[::-1]
        return cls(bases, share * normalised(np.exp(-0.5 * ((spacers - spacer) / spread) ** 2)))

    def odds(self, background: Floats) -> Floats:
        """[triplet, next triplet] odds against the background, with 1 where either is unknown."""
        odds = np.take_along_axis(self.bases / background, _HEXAMERS, axis=1).prod(axis=0)
        return np.pad(odds.reshape(64, 64), (0, 1), constant_values=1).astype(np.float32)

    def fitted(self, hexamers: Integers, found: Floats) -> "Motif":
        """This motif moved towards [gene, place] hexamers, each by its chance of being it."""
        counts = np.bincount(hexamers.ravel(), found.ravel(), _N_TRIPLETS**2)
        known = counts.reshape(_N_TRIPLETS, _N_TRIPLETS)[:-1, :-1].ravel()
        bases = np.array([np.bincount(column, known) for column in _HEXAMERS])
        places = (found.sum(axis=0) + _PRIOR_GENES * self.places) / (len(found) + _PRIOR_GENES)
        return Motif(normalised(bases + _PRIOR_GENES * self.bases), places)


_PRIOR_MOTIFS = (
    Motif.around("AAGGAG", share=0.6, spacer=7, spread=2.5),  # the ribosome's binding site
    Motif.around("TATAAT", share=0.1, spacer=12, spread=10),  # promoters of leaderless genes
)


def share_without(motifs: Iterable[Motif]) -> float:
    return 1 - sum(float(motif.places.sum()) for motif in motifs)


@dataclass(frozen=True, eq=False)
class StartSensor:
    """A gene has one of the motifs, or none."""

    motifs: tuple[Motif, ...]
    background: Floats
    """The probability of each base upstream of genes."""
    context: Floats
    """[position of CONTEXT, base]: log odds of true starts against their rivals."""

    @classmethod
    def expected(cls, gc_content: float) -> "StartSensor":
        background = np.array([1 - gc_content, gc_content, gc_content, 1 - gc_content]) / 2
        return cls(_PRIOR_MOTIFS, background, np.zeros((len(CONTEXT), 4)))

    def log_odds(self, strands: Strands, starts: Integers) -> Floats:
        odds = np.full(len(starts), share_without(self.motifs))
        for motif in self.motifs:
            hexamers, places = motif.odds(self.background), motif.places.astype(np.float32)
            odds += _scan.motif_odds(strands.codons, starts - UPSTREAM, hexamers, places)
        first, second, third = (self.context[at::3, _TRIPLETS[at]] for at in range(3))
        weights = np.pad(first + second + third, [(0, 0), (0, 1)]).astype(np.float32, order="C")
        scores = _scan.score_windows(strands.codons, starts + CONTEXT[0], weights, 3)
        scores += np.log(odds)
        return scores

    def fitted(self, strands: Strands, starts: Integers, rivals: Integers) -> "StartSensor":
        """Improved on these starts, and on the other start codons in their reading frames."""
        window = starts[:, None] + np.arange(-UPSTREAM, 0)
        counts = np.bincount(strands.bases[window[:, :_BACKGROUND_BASES]].ravel(), minlength=5)
        background = normalised(counts[:4] + _PRIOR_GENES * _BACKGROUND_BASES * self.background)

        triplets = strands.codons[window].astype(np.int64)
        hexamers = triplets[:, :N_PLACES] * _N_TRIPLETS + triplets[:, 3 : N_PLACES + 3]
        motifs = self.motifs
        for _ in range(_EM_ROUNDS):
            joint = np.array([m.odds(background).take(hexamers) * m.places for m in motifs])
            found = joint / (joint.sum(axis=(0, 2))[:, None] + share_without(motifs))
            motifs = tuple(m.fitted(hexamers, f) for m, f in zip(_PRIOR_MOTIFS, found, strict=True))

        true = _base_counts(strands, starts)
        false = _base_counts(strands, rivals[:: len(rivals) // _MOST_RIVALS + 1])
        expected = normalised(false + 1) * true.sum(axis=1, keepdims=True)
        context = _CONTEXT_WEIGHT * np.log((true + _PRIOR_GENES) / (expected + _PRIOR_GENES))
        context[(CONTEXT >= 0) & (CONTEXT < 3)] = 0  # the codon itself has its own score
        return StartSensor(motifs, background, context)


def _base_counts(strands: Strands, sites: Integers) -> Integers:
    columns = strands.bases[sites[:, None] + CONTEXT].T
    return np.array([np.bincount(column, minlength=5)[:4] for column in columns])
