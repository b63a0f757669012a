import numpy as np
from numpy.typing import NDArray

from tamis.family._tables import Tables

class Recurrences:
    def __init__(self, tables: Tables, local: NDArray[np.float64] | None) -> None: ...
    def start(self, row: NDArray[np.void]) -> None: ...
    def total(self, row: NDArray[np.void]) -> tuple[float, float]: ...
    def finish(self, row: NDArray[np.void]) -> None: ...
    def forward(self, codes: NDArray[np.int32], rows: NDArray[np.void]) -> None: ...
    def backward(self, codes: NDArray[np.int32], rows: NDArray[np.void]) -> None: ...
    def add_transitions(
        self,
        codes: NDArray[np.int32],
        forward: NDArray[np.void],
        backward: NDArray[np.void],
        total: tuple[float, float],
        counts: NDArray[np.float64],
    ) -> None: ...

def add_posteriors(
    forward: NDArray[np.void],
    backward: NDArray[np.void],
    total: tuple[float, float],
    slots: NDArray[np.intp],
    sums: NDArray[np.float64],
) -> None: ...
