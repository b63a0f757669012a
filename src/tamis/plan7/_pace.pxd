# Lets Ctrl-C through in long loops that run without the GIL.


cdef inline int stop_if_asked() except -1:
    from tamis.plan7.interrupts import checkpoint
    checkpoint()
    return 0


cdef inline int pace(size_t* work, size_t n_steps) except -1 nogil:
    """Add to the work done, and look for signals about every tenth of a second."""
    work[0] += n_steps
    if work[0] > 1 << 25:
        work[0] = 0
        with gil:
            stop_if_asked()
    return 0
