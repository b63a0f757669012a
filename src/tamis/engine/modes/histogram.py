"""The scores of all targets, hits or not, beside those that the profile's statistics expect."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from tamis.core.sequences import SequenceBlock
from tamis.core.threads import ordered_map
from tamis.engine._library import Targets
from tamis.engine._scoring import Scorer
from tamis.engine.modes._viterbi import Viterbi
from tamis.engine.modes.library import ModeLibrary
from tamis.engine.options import Mode
from tamis.plan7.calibration import bit_scores
from tamis.plan7.profile import Profile

PValue = Callable[[float, int], float]
"""Of a score in bits, for a sequence of some length."""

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


def score_histograms(
    profiles: Sequence[Profile],
    blocks: Iterable[SequenceBlock],
    mode: Mode,
    multihit: bool,
    threads: int | None = 1,
) -> list[Histogram]:
    """Of Viterbi scores, not corrected for composition. In local mode they are the filter's."""
    library = ModeLibrary(profiles, mode, multihit)
    lengths: Counter[int] = Counter()

    def tasks() -> Iterator[tuple[int, SequenceBlock]]:
        for block in blocks:
            sizes = [stop - start for start, stop in pairwise(block.offsets)]
            lengths.update(filter(None, sizes))
            if not all(sizes):
                block = SequenceBlock.from_records((r for r in block if r.sequence), block.alphabet)
            yield from ((index, block) for index in range(len(profiles)))

    def score(task: tuple[int, SequenceBlock]) -> tuple[int, Sequence[float]]:
        index, block = task
        if mode == "local":
            return index, bit_scores(Scorer(profiles[index]), block, "viterbi")
        return index, Viterbi(library.model(index)).scores(Targets(block))

    def law(index: int) -> PValue:
        if mode == "local":
            return partial(_filter_p_value, profiles[index])
        return library.law(index, Viterbi(library.model(index)), max(lengths, default=1)).p_value

    bins: list[Counter[int]] = [Counter() for _ in profiles]
    for index, scores in ordered_map(score, tasks(), threads):
        bins[index].update(math.floor(bits) for bits in scores if bits > -math.inf)
    return [
        Histogram(profile.name, mode, *_tabulate(bins[index], lengths, law(index)))
        for index, profile in enumerate(profiles)
    ]


def _filter_p_value(profile: Profile, bits: float, length: int) -> float:
    laws = profile.calibration
    assert laws
    return -math.expm1(-math.exp(min(laws.viterbi_lambda * (laws.viterbi_mu - bits), 50)))


def _tabulate(
    bins: Counter[int], lengths: Counter[int], p_value: PValue
) -> tuple[range, list[int], list[float]]:
    def expected_from(bits: int) -> float:
        return sum(count * p_value(bits, length) for length, count in lengths.items())

    low = sorted(bins.elements())[int(_LOWEST_SHARE * bins.total())] if bins else 0
    span = 4
    while expected_from(low + span) > _LAST_EXPECTED:
        span += span // 4
    width = math.ceil(span / _MAX_BINS)
    edges = range(low - low % width, low + span + width, width)
    observed = [0] * (len(edges) + 1)
    for bits, count in bins.items():
        observed[bisect_right(edges, bits)] += count
    tails = [lengths.total(), *map(expected_from, edges), 0]
    return edges, observed, [max(above - next_above, 0) for above, next_above in pairwise(tails)]
