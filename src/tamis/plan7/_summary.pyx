"""The sums over nodes behind a profile's summary."""

from libc.math cimport log2
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from tamis.plan7._nodes cimport DM, IM, MI, MM, N_TRANSITIONS

cdef double NULL_CONTINUE = 350.0 / 351.0


def summarise(
    const unsigned char[::1] match, const unsigned char[::1] transitions,
    const float[::1] occupancy, tuple background,
):
    """The fields of a `Summary`."""
    cdef Py_ssize_t k, a, size = len(background), n_nodes = occupancy.shape[0]
    cdef float[20] p, log_f, terms
    cdef double[20] plain = [0] * 20, weighted = [0] * 20
    cdef double entropy, total = 0, weighted_total = 0, n_used = 0
    for a in range(size):
        log_f[a] = log2(background[a])
    for k in range(n_nodes):
        memcpy(p, &match[4 * size * k], 4 * size)
        for a in range(size):
            terms[a] = p[a] * (quick_log2(p[a]) - log_f[a])
            plain[a] += p[a]
            weighted[a] += occupancy[k] * p[a]
        entropy = 0
        for a in range(0, size, 4):
            entropy += (terms[a] + terms[a + 2]) + (terms[a + 1] + terms[a + 3])
        total += entropy
        weighted_total += occupancy[k] * entropy
        n_used += occupancy[k]

    # Relative entropy and information differ only by the mean logarithm of the background.
    cdef double information = total / n_nodes, divergence = 0, mass = 0
    for a in range(size):
        information += (plain[a] / n_nodes - <double>background[a]) * log_f[a]
        mass += weighted[a]
    for a in range(size):
        if weighted[a] > 0:
            divergence += weighted[a] / mass * (log2(weighted[a] / mass) - log_f[a])
    cdef double steps = ratio(transition_bits(transitions, occupancy), n_used - occupancy[0])
    return total / n_nodes, information, ratio(weighted_total, n_used) + steps, divergence


cdef double transition_bits(
    const unsigned char[::1] transitions, const float[::1] occupancy
) noexcept:
    """The expected score of the steps into match states 2…M, as hmmstat reckons it.

    A step from a match or delete state scores its own odds against the null model's continuing,
    and one by way of an insert state scores those of MM and IM.
    """
    cdef double total = 0, null_bits = log2(NULL_CONTINUE), used
    cdef float[N_TRANSITIONS] t
    cdef Py_ssize_t k
    for k in range(1, occupancy.shape[0]):
        memcpy(t, &transitions[k * sizeof(t)], sizeof(t))
        used = occupancy[k - 1]
        if t[MM] > 0:
            total += used * (t[MM] + t[MI]) * (quick_log2(t[MM]) - null_bits)
        if t[IM] > 0:
            total += used * t[MI] * (quick_log2(t[IM]) - null_bits)
        total += (1 - used) * t[DM] * (quick_log2(t[DM]) - null_bits)
    return total


cdef inline float quick_log2(float x) noexcept:
    """Good to 10⁻⁷, finite at 0, and free of calls, so that loops over it are vectorised."""
    cdef int32_t word = 0, exponent
    memcpy(&word, &x, 4)
    exponent = (word - 0x3F3504F3) >> 23  # leaves x between √½ and √2
    word -= exponent * 0x800000
    memcpy(&x, &word, 4)
    cdef float one = 1, s = (x - one) / (x + one), z = s * s
    cdef float[4] c = [2.88539008, 0.96179669, 0.57707802, 0.41219858]  # 2/ln 2 over 1, 3, 5, 7
    return exponent + s * (c[0] + z * (c[1] + z * (c[2] + z * c[3])))


cdef inline double ratio(double total, double weight) noexcept:
    return total / weight if weight else 0
