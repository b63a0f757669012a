"""Vectors of symbol codes of any integer type, read where they lie."""

from cpython.buffer cimport PyBUF_ND, PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport strchr

ctypedef fused code_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


def are_codes(array, uint64_t n_codes):
    """Whether an array is a contiguous vector of native integers in range(n_codes)."""
    cdef Py_buffer view
    try:
        PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    except ValueError:  # an element type that buffers cannot describe
        return False
    cdef bint is_valid = (
        view.ndim == 1
        and view.strides[0] == view.itemsize
        and strchr(b"bhilqBHILQ", view.format[0]) != NULL
    )
    if is_valid:
        if view.format[0] >= b"a":  # signed, and negative values read as the upper half
            n_codes = min(n_codes, <uint64_t>1 << (8 * view.itemsize - 1))
        if view.itemsize == 1:
            is_valid = all_below(<const uint8_t*>view.buf, length_of(&view), n_codes)
        elif view.itemsize == 2:
            is_valid = all_below(<const uint16_t*>view.buf, length_of(&view), n_codes)
        elif view.itemsize == 4:
            is_valid = all_below(<const uint32_t*>view.buf, length_of(&view), n_codes)
        else:
            is_valid = all_below(<const uint64_t*>view.buf, length_of(&view), n_codes)
    PyBuffer_Release(&view)
    return is_valid


cdef inline bint all_below(const code_t* values, size_t n, uint64_t limit) noexcept nogil:
    """By sign bits, which compilers vectorise even where 64-bit comparisons are lacking."""
    cdef uint64_t signs = 0
    cdef size_t i
    for i in range(n):
        signs |= values[i] | (limit - 1 - values[i])
    return not signs >> 63


cdef class Batch:
    """Holds on to vectors that `are_codes`, so that they can be read without the GIL."""

    def __cinit__(self, list sequences):
        self.views = <Py_buffer*>PyMem_Malloc(len(sequences) * sizeof(Py_buffer))
        if self.views == NULL:
            raise MemoryError
        for sequence in sequences:
            PyObject_GetBuffer(sequence, self.views + self.n_sequences, PyBUF_ND)
            self.n_symbols += length_of(self.views + self.n_sequences)
            self.longest = max(self.longest, length_of(self.views + self.n_sequences))
            self.n_sequences += 1

    def __dealloc__(self):
        cdef Py_ssize_t index
        for index in range(self.n_sequences):
            PyBuffer_Release(self.views + index)
        PyMem_Free(self.views)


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
