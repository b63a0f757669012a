from libc.stdint cimport uint8_t

from tamis.engine._aligner cimport Aligner
from tamis.engine._envelopes cimport EnvelopeFinder
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._library cimport Workspace
from tamis.engine._records cimport Hit, RecordWriter


cdef class DomainScorer:
    cdef Workspace work
    cdef Aligner aligner
    cdef EnvelopeFinder finder
    cdef RecordWriter writer
    cdef bint null2

    cdef int score(self, ForwardMatrix target, float forward_nats, Hit* hit) except -1 nogil
    cdef float bias(self, float correction) noexcept nogil
    cdef float expected_correction(self, const uint8_t* residues, Py_ssize_t n) noexcept nogil
