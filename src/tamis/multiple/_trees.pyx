# kernels: lcs
"""The inner loops of guide trees: common subsequences, and clustering."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from tamis.core._buffer cimport Buffer, release, reserve
from tamis.core._isa cimport active_isa

import numpy as np


cdef extern from "kernels/lcs/kernels.h" nogil:
    enum: LCS_WORD_BITS

    struct lcs_kernels:
        size_t n_lanes
        void (*lengths)(
            const uint32_t*, size_t, const int32_t*, size_t, uint32_t*, uint32_t*
        ) noexcept nogil

    const lcs_kernels* lcs_kernels_for(int isa)


def common_lengths(
    const int32_t[::1] codes,
    const int64_t[::1] offsets,
    Py_ssize_t n_symbols,
    const int64_t[::1] patterns,
    const int64_t[::1] texts,
):
    """Patterns × texts: the longest common subsequence of the sequences with those numbers.

    It is fastest if neighbouring patterns are of like length.
    """
    cdef const lcs_kernels* kernels = lcs_kernels_for(active_isa())
    cdef float[:, ::1] result = np.empty((patterns.shape[0], texts.shape[0]), np.float32)
    cdef Py_ssize_t n_lanes = kernels.n_lanes, longest_text = 0, work = 0
    cdef Py_ssize_t first = 0, n_used, lane, at, word, n_words, n_masks, start, length
    cdef uint32_t* masks
    cdef uint32_t* found
    cdef Buffer memory = Buffer(NULL, 0, 0)
    for at in range(texts.shape[0]):
        longest_text = max(longest_text, offsets[texts[at] + 1] - offsets[texts[at]])
    try:
        with nogil:
            while first < patterns.shape[0]:
                n_used, length = min(n_lanes, patterns.shape[0] - first), 0
                for at in range(first, first + n_used):
                    length = max(length, offsets[patterns[at] + 1] - offsets[patterns[at]])
                n_words = (length + LCS_WORD_BITS - 1) // LCS_WORD_BITS
                n_masks = n_symbols * n_words * n_lanes
                masks = <uint32_t*>reserve(&memory, 4 * (n_masks + (longest_text + 1) * n_lanes))
                found = masks + n_masks
                memset(masks, 0, 4 * n_masks)
                for lane in range(n_used):
                    start = offsets[patterns[first + lane]]
                    for at in range(offsets[patterns[first + lane] + 1] - start):
                        word = codes[start + at] * n_words + at // LCS_WORD_BITS
                        masks[word * n_lanes + lane] |= 1u << (at % LCS_WORD_BITS)
                for at in range(texts.shape[0]):
                    start = offsets[texts[at]]
                    length = offsets[texts[at] + 1] - start
                    kernels.lengths(masks, n_words, &codes[start], length, found + n_lanes, found)
                    for lane in range(n_used):
                        result[first + lane, at] = found[lane]
                    work += n_words * length
                    if work > 1 << 27:
                        work = 0
                        with gil:
                            PyErr_CheckSignals()
                first += n_used
    finally:
        release(&memory)
    return result.base


def linkage(float[:, ::1] distances, float nearness):
    """Join the nearest clusters until one is left, by chains of nearest neighbours.

    A new cluster's distances lie between the mean of its parts' (`nearness` 0) and their least (1).
    Returns each join's two nodes and its distance. `distances` must be symmetric, and is spoilt.
    """
    cdef Py_ssize_t n = distances.shape[0], join, at, a, b, n_chained = 0, n_active = n
    cdef int64_t[:, ::1] children = np.empty((n - 1, 2), np.int64)
    cdef double[::1] heights = np.empty(n - 1), sizes = np.ones(n)
    cdef int64_t[::1] nodes = np.arange(n), active = np.arange(n), chain = np.empty(n, np.int64)
    cdef float least, weight, rest, x, y, mean
    with nogil:
        for at in range(n):
            distances[at, at] = INFINITY
        for join in range(n - 1):
            if not n_chained:
                chain[0], n_chained = active[0], 1
            while True:
                a = chain[n_chained - 1]
                b = chain[n_chained - 2] if n_chained > 1 else active[active[0] == a]
                least = distances[a, b]
                for at in range(n_active):
                    if distances[a, active[at]] < least:
                        b, least = active[at], distances[a, active[at]]
                if n_chained > 1 and b == chain[n_chained - 2]:
                    break
                chain[n_chained] = b
                n_chained += 1
            n_chained -= 2
            children[join, 0], children[join, 1] = min(nodes[a], nodes[b]), max(nodes[a], nodes[b])
            heights[join] = least
            weight = sizes[a] / (sizes[a] + sizes[b])
            rest, at = 1 - weight, 0
            while active[at] != b:
                at += 1
            n_active -= 1
            active[at] = active[n_active]
            for at in range(n_active):
                if active[at] != a:
                    x, y = distances[a, active[at]], distances[b, active[at]]
                    # Rounding must not take this below both, which would break the chain.
                    mean = min(x, y) + (1 - nearness) * abs(x - y) * (weight if x > y else rest)
                    distances[a, active[at]] = distances[active[at], a] = mean
            nodes[a] = n + join
            sizes[a] += sizes[b]
    return children.base, heights.base
