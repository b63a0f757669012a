"""The sums over nodes behind a profile's summary."""

from libc.math cimport log2, log2f

from tamis.plan7._nodes cimport DM, IM, MI, MM, N_TRANSITIONS, as_floats


def emission_sums(match_bytes, const float[::1] occupancy, int size):
    """Each residue's probability summed over the nodes: plainly, and weighted by occupancy."""
    cdef const float[::1] match = as_floats(match_bytes)
    cdef double[20] plain = [0] * 20, weighted = [0] * 20
    cdef Py_ssize_t k, a
    for k in range(occupancy.shape[0]):
        for a in range(size):
            plain[a] += match[k * size + a]
            weighted[a] += occupancy[k] * match[k * size + a]
    return [plain[a] for a in range(size)], [weighted[a] for a in range(size)]


def transition_bits(transition_bytes, const float[::1] occupancy, double null_continue):
    """The expected score of the steps into match states 2…M, as hmmstat reckons it.

    A step from a match or delete state scores its own odds against the null model's continuing,
    and one by way of an insert state scores those of MM and IM.
    """
    cdef const float[::1] transitions = as_floats(transition_bytes)
    cdef double total = 0, null_bits = log2(null_continue), used
    cdef const float* t
    cdef Py_ssize_t k
    for k in range(1, occupancy.shape[0]):
        t, used = &transitions[k * N_TRANSITIONS], occupancy[k - 1]
        total += used * (t[MM] + t[MI]) * bits(t[MM], null_bits)
        total += used * t[MI] * bits(t[IM], null_bits)
        total += (1 - used) * t[DM] * bits(t[DM], null_bits)
    return total


cdef inline double bits(float probability, double null_bits) noexcept:
    return log2f(probability) - null_bits if probability > 0 else 0
