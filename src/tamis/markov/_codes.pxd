from libc.stdint cimport int32_t


cdef class Batch:
    cdef Py_buffer* views
    cdef Py_ssize_t n_sequences
    cdef size_t n_symbols, longest


cdef inline size_t length_of(const Py_buffer* view) noexcept nogil:
    return view.shape[0]


cdef void load_codes(const Py_buffer* view, size_t start, size_t n, int32_t* codes) noexcept nogil
