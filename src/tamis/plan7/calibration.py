"""The score distributions of a profile in local mode, fitted on random sequences (Eddy 2008).

No NumPy: sequence queries are calibrated on their way into a search.
"""

import math
from array import array
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from operator import mul
from typing import Literal, get_args

from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import SequenceBlock
from tamis.engine._scoring import Scorer
from tamis.plan7.derived import mean_relative_entropy
from tamis.plan7.options import DEFAULT_SEED, CalibrationSamples
from tamis.plan7.profile import Calibration, Profile
from tamis.plan7.sampling import new_generator

Stage = Literal["msv", "viterbi", "forward"]

LN_2 = math.log(2)
# What an integer filter's overflow counts as: the top of its range, in nats.
_CEILINGS = {"msv": 65 * LN_2 / 3, "viterbi": 20767 * LN_2 / 500, "forward": math.inf}
_MAX_NEWTON_STEPS = 100


def calibrate(
    profile: Profile, samples: CalibrationSamples | None = None, *, seed: int = DEFAULT_SEED
) -> Profile:
    """The profile with its STATS, as hmmbuild computes them. Seed 0 asks for an arbitrary one."""
    samples = samples or CalibrationSamples()
    draw = random_blocks if seed else random_blocks.__wrapped__
    scorer = Scorer(profile)
    msv, viterbi, forward = (
        bit_scores(scorer, block, stage)
        for stage, block in zip(get_args(Stage), draw(profile.alphabet, samples, seed), strict=True)
    )
    information = profile.n_nodes * mean_relative_entropy(profile)
    if information <= 0 or min(forward) == max(forward) or -math.inf in msv + viterbi + forward:
        raise InputError(
            f"profile {profile.name} cannot be calibrated: random sequences all get one score, "
            "or some get none"
        )
    slope = LN_2 + 1.44 / information

    # The tail starts where a Gumbel fitted to all the scores leaves `forward_tail` above it.
    tail = samples.forward_tail
    forward_slope = _gumbel_slope(forward)
    tail_start = _gumbel_location(forward, forward_slope)
    tail_start -= math.log(-math.log1p(-tail)) / forward_slope
    locations = (
        _gumbel_location(msv, slope),
        _gumbel_location(viterbi, slope),
        tail_start + math.log(tail) / slope,
    )
    numbers = array("f", [number for location in locations for number in (location, slope)])
    return replace(profile, calibration=Calibration(*numbers))


def bit_scores(scorer: Scorer, block: SequenceBlock, stage: Stage) -> list[float]:
    """Log-odds against the null model, with no correction for composition."""
    ceiling, offsets = _CEILINGS[stage], block.offsets
    return [
        ((ceiling if nats == math.inf else nats) - _null_score(end - start)) / LN_2
        for nats, start, end in zip(scorer.scores(block, stage), offsets, offsets[1:], strict=False)
    ]


@lru_cache(maxsize=16)
def _null_score(length: int) -> float:
    return length * math.log(length / (length + 1)) - math.log(length + 1)


@lru_cache(maxsize=4)
def random_blocks(
    alphabet: Alphabet, samples: CalibrationSamples, seed: int
) -> list[SequenceBlock]:
    """The sequences for each score, from one stream. They are the same for every profile."""
    generator = new_generator(seed)
    return [
        SequenceBlock(
            alphabet,
            generator.codes(alphabet.background, count * length),
            array("q", range(0, count * length + 1, length)),
            b"\n\n" * count,
            array("q", range(0, 2 * count + 1, 2)),
        )
        for count, length in samples.shapes
    ]


def _gumbel_location(scores: Sequence[float], slope: float) -> float:
    """The maximum likelihood location, given the slope."""
    least = min(scores)
    total = sum([math.exp(slope * (least - x)) for x in scores])
    return least - math.log(total / len(scores)) / slope


def _gumbel_slope(scores: Sequence[float]) -> float:
    """The maximum likelihood slope, by Newton's method from the moment estimate (Lawless 1982)."""
    least = min(scores)
    excess = [x - least for x in scores]
    squares = [x * x for x in excess]
    mean = sum(excess) / len(excess)
    variance = (sum(squares) - len(excess) * mean**2) / (len(excess) - 1)
    slope = math.pi / math.sqrt(6 * variance)
    for _ in range(_MAX_NEWTON_STEPS):
        weights = [math.exp(-slope * x) for x in excess]
        first, second = (sum(map(mul, xs, weights)) / sum(weights) for xs in (excess, squares))
        residual = 1 / slope - mean + first
        if abs(residual) < 1e-5:
            break
        slope = max(slope + residual / (second - first**2 + slope**-2), slope / 10)
    return slope
