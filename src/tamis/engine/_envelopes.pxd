from libc.stdint cimport uint32_t

from tamis.core._buffer cimport Buffer
from tamis.engine._clusters cimport Clusterer
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._sampler cimport Sampler


cdef struct Envelope:
    Py_ssize_t first, last  # residues, counted from 1
    bint sampled  # if so its null2 correction is known
    float correction


cdef struct Regions:
    float expected  # number of domains
    int n_regions, n_sampled, n_overlaps, n_envelopes
    float sampled_correction  # over whole regions, also where they gave no envelope
    const Envelope* envelopes


cdef class EnvelopeFinder:
    cdef Sampler sampler
    cdef Clusterer clusterer
    cdef uint32_t random_state
    cdef Buffer totals, corrections, envelopes

    cdef int find(self, ForwardMatrix target, Regions* regions) except -1 nogil
    cdef int resolve(
        self, ForwardMatrix target, Py_ssize_t first, Py_ssize_t last, Regions* regions
    ) except -1 nogil
