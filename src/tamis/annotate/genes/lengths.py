"""The length distributions of exons and introns, as smoothed histograms."""

import numpy as np

from tamis.annotate.genes.arrays import Floats, Integers, normalised

_STEP = 0.02
LOG_LENGTHS = np.arange(0, 14, _STEP)
"""A distribution is the log probability of a length at each of these logarithms."""

_PRIOR_COUNT = 5
_PRIOR_MEDIAN, _PRIOR_SPREAD = 200, 1.5


def fitted_lengths(lengths: Integers) -> Floats:
    """A kernel estimate that is narrow where lengths crowd together, as short introns do."""
    logs = np.sort(np.log(lengths))
    reach = int(np.sqrt(len(logs))) + 1
    # Each kernel spans `reach` of its neighbours; a thousand quantiles stand for any number.
    ranks = np.arange(0, len(logs), len(logs) // 1000 + 1)
    spans = logs[np.minimum(ranks + reach, len(logs) - 1)] - logs[np.maximum(ranks - reach, 0)]
    widths = np.clip(spans, max(2 * _STEP, 1 / reach), 1)
    counts = _bell(logs[ranks, None], widths[:, None]).sum(axis=0) * len(logs) / max(len(ranks), 1)
    shares = normalised(counts + _PRIOR_COUNT * _bell(np.log(_PRIOR_MEDIAN), _PRIOR_SPREAD))
    distribution: Floats = np.log(shares / _STEP) - LOG_LENGTHS
    return distribution


def length_scores(distribution: Floats, lengths: Integers) -> Floats:
    return np.interp(np.log(lengths), LOG_LENGTHS, distribution)


def _bell(centre: Floats | float, width: Floats | float) -> Floats:
    return normalised(np.exp(-0.5 * ((LOG_LENGTHS - centre) / width) ** 2))
