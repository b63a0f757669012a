from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from tamis.core._buffer cimport Buffer
from tamis.engine._kernels cimport Flanks, Sweep
from tamis.engine._library cimport Workspace


cdef class ForwardMatrix:
    cdef Workspace work
    cdef Sweep whole
    cdef bint is_lean
    cdef int keep
    cdef Py_ssize_t block_rows, n_blocks, row_floats, state_floats, resident_block
    cdef Buffer forward_specials, backward_specials, state, cells
    cdef Buffer forward_checkpoints, backward_checkpoints

    cdef float run(self, const uint8_t*, Py_ssize_t, Flanks, int keep) except? -1 nogil
    cdef int run_backward(self) except -1 nogil
    cdef int fill(self, Py_ssize_t block) except -1 nogil
    cdef int fill_posteriors(self, Py_ssize_t block) except -1 nogil
    cdef Sweep block_sweep(self, Py_ssize_t block) noexcept nogil


cdef inline double scaled(double value, int power) noexcept nogil:
    """value * 2^power, for less than a library call."""
    cdef uint64_t bits = <uint64_t>(1023 + max(-1022, min(power, 1023))) << 52
    cdef double factor
    memcpy(&factor, &bits, 8)
    return value * factor


cdef inline double per_total(const Sweep* whole, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """What turns a Forward value of row i times a Backward value of row j into a posterior."""
    cdef int power = whole.forward[i].exponent + whole.backward[j].exponent - whole.total_exponent
    return scaled(1 / <double>whole.total, min(power, 250))
