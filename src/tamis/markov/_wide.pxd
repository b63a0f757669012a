# Numbers with a double for an exponent: the range of logarithms, with no exp or log in a sum.
# The value is fraction * 2 ** exponent; zero has the exponent -inf.

from libc.math cimport INFINITY, M_LN2, log
from libc.stdint cimport int64_t


cdef struct Wide:
    double fraction
    double exponent


cdef union Bits:
    double number
    int64_t integer


cdef inline Wide wide_zero() noexcept nogil:
    return Wide(0, -INFINITY)


cdef inline Wide times(Wide a, Wide b) noexcept nogil:
    return Wide(a.fraction * b.fraction, a.exponent + b.exponent)


cdef inline double narrowed(Wide a, double unit_exponent) noexcept nogil:
    """a / 2 ** unit_exponent, as a double; zero if it is too small, and it must not be large."""
    cdef Bits power
    power.integer = (<int64_t>max(a.exponent - unit_exponent, -1023.0) + 1023) << 52
    return a.fraction * power.number


cdef inline Wide normalised(Wide a) noexcept nogil:
    """The same number with its fraction, which is not subnormal, in [1, 2)."""
    cdef Bits bits
    cdef int64_t shift
    if a.fraction == 0:
        return wide_zero()
    bits.number = a.fraction
    shift = (bits.integer >> 52) - 1023
    bits.integer -= shift * (<int64_t>1 << 52)
    return Wide(bits.number, a.exponent + shift)


cdef inline double wide_log(Wide a) noexcept nogil:
    return log(a.fraction) + M_LN2 * a.exponent
