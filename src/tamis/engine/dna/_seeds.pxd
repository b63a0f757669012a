from libc.stdint cimport int32_t, uint8_t

from tamis.core._buffer cimport Buffer
from tamis.engine._library cimport Workspace
from tamis.engine.dna._diagonals cimport DiagonalMarker
from tamis.engine.dna._windows cimport Seed


cdef struct Run:
    # The next stretch of a diagonal whose sum reaches the level. It is spent if `sum` is 0.
    Py_ssize_t diagonal, start, last
    int sum


cdef class SeedFinder:
    cdef Workspace work
    cdef DiagonalMarker marker
    cdef const int32_t* scores
    cdef int level
    cdef const uint8_t* strand
    cdef const uint8_t* marks
    cdef const uint8_t* residues
    cdef Py_ssize_t n_residues, resume, first_run
    cdef Buffer runs

    cdef int load(self, int window_length, double threshold) except -1 nogil
    cdef int scan(self, const uint8_t* strand, Py_ssize_t n) except -1 nogil
    cdef int start(self, const uint8_t* residues, Py_ssize_t n) except -1 nogil
    cdef int next(self, Seed* seed) except -1 nogil
    cdef int advance(self, Run* run) except -1 nogil
    cdef bint beats(self, const Run* run, const Run* other) noexcept nogil
    cdef Seed grow(self, const Run* run) noexcept nogil
    cdef int score(self, Py_ssize_t diagonal, Py_ssize_t i) noexcept nogil
