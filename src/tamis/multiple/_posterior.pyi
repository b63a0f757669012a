import numpy as np
from numpy.typing import NDArray

from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.scoring import Scoring

class Comparer:
    n_symbols: int
    def __init__(
        self, scoring: Scoring, min_posterior: float = ..., checkpoint_bytes: int = ...
    ) -> None: ...
    def posteriors(self, first: ColumnProfile, second: ColumnProfile) -> Sparse: ...
    def path(self, first: ColumnProfile, second: ColumnProfile) -> NDArray[np.int32]: ...
