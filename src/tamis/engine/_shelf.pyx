"""Finished tables of the profiles that small batches keep needing, shared between threads.

For a block of targets, making a profile's tables is a hundredth of the work. For one protein at a
time, as a server gets them, it is a third.
"""

from libc.stdlib cimport calloc, free

from tamis.core._atomic cimport atomic_add, atomic_load
from tamis.core._buffer cimport release, reserve
from tamis.core._isa cimport MAX_VECTOR_BYTES
from tamis.engine._kernels cimport Tables
from tamis.engine._library cimport Library

cdef int64_t BUDGET_BYTES = 256 << 20


cdef class Shelf:
    def __cinit__(self, Library library):
        self.slots = <Slot*>calloc(library.size, sizeof(Slot))
        if not self.slots:
            raise MemoryError
        self.size = library.size

    def __dealloc__(self):
        cdef Py_ssize_t index
        for index in range(self.size):
            release(&self.slots[index].memory)
        free(self.slots)

    cdef int lend(self, Workspace work, Py_ssize_t profile) except -1 nogil:
        """For a workspace that has just loaded this profile. Its second use fills its slot."""
        cdef Slot* slot = self.slots + profile
        cdef size_t header = -(-<Py_ssize_t>sizeof(Tables) & -<Py_ssize_t>MAX_VECTOR_BYTES)
        cdef size_t size = header + work.tables.finished_bytes
        if atomic_load(&slot.is_filled):
            work.kernels.adopt(&work.tables, <Tables*>slot.memory.data)
        elif atomic_add(&slot.n_uses, 1) == 2 and atomic_add(&self.n_bytes, size) <= BUDGET_BYTES:
            reserve(&slot.memory, size)
            work.kernels.keep(&work.tables, slot.memory.data + header, <Tables*>slot.memory.data)
            atomic_add(&slot.is_filled, 1)
        return 0
