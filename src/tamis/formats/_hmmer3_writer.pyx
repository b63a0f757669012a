"""The numbers of HMMER3 text profiles."""

from libc.math cimport llrint, logf
from libc.stdio cimport snprintf
from libc.string cimport memcpy

from tamis.plan7._nodes cimport as_floats

cdef enum:
    FIELD_BYTES = 9
    WIDEST_FIELD_BYTES = 16


def format_rows(table, Py_ssize_t width):
    """Each row of float32 probabilities as negative logarithms, with `*` for zero."""
    cdef const float[::1] probabilities = as_floats(table)
    cdef Py_ssize_t at, size = 0
    text = bytearray(probabilities.shape[0] * WIDEST_FIELD_BYTES)
    cdef char* out = text
    with nogil:
        for at in range(probabilities.shape[0]):
            size += format_field(probabilities[at], out + size)
            if (at + 1) % width == 0:
                out[size] = b"\n"
                size += 1
    return out[:size - 1].decode("ascii").split("\n")


cdef inline int format_field(float probability, char* out) noexcept nogil:
    if probability == 0:
        memcpy(out, b"        *", FIELD_BYTES)
        return FIELD_BYTES
    cdef double cost = 0.0 - logf(probability)
    if not 0 <= cost < 99:
        return snprintf(out, WIDEST_FIELD_BYTES, " %8.5f", cost)
    # The product is exact, so this rounds as printf does.
    cdef unsigned int digits = <unsigned int>llrint(cost * 1e5)
    cdef int place
    for place in range(8, 3, -1):
        out[place] = 48 + digits % 10
        digits //= 10
    memcpy(out, b"  0.", 4)
    out[2] += digits % 10
    if digits >= 10:
        out[1] = 48 + digits // 10
    return FIELD_BYTES
