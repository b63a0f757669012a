# Vector-aligned scratch memory that grows on demand, for use without the GIL.
# A zeroed Buffer is empty; `release` it when done.

from libc.stdlib cimport free
from libc.string cimport memcpy
from posix.stdlib cimport posix_memalign

from tamis.core._isa cimport MAX_VECTOR_BYTES


cdef struct Buffer:
    char* data
    size_t capacity
    size_t size  # bytes in use, counted by `extend`


cdef inline void* reserve(Buffer* buffer, size_t n_bytes) except NULL nogil:
    """Make room for n_bytes, keeping the `size` bytes in use, and return the start."""
    cdef void* grown = NULL
    if n_bytes > buffer.capacity or buffer.data == NULL:
        n_bytes = max(n_bytes, buffer.capacity + buffer.capacity // 2, <size_t>256)
        if posix_memalign(&grown, MAX_VECTOR_BYTES, n_bytes):
            with gil:
                raise MemoryError(f"cannot allocate {n_bytes} bytes")
        if buffer.size:
            memcpy(grown, buffer.data, buffer.size)
        free(buffer.data)
        buffer.data, buffer.capacity = <char*>grown, n_bytes
    return buffer.data


cdef inline void* extend(Buffer* buffer, size_t n_bytes) except NULL nogil:
    """Add n_bytes to those in use, and return where they start."""
    reserve(buffer, buffer.size + n_bytes)
    buffer.size += n_bytes
    return buffer.data + buffer.size - n_bytes


cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer.data, buffer.capacity, buffer.size = NULL, 0, 0
