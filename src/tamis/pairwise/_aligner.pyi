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
        letter_table: bytes,
        code_bytes: int,
        whole_scores: bool,
    ) -> None: ...

class Aligner:
    def __init__(self, tables: Tables, cancelled: Event | None = None) -> None: ...

def solve(tables: Tables, a: str | bytes, b: str | bytes, traced: bool) -> Any: ...
def cigar(operations: bytes) -> str: ...
