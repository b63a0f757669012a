from libc.stdint cimport int32_t


cdef extern from "kernels/markov/kernels.h" nogil:
    cdef struct Chunk "chunk":
        size_t length
        bint is_first
        int32_t* codes
        const double* emissions
        double* rows
        double* scales
        double* weights
        double* posteriors
        int32_t* path


cdef class Table:
    cdef readonly object array
    cdef double* data
    cdef bint is_lossy


cdef class Lattice:
    cdef readonly size_t n_states, row_size, n_counts
    cdef size_t work_per_row
    cdef bint may_underflow

    cdef void begin_sum(self, double* row) noexcept nogil
    cdef double advance_sum(self, Chunk* chunk, double floor) noexcept nogil
    cdef double finish_sum(self, Chunk* chunk, double floor) noexcept nogil
    cdef void begin_backward(self, Chunk* chunk, double* beta, double* counts) noexcept nogil
    cdef void retreat(self, Chunk* chunk, double* beta, double* counts) noexcept nogil

    cdef void begin_max(self, double* row) noexcept nogil
    cdef void advance_max(self, Chunk* chunk, double beam) noexcept nogil
    cdef double finish_max(self, Chunk* chunk, int32_t* state) noexcept nogil
    cdef int32_t best_state(self, const double* row) noexcept nogil
    cdef int32_t trace(self, Chunk* chunk, int32_t state) noexcept nogil
