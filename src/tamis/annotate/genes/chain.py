"""Parsing: which candidate genes or exons, joined by gaps of likely lengths, explain the DNA."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tamis.annotate.genes import _chain
from tamis.annotate.genes.arrays import Codes, Floats, Integers, over_runs
from tamis.core.runs import run_bounds

FORBIDDEN = -1


@dataclass(frozen=True)
class Grammar:
    """What may follow what. Scores are natural logarithms."""

    links: NDArray[np.int8]
    """[exit state, next entry state]: the row of `gaps` that applies, or `FORBIDDEN`."""
    gaps: Floats
    """[kind, length + max_overlap]: the score of a gap; the last holds for all longer ones."""
    max_overlap: int


@dataclass(frozen=True)
class Segments:
    """Candidates on the forward strand's coordinates. `sequence` rises with position."""

    sequence: Integers
    left: Integers
    right: Integers
    entry: Codes
    exit: Codes
    score: Floats
    opening: Floats
    """The score of coming first in the sequence, which `left` and `entry` must determine."""
    closing: Floats
    """The score of coming last. A sequence with no segment at all scores 0."""


def survivors(scores: Floats, bounds: Integers, floor: float, beam: float) -> Integers:
    """The candidates that score above a floor, and within a beam of the best of their run."""
    return np.flatnonzero(scores > np.maximum(floor, over_runs(np.maximum, scores, bounds) - beam))


class Parser:
    """The posterior probabilities of segments, and their best chain."""

    def __init__(self, segments: Segments, grammar: Grammar) -> None:
        self.segments, self.grammar = segments, grammar
        # With states as the second key, the sweep shares work among like neighbours.
        self._by_left = np.argsort(segments.left * 256 + segments.entry, kind="stable")
        self._by_right = np.argsort(segments.right * 256 + segments.exit, kind="stable")
        self._bounds = run_bounds(segments.sequence[self._by_left])

    def posteriors(self) -> Floats:
        segments, order = self.segments, self._by_left
        forward, _ = self._forward(maximise=False)
        endings = (forward + segments.closing)[order]
        totals = np.empty_like(forward)
        totals[order] = np.logaddexp(0, over_runs(np.logaddexp, endings, self._bounds))
        logs = forward + self._backward() - segments.score - totals
        probabilities: Floats = np.exp(np.minimum(logs, 0))
        return probabilities

    def best_chain(self) -> Integers:
        """The segments of each sequence's best parse, from left to right."""
        values, sources = self._forward(maximise=True)
        endings = (values + self.segments.closing)[self._by_left]
        chain = []
        for low, high in zip(self._bounds[-2::-1], self._bounds[:0:-1], strict=True):
            best = low + endings[low:high].argmax()
            segment = self._by_left[best] if endings[best] > 0 else -1
            while segment >= 0:
                chain.append(segment)
                segment = sources[segment]
        return np.array(chain[::-1], np.int64)

    def _forward(self, *, maximise: bool) -> tuple[Floats, Integers]:
        orders = self._by_left, self._by_right, self._bounds
        return _chain.sweep(self.segments, self.grammar, *orders, maximise)

    def _backward(self) -> Floats:
        """The forward recurrence on the mirror image."""
        s = self.segments
        segments = Segments(
            s.sequence, -s.right, -s.left, s.exit, s.entry, s.score, s.closing, s.opening
        )
        grammar = replace(self.grammar, links=self.grammar.links.T.copy())
        by_left, by_right = self._by_right[::-1].copy(), self._by_left[::-1].copy()
        bounds = len(by_left) - self._bounds[::-1]
        return _chain.sweep(segments, grammar, by_left, by_right, bounds, maximise=False)[0]
