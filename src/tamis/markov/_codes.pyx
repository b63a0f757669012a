"""Vectors of symbol codes of any integer type, read where they lie."""

import numpy as np

from cpython.buffer cimport PyBUF_ND, PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport strchr

ctypedef fused code_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef object ndarray = np.ndarray


def are_codes(list arrays, size_t n_codes):
    """Whether each is a contiguous NumPy vector of native integers in range(n_codes)."""
    cdef Py_buffer view
    for array in arrays:
        if not view_codes(array, n_codes, &view):
            return False
        PyBuffer_Release(&view)
    return True


cdef bint view_codes(object array, size_t n_codes, Py_buffer* view) except -1:
    """Fill a view, which the caller releases, if the array holds codes."""
    if type(array) is not ndarray:
        return False
    try:
        PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO)
    except ValueError:  # an element type that buffers cannot describe
        return False
    cdef bint is_vector = view.ndim == 1 and view.strides[0] == view.itemsize
    if is_vector and strchr(b"bhilqBHILQ", view.format[0]) and is_in_range(view, n_codes):
        return True
    PyBuffer_Release(view)
    return False


cdef bint is_in_range(const Py_buffer* view, uint64_t limit) noexcept:
    if view.format[0] >= b"a":  # signed, and negative values read as the upper half
        limit = min(limit, <uint64_t>1 << (8 * view.itemsize - 1))
    if view.itemsize == 1:
        return all_below(<const uint8_t*>view.buf, length_of(view), limit)
    if view.itemsize == 2:
        return all_below(<const uint16_t*>view.buf, length_of(view), limit)
    if view.itemsize == 4:
        return all_below(<const uint32_t*>view.buf, length_of(view), limit)
    return all_below(<const uint64_t*>view.buf, length_of(view), limit)


cdef inline bint all_below(const code_t* values, size_t n, uint64_t limit) noexcept nogil:
    """By sign bits, which compilers vectorise even where 64-bit comparisons are lacking."""
    cdef uint64_t signs = 0
    cdef size_t i
    for i in range(n):
        signs |= values[i] | (limit - 1 - values[i])
    return not signs >> 63


cdef class Views:
    """Holds on to vectors that `are_codes`, so that they can be read without the GIL."""

    def __cinit__(self, list sequences):
        cdef Batch* batch = &self.batch
        cdef Py_buffer* view
        batch.views = <Py_buffer*>PyMem_Malloc(len(sequences) * sizeof(Py_buffer))
        if batch.views == NULL:
            raise MemoryError
        for sequence in sequences:
            view = batch.views + batch.n_sequences
            PyObject_GetBuffer(sequence, view, PyBUF_ND)
            batch.n_sequences += 1
            batch.n_symbols += length_of(view)
            batch.longest = max(batch.longest, length_of(view))

    def __dealloc__(self):
        cdef Py_ssize_t index
        for index in range(self.batch.n_sequences):
            PyBuffer_Release(self.batch.views + index)
        PyMem_Free(self.batch.views)


cdef void load_codes(const Py_buffer* view, size_t start, size_t n, int32_t* codes) noexcept nogil:
    if view.itemsize == 1:
        convert(<const uint8_t*>view.buf + start, n, codes)
    elif view.itemsize == 2:
        convert(<const uint16_t*>view.buf + start, n, codes)
    elif view.itemsize == 4:
        convert(<const uint32_t*>view.buf + start, n, codes)
    else:
        convert(<const uint64_t*>view.buf + start, n, codes)


cdef inline void convert(const code_t* values, size_t n, int32_t* codes) noexcept nogil:
    cdef size_t i
    for i in range(n):
        codes[i] = <int32_t>values[i]
