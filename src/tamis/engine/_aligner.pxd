from libc.stdint cimport uint8_t

from tamis.core._buffer cimport Buffer
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._kernels cimport Flanks
from tamis.engine._library cimport Workspace


cdef struct Path:
    # Residues and nodes of the first and last match, counted from 1.
    Py_ssize_t first_residue, last_residue
    int first_node, last_node
    int n_columns, n_identical
    const char* columns  # upper case for a match, lower case for an insertion, - for a deletion
    const float* posteriors  # by residue, from 0, flanks included
    float accuracy


cdef class Aligner:
    cdef Workspace work
    cdef ForwardMatrix matrix
    cdef Py_ssize_t resident_block
    cdef Buffer by_row, sums, checkpoints, usage, text
    cdef float* left_flank
    cdef float* right_flank
    cdef float* row_best
    cdef float* posteriors

    cdef float decode(self, const uint8_t*, Py_ssize_t, Flanks) except? -1 nogil
    cdef int optimize(self) except -1 nogil
    cdef void null2_odds(self, float* odds) noexcept nogil
    cdef int trace(self, Path* path) except -1 nogil
    cdef int fill(self, Py_ssize_t block) except -1 nogil
    cdef const float* sums_row(self, Py_ssize_t i) except NULL nogil
    cdef int last_best_node(self, Py_ssize_t i) except -1 nogil
    cdef bint is_open(self, int step, int node) noexcept nogil
    cdef float best_deletion(self, const float* row, int node, int* origin) noexcept nogil


cdef inline char posterior_mark(float posterior) noexcept nogil:
    """A character of a PP line."""
    return b"*" if posterior + 0.05 >= 1 else <char>(48 + <int>((posterior + 0.05) * 10))
