"""Passes over the rows of an alignment of residue codes.

Codes are an `Alphabet`'s: canonical residues, then the gap, degenerate residues, `*` and `~`.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t

from tamis.plan7._pace cimport pace

cdef enum:
    N_CODES = 32


def checksum(const uint8_t[:, ::1] codes):
    """Bob Jenkins's one-at-a-time hash of the codes, row by row."""
    cdef Py_ssize_t row, column
    cdef uint32_t state = 0
    cdef size_t work = 0
    with nogil:
        for row in range(codes.shape[0]):
            for column in range(codes.shape[1]):
                state += codes[row, column]
                state += state << 10
                state ^= state >> 6
            pace(&work, codes.shape[1])
    state += state << 3
    state ^= state >> 11
    state += state << 15
    return state


def residue_spans(const uint8_t[:, ::1] codes, uint8_t gap, uint8_t stop):
    """For each row: its first residue's column, one past its last, and how many it has."""
    cdef Py_ssize_t row, column, start, end, n_columns = codes.shape[1]
    cdef uint32_t n_residues
    cdef const uint8_t* code
    result = np.empty((3, codes.shape[0]), np.int64)
    cdef int64_t[:, ::1] spans = result
    with nogil:
        for row in range(codes.shape[0]):
            code, start, end, n_residues = &codes[row, 0], 0, n_columns, 0
            while end > 0 and (code[end - 1] == gap or code[end - 1] >= stop):
                end -= 1
            while start < end and (code[start] == gap or code[start] >= stop):
                start += 1
            for column in range(start, end):
                n_residues += (code[column] != gap) & (code[column] < stop)
            spans[0, row], spans[1, row], spans[2, row] = start, end, n_residues
    return result


def column_totals(
    const uint8_t[:, ::1] codes,
    const double[::1] weights,
    const int64_t[::1] starts,
    const int64_t[::1] ends,
):
    """Columns × codes: the summed weights, each row counting from its start to its end."""
    cdef Py_ssize_t row, column
    cdef size_t work = 0
    result = np.zeros((N_CODES, codes.shape[1]))
    cdef double[:, ::1] totals = result
    with nogil:
        for row in range(codes.shape[0]):
            for column in range(starts[row], ends[row]):
                totals[codes[row, column], column] += weights[row]
            pace(&work, codes.shape[1])
    return result.T


def row_means(const uint8_t[:, ::1] codes, const int64_t[::1] columns, const double[:, ::1] values):
    """Each row's mean of `values[i, code]` over the `columns[i]` where its code has a value."""
    cdef Py_ssize_t row, index, n_terms
    cdef double total
    cdef uint8_t code
    cdef size_t work = 0
    result = np.zeros(codes.shape[0])
    cdef double[::1] means = result
    with nogil:
        for row in range(codes.shape[0]):
            total, n_terms = 0, 0
            for index in range(columns.shape[0]):
                code = codes[row, columns[index]]
                if code < values.shape[1]:
                    total += values[index, code]
                    n_terms += 1
            if n_terms:
                means[row] = total / n_terms
            pace(&work, columns.shape[0])
    return result


def residue_shares(
    const uint8_t[:, ::1] codes, const double[::1] weights, uint8_t gap, uint8_t stop
):
    """For each column, the weight of its residues over that of its residues and gaps.

    The sums are in single precision and row order, which is how HMMER breaks exact ties.
    """
    cdef Py_ssize_t row, column, n_columns = codes.shape[1]
    cdef const uint8_t* code
    cdef double weight
    cdef size_t work = 0
    sums = np.zeros((2, n_columns), np.float32)
    cdef float[:, ::1] view = sums
    cdef float* residues = &view[0, 0]
    cdef float* present = &view[1, 0]
    with nogil:
        for row in range(codes.shape[0]):
            code, weight = &codes[row, 0], weights[row]
            for column in range(n_columns):
                residues[column] += weight * ((code[column] != gap) & (code[column] < stop))
                present[column] += weight * (code[column] < stop)
            pace(&work, n_columns)
    return np.divide(sums[0], sums[1], out=sums[0], where=sums[1] > 0)
