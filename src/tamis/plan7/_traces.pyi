import numpy as np
from numpy.typing import NDArray

from tamis.core.alphabet import Alphabet

class Tracer:
    def __init__(
        self,
        codes: NDArray[np.uint8],
        is_match: NDArray[np.bool_],
        alphabet: Alphabet,
        *,
        repair: bool,
    ) -> None: ...
    def counts(
        self, weights: NDArray[np.float64]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]: ...
    def path(self, row: int, matched: bytes, inserted: bytes) -> str: ...
