from libc.stdint cimport int32_t, int64_t

from tamis.core._buffer cimport Buffer


cdef extern from "kernels/multiple/kernels.h" nogil:
    struct entry:
        int32_t index
        float value


cdef class Sparse:
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef int64_t* starts
    cdef entry* entries
    cdef Buffer start_memory, entry_memory

    cdef int make_room(self, size_t n_used, size_t n_more) except -1 nogil
    cdef int copy_rows(
        self, Py_ssize_t top, Py_ssize_t left, Sparse source, Py_ssize_t start, Py_ssize_t stop
    ) except -1
    cdef int blend(
        self, Sparse first, Sparse second, const int32_t* path, const float* first_weights
    ) except -1 nogil
