# HMMER's linear congruential generator. Sampled envelopes, calibration and emitted sequences all
# follow its stream, so that they agree with HMMER's for the same seed.

from libc.stdint cimport uint32_t


cdef inline uint32_t next_random(uint32_t* state) noexcept nogil:
    state[0] = 69069U * state[0] + 1U
    return state[0]


cdef inline double next_uniform(uint32_t* state) noexcept nogil:
    return next_random(state) / 4294967296.0


cdef inline uint32_t seeded_state(uint32_t seed) noexcept nogil:
    """The state for a seed, by Bob Jenkins's 1996 three-word mix."""
    cdef uint32_t a = seed, b = 87654321, c = 12345678
    cdef int[9] shifts = [13, 8, 13, 12, 16, 5, 3, 10, 15]
    cdef int at
    for at in range(0, 9, 3):
        a = (a - b - c) ^ (c >> shifts[at])
        b = (b - c - a) ^ (a << shifts[at + 1])
        c = (c - a - b) ^ (b >> shifts[at + 2])
    return c if c else 42
