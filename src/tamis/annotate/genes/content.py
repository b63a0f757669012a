"""Content sensors: the odds of a triplet, given the one before, in coding against other DNA."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tamis.annotate.genes import _scan
from tamis.annotate.genes.arrays import Codes, Floats, Integers, normalised
from tamis.annotate.genes.estimation import Stage, refined
from tamis.annotate.genes.strands import Strands
from tamis.core.alphabet import AMINO
from tamis.core.genetic_code import CODONS, GeneticCode

GC_LEVELS = np.linspace(0.25, 0.75, 11)
"""The GC content of each class of DNA. Every class has its own sensors."""

_IS_STRONG = np.array([[base in "CG" for base in codon] for codon in CODONS])
# How freely each codon position follows a genome's GC content.
_GC_RESPONSE = np.array([0.32, 0.2, 1.0])
_ALL_CLASSES = (Stage(0, 20, pooled=True), Stage(1, 20, pooled=True))
_CODING_STAGES = (*_ALL_CLASSES, Stage(3, 20, pooled=True), Stage(0, 20), Stage(1, 50))
# Longer contexts would learn the very genes that a first parse missed, such as transposases.
_NONCODING_STAGES = (*_ALL_CLASSES, Stage(0, 200))


def gc_classes(strands: Strands, begins: Integers, ends: Integers, flank: int) -> Codes:
    midpoints = (GC_LEVELS[1:] + GC_LEVELS[:-1]) / 2
    return np.searchsorted(midpoints, strands.gc_content(begins, ends, flank)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class ContentSensor:
    """Two Markov chains of triplets, as [GC class, triplet, next triplet] probabilities."""

    coding: Floats
    noncoding: Floats

    @classmethod
    def expected(cls, code: GeneticCode) -> "ContentSensor":
        """What GC content alone predicts: typical proteins, in codons tilted towards it."""
        shares = dict(zip(AMINO.symbols, AMINO.background, strict=False))
        amino_acids = code.amino_acids
        even = np.array([shares.get(a, 0) / amino_acids.count(a) for a in amino_acids])

        def tilted(tilts: Floats) -> Floats:
            return normalised(even * np.exp(np.outer(tilts, _IS_STRONG @ _GC_RESPONSE)))

        grid = np.linspace(-8, 8, 161)
        coding = tilted(np.interp(GC_LEVELS, tilted(grid) @ _IS_STRONG.mean(axis=1), grid))
        levels = GC_LEVELS[:, None, None]
        noncoding = np.where(_IS_STRONG, levels / 2, (1 - levels) / 2).prod(axis=2)
        return cls(*(np.repeat(usage[:, None], 64, axis=1) for usage in (coding, noncoding)))

    def fitted(
        self, strands: Strands, coding: Integers, noncoding: Integers, flank: int
    ) -> "ContentSensor":
        """This sensor moved towards the (begin, end) ranges, as far as their amount justifies."""

        def count(ranges: Integers, step: int) -> Integers:
            begins, ends = np.ascontiguousarray(ranges.T)
            classes = gc_classes(strands, begins, ends, flank)
            n_classes = len(GC_LEVELS)
            return _scan.count_codon_pairs(strands.codons, begins, ends, classes, n_classes, step)

        return ContentSensor(
            refined(self.coding, count(coding, 3), _CODING_STAGES),
            refined(self.noncoding, count(noncoding, 1) / 3, _NONCODING_STAGES),
        )

    def weights(self, scale: float, credit: float | Floats) -> Floats:
        """Scaled log odds plus a credit by class, with 0 for stop codons and unknown triplets."""
        is_sense = self.coding > 0
        log_odds = np.log(np.where(is_sense, self.coding / self.noncoding, 1))
        weights = is_sense * (scale * log_odds + np.reshape(credit, (-1, 1, 1)))
        return np.pad(weights, [(0, 0), (0, 1), (0, 1)]).astype(np.float32)

    @cached_property
    def background(self) -> Floats:
        """[class, triplet]: the probability of a triplet outside genes."""
        shares: Floats = self.noncoding.mean(axis=1)
        return shares
