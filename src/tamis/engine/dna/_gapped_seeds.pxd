from tamis.core._buffer cimport Buffer
from tamis.engine._kernels cimport ViterbiJob
from tamis.engine._library cimport Workspace
from tamis.engine.dna._windows cimport Seed


cdef class GappedSeedFinder:
    cdef Workspace work
    cdef Buffer cells
    cdef size_t n_taken

    cdef int find(self, ViterbiJob* jobs, Py_ssize_t n_jobs) except -1 nogil
    cdef bint next(self, const ViterbiJob* job, Seed* seed) noexcept nogil
