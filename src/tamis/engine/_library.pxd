from libc.stdint cimport int64_t, uint8_t, uint32_t

from tamis.core._buffer cimport Buffer
from tamis.engine._kernels cimport MAX_CANONICAL, MAX_CODES, Kernels, Model, Tables
from tamis.engine._statistics cimport Law


cdef struct Query:
    Model model
    Law msv, viterbi, forward
    float composition[MAX_CANONICAL]
    const char* consensus
    const char* letters  # by code


cdef class Library:
    cdef const Kernels* kernels
    cdef Query* queries
    cdef readonly Py_ssize_t size
    cdef float background[MAX_CANONICAL]
    cdef uint32_t members[MAX_CODES]
    cdef list owners


cdef class Targets:
    cdef const uint8_t* codes
    cdef const int64_t* offsets
    cdef const char* labels
    cdef const int64_t* label_offsets
    cdef readonly Py_ssize_t size
    cdef readonly int64_t first
    cdef readonly object block


cdef class Workspace:
    cdef const Kernels* kernels
    cdef const Query* query
    cdef Tables tables
    cdef int lanes
    cdef Buffer memory
    cdef public object checkpoint
    cdef int64_t unchecked_cells

    cdef int load(self, const Query* query) except -1 nogil
    cdef int spend(self, int64_t n_rows) except -1 nogil
    cdef int spend_cells(self, int64_t n_cells) except -1 nogil


cdef inline Py_ssize_t striped(int position, int lanes, int spacing) noexcept nogil:
    """Where a node's value lies in a row that has `spacing` vectors for each stripe."""
    return <Py_ssize_t>(position & -lanes) * spacing + (position & (lanes - 1))
