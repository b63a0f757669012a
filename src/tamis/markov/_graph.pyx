"""The lattice of any topology, at a cost that follows its number of edges.

Row t holds every state after t symbols, then Begin and End. An emitting state draws on row t - 1;
a silent state draws on row t, in topological order. Begin is 1 in row 0 only, and End is reached
from the last row only. Sums use `Wide` numbers, so nothing underflows; Viterbi uses logarithms.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, M_LN2
from libc.stdint cimport int32_t, int64_t, uint8_t

from tamis.markov._lattice cimport Chunk, Lattice, Table
from tamis.markov._wide cimport Wide, narrowed, normalised, times, wide_log, wide_zero


cdef struct Edge:
    Wide probability
    double log_probability
    int32_t node  # the far end
    int32_t index  # in the topology


EDGE = np.dtype(
    [("fraction", "f8"), ("exponent", "f8"), ("log", "f8"), ("node", "i4"), ("index", "i4")]
)

cdef enum:  # the edges out of a node are grouped by their target
    TO_EMITTING, TO_SILENT, TO_END, N_GROUPS


cdef inline Wide gather(const Edge* edge, const Edge* stop, const Wide* values) noexcept nogil:
    """The sum of probability * value over some edges; not normalised."""
    cdef Wide total = Wide(0, -DBL_MAX)
    cdef Py_ssize_t k
    for k in range(stop - edge):
        total.exponent = max(
            total.exponent, edge[k].probability.exponent + values[edge[k].node].exponent
        )
    for k in range(stop - edge):
        total.fraction += narrowed(times(edge[k].probability, values[edge[k].node]), total.exponent)
    return total


cdef class Graph(Lattice):
    cdef readonly object incoming, first_incoming
    """The edges into each node, as records of type EDGE, and where each node's begin."""
    cdef object outgoing
    cdef const Edge* into
    cdef const Edge* out_of
    cdef const int64_t[::1] first_into, first_out_of
    cdef const int32_t[::1] emitting, silent
    cdef const uint8_t[::1] is_silent
    cdef int32_t begin, end
    cdef size_t n_edges

    def __init__(self, topology):
        n = topology.n_states
        self.n_states, self.row_size = n, 2 * (n + 2)
        self.begin, self.end, self.n_edges = topology.begin, topology.end, len(topology.sources)
        self.emitting = np.flatnonzero(~topology.is_silent).astype(np.int32)
        self.silent = topology.silent_order.astype(np.int32)
        self.is_silent = np.append(topology.is_silent, [False, False]).view(np.uint8)

        # With no end state a path stops, at no cost, where it emitted its last symbol.
        stops = np.append(self.emitting, self.begin)[:0 if topology.has_end else None]
        sources = np.append(topology.sources, stops)
        targets = np.append(topology.targets, np.full(len(stops), self.end))
        probabilities = np.append(topology.probabilities, np.ones(len(stops)))
        self.n_counts, self.work_per_row = len(sources), 16 * (len(sources) + n)

        edges = np.empty(len(sources), EDGE)
        edges["fraction"], edges["exponent"] = np.frexp(probabilities)
        edges["log"], edges["index"] = np.log(probabilities), np.arange(len(sources))
        groups = np.where(targets == self.end, TO_END, np.asarray(self.is_silent)[targets])
        self.incoming, self.first_incoming = _grouped(edges, sources, targets, n + 2)
        self.first_into = self.first_incoming
        self.outgoing, self.first_out_of = _grouped(
            edges, targets, sources * N_GROUPS + groups, (n + 1) * N_GROUPS
        )
        self.into, self.out_of = first_edge(self.incoming), first_edge(self.outgoing)

    def sum_table(self, log_emissions):
        cdef Table table = Table((len(log_emissions), self.row_size))
        cells = table.array[:, :2 * self.n_states]
        with np.errstate(invalid="ignore", over="ignore"):
            bits = log_emissions / M_LN2
            cells[:, 1::2] = np.floor(bits)
            cells[:, ::2] = np.nan_to_num(np.exp2(bits - cells[:, 1::2]))
        return table

    def max_table(self, log_emissions):
        return Table((len(log_emissions), self.n_states), values=log_emissions)

    def edge_counts(self, counts):
        return counts[:self.n_edges]

    def forward_rows(self, Table emissions, const int32_t[::1] codes):
        """The logarithms of rows 0 to T; likewise `backward_rows` and `viterbi_rows`."""
        cdef double[:, ::1] table = np.empty((len(codes) + 1, self.n_states + 2))
        cdef Table scratch = Table((2, self.row_size))
        cdef Wide* row = <Wide*>scratch.data
        cdef Wide* other = row + self.n_states + 2
        cdef Py_ssize_t t
        self.begin_sum(<double*>row)
        self.store_logs(row, &table[0, 0])
        for t in range(len(codes)):
            row, other = other, row
            self.step_sum(other, self.emission_row(emissions.data, codes[t]), row)
            self.store_logs(row, &table[t + 1, 0])
            PyErr_CheckSignals()
        return table.base

    def backward_rows(self, Table emissions, const int32_t[::1] codes):
        cdef double[:, ::1] table = np.empty((len(codes) + 1, self.n_states + 2))
        cdef Table scratch = Table((2, self.row_size))
        cdef Wide* ahead = <Wide*>scratch.data
        cdef Wide* row = ahead + self.n_states + 2
        cdef Py_ssize_t t
        self.clear(ahead)
        self.clear(row)
        ahead[self.end] = Wide(1, 0)
        for t in reversed(range(len(codes) + 1)):
            self.step_back(ahead, row, NULL, NULL)
            self.store_logs(row, &table[t, 0])
            if t:
                self.emit_back(ahead, row, self.emission_row(emissions.data, codes[t - 1]))
            PyErr_CheckSignals()
        return table.base

    def viterbi_rows(self, Table log_emissions, const int32_t[::1] codes):
        cdef double[:, ::1] table = np.empty((len(codes) + 1, self.n_states + 2))
        cdef const double* emission
        cdef Py_ssize_t t
        self.begin_max(&table[0, 0])
        for t in range(len(codes)):
            emission = log_emissions.data + codes[t] * self.n_states
            self.step_max(&table[t, 0], emission, INFINITY, &table[t + 1, 0])
            PyErr_CheckSignals()
        return table.base

    def best_prefix(self, const double[:, ::1] viterbi_rows, Py_ssize_t row, int32_t node):
        """The best way into a node from `row`, backwards: (position in `incoming`, row) pairs."""
        cdef const Edge* edge
        steps = []
        while node != self.begin:
            edge = self.best_edge(&viterbi_rows[row, 0], node)
            steps += [edge - self.into, row]
            node = edge.node
            row -= not self.is_silent[node]
        return np.array(steps, dtype=np.intp).reshape(-1, 2)

    def silent_route(self, int32_t source, int32_t target):
        """The silent states on the best way between two nodes; None if there is no way."""
        cdef double[::1] scores = np.full(self.n_states + 2, -INFINITY)
        cdef int32_t node
        cdef const Edge* edge
        scores[source] = 0
        for node in self.silent:
            if node != source:
                scores[node] = self.best_score(&scores[0], node)
        route = []
        while (edge := self.best_edge(&scores[0], target)) != NULL:
            if edge.node == source:
                return route[::-1]
            target = edge.node
            route.append(target)
        return None

    # Forward and Backward

    cdef inline const Wide* emission_row(self, const double* table, int32_t code) noexcept nogil:
        return <const Wide*>(table + code * self.row_size)

    cdef inline Wide inflow(self, const Wide* row, int32_t node) noexcept nogil:
        return gather(self.into + self.first_into[node], self.into + self.first_into[node + 1], row)

    cdef void clear(self, Wide* row) noexcept nogil:
        cdef size_t node
        for node in range(self.n_states + 2):
            row[node] = wide_zero()

    cdef void store_logs(self, const Wide* row, double* logs) noexcept nogil:
        cdef size_t node
        for node in range(self.n_states + 2):
            logs[node] = wide_log(row[node])

    cdef void close_sum(self, Wide* row) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(len(self.silent)):
            row[self.silent[k]] = normalised(self.inflow(row, self.silent[k]))

    cdef void step_sum(self, const Wide* before, const Wide* emission, Wide* row) noexcept nogil:
        cdef Py_ssize_t k
        cdef int32_t state
        for k in range(len(self.emitting)):
            state = self.emitting[k]
            row[state] = normalised(times(self.inflow(before, state), emission[state]))
        row[self.begin] = row[self.end] = wide_zero()
        self.close_sum(row)

    cdef void begin_sum(self, double* row) noexcept nogil:
        self.clear(<Wide*>row)
        (<Wide*>row)[self.begin] = Wide(1, 0)
        self.close_sum(<Wide*>row)

    cdef double advance_sum(self, Chunk* chunk, double floor) noexcept nogil:
        cdef size_t t
        for t in range(chunk.length):
            self.step_sum(
                <Wide*>(chunk.rows + t * self.row_size),
                self.emission_row(chunk.emissions, chunk.codes[t]),
                <Wide*>(chunk.rows + (t + 1) * self.row_size),
            )
        return 0

    cdef Wide total(self, Chunk* chunk) noexcept nogil:
        return normalised(self.inflow(<Wide*>(chunk.rows + chunk.length * self.row_size), self.end))

    cdef double finish_sum(self, Chunk* chunk, double floor) noexcept nogil:
        return wide_log(self.total(chunk))

    cdef inline Wide outflow(
        self, const Wide* ahead, int32_t node, const Wide* forward, double* counts
    ) noexcept nogil:
        cdef int last_group = TO_END if ahead[self.end].fraction else TO_SILENT
        cdef const Edge* first = self.out_of + self.first_out_of[node * N_GROUPS]
        cdef const Edge* stop = self.out_of + self.first_out_of[node * N_GROUPS + last_group + 1]
        cdef const Edge* edge = first
        if counts and forward[node].fraction:
            while edge < stop:
                counts[edge.index] += narrowed(
                    times(forward[node], times(edge.probability, ahead[edge.node])), 0
                )
                edge += 1
        return normalised(gather(first, stop, ahead))

    cdef void step_back(
        self, Wide* ahead, Wide* row, const Wide* forward, double* counts
    ) noexcept nogil:
        """Fill a Backward row. `ahead` holds what follows an edge into each emitting state."""
        cdef Py_ssize_t k
        cdef int32_t state
        for k in reversed(range(len(self.silent))):
            state = self.silent[k]
            row[state] = ahead[state] = self.outflow(ahead, state, forward, counts)
        for k in range(len(self.emitting)):
            row[self.emitting[k]] = self.outflow(ahead, self.emitting[k], forward, counts)

    cdef void emit_back(self, Wide* ahead, const Wide* row, const Wide* emission) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(len(self.emitting)):
            ahead[self.emitting[k]] = times(row[self.emitting[k]], emission[self.emitting[k]])
        ahead[self.end] = wide_zero()

    cdef void begin_backward(self, Chunk* chunk, double* beta, double* counts) noexcept nogil:
        cdef Wide total = self.total(chunk)
        self.clear(<Wide*>beta)
        (<Wide*>beta)[self.end] = Wide(1 / total.fraction, -total.exponent)

    cdef void retreat(self, Chunk* chunk, double* beta, double* counts) noexcept nogil:
        cdef Wide* ahead = <Wide*>beta
        cdef Wide* row = <Wide*>(beta + self.row_size)
        cdef const Wide* forward
        cdef double* posteriors
        cdef size_t t, state
        for t in reversed(range(chunk.length)):
            forward = <Wide*>(chunk.rows + (t + 1) * self.row_size)
            posteriors = chunk.posteriors + t * self.row_size
            self.step_back(ahead, row, forward, counts)
            for state in range(self.n_states):
                posteriors[state] = (
                    0 if self.is_silent[state] else narrowed(times(forward[state], row[state]), 0)
                )
            self.emit_back(ahead, row, self.emission_row(chunk.emissions, chunk.codes[t]))
        if chunk.is_first:
            self.step_back(ahead, row, <Wide*>chunk.rows, counts)
            self.outflow(ahead, self.begin, <Wide*>chunk.rows, counts)

    # Viterbi

    cdef inline const Edge* best_edge(self, const double* row, int32_t node) noexcept nogil:
        """The best edge into a node, or NULL. Ties go as in `Dense`: to the last, except at End."""
        cdef const Edge* best = NULL
        cdef double score, top = -DBL_MAX
        cdef int64_t k
        for k in range(self.first_into[node], self.first_into[node + 1]):
            score = row[self.into[k].node] + self.into[k].log_probability
            if score > top or (score == top and node != self.end):
                best, top = self.into + k, score
        return best

    cdef inline double best_score(self, const double* row, int32_t node) noexcept nogil:
        cdef double top = -INFINITY
        cdef int64_t k
        for k in range(self.first_into[node], self.first_into[node + 1]):
            top = max(top, row[self.into[k].node] + self.into[k].log_probability)
        return top

    cdef int32_t emitter_before(self, const double* row, int32_t node) noexcept nogil:
        node = self.best_edge(row, node).node
        while self.is_silent[node]:
            node = self.best_edge(row, node).node
        return node

    cdef void close_max(self, double* row) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(len(self.silent)):
            row[self.silent[k]] = self.best_score(row, self.silent[k])

    cdef void step_max(
        self, const double* before, const double* emission, double beam, double* row
    ) noexcept nogil:
        """Scores are pushed along the edges, so that pruned states cost one comparison."""
        cdef size_t n = self.n_states, node
        cdef double score, top = -INFINITY
        cdef const Edge* edge
        cdef int64_t k
        for node in range(n + 2):
            row[node] = -INFINITY
        for node in range(n + 1):
            if (score := before[node]) > -INFINITY:
                for k in range(
                    self.first_out_of[node * N_GROUPS + TO_EMITTING],
                    self.first_out_of[node * N_GROUPS + TO_SILENT],
                ):
                    edge = self.out_of + k
                    row[edge.node] = max(row[edge.node], score + edge.log_probability)
        for node in range(n):
            row[node] += emission[node]
        if beam < INFINITY:
            for node in range(n):
                if row[node] > top:
                    top = row[node]
            for node in range(n):
                row[node] = row[node] if row[node] >= top - beam else -INFINITY
        self.close_max(row)

    cdef void begin_max(self, double* row) noexcept nogil:
        cdef size_t node
        for node in range(self.n_states + 2):
            row[node] = -INFINITY
        row[self.begin] = 0
        self.close_max(row)

    cdef void advance_max(self, Chunk* chunk, double beam) noexcept nogil:
        cdef size_t t
        for t in range(chunk.length):
            self.step_max(
                chunk.rows + t * self.row_size,
                chunk.emissions + chunk.codes[t] * self.n_states,
                beam,
                chunk.rows + (t + 1) * self.row_size,
            )

    cdef double finish_max(self, Chunk* chunk, int32_t* state) noexcept nogil:
        cdef const double* row = chunk.rows + chunk.length * self.row_size
        cdef double score = self.best_score(row, self.end)
        if score > -INFINITY:
            state[0] = self.emitter_before(row, self.end)
        return score

    cdef int32_t best_state(self, const double* row) noexcept nogil:
        cdef int32_t best = self.emitting[0]
        cdef Py_ssize_t k
        for k in range(len(self.emitting)):
            if row[self.emitting[k]] > row[best]:
                best = self.emitting[k]
        return best if row[best] > -INFINITY else -1

    cdef int32_t trace(self, Chunk* chunk, int32_t state) noexcept nogil:
        cdef size_t t
        for t in reversed(range(chunk.length)):
            chunk.path[t] = state
            state = self.emitter_before(chunk.rows + t * self.row_size, state)
        return state


def _grouped(edges, far_ends, keys, n_keys):
    """Edges in order of key and far end, and the position at which each key's edges begin."""
    order = np.lexsort((far_ends, keys))
    grouped = edges[order]
    grouped["node"] = far_ends[order]
    return grouped, np.searchsorted(keys[order], np.arange(n_keys + 1)).astype(np.int64)


cdef const Edge* first_edge(edges) except NULL:
    cdef const uint8_t[::1] raw = edges.view(np.uint8)
    return <const Edge*>&raw[0]
