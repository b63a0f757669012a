# Null scores, length models and P-values. Where a value is rounded to float matters: these are
# the points at which HMMER rounds, and the filters' decisions depend on them.

from libc.math cimport INFINITY, M_LN2, exp, fabsf, floorf, log, log1p, logf, roundf

from tamis.engine._kernels cimport (
    MSV_BASE,
    MSV_EXIT,
    MSV_SCALE,
    VITERBI_BASE,
    VITERBI_EXIT,
    VITERBI_SCALE,
    Flanks,
)


cdef struct Law:
    # A Gumbel distribution, or an exponential tail, of bit scores.
    float location
    float slope


cdef inline float null_stay(Py_ssize_t length) noexcept nogil:
    return <float>length / <float>(length + 1)


cdef inline float null_score(Py_ssize_t length) noexcept nogil:
    cdef double stay = null_stay(length)
    return <float>(length * log(stay) + log(1 - stay))


cdef inline float to_bits(float score_nats, float null_nats) noexcept nogil:
    return <float>(<float>(score_nats - null_nats) / M_LN2)


cdef inline double gumbel_p(Law law, float bits) noexcept nogil:
    cdef double y = exp(-<double>law.slope * (<double>bits - law.location))
    return y if y < 5e-9 else 1 - exp(-y)


cdef inline double gumbel_bits(Law law, double p) noexcept nogil:
    """The score whose tail probability is p."""
    return -INFINITY if p >= 1 else law.location - log(-log1p(-p)) / law.slope


cdef inline double exponential_log_p(Law law, float bits) noexcept nogil:
    return -<double>law.slope * (<double>bits - law.location) if bits > law.location else 0


cdef inline Flanks multihit(Py_ssize_t length) noexcept nogil:
    cdef float move = <float>3 / <float>(length + 3)
    return Flanks(1 - move, move, 0.5, 0.5)


cdef inline Flanks unihit(Py_ssize_t length) noexcept nogil:
    cdef float move = <float>2 / <float>(length + 2)
    return Flanks(1 - move, move, 1, 0)


cdef inline int msv_entry_cost(int n_nodes) noexcept nogil:
    cdef float entry = <float>2 / (<float>n_nodes * <float>(n_nodes + 1))
    return -<int>roundf(MSV_SCALE * logf(entry))


cdef inline int msv_length_cost(Py_ssize_t length) noexcept nogil:
    return -<int>roundf(MSV_SCALE * logf(multihit(length).move))


cdef inline float msv_nats(int best_cell, int length_cost) noexcept nogil:
    """The final 3 nats stand in for the flanks' loops, here and for Viterbi."""
    if best_cell >= 255:
        return INFINITY
    return <float>(max(best_cell - <int>MSV_EXIT, 0) - length_cost - MSV_BASE) / MSV_SCALE - 3


cdef inline int viterbi_move(Py_ssize_t length) noexcept nogil:
    return <int>roundf(VITERBI_SCALE * logf(multihit(length).move))


cdef inline float viterbi_nats(int best_cell, int move) noexcept nogil:
    if best_cell >= 32767:
        return INFINITY
    return <float>(best_cell - VITERBI_EXIT + move - VITERBI_BASE) / VITERBI_SCALE - 3


cdef inline float bias_nats(float correction) noexcept nogil:
    """ln(1 + exp(correction) / 256), in the steps of HMMER's table."""
    cdef float z = <float>(correction + log(1 / 256.0))
    if fabsf(z) >= <float>15.7:
        return max(z, <float>0)
    return max(z, <float>0) + <float>log(1 + exp(-floorf(1000 * fabsf(z)) / 1000.0))
