"""A profile HMM as the dynamic programmes read it: odds, or their logs."""

from libc.string cimport memcpy


cdef class Tables:
    """Transitions, and for each token a row of emissions indexed by emitting state.

    A token has a dense row of its own, or else row 0 with a few `states` set to `values`.
    `flank` holds each token's emission by the background.
    """

    def __init__(self, transitions, dense_rows, row_of_code, starts, states, values, flank):
        self.n_nodes = len(transitions) - 1
        self.transitions, self.dense_rows, self.row_of_code = transitions, dense_rows, row_of_code
        self.starts, self.states, self.values, self.flank = starts, states, values, flank

    cdef const double* row(self, int32_t code, double* scratch) noexcept nogil:
        cdef const double* dense = &self.dense_rows[self.row_of_code[code], 0]
        cdef int64_t entry
        if self.row_of_code[code] or self.starts[code] == self.starts[code + 1]:
            return dense
        memcpy(scratch, dense, self.dense_rows.shape[1] * sizeof(double))
        for entry in range(self.starts[code], self.starts[code + 1]):
            scratch[self.states[entry]] = self.values[entry]
        return scratch
