"""Forward, Backward and posteriors, cell by cell, for any model and any length.

Rows are indexed [position, node, state]. Each cell has an exponent of its own, so that nothing
underflows and zeros stay exact, with no logarithm in the loop. In local mode node 0 is
the flank: its insert state emits the background, and its silent delete state, which also collects
the ends of hits, chooses between that and a new hit.
"""

from libc.stdint cimport int32_t

from tamis.core._buffer cimport Buffer, release, reserve
from tamis.core._isa cimport flush_subnormals, set_float_mode
from tamis.family._tables cimport DELETE, INSERT, MATCH, Tables
from tamis.markov._wide cimport Wide, narrowed, normalised, times, wide_zero


cdef Wide ZERO = wide_zero(), ONE = Wide(1, 0)
cdef double BELOW_ALL = -1e300  # an exponent from which that of zero can be subtracted


cdef inline Wide scaled(Wide a, double factor) noexcept nogil:
    return normalised(Wide(a.fraction * factor, a.exponent))


cdef inline Wide plus(Wide a, Wide b) noexcept nogil:
    cdef double top = max(a.exponent, b.exponent, BELOW_ALL)
    return normalised(Wide(narrowed(a, top) + narrowed(b, top), top))


cdef inline Wide term(Wide a, double factor) noexcept nogil:
    return Wide(a.fraction * factor, a.exponent) if factor else ZERO


cdef inline Wide dot(const Wide* cells, const double* t, int stride, double factor) noexcept nogil:
    """factor × the sum of three cells, each times a transition."""
    cdef Wide a = term(cells[0], t[0]), b = term(cells[1], t[stride])
    cdef Wide c = term(cells[2], t[2 * stride])
    cdef double top = max(a.exponent, b.exponent, c.exponent, BELOW_ALL)
    return normalised(Wide((narrowed(a, top) + narrowed(b, top) + narrowed(c, top)) * factor, top))


cdef inline double share(Wide forward, Wide backward, Wide inverse_total) noexcept nogil:
    return narrowed(times(times(forward, backward), inverse_total), 0)


