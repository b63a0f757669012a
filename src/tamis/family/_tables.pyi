import numpy as np
from numpy.typing import NDArray

class Tables:
    n_nodes: int
    def __init__(
        self,
        transitions: NDArray[np.float64],
        dense_rows: NDArray[np.float64],
        row_of_code: NDArray[np.int32],
        starts: NDArray[np.int64],
        states: NDArray[np.int32],
        values: NDArray[np.float64],
        flank: NDArray[np.float64],
    ) -> None: ...
