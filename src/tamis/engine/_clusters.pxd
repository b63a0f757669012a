from libc.stdint cimport int32_t

from tamis.core._buffer cimport Buffer
from tamis.engine._sampler cimport Segment


cdef struct Cluster:
    int32_t first_residue, last_residue, support
    bint dominated


cdef class Clusterer:
    cdef Buffer clusters, links, counts

    cdef int cluster(
        self, const Segment*, int n_segments, int n_residues, int n_nodes
    ) except -1 nogil
    cdef int summarize(self, const Segment*, const int32_t* members, int n_members) except -1 nogil
