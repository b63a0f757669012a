from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

MODES: dict[str, int]

class Tables:
    def __init__(
        self,
        mode: str,
        scores: NDArray[Any],
        narrow: NDArray[np.int8] | None,
        gap_open: float,
        gap_extend: float,
        *,
        scale: float,
        tile_side: int,
        code_bytes: int,
        whole_scores: bool,
    ) -> None: ...

class Aligner:
    def __init__(self, tables: Tables, cancelled: Event | None = None) -> None: ...
    def score(self, a: bytes, b: bytes) -> float: ...
    def align(self, a: bytes, b: bytes) -> tuple[float, int, int, int, int, bytes]: ...

def cigar(operations: bytes) -> str: ...
