from tamis.engine.modes._model cimport Mode


cdef struct Gumbel:
    double length, location, slope


cdef class Law:
    cdef Mode mode
    cdef int n_nodes
    cdef double cheapest_residue, choice_bits
    cdef Py_ssize_t n_fits
    cdef const Gumbel* fits
    cdef bytes memory

    cdef Gumbel gumbel(self, Py_ssize_t length) noexcept nogil
    cdef double log_expected(self, double bits, Py_ssize_t length) noexcept nogil
    cdef double log_p(self, double bits, Py_ssize_t length) noexcept nogil
