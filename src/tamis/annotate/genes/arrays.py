"""The array types of this package, and operations on runs of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.signedinteger[Any]]


def normalised(weights: NDArray[Any]) -> Floats:
    """Scaled so that the last axis sums to 1."""
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def over_runs(operation: np.ufunc, values: Floats, bounds: Integers) -> Floats:
    """For each value, the reduction of its whole run."""
    return np.repeat(operation.reduceat(values, bounds[:-1]), np.diff(bounds))
