from libc.stdint cimport int32_t, int64_t


cdef enum:
    MATCH = 0
    INSERT = 1
    DELETE = 2


cdef class Tables:
    cdef readonly Py_ssize_t n_nodes
    cdef const double[:, :, ::1] transitions
    cdef const double[:, ::1] dense_rows
    cdef const int32_t[::1] row_of_code
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] states
    cdef const double[::1] values
    cdef const double[::1] flank

    cdef const double* row(self, int32_t code, double* scratch) noexcept nogil
