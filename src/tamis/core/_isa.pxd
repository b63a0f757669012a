cdef extern from "simd/subnormals.h" nogil:
    unsigned long long flush_subnormals()
    void set_float_mode(unsigned long long mode)

cdef extern from "simd/dispatch.h" nogil:
    enum: MAX_VECTOR_BYTES
    int isa_supported(int isa)

cdef int active_isa() except -1
