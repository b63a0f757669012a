import numpy as np
from numpy.typing import NDArray

def checksum(codes: NDArray[np.uint8]) -> int: ...
def residue_spans(codes: NDArray[np.uint8], gap: int, stop: int) -> NDArray[np.int64]: ...
def column_totals(
    codes: NDArray[np.uint8],
    weights: NDArray[np.float64],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
) -> NDArray[np.float64]: ...
def row_means(
    codes: NDArray[np.uint8], columns: NDArray[np.int64], values: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def residue_shares(
    codes: NDArray[np.uint8], weights: NDArray[np.float64], gap: int, stop: int
) -> NDArray[np.float32]: ...
