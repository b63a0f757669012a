from libc.stdint cimport int32_t, int64_t

from tamis.core._buffer cimport Buffer
from tamis.engine._library cimport Targets
from tamis.engine.modes._kernels cimport Kernels, Pass, Tables
from tamis.engine.modes._model cimport Model


cdef class Viterbi:
    cdef readonly Model model
    cdef const Kernels* kernels
    cdef Tables tables
    cdef Py_ssize_t row_bytes, segment_rows
    cdef Buffer memory, words, rows, saved_rows, emitters
    cdef object checkpoint
    cdef int64_t unchecked_rows

    cdef void aim(self, Pass* target, Targets targets, Py_ssize_t index) noexcept nogil
    cdef int spend(self, Py_ssize_t n_rows) except -1 nogil
    cdef int bound_all(self, Targets targets, float* bits) except -1 nogil
    cdef int score_all(self, Targets targets, float* bits) except -1 nogil
    cdef int trace(self, const Pass* target) except -1 nogil
