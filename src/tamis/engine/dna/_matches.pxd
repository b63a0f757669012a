from libc.stdint cimport int64_t, uint8_t

from tamis.core._buffer cimport Buffer
from tamis.engine._aligner cimport Aligner, Path
from tamis.engine._envelopes cimport EnvelopeFinder
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._library cimport Query, Targets, Workspace
from tamis.engine._records cimport Domain, RecordWriter


cdef struct Place:
    # What is being searched, and how its residues are numbered in the whole sequence.
    int profile, window_length
    Py_ssize_t target
    const uint8_t* residues
    int64_t origin  # the position of the first of them
    int step  # 1, or -1 on the minus strand


cdef class MatchScorer:
    cdef Workspace work, adapted_work
    cdef Query adapted
    cdef float background[4]
    cdef Buffer emissions
    cdef const char* mask
    cdef ForwardMatrix matrix
    cdef Aligner aligner
    cdef EnvelopeFinder finder
    cdef RecordWriter writer
    cdef bint null2

    cdef int score(self, ForwardMatrix window, Targets targets, const Place* place) except -1 nogil
    cdef float align(self, const uint8_t*, Py_ssize_t, float prior, Path*) except? -1 nogil
    cdef int adapt(self, const uint8_t* residues, Py_ssize_t n, float prior) except -1 nogil
    cdef int write(
        self, Targets, const Place*, const uint8_t*, Py_ssize_t, float, const Path*
    ) except -1 nogil
    cdef int add_match_line(self, Domain*, const uint8_t*, const Path*) except -1 nogil
