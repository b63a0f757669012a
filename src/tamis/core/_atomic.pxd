from libc.stdint cimport int64_t


cdef extern from * nogil:
    """
    #define atomic_add_(counter, n) __atomic_add_fetch(counter, n, __ATOMIC_ACQ_REL)
    #define atomic_load_(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)
    """
    int64_t atomic_add "atomic_add_"(int64_t* counter, int64_t n)  # returns the sum
    int64_t atomic_load "atomic_load_"(int64_t* counter)
