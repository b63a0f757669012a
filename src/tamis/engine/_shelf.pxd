from libc.stdint cimport int64_t

from tamis.core._buffer cimport Buffer
from tamis.engine._library cimport Workspace


cdef struct Slot:
    int64_t n_uses, is_filled
    Buffer memory  # a Tables, then its parts


cdef class Shelf:
    cdef Py_ssize_t size
    cdef Slot* slots
    cdef int64_t n_bytes

    cdef int lend(self, Workspace work, Py_ssize_t profile) except -1 nogil
