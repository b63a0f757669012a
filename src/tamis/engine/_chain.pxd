from libc.stdint cimport int8_t, uint8_t

from tamis.core._buffer cimport Buffer
from tamis.engine._library cimport Library, Targets, Workspace

cdef enum:
    # The ungapped filter's score is exact up to here, and otherwise at least this.
    MAX_EXACT_DIAGONAL = 128


cdef class Chain:
    cdef Library library
    cdef int members[64]  # each takes a lane or more of the last bundle
    cdef int size, depth, n_bundles
    cdef readonly Py_ssize_t n_cells
    cdef double threshold
    cdef Buffer bundles, scores
    cdef object lock
    cdef bint packed

    cdef int prepare(self, Workspace work) except -1
    cdef int pack(self, Workspace work) except -1 nogil


cdef class DiagonalFinder:
    cdef Workspace work
    cdef Buffer levels, carries, best
    cdef int8_t level_by_length[4096]

    cdef int load(self, Targets targets) except -1 nogil
    cdef const uint8_t* scan(self, Chain chain, Targets targets) except NULL nogil
