# Memory for whole matrices. Touching tens of megabytes a small page at a time costs as much as
# filling them, so where the system gives huge pages only on request, they are requested.

from tamis.core._buffer cimport Buffer, reserve


cdef extern from *:
    """
    #include <sys/mman.h>
    static inline void prefer_huge_pages(char *start, size_t n_bytes) {
    #ifdef MADV_HUGEPAGE
        const size_t huge = 2 << 20, skipped = -(size_t)start % huge;
        if (n_bytes >= skipped + huge) madvise(start + skipped, n_bytes - skipped, MADV_HUGEPAGE);
    #endif
    }
    """
    void prefer_huge_pages(char* start, size_t n_bytes) noexcept nogil


cdef inline void* reserve_matrix(Buffer* buffer, size_t n_bytes) except NULL nogil:
    cdef size_t capacity = buffer.capacity
    reserve(buffer, n_bytes)
    if buffer.capacity != capacity:
        prefer_huge_pages(buffer.data, buffer.capacity)
    return buffer.data
