# kernels: markov
"""The lattice of a model with many transitions and no silent state, on the vector kernels."""

import numpy as np

from libc.math cimport INFINITY, M_LN2, NAN, log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tamis.core._isa cimport active_isa
from tamis.markov._lattice cimport Chunk, Lattice, Table


cdef extern from "kernels/markov/kernels.h" nogil:
    const double BACKWARD_UNIT

    struct dense_model:
        size_t n_states
        const double* start
        const double* matrix
        const double* transposed
        const double* diagonal
        const double* reach
        const double* level

    struct markov_kernels:
        size_t row_multiple
        int64_t (*forward)(const dense_model*, const Chunk*, double) noexcept nogil
        void (*backward)(const dense_model*, const Chunk*, double*) noexcept nogil
        void (*count)(const dense_model*, const Chunk*, double*) noexcept nogil
        void (*viterbi)(const dense_model*, const Chunk*) noexcept nogil
        int32_t (*trace)(const dense_model*, const Chunk*, int32_t) noexcept nogil

    const markov_kernels* markov_kernels_for(int isa)


cdef double SMALLEST = np.finfo(float).tiny


cdef class Dense(Lattice):
    """Parameters and counts are laid out alike: the square matrix, a start row and an end row."""

    cdef const markov_kernels* kernels
    cdef dense_model sums, logs
    cdef const double* end
    cdef const double* log_end
    cdef list tables
    cdef object cells, factors
    cdef bint is_lossy

    def __init__(self, topology):
        self.kernels = markov_kernels_for(active_isa())
        n, multiple = topology.n_states, self.kernels.row_multiple
        size = (n + multiple - 1) // multiple * multiple
        self.n_states, self.row_size, self.n_counts = n, size, (size + 2) * size
        self.work_per_row, self.may_underflow = n * n + 32, True

        sources, targets, probabilities = topology.sources, topology.targets, topology.probabilities
        is_start, is_end = sources == topology.begin, targets == topology.end
        rows = np.where(is_end, size + 1, np.where(is_start, size, sources))
        self.cells = rows * size + np.where(is_end, sources, targets)
        self.factors = np.where(is_start | is_end, 1.0, probabilities)
        self.is_lossy = probabilities.min() < SMALLEST
        parameters = np.zeros((size + 2, size))
        parameters[size + 1, :n] = not topology.has_end
        parameters.flat[self.cells] = probabilities
        self.tables = []
        self.end = self.lay_out(&self.sums, parameters)
        with np.errstate(divide="ignore"):
            self.log_end = self.lay_out(&self.logs, np.log(parameters))
            self.bound_sources(parameters[:size])

    cdef const double* lay_out(self, dense_model* model, parameters) except NULL:
        cdef size_t size = self.row_size
        cdef Table table = Table(parameters.shape, values=parameters)
        cdef Table transposed = Table((size, size), values=parameters[:size].T)
        self.tables += [table, transposed]
        model.n_states, model.matrix, model.transposed = self.n_states, table.data, transposed.data
        model.start = table.data + size * size
        return model.start + size

    cdef bound_sources(self, matrix):
        """Off the diagonal, log A_ij <= reach_i + level_j."""
        cdef size_t size = self.row_size
        others = matrix * ~np.eye(size, dtype=bool)
        level = np.log(others.sum(axis=0))
        reach = (np.log(others) - np.where(level > -INFINITY, level, 0)).max(axis=1)
        bounds = np.array([np.log(matrix.diagonal()), reach, level])
        cdef Table table = Table((3, size), values=bounds)
        self.tables.append(table)
        self.logs.diagonal = table.data
        self.logs.reach, self.logs.level = table.data + size, table.data + 2 * size

    def sum_table(self, log_emissions):
        emissions = np.exp(log_emissions)
        is_lossy = self.is_lossy or ((emissions < SMALLEST) & (log_emissions > -INFINITY)).any()
        return Table((len(emissions), self.row_size), 0.0, emissions, is_lossy)

    def max_table(self, log_emissions):
        return Table((len(log_emissions), self.row_size), -INFINITY, log_emissions)

    def edge_counts(self, counts):
        return counts[self.cells] * self.factors / BACKWARD_UNIT

    cdef void begin_sum(self, double* row) noexcept nogil:
        memset(row, 0, 8 * self.row_size)

    cdef double advance_sum(self, Chunk* chunk, double floor) noexcept nogil:
        return M_LN2 * self.kernels.forward(&self.sums, chunk, floor)

    cdef double finish_sum(self, Chunk* chunk, double floor) noexcept nogil:
        return log(self.ending(chunk) + floor) if chunk.length else NAN

    cdef inline double ending(self, Chunk* chunk) noexcept nogil:
        cdef const double* row = chunk.rows + chunk.length * self.row_size
        cdef double total = 0
        cdef size_t state
        for state in range(self.n_states):
            total += row[state] * self.end[state]
        return total

    cdef void begin_backward(self, Chunk* chunk, double* beta, double* counts) noexcept nogil:
        cdef size_t size = self.row_size, state
        cdef double share = BACKWARD_UNIT / self.ending(chunk)
        for state in range(size):
            beta[state] = self.end[state] * share
        if counts:
            counts += (size + 1) * size
            for state in range(size):
                counts[state] += chunk.rows[chunk.length * size + state] * beta[state]

    cdef void retreat(self, Chunk* chunk, double* beta, double* counts) noexcept nogil:
        cdef size_t size = self.row_size, state
        self.kernels.backward(&self.sums, chunk, beta)
        if counts:
            self.kernels.count(&self.sums, chunk, counts)
            if chunk.is_first:
                for state in range(size):
                    counts[size * size + state] += chunk.posteriors[state] * BACKWARD_UNIT

    cdef void begin_max(self, double* row) noexcept nogil:
        memset(row, 0, 8 * self.row_size)  # read only by a trace whose result is not used

    cdef void advance_max(self, Chunk* chunk, double beam) noexcept nogil:
        self.kernels.viterbi(&self.logs, chunk)

    cdef double finish_max(self, Chunk* chunk, int32_t* state) noexcept nogil:
        cdef const double* row = chunk.rows + chunk.length * self.row_size
        cdef double best = -INFINITY
        cdef size_t last
        for last in range(self.n_states):
            if row[last] + self.log_end[last] > best:
                best, state[0] = row[last] + self.log_end[last], last
        return best if chunk.length else NAN

    cdef int32_t best_state(self, const double* row) noexcept nogil:
        cdef size_t state, best = 0
        for state in range(1, self.n_states):
            if row[state] > row[best]:
                best = state
        return <int32_t>best if row[best] > -INFINITY else -1

    cdef int32_t trace(self, Chunk* chunk, int32_t state) noexcept nogil:
        return self.kernels.trace(&self.logs, chunk, state)
