from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tamis.family._tables import Tables

class Queue:
    def __init__(
        self,
        tables: Tables,
        codes: NDArray[np.int32],
        offsets: NDArray[np.intp],
        local: NDArray[np.float64] | None,
        results: NDArray[np.float64],
        rescale_period: int,
    ) -> None: ...
    def run(self, n_rows: int) -> bool: ...

def sums(values: NDArray[np.float64], sequences: Iterable[NDArray[np.int32]]) -> list[float]: ...
def group_size() -> int: ...
