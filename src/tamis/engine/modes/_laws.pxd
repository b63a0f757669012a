from tamis.engine.modes._model cimport Mode


cdef struct Gumbel:
    double location, slope


cdef class Law:
    cdef Mode mode
    cdef int n_nodes
    cdef Py_ssize_t n_fits
    cdef const double[::1] fits

    cdef Gumbel gumbel(self, Py_ssize_t length) noexcept nogil
    cdef double log_p(self, double bits, Py_ssize_t length) noexcept nogil
