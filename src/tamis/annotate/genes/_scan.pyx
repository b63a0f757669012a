"""Passes over DNA for the sensors, without the GIL.

Bases are 0 to 3 in the order ACGT, and 4 for any other. A triplet is its bases read as a number
in base 4, or 64 if one of them is 4. Callers keep every window within the array.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t

from tamis.core._buffer cimport Buffer, extend, release

cdef enum:
    UNKNOWN_TRIPLET = 64
    START = 1
    STOP = 2
    CHECK_MASK = 0xFFFFF


cdef inline int check_signals(int64_t step) except -1 nogil:
    if step & CHECK_MASK == CHECK_MASK:
        with gil:
            PyErr_CheckSignals()
    return 0


def triplets(const uint8_t[::1] bases):
    """The triplet that begins at each position."""
    result = np.full(bases.shape[0], UNKNOWN_TRIPLET, np.uint8)
    cdef uint8_t[::1] view = result
    cdef uint8_t* out = &view[0]
    cdef const uint8_t* base = &bases[0]
    cdef Py_ssize_t at, size = bases.shape[0]
    cdef uint8_t triplet
    with nogil:
        for at in range(size - 2):
            triplet = 16 * base[at] + 4 * base[at + 1] + base[at + 2]
            out[at] = UNKNOWN_TRIPLET if (base[at] | base[at + 1] | base[at + 2]) & 4 else triplet
    return result


def open_frames(
    const uint8_t[::1] codons, const uint8_t[::1] roles, const int64_t[:, ::1] pieces, int shortest
):
    """Every (begin, end) from a start codon or a piece's edge to the next stop codon or edge.

    `roles` marks start codons with 1 and stop codons with 2. Rows that share an end are
    adjacent, the shortest first.
    """
    cdef Buffer found = Buffer(NULL, 0, 0)
    cdef int64_t piece, frame, first, at, end
    cdef int64_t* row
    cdef uint8_t role
    try:
        with nogil:
            for piece in range(pieces.shape[0]):
                for frame in range(3):
                    first = pieces[piece, 0] + frame
                    at = end = first + (pieces[piece, 1] - first) // 3 * 3
                    while at > first:
                        at -= 3
                        role = roles[codons[at]]
                        end = at + 3 if role == STOP else end
                        if ((role == START) | (at == first)) & (end - at >= shortest):
                            row = <int64_t*>extend(&found, 16)
                            row[0], row[1] = at, end
                        check_signals(at)
        rows = found.data[:found.size] if found.size else b""
        return np.frombuffer(rows, np.int64).reshape(-1, 2)
    finally:
        release(&found)


def score_frames(
    const uint8_t[::1] codons,
    const int64_t[::1] begins,
    const int64_t[::1] ends,
    const uint8_t[::1] classes,
    const float[:, :, ::1] weights,
):
    """Sum `weights[class, codon before, codon]` over all codons but the first and the last.

    A row that extends the row before it to the left must be of the same class, and costs only
    the extension.
    """
    result = np.empty(begins.shape[0])
    cdef double[::1] scores = result
    cdef int64_t row, at = 0
    cdef double total = 0
    cdef const float* table
    cdef int64_t stride = weights.shape[2]
    with nogil:
        for row in range(begins.shape[0]):
            if row == 0 or ends[row] != ends[row - 1] or begins[row] > begins[row - 1]:
                at, total = ends[row] - 6, 0
            table = &weights[classes[row], 0, 0]
            while at > begins[row]:
                total += table[codons[at - 3] * stride + codons[at]]
                at -= 3
            scores[row] = total
            check_signals(row)
    return result


def count_codon_pairs(
    const uint8_t[::1] codons,
    const int64_t[::1] begins,
    const int64_t[::1] ends,
    const uint8_t[::1] classes,
    int n_classes,
    int step,
):
    """Count [class, triplet, next triplet] within each range, at every `step`-th position."""
    result = np.zeros((n_classes, UNKNOWN_TRIPLET + 1, UNKNOWN_TRIPLET + 1), np.int64)
    cdef int64_t[:, :, ::1] counts = result
    cdef int64_t row, at, last
    cdef int64_t* table
    with nogil:
        for row in range(begins.shape[0]):
            at, last, table = begins[row], ends[row] - 6, &counts[classes[row], 0, 0]
            while at <= last:
                table[codons[at] * (UNKNOWN_TRIPLET + 1) + codons[at + 3]] += 1
                at += step
    return result[:, :UNKNOWN_TRIPLET, :UNKNOWN_TRIPLET]


def score_windows(
    const uint8_t[::1] codons, const int64_t[::1] begins, const float[:, ::1] weights, int step
):
    """Sum `weights[i, triplet at offset i * step]` over the window at each position."""
    result = np.empty(begins.shape[0])
    cdef double[::1] scores = result
    cdef int64_t row, offset
    cdef const uint8_t* window
    cdef float total
    with nogil:
        for row in range(begins.shape[0]):
            window, total = &codons[begins[row]], 0
            for offset in range(weights.shape[0]):
                total += weights[offset, window[offset * step]]
            scores[row] = total
            check_signals(row)
    return result


def motif_odds(
    const uint8_t[::1] codons,
    const int64_t[::1] begins,
    const float[:, ::1] odds,
    const float[::1] placement,
):
    """Sum `placement[offset] * odds[triplet, next triplet]` over the window at each position."""
    result = np.empty(begins.shape[0])
    cdef double[::1] sums = result
    cdef int64_t row, offset
    cdef const uint8_t* window
    cdef float total
    with nogil:
        for row in range(begins.shape[0]):
            window, total = &codons[begins[row]], 0
            for offset in range(placement.shape[0]):
                total += placement[offset] * odds[window[offset], window[offset + 3]]
            sums[row] = total
            check_signals(row)
    return result
