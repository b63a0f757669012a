import numpy as np
from numpy.typing import NDArray

from tamis.markov.names import Codes
from tamis.markov.parameters import Floats

class Distributions:
    def __init__(self, offsets: Codes, outcomes: Codes, cumulative: Floats) -> None: ...
    def draw_each(self, rows: Codes, uniforms: Floats, drawn: Codes) -> None: ...
    def walk(
        self,
        row: int,
        stop: int,
        is_counted: NDArray[np.uint8],
        limit: int,
        uniforms: Floats,
        visited: Codes,
    ) -> tuple[int, int]: ...
