"""The paths that an alignment's rows take through a profile, and the counts along them."""

import numpy as np

from libc.stdint cimport uint8_t

from tamis.plan7._nodes cimport DD, DELETE, DM, II, IM, INSERT, MATCH, MD, MI, MM, N_TRANSITIONS
from tamis.plan7._pace cimport pace

# Indexed by the states at both ends. Repair leaves no step between an insert and a delete.
cdef int[3][3] TRANSITION = [[MM, MI, MD], [IM, II, IM], [DM, DM, DD]]


cdef class Tracer:
    """Reads rows of codes as paths, given the match columns.

    With `repair`, an insertion next to a deletion gives it a residue and makes it a match, since
    the model has no transition between the two.
    """

    cdef const uint8_t[:, ::1] codes
    cdef const uint8_t[::1] is_match
    cdef Py_ssize_t n_nodes
    cdef uint8_t gap, missing
    cdef bint repair
    # The current path, with room for the begin and end states around it.
    cdef uint8_t[::1] states, symbols
    cdef Py_ssize_t length, n_skipped_nodes

    def __init__(self, codes, is_match, alphabet, *, bint repair):
        self.codes, self.is_match = codes, is_match.view(np.uint8)
        self.n_nodes = np.count_nonzero(is_match)
        self.gap, self.missing, self.repair = alphabet.gap, alphabet.missing, repair
        self.states = np.full(len(is_match) + 2, MATCH, np.uint8)
        self.symbols = np.full(len(is_match) + 2, self.gap, np.uint8)

    cdef void trace(self, Py_ssize_t row) noexcept nogil:
        """Fill positions 1…length of `states` and `symbols`. Missing data gives no state."""
        cdef const uint8_t* code = &self.codes[row, 0]
        cdef const uint8_t* is_match = &self.is_match[0]
        cdef uint8_t* states = &self.states[0]
        cdef uint8_t* symbols = &self.symbols[0]
        cdef uint8_t state, gap = self.gap
        cdef Py_ssize_t column, start = 0, end = self.codes.shape[1], n = 0
        self.n_skipped_nodes = 0
        while start < end and code[start] == self.missing:
            self.n_skipped_nodes += is_match[start]
            start += 1
        while start < end and code[end - 1] == self.missing:
            end -= 1
        for column in range(start, end):
            if code[column] != gap:
                state = MATCH if is_match[column] else INSERT
            elif is_match[column]:
                state = DELETE
            else:
                continue
            if state + states[n] == INSERT + DELETE and self.repair:
                states[n] = MATCH
                if state == INSERT:
                    symbols[n] = code[column]
            else:
                n += 1
                states[n], symbols[n] = state, code[column]
        self.length = n
        states[n + 1] = MATCH

    def counts(self, const double[::1] weights):
        """Weighted counts of nodes 0…M: match and insert emissions by code, and transitions.

        They are summed in single precision and row order, as HMMER's are.
        """
        cdef Py_ssize_t row
        cdef size_t work = 0
        emitted = np.zeros((2, self.n_nodes + 1, self.missing + 1), np.float32)
        moved = np.zeros((self.n_nodes + 1, N_TRANSITIONS), np.float32)
        cdef float[:, :, ::1] emissions = emitted
        cdef float[:, ::1] transitions = moved
        with nogil:
            for row in range(self.codes.shape[0]):
                self.count_row(row, weights[row], emissions, transitions)
                pace(&work, self.codes.shape[1])
        return emitted[MATCH], emitted[INSERT], moved

    cdef void count_row(
        self, Py_ssize_t row, float weight, float[:, :, ::1] emissions, float[:, ::1] transitions
    ) noexcept nogil:
        self.trace(row)
        cdef const uint8_t* states = &self.states[0]
        cdef bint open_start = self.codes[row, 0] == self.missing
        cdef bint open_end = self.codes[row, self.codes.shape[1] - 1] == self.missing
        cdef Py_ssize_t at, node = self.n_skipped_nodes, start = open_start, end = self.length + 1
        # A fragment counts from its first match state up to, but not including, its last.
        cdef Py_ssize_t first_match = 1, last_match = self.length
        while states[first_match] != MATCH:
            first_match += 1
        while states[last_match] != MATCH:
            last_match -= 1
        if last_match and open_start:
            start = first_match
        if last_match and open_end:
            end = last_match
        for at in range(end):
            node += at > 0 and states[at] != INSERT
            if at < start:
                continue
            if states[at] != DELETE:
                emissions[states[at], node, self.symbols[at]] += weight
            if at < self.length or not open_end:
                transitions[node, TRANSITION[states[at]][states[at + 1]]] += weight

    def path(self, Py_ssize_t row, const uint8_t[::1] matched, const uint8_t[::1] inserted):
        """A row as aligned text over all nodes, by tables of letters for nodes and insertions."""
        cdef Py_ssize_t at, n_left = self.n_nodes
        self.trace(row)
        text = bytearray(self.length)
        cdef uint8_t[::1] letters = text
        for at in range(self.length):
            if self.states[at + 1] == INSERT:
                letters[at] = inserted[self.symbols[at + 1]]
            else:
                letters[at] = matched[self.symbols[at + 1]]
                n_left -= 1
        return "-" * self.n_skipped_nodes + text.decode() + "-" * (n_left - self.n_skipped_nodes)
