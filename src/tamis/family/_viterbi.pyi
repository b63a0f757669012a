import numpy as np
from numpy.typing import NDArray

from tamis.family._tables import Tables

def viterbi(
    tables: Tables, codes: NDArray[np.int32], local: NDArray[np.float64] | None
) -> tuple[float, NDArray[np.int32], NDArray[np.bool_]]: ...
