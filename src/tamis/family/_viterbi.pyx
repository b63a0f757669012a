"""The best path through a profile HMM, on tables of logs.

A byte per cell holds, two bits for each state, the state that came before it. Node 0 is the flank
in local mode, as in `_lattice`.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from tamis.family._tables cimport DELETE, INSERT, MATCH, Tables

import numpy as np


cdef enum:
    FLANK = 3
    CELLS_PER_SIGNAL_CHECK = 1 << 24


cdef struct Choice:
    double score
    int state


cdef inline Choice best_of(const double* cells, const double* t) noexcept nogil:
    """The best way from a node's three states; `t` points at the transition from M."""
    cdef double match = cells[MATCH] + t[0], insert = cells[INSERT] + t[3]
    cdef double delete = cells[DELETE] + t[6]
    cdef double emitting = max(match, insert)
    cdef int by_delete = delete > emitting
    return Choice(max(emitting, delete), 2 * by_delete + ((insert > match) & (1 - by_delete)))


def viterbi(Tables tables, const int32_t[::1] codes, local):
    """The best log-odds, and each token's emitting state: 2k for match k, 2k + 1 for insert k.

    `local` is None, or the logs of (stay, entry). The last result marks the tokens that open a hit.
    """
    cdef Py_ssize_t n_nodes = tables.n_nodes, length = codes.shape[0], i, k
    cdef bint is_local = local is not None
    cdef double stay = local[0] if is_local else 0, entry = local[1] if is_local else 0
    cdef double[:, :, ::1] rows = np.full((2, n_nodes + 1, 3), -np.inf)
    cdef double[::1] scratch = np.empty(2 * (n_nodes + 1))
    cdef uint8_t[:, ::1] origins = np.zeros((length + 1, n_nodes + 1), np.uint8)
    cdef int32_t[::1] exits = np.zeros(length + 1, np.int32)
    cdef const double* t = &tables.transitions[0, 0, 0]
    cdef const double* odds
    cdef double* row = &rows[0, 0, 0]
    cdef double* above = &rows[1, 0, 0]
    cdef Py_ssize_t check_period = CELLS_PER_SIGNAL_CHECK // n_nodes + 1
    cdef Choice last

    with nogil:
        if is_local:
            row[DELETE] = 0
        else:
            start_global(t, n_nodes, row, &origins[0, 0])
        for i in range(1, length + 1):
            row, above = above, row
            odds = tables.row(codes[i - 1], &scratch[0])
            advance(t, n_nodes, odds, above, row, &origins[i, 0], is_local, entry)
            if is_local:
                row[INSERT] = row[DELETE] = above[DELETE] + stay + tables.flank[codes[i - 1]]
                for k in range(1, n_nodes + 1):
                    if row[3 * k + MATCH] > row[DELETE]:
                        row[DELETE], exits[i] = row[3 * k + MATCH], k
            if i % check_period == 0:
                with gil:
                    PyErr_CheckSignals()
    last = Choice(row[DELETE], FLANK) if is_local else best_of(row + 3 * n_nodes, t + 9 * n_nodes)
    states, opens_hit = np.zeros(length, np.int32), np.zeros(length, np.uint8)
    if last.score > -INFINITY:
        trace_back(origins, exits, last.state, states, opens_hit)
    return last.score, states, opens_hit.view(bool)


cdef void start_global(
    const double* t, Py_ssize_t n_nodes, double* row, uint8_t* origins
) noexcept nogil:
    cdef Choice delete
    cdef Py_ssize_t k
    row[MATCH] = 0
    for k in range(1, n_nodes + 1):
        delete = best_of(row + 3 * (k - 1), t + 9 * (k - 1) + DELETE)
        row[3 * k + DELETE], origins[k] = delete.score, delete.state << 4


cdef inline void advance(
    const double* t, Py_ssize_t n_nodes, const double* odds, const double* above, double* row,
    uint8_t* origins, bint is_local, double entry,
) noexcept nogil:
    cdef Choice match, delete, insert = best_of(above, t + INSERT)
    cdef double entering = above[DELETE] + entry
    cdef Py_ssize_t k
    row[MATCH] = row[DELETE] = -INFINITY
    row[INSERT] = -INFINITY if is_local else insert.score + odds[1]
    origins[0] = insert.state << 2
    for k in range(1, n_nodes + 1):
        match = best_of(above + 3 * (k - 1), t + 9 * (k - 1) + MATCH)
        if is_local and (k == 1 or entering > match.score):
            match = Choice(entering, FLANK)
        insert = best_of(above + 3 * k, t + 9 * k + INSERT)
        delete = best_of(row + 3 * (k - 1), t + 9 * (k - 1) + DELETE)
        row[3 * k + MATCH] = match.score + odds[2 * k]
        row[3 * k + INSERT] = insert.score + odds[2 * k + 1]
        row[3 * k + DELETE] = delete.score
        origins[k] = match.state | insert.state << 2 | delete.state << 4


cdef trace_back(
    const uint8_t[:, ::1] origins, const int32_t[::1] exits, int state, int32_t[::1] states,
    uint8_t[::1] opens_hit,
):
    cdef Py_ssize_t i = states.shape[0], k = origins.shape[1] - 1
    cdef int before
    while i:
        if state == FLANK:
            if exits[i]:
                state, k = MATCH, exits[i]
            else:
                i -= 1
                states[i] = INSERT
            continue
        before = origins[i, k] >> 2 * state & 3
        if state != DELETE:
            i -= 1
            states[i], opens_hit[i] = 2 * k + state, before == FLANK
        k -= state != INSERT
        state = before
