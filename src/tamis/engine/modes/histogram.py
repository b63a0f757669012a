"""The scores of all targets, hits or not, beside those that the profile's statistics expect."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tamis.core.sequences import SequenceBlock
from tamis.engine._library import Targets
from tamis.engine._scoring import Scorer
from tamis.engine.modes._viterbi import Viterbi
from tamis.engine.modes.library import ModeLibrary
from tamis.engine.options import Mode, settle_multihit
from tamis.plan7.calibration import bit_scores
from tamis.plan7.profile import Profile

_MAX_BINS = 60
# The bins end where chance would give this many more scores, and start above this share of them.
_LAST_EXPECTED = 0.01
_LOWEST_SHARE = 0.02


class Histogram(NamedTuple):
    """Counts below the first edge, from each edge to the next, and from the last edge up."""

    name: str
    mode: str
    edges: range
    """In bits."""
    observed: list[int]
    expected: list[float]


class Histograms:
    """Tallies Viterbi scores, which are not corrected for composition, a block at a time.

    In local mode they are the scores of the Viterbi filter.
    """

    def __init__(
        self, profiles: Sequence[Profile], mode: Mode = "local", multihit: bool | None = None
    ) -> None:
        self._profiles, self._mode = profiles, mode
        self._library = ModeLibrary(profiles, mode, settle_multihit(mode, multihit))
        self._bins: list[Counter[int]] = [Counter() for _ in profiles]
        self._lengths: Counter[int] = Counter()

    def __len__(self) -> int:
        return len(self._profiles)

    def add(self, block: SequenceBlock) -> None:
        lengths = [stop - start for start, stop in pairwise(block.offsets)]
        if not all(lengths):
            block = SequenceBlock.from_records(filter(lambda r: r.sequence, block), block.alphabet)
        self._lengths.update(filter(None, lengths))
        for index, bins in enumerate(self._bins):
            scores: Sequence[float]
            if self._mode == "local":
                scores = bit_scores(Scorer(self._profiles[index]), block, "viterbi")
            else:
                scores = Viterbi(self._library.model(index)).scores(Targets(block))
            bins.update(math.floor(score) for score in scores if score > -math.inf)

    def __iter__(self) -> Iterator[Histogram]:
        return map(self._histogram, range(len(self)))

    def _histogram(self, index: int) -> Histogram:
        p_value, scores = self._p_value(index), sorted(self._bins[index].elements())

        def expected_from(bits: int) -> float:
            return sum(count * p_value(bits, length) for length, count in self._lengths.items())

        low = scores[int(_LOWEST_SHARE * len(scores))] if scores else 0
        span = 4
        while expected_from(low + span) > _LAST_EXPECTED:
            span += span // 4
        width = math.ceil(span / _MAX_BINS)
        edges = range(low - low % width, low + span + width, width)
        observed = [0] * (len(edges) + 1)
        for bits, count in self._bins[index].items():
            observed[min(max((bits - edges.start) // width + 1, 0), len(edges))] += count
        tails = [self._lengths.total(), *map(expected_from, edges), 0]
        expected = [max(above - next_above, 0) for above, next_above in pairwise(tails)]
        return Histogram(self._profiles[index].name, self._mode, edges, observed, expected)

    def _p_value(self, index: int) -> Callable[[float, int], float]:
        """As a function of a score and a length."""
        if self._mode != "local":
            viterbi = Viterbi(self._library.model(index))
            return self._library.law(index, viterbi, max(self._lengths, default=1)).p_value
        laws = self._profiles[index].calibration
        assert laws
        location, slope = laws.viterbi_mu, laws.viterbi_lambda
        return lambda bits, _: -math.expm1(-math.exp(min(slope * (location - bits), 50)))
