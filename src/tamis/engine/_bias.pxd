# The bias filter: a null model of two states, background and the profile's own composition.
#
# With u and v the two states' Forward values, scaled so that staying in the background is free,
#
#   u' = u + v        v' = odds(x) * (enter * u + stay * v)
#
# The chain is as slow as its latency, so it is run from both ends at once and joined in the middle.

from libc.math cimport log
from libc.stdint cimport uint8_t

from tamis.engine._kernels cimport MAX_CODES
from tamis.engine._library cimport Query
from tamis.engine._statistics cimport null_stay


cdef inline void composition_odds(const Query* query, float* odds) noexcept nogil:
    """The odds of each of MAX_CODES codes in the biased state."""
    cdef float biased, plain
    cdef int code, a
    for code in range(MAX_CODES):
        biased = plain = 0
        for a in range(query.model.n_canonical):
            if query.model.members[code] >> a & 1:
                biased += query.composition[a]
                plain += query.model.background[a]
        odds[code] = biased / plain if plain else 1


cdef inline double bias_log_odds(
    const float* odds, int n_nodes, const uint8_t* residues, Py_ssize_t length
) noexcept nogil:
    """What the biased null model adds to the plain one's score, in nats. `odds` is by code."""
    cdef double p = null_stay(length), leave = 1 / (n_nodes / 8.0 + 1), log_scale = 0
    cdef double enter = (1 - p) * leave / (p * p), stay = (1 - leave) / p
    cdef double[MAX_CODES] entering, staying
    cdef int code
    for code in range(MAX_CODES):
        entering[code], staying[code] = odds[code] * enter, odds[code] * stay

    cdef double u = 0.999, v = 0.001 * odds[residues[0]] * leave / p
    cdef double back_u = 1, back_v = p / leave
    cdef Py_ssize_t left = 1, right = length - 1, _
    while left < right:
        for _ in range(min(32, (right - left + 1) // 2)):
            code = residues[left]
            u, v = u + v, entering[code] * u + staying[code] * v
            code = residues[right]
            back_u, back_v = back_u + entering[code] * back_v, back_u + staying[code] * back_v
            left += 1
            right -= 1
        if u > 1e60 or back_u > 1e60:
            log_scale += log(u * back_u)
            u, v, back_u, back_v = 1, v / u, 1, back_v / back_u
    if left == right:
        code = residues[left]
        u, v = u + v, entering[code] * u + staying[code] * v
    return log(u * back_u + v * back_v) + log_scale + (length - 1) * log(p)
