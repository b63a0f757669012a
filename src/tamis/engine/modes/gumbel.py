"""Fitting a Gumbel distribution to the upper part of a sample."""

import math
from collections.abc import Sequence
from operator import mul

_MAX_NEWTON_STEPS = 100


def fit_censored(scores: Sequence[float], n_below: float, edge: float) -> tuple[float, float]:
    """The most likely location and slope, given that `n_below` more scores were under `edge`.

    By Newton's method on the slope (Lawless 1982). Some score must lie above the edge.
    """
    excess = [x - edge for x in scores]
    squares = [x * x for x in excess]
    mean = sum(excess) / len(excess)
    slope = 1 / mean
    for _ in range(_MAX_NEWTON_STEPS):
        weights = [math.exp(-slope * x) for x in excess]
        total = sum(weights) + n_below
        first, second = (sum(map(mul, xs, weights)) / total for xs in (excess, squares))
        step = (1 / slope - mean + first) / (second - first**2 + slope**-2)
        if abs(step) < 1e-7 * slope:
            break
        slope = max(slope + step, slope / 10)
    return edge - math.log(total / len(scores)) / slope, slope
