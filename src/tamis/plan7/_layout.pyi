from array import array

import numpy as np
from numpy.typing import NDArray

class Layout:
    n_columns: int
    def __init__(self, n_nodes: int, trim: bool) -> None: ...
    def make_room(self, first_node: int, path: bytes) -> bool: ...
    def fix_columns(self) -> NDArray[np.int64]: ...
    def place(
        self,
        first_node: int,
        path: bytes,
        posteriors: array[float] | None,
        row: NDArray[np.uint8],
    ) -> str | None: ...
    def mean_confidence(self) -> bytes: ...
