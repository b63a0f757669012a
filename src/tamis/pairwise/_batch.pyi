import numpy as np
from numpy.typing import NDArray

from tamis.pairwise._aligner import Aligner

def translate(text: bytes, table: bytes) -> NDArray[np.uint8] | None: ...
def pack_strings(
    strings: list[object], table: bytes
) -> tuple[NDArray[np.uint8], NDArray[np.int64]] | None: ...
def align_targets(
    aligner: Aligner,
    query: bytes,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    indices: NDArray[np.int64],
) -> list[tuple[float, int, int, int, int, bytes]]: ...
def score_targets(
    aligner: Aligner,
    query: bytes,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    order: NDArray[np.int64],
    scores: NDArray[np.float64],
) -> None: ...
