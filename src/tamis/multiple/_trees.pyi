import numpy as np
from numpy.typing import NDArray

def common_lengths(
    codes: NDArray[np.int32],
    offsets: NDArray[np.int64],
    n_symbols: int,
    patterns: NDArray[np.int64],
    texts: NDArray[np.int64],
) -> NDArray[np.float32]: ...
def linkage(
    distances: NDArray[np.float32],
    nearness: float,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