cdef class Recurrences:
    """The steps from row to row for one sequence. `local` is None, or (stay, entry)."""

    cdef Tables tables
    cdef const double* t
    cdef Py_ssize_t n_nodes
    cdef bint is_local
    cdef double stay, entry
    cdef Buffer scratch

    def __init__(self, Tables tables, local):
        self.tables, self.t, self.n_nodes = tables, &tables.transitions[0, 0, 0], tables.n_nodes
        self.is_local = local is not None
        if self.is_local:
            self.stay, self.entry = local
        reserve(&self.scratch, 2 * (self.n_nodes + 1) * sizeof(double))

    def __dealloc__(self):
        release(&self.scratch)

    def start(self, Wide[:, ::1] row):
        """Fill Forward's row 0."""
        cdef Py_ssize_t k
        row[:, :] = ZERO
        if self.is_local:
            row[0, <int>DELETE] = ONE
            return
        row[0, <int>MATCH] = ONE
        for k in range(self.n_nodes):
            row[k + 1, <int>DELETE] = dot(&row[k, 0], self.t + 9 * k + DELETE, 3, 1)

    def total(self, const Wide[:, ::1] row):
        """The fraction and exponent of the sequence's odds, from Forward's last row."""
        cdef Wide odds = row[0, <int>DELETE]
        if not self.is_local:
            odds = dot(&row[self.n_nodes, 0], self.t + 9 * self.n_nodes + MATCH, 3, 1)
        return odds.fraction, odds.exponent

    def finish(self, Wide[:, ::1] row):
        """Fill Backward's last row."""
        cdef Py_ssize_t k, state
        row[:, :] = ZERO
        if self.is_local:
            row[1:, <int>MATCH] = ONE
            row[0, 1:] = ONE
            return
        for state in range(3):
            row[self.n_nodes, state] = scaled(ONE, self.t[9 * self.n_nodes + 3 * state + MATCH])
        for k in reversed(range(self.n_nodes)):
            for state in range(3):
                row[k, state] = scaled(row[k + 1, <int>DELETE], self.t[9 * k + 3 * state + DELETE])

    def forward(self, const int32_t[::1] codes, Wide[:, :, ::1] rows):
        """Fill a row for each code, after row 0."""
        cdef Py_ssize_t i
        cdef unsigned long long mode
        with nogil:
            mode = flush_subnormals()
            for i in range(codes.shape[0]):
                self.forward_row(codes[i], &rows[i, 0, 0], &rows[i + 1, 0, 0])
            set_float_mode(mode)

    def backward(self, const int32_t[::1] codes, Wide[:, :, ::1] rows):
        """Fill a row for each code, before the row that follows the last code."""
        cdef Py_ssize_t i
        cdef unsigned long long mode
        with nogil:
            mode = flush_subnormals()
            for i in reversed(range(codes.shape[0])):
                self.backward_row(codes[i], &rows[i + 1, 0, 0], &rows[i, 0, 0])
            set_float_mode(mode)

    cdef void forward_row(self, int32_t code, const Wide* above, Wide* row) noexcept nogil:
        cdef const double* odds = self.tables.row(code, <double*>self.scratch.data)
        cdef const double* t = self.t
        cdef Wide match, exits = ZERO, entering = scaled(above[DELETE], self.entry)
        cdef Py_ssize_t k
        row[MATCH] = row[DELETE] = ZERO
        row[INSERT] = ZERO if self.is_local else dot(above, t + INSERT, 3, odds[1])
        for k in range(1, self.n_nodes + 1):
            match = dot(above + 3 * (k - 1), t + 9 * (k - 1) + MATCH, 3, odds[2 * k])
            if self.is_local:
                match = plus(match if k > 1 else ZERO, scaled(entering, odds[2 * k]))
                exits = plus(exits, match)
            row[3 * k + MATCH] = match
            row[3 * k + INSERT] = dot(above + 3 * k, t + 9 * k + INSERT, 3, odds[2 * k + 1])
            row[3 * k + DELETE] = dot(row + 3 * (k - 1), t + 9 * (k - 1) + DELETE, 3, 1)
        if self.is_local:
            row[3 * self.n_nodes + INSERT] = ZERO
            row[INSERT] = scaled(above[DELETE], self.stay * self.tables.flank[code])
            row[DELETE] = plus(row[INSERT], exits)

    cdef void backward_row(self, int32_t code, const Wide* below, Wide* row) noexcept nogil:
        cdef const double* odds = self.tables.row(code, <double*>self.scratch.data)
        cdef Wide flank = ZERO
        cdef Wide[3] onward
        cdef Py_ssize_t k, state
        if self.is_local:
            for k in range(1, self.n_nodes + 1):
                flank = plus(flank, scaled(below[3 * k + MATCH], odds[2 * k] * self.entry))
            flank = plus(flank, scaled(below[INSERT], self.stay * self.tables.flank[code]))
        for k in reversed(range(self.n_nodes + 1)):
            self.look_onward(k, odds, row, below, onward)
            for state in range(3):
                row[3 * k + state] = dot(onward, self.t + 9 * k + 3 * state, 1, 1)
            if self.is_local:
                row[3 * k + MATCH] = plus(row[3 * k + MATCH], flank)
        if self.is_local:
            row[MATCH], row[INSERT], row[DELETE] = ZERO, flank, flank

    cdef inline void look_onward(
        self, Py_ssize_t k, const double* odds, const Wide* row, const Wide* below, Wide* onward
    ) noexcept nogil:
        """Backward's values for the three ways out of node k, emissions included."""
        onward[MATCH] = onward[DELETE] = ZERO
        onward[INSERT] = scaled(below[3 * k + INSERT], odds[2 * k + 1])
        if k < self.n_nodes:
            onward[MATCH] = scaled(below[3 * (k + 1) + MATCH], odds[2 * (k + 1)])
            onward[DELETE] = row[3 * (k + 1) + DELETE]

    def add_transitions(
        self,
        const int32_t[::1] codes,
        const Wide[:, :, ::1] forward,
        const Wide[:, :, ::1] backward,
        tuple total,
        double[:, :, ::1] counts,
    ):
        """Add the expected uses of the global transitions that leave the row before each code."""
        cdef Wide inverse = Wide(1 / total[0], -total[1])
        cdef Wide[3] onward
        cdef const double* odds
        cdef Py_ssize_t i, k, state, to
        cdef unsigned long long mode
        with nogil:
            mode = flush_subnormals()
            for i in range(codes.shape[0]):
                odds = self.tables.row(codes[i], <double*>self.scratch.data)
                for k in range(self.n_nodes + 1):
                    if is_negligible(&forward[i, k, 0], &backward[i, k, 0], inverse):
                        continue
                    self.look_onward(k, odds, &backward[i, 0, 0], &backward[i + 1, 0, 0], onward)
                    for state in range(3):
                        for to in range(3):
                            counts[k, state, to] += share(
                                scaled(forward[i, k, state], self.t[9 * k + 3 * state + to]),
                                onward[to],
                                inverse,
                            )
            set_float_mode(mode)


cdef inline bint is_negligible(const Wide* forward, const Wide* backward, Wide by) noexcept nogil:
    """Whether no path that counts in double precision passes through a node."""
    return by.exponent + max(
        forward[MATCH].exponent + backward[MATCH].exponent,
        forward[INSERT].exponent + backward[INSERT].exponent,
        forward[DELETE].exponent + backward[DELETE].exponent,
    ) < -64


def add_posteriors(
    const Wide[:, :, ::1] forward,
    const Wide[:, :, ::1] backward,
    tuple total,
    const Py_ssize_t[::1] slots,
    double[:, :, ::1] sums,
):
    """Add the posteriors of row i to `sums[slots[i]]`, for as many states as that has room for."""
    cdef Wide inverse = Wide(1 / total[0], -total[1])
    cdef Py_ssize_t i, k, state
    with nogil:
        for i in range(slots.shape[0]):
            for k in range(sums.shape[1]):
                for state in range(sums.shape[2]):
                    sums[slots[i], k, state] += share(
                        forward[i, k, state], backward[i, k, state], inverse
                    )
