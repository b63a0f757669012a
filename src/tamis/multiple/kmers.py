"""Hashes of short words, by which long and similar sequences are compared quickly."""

import numpy as np
from numpy.typing import NDArray

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def chance_of_identity(codes: NDArray[np.int32]) -> float:
    """That two of these symbols are the same; capped, so that a symbol is worth a bit at least."""
    shares = np.bincount(codes) / len(codes)
    return min(float(shares @ shares), 0.5)


def word_length(bits: float, chance: float) -> int:
    return max(2, round(bits / -np.log2(chance)))


def word_hashes(codes: NDArray[np.int32], length: int) -> NDArray[np.uint64]:
    """One for each place where a word starts. The high bits are the well mixed ones."""
    symbols = codes.astype(np.uint64) + np.uint64(1)
    hashes = np.zeros(max(len(codes) - length + 1, 0), np.uint64)
    for offset in range(length):
        hashes += symbols[offset : offset + len(hashes)]
        hashes *= _MIXER
    return hashes
