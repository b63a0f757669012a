"""Sums over a profile's nodes. Tables come as the bytes of float32 rows, as `Profile` has them."""

from array import array

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log2

from tamis.plan7._nodes cimport (
    DD, DELETE, DM, II, IM, INSERT, MATCH, MD, MI, MM, N_STATES, N_TRANSITIONS, as_floats
)


def occupancy(transition_bytes):
    """For nodes 0…M, the probability that a path from begin to end uses the match state."""
    cdef const float[::1] transitions = as_floats(transition_bytes)
    cdef Py_ssize_t k, n_nodes = transitions.shape[0] // N_TRANSITIONS - 1
    cdef const float* t
    result = array("f", [1.0]) * (n_nodes + 1)
    cdef float[::1] used = result
    for k in range(n_nodes):
        t = &transitions[k * N_TRANSITIONS]
        used[k + 1] = used[k] * (t[MM] + t[MI]) + (1.0 - used[k]) * t[DM]
    return result


def composition(match_bytes, insert_bytes, transition_bytes, int size):
    """The expected residue frequencies of a sequence that the profile emits."""
    cdef const float[::1] match = as_floats(match_bytes), insert = as_floats(insert_bytes)
    cdef const float[::1] transitions = as_floats(transition_bytes)
    cdef const float[::1] used = occupancy(transition_bytes)
    cdef const float* t
    cdef Py_ssize_t k, a
    cdef double n_inserted
    totals = array("d", [0.0]) * size
    cdef double[::1] total = totals
    for k in range(used.shape[0]):
        t = &transitions[k * N_TRANSITIONS]
        n_inserted = used[k] * t[MI] / t[IM] if t[IM] > 0 else 0
        for a in range(size):
            total[a] += n_inserted * insert[k * size + a]
            if k > 0:
                total[a] += used[k] * match[(k - 1) * size + a]
    n_residues = sum(totals) or 1.0
    return tuple(array("f", [count / n_residues for count in totals]))


def likeliest_residues(match_bytes, int size):
    """Each node's most probable code (the first on ties), and its probability."""
    cdef const float[::1] match = as_floats(match_bytes)
    cdef Py_ssize_t k, a, best, n_nodes = match.shape[0] // size
    codes, probabilities = bytearray(n_nodes), array("f", [0.0]) * n_nodes
    cdef unsigned char[::1] code = codes
    cdef float[::1] probability = probabilities
    for k in range(n_nodes):
        best = 0
        for a in range(1, size):
            if match[k * size + a] > match[k * size + best]:
                best = a
        code[k], probability[k] = best, match[k * size + best]
    return bytes(codes), probabilities


def relative_entropies(match_bytes, background):
    """Each node's divergence from the background, in bits."""
    cdef const float[::1] match = as_floats(match_bytes), expected = array("f", background)
    cdef Py_ssize_t k, a, size = expected.shape[0], n_nodes = match.shape[0] // size
    cdef double p
    result = array("d", [0.0]) * n_nodes
    cdef double[::1] bits = result
    with nogil:
        for k in range(n_nodes):
            for a in range(size):
                p = match[k * size + a]
                if p > 0:
                    bits[k] += p * log2(p / expected[a])
    return result


def max_length(transition_bytes, double tail_mass, Py_ssize_t limit):
    """The least n ≥ 3 that all but `tail_mass` of the sampled sequences fit in, at most `limit`.

    Row n holds the probability of being in each state with n residues emitted, starting from
    match state 1. Nodes whose probability is negligible beside the tail are left out, so the
    work is a band around the diagonal.
    """
    cdef const float[::1] transitions = as_floats(transition_bytes)
    cdef Py_ssize_t n_nodes = transitions.shape[0] // N_TRANSITIONS - 1
    cdef Py_ssize_t n, k, first = 1, last = 1
    cdef double[::1] cells = array("d", [0.0]) * (N_STATES * (n_nodes + 2))
    cdef double negligible = tail_mass * 1e-20, finished = 0, running
    cdef double entering, deleting, match, insert
    cdef double* cell
    cdef const float* t

    for n in range(1, limit):
        entering, deleting, running = n == 1, 0, 0
        k = first
        while k <= n_nodes and (k <= last or entering + deleting > negligible):
            cell, t = &cells[k * N_STATES], &transitions[k * N_TRANSITIONS]
            match, insert = entering, cell[MATCH] * t[MI] + cell[INSERT] * t[II]
            entering = cell[MATCH] * t[MM] + cell[INSERT] * t[IM] + cell[DELETE] * t[DM]
            cell[MATCH], cell[INSERT], cell[DELETE] = match, insert, deleting
            if k == n_nodes:
                running += match + deleting
                finished += match + deleting
            else:
                running += insert + match * (1 - t[MD]) + deleting * (1 - t[DD])
            deleting = match * t[MD] + deleting * t[DD]
            k += 1
        last = k - 1
        while first < last and _mass(&cells[first * N_STATES]) < negligible:
            first += 1
        if n >= 3 and running <= tail_mass * (running + finished):
            return n
        PyErr_CheckSignals()
    return limit


cdef inline double _mass(const double* cell) noexcept nogil:
    return cell[MATCH] + cell[INSERT] + cell[DELETE]
