# kernels: family
"""Forward on the vector kernels, in steps short enough for Ctrl-C."""

from libc.stdint cimport int32_t

from tamis.core._buffer cimport Buffer, release, reserve
from tamis.core._isa cimport active_isa, flush_subnormals, set_float_mode
from tamis.family._tables cimport Tables


cdef extern from "kernels/family/kernels.h" nogil:
    enum:
        MAX_FAMILY_VECTORS
        MAX_FAMILY_LANES

    struct family_batch:
        const double* transitions
        size_t n_nodes
        int n_vectors
        int is_local
        void* cells
        const double** odds
        double* stay
        double* entry

    struct family_kernels:
        int n_lanes
        void (*start)(family_batch*) noexcept nogil
        void (*advance)(family_batch*) noexcept nogil
        void (*rescale)(family_batch*) noexcept nogil
        double (*log_odds)(const family_batch*, int) noexcept nogil

    const family_kernels* family_kernels_for(int isa)


cdef class Queue:
    """Sequences in order of length, which fill the lanes group by group.

    Sequence i is `codes[offsets[i]:offsets[i + 1]]`, and its log-odds go to `results[i]`.
    The tables are `Parameters.folded_odds`. `local` is None, or each sequence's probabilities of
    staying in the flank and of an entry.
    """

    cdef const family_kernels* kernels
    cdef Tables tables
    cdef const int32_t[::1] codes
    cdef const Py_ssize_t[::1] offsets
    cdef const double[:, ::1] local
    cdef double[::1] results
    cdef Py_ssize_t rescale_period
    cdef family_batch batch
    cdef Buffer cells, scratch
    cdef Py_ssize_t first, stop, position  # the group in the lanes, and its next token
    cdef Py_ssize_t n_finished

    def __init__(self, Tables tables, codes, offsets, local, results, Py_ssize_t rescale_period):
        self.kernels = family_kernels_for(active_isa())
        self.tables, self.codes, self.offsets, self.local = tables, codes, offsets, local
        self.results, self.rescale_period = results, rescale_period
        self.batch.transitions = &tables.transitions[0, 0, 0]
        self.batch.n_nodes = tables.n_nodes
        self.batch.is_local = local is not None

    def __dealloc__(self):
        release(&self.cells)
        release(&self.scratch)

    def run(self, Py_ssize_t n_rows):
        """Work for at most this many rows, and tell whether all sequences are done."""
        cdef size_t plane_bytes = (self.tables.n_nodes + 1) * MAX_FAMILY_LANES * sizeof(double)
        cdef unsigned long long mode
        self.batch.cells = reserve(&self.cells, 4 * plane_bytes)
        reserve(&self.scratch, 2 * plane_bytes)
        with nogil:
            mode = flush_subnormals()
            while n_rows and self.n_finished < self.results.shape[0]:
                if self.n_finished == self.stop:
                    self.start_group()
                else:
                    self.advance()
                self.collect()
                n_rows -= 1
            set_float_mode(mode)
        return self.n_finished == self.results.shape[0]

    cdef void start_group(self) noexcept nogil:
        cdef Py_ssize_t lane, n_left = self.results.shape[0] - self.stop
        self.batch.n_vectors = MAX_FAMILY_VECTORS if n_left > self.kernels.n_lanes else 1
        self.first, self.position = self.stop, 0
        self.stop += min(n_left, self.batch.n_vectors * self.kernels.n_lanes)
        if self.batch.is_local:
            for lane in range(MAX_FAMILY_LANES):
                self.batch.entry[lane] = self.local[min(self.first + lane, self.stop - 1), 1]
        self.kernels.start(&self.batch)

    cdef void advance(self) noexcept nogil:
        cdef Py_ssize_t lane, sequence, row_size = 2 * (self.tables.n_nodes + 1)
        cdef int32_t code
        for lane in range(self.batch.n_vectors * self.kernels.n_lanes):
            sequence = self.first + lane
            if not self.n_finished <= sequence < self.stop:
                self.batch.odds[lane], self.batch.stay[lane] = &self.tables.dense_rows[0, 0], 1
                continue
            code = self.codes[self.offsets[sequence] + self.position]
            self.batch.odds[lane] = self.tables.row(
                code, <double*>self.scratch.data + lane * row_size
            )
            if self.batch.is_local:
                self.batch.stay[lane] = self.local[sequence, 0] * self.tables.flank[code]
        self.kernels.advance(&self.batch)
        self.position += 1
        if self.position % self.rescale_period == 0:
            self.kernels.rescale(&self.batch)

    cdef void collect(self) noexcept nogil:
        cdef Py_ssize_t at = self.n_finished
        while at < self.stop and self.offsets[at + 1] - self.offsets[at] == self.position:
            self.results[at] = self.kernels.log_odds(&self.batch, at - self.first)
            at += 1
        self.n_finished = at


def sums(const double[::1] values, sequences):
    """For each sequence, the sum of its codes' values."""
    cdef const int32_t[::1] codes
    cdef Py_ssize_t i
    cdef double total
    totals = []
    for codes in sequences:
        total = 0
        for i in range(codes.shape[0]):
            total += values[codes[i]]
        totals.append(total)
    return totals


def group_size():
    """How many sequences the kernels take at once."""
    return MAX_FAMILY_VECTORS * family_kernels_for(active_isa()).n_lanes
