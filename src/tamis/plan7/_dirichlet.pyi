import numpy as np
from numpy.typing import NDArray

def posterior_means(
    counts: NDArray[np.float64],
    scales: NDArray[np.float64],
    coefficients: NDArray[np.float64],
    parameters: NDArray[np.float64],
) -> NDArray[np.float64]: ...
def mean_divergence_bits(rows: NDArray[np.float64], background: NDArray[np.float64]) -> float: ...
