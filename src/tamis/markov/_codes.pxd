from libc.stdint cimport int32_t


cdef struct Batch:
    Py_buffer* views
    Py_ssize_t n_sequences
    size_t n_symbols
    size_t longest


cdef class Views:
    cdef Batch batch


cdef inline size_t length_of(const Py_buffer* view) noexcept nogil:
    return view.shape[0]


cdef bint view_codes(object array, size_t n_codes, Py_buffer* view) except -1
cdef void load_codes(const Py_buffer* view, size_t start, size_t n, int32_t* codes) noexcept nogil
