from libc.stdint cimport int32_t, uint8_t, uint32_t

from tamis.core._buffer cimport Buffer
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._kernels cimport Flanks, Model
from tamis.engine._library cimport Workspace

cdef enum:
    N_SAMPLES = 200


cdef struct Segment:
    # One pass of a sampled path through the model, from its first match to its last.
    int32_t first_residue, last_residue, first_node, last_node
    int32_t sample


cdef struct Choice:
    # A draw below limits[n], and no earlier one, takes candidate n.
    int32_t cell
    uint32_t limits[3]


cdef class Sampler:
    cdef Workspace work
    cdef ForwardMatrix matrix
    cdef Buffer segments, choices, flank_limits, exit_sums, exit_groups, odds_sums, mean_odds
    cdef Py_ssize_t exit_rows[256]
    cdef int quarter
    cdef bint has_other_codes
    cdef uint32_t random_state

    cdef int sample(self, const uint8_t*, Py_ssize_t, Flanks, uint32_t, float*) except -1 nogil
    cdef int start(self) except -1 nogil
    cdef Py_ssize_t sample_segment(self, Py_ssize_t i, int sample) except -1 nogil
    cdef const float* exit_totals(self, Py_ssize_t i) except NULL nogil
    cdef int choose_exit(self, Py_ssize_t i) except -1 nogil
    cdef int weigh(self, Choice* choice, int state, Py_ssize_t i, int node) except -1 nogil
    cdef const float* row(self, Py_ssize_t i) except NULL nogil


cdef inline void extend_odds(const Model* model, float* odds) noexcept nogil:
    """Give each degenerate code the mean odds of its members, and non-residues odds of 1."""
    cdef int code, a, n_members
    cdef uint32_t members
    for code in range(model.n_canonical, model.n_codes):
        members, odds[code], n_members, a = model.members[code], 0, 0, 0
        while members:
            if members & 1:
                odds[code] += odds[a]
                n_members += 1
            members >>= 1
            a += 1
        odds[code] = odds[code] / n_members if n_members else 1
