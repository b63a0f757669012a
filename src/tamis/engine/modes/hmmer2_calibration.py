"""HMMER2's EVD line: one Gumbel fit, to random sequences of the lengths that proteins have."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from random import Random

from tamis.core.errors import InputError
from tamis.engine._library import Targets
from tamis.engine.modes._model import Model
from tamis.engine.modes._viterbi import Viterbi
from tamis.engine.modes.calibration import check_sample_size, unnamed_targets
from tamis.engine.modes.gumbel import fit_censored
from tamis.plan7._sampling import Generator
from tamis.plan7.options import DEFAULT_SEED, check_seed
from tamis.plan7.profile import Profile

_LEAST_BINS = 5
_LEAST_SCORES = 100
# Of a Gumbel distribution, the share under its mode for each one above: 1 / (e - 1).
_BELOW_MODE = 0.58198


@dataclass(frozen=True)
class Hmmer2Samples:
    """Lengths are normally distributed. The defaults are hmmcalibrate's, but for the seed."""

    count: int = 5000
    length: float = 325
    length_sd: float = 200
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if not 0 <= self.length_sd < math.inf:
            raise InputError(f"the lengths' standard deviation cannot be {self.length_sd}")
        check_sample_size(self.count, self.length, self.length + self.length_sd)

    def targets(self, profile: Profile) -> Targets:
        if not profile.hmmer2:
            raise InputError(
                f"profile {profile.name} is not HMMER2's, so it has no place for HMMER2's "
                "statistics; tamis convert -2 makes one that has"
            )
        random, generator = Random(self.seed), Generator(self.seed)
        frequencies = profile.hmmer2.null_frequencies.tolist()
        sequences: list[bytes] = []
        while len(sequences) < self.count:
            if (length := int(random.normalvariate(self.length, self.length_sd))) > 0:
                sequences.append(generator.codes(frequencies, length))
        return unnamed_targets(profile.alphabet, sequences)


def sample_scores(profile: Profile, samples: Targets) -> "array[float]":
    return Viterbi(Model(profile, "hmmer2", True)).scores(samples)


def calibrate(profile: Profile, samples: Targets) -> Profile:
    """The profile with a new EVD line."""
    scores = sample_scores(profile, samples)
    bins = sorted(math.floor(score) for score in scores if score > -math.inf)
    if (gumbel := _fit_bins(bins)) is None:
        raise InputError(
            f"profile {profile.name} cannot be calibrated on {samples.size} samples: a fit needs "
            f"{_LEAST_SCORES} scores and {_LEAST_BINS} bits above the commonest score"
        )
    assert profile.hmmer2  # or there would be no samples
    stored = round(gumbel[0], 6), round(gumbel[1], 6)
    return replace(profile, hmmer2=replace(profile.hmmer2, gumbel=stored))


def _fit_bins(bins: list[int]) -> tuple[float, float] | None:
    """Fit from the fullest one-bit bin upward, and again without outliers until there are none."""
    if not bins:
        return None
    counts = Counter(bins)
    edge, top = max(counts, key=counts.__getitem__), bins[-1]
    start, ratio_below = bisect_left(bins, edge), _BELOW_MODE
    while True:
        centres = [low + 0.5 for low in bins[start : bisect_right(bins, top)]]
        if top - edge + 1 < _LEAST_BINS or len(centres) < _LEAST_SCORES:
            return None
        n_below = min(ratio_below * len(centres), len(bins) - len(centres))
        location, slope = fit_censored(centres, n_below, edge)
        bound = location - math.log(-math.log1p(-1 / (len(centres) + n_below))) / slope
        if math.floor(bound) >= top:
            return location, slope
        top, ratio_below = math.floor(bound), 1 / math.expm1(math.exp(-slope * (edge - location)))
