import numpy as np
from numpy.typing import NDArray

from tamis.multiple._sparse import Sparse

class ColumnProfile:
    shares: Sparse
    n_columns: int
    size: float
    length: float
    @staticmethod
    def of_sequence(codes: NDArray[np.int32], n_symbols: int) -> ColumnProfile: ...
    def consensus(self, share: float) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
    def without_rare(self, kept: NDArray[np.int32]) -> ColumnProfile: ...
    def part(self, start: int, stop: int) -> ColumnProfile: ...
    def joined(
        self, other: ColumnProfile, path: NDArray[np.int32], weight: float
    ) -> ColumnProfile: ...
