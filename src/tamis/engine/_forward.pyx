"""Forward and Backward passes whose memory is bounded.

A matrix that fits the budget is one block. A larger one is cut into blocks of about the square
root of its rows; only the state at each block's edge is kept, and its cells are made again on use.
"""

from libc.math cimport M_LN2, log, sqrt
from libc.string cimport memset

from tamis.core._buffer cimport release, reserve
from tamis.engine._kernels cimport KEEP_ALL, KEEP_NONE, LEAN_TABLES, ODDS_TABLES, Specials
from tamis.engine._matrix_memory cimport reserve_matrix

cdef Py_ssize_t matrix_budget = 48 << 20
# Each of 200 sampled paths would make the blocks again, so sampling is given more.
cdef Py_ssize_t SAMPLING_SHARE = 8
# A pass that keeps no cells is cut only so that it can be interrupted.
cdef Py_ssize_t CELLS_PER_SWEEP = 1 << 24


def set_matrix_budget(Py_ssize_t n_bytes):
    """Change the size above which matrices are checkpointed, and return the old one. For tests."""
    global matrix_budget
    previous, matrix_budget = matrix_budget, n_bytes
    return previous


cdef class ForwardMatrix:
    def __cinit__(self, Workspace work):
        self.work = work

    def __dealloc__(self):
        release(&self.forward_specials)
        release(&self.backward_specials)
        release(&self.state)
        release(&self.cells)
        release(&self.forward_checkpoints)
        release(&self.backward_checkpoints)

    cdef float run(
        self, const uint8_t* residues, Py_ssize_t n_rows, Flanks flanks, int keep
    ) except? -1 nogil:
        """Forward over at least one residue; returns the score in nats."""
        self.work.kernels.prepare(&self.work.tables, ODDS_TABLES if keep else LEAN_TABLES)
        self.is_lean = keep == KEEP_NONE and self.work.tables.suits_lean
        cdef Py_ssize_t stripes = self.work.tables.stripes, block
        self.keep = keep
        self.state_floats = (2 * stripes + 1) * self.work.lanes
        self.row_floats = (keep * stripes + (keep == KEEP_ALL)) * self.work.lanes
        cdef Py_ssize_t budget = matrix_budget * (SAMPLING_SHARE if keep == KEEP_ALL else 1)
        if keep == KEEP_NONE:
            self.block_rows = CELLS_PER_SWEEP // self.work.tables.stride
        elif 4 * self.row_floats * n_rows > budget:
            self.block_rows = <Py_ssize_t>sqrt(n_rows)
        else:
            self.block_rows = n_rows
        self.n_blocks = (n_rows + self.block_rows - 1) // self.block_rows
        self.resident_block = 0 if self.n_blocks == 1 else -1

        cdef size_t state_bytes = 4 * self.state_floats
        cdef bint checkpointed = keep != KEEP_NONE and self.n_blocks > 1
        self.whole.flanks, self.whole.residues, self.whole.n_rows = flanks, residues, n_rows
        self.whole.backward = NULL
        self.whole.forward = <Specials*>reserve(
            &self.forward_specials, (n_rows + 1) * sizeof(Specials)
        )
        self.whole.state = <float*>memset(reserve(&self.state, state_bytes), 0, state_bytes)
        self.whole.cells = <float*>reserve_matrix(
            &self.cells, 4 * self.row_floats * self.block_rows
        )
        self.whole.forward[0] = Specials(1, 0, 0, flanks.move, 0, 0)
        cdef char* edges = <char*>reserve(
            &self.forward_checkpoints, checkpointed * self.n_blocks * state_bytes
        )

        cdef Sweep sweep
        for block in range(self.n_blocks):
            sweep = self.block_sweep(block)
            if checkpointed:
                memcpy(edges + block * state_bytes, sweep.state, state_bytes)
            if self.is_lean:
                self.work.kernels.lean_forward(&self.work.tables, &sweep)
            else:
                self.work.kernels.forward(&self.work.tables, &sweep, 0 if checkpointed else keep)
            self.work.spend(sweep.n_rows)
        self.whole.total = self.whole.forward[n_rows].c * flanks.move
        self.whole.total_exponent = self.whole.forward[n_rows].exponent
        return <float>(log(self.whole.total) + self.whole.total_exponent * M_LN2)

    cdef int run_backward(self) except -1 nogil:
        """Backward after `run`. If there is one block, its kept cells become posteriors."""
        cdef Py_ssize_t n_rows = self.whole.n_rows, block
        cdef size_t state_bytes = 4 * self.state_floats
        cdef bint checkpointed = self.keep != KEEP_NONE and self.n_blocks > 1
        cdef float move = self.whole.flanks.move
        self.whole.backward = <Specials*>reserve(
            &self.backward_specials, (n_rows + 1) * sizeof(Specials)
        )
        self.whole.backward[n_rows] = Specials(0, 0, move, 0, move * self.whole.flanks.e_to_c, 0)
        memset(self.whole.state, 0, state_bytes)
        cdef char* edges = <char*>reserve(
            &self.backward_checkpoints, checkpointed * self.n_blocks * state_bytes
        )

        cdef Sweep sweep
        for block in range(self.n_blocks - 1, -1, -1):
            sweep = self.block_sweep(block)
            if checkpointed:
                memcpy(edges + block * state_bytes, sweep.state, state_bytes)
            if checkpointed or self.keep == KEEP_NONE:
                sweep.cells = NULL
            if self.is_lean:
                self.work.kernels.lean_backward(&self.work.tables, &sweep)
            else:
                self.work.kernels.backward(&self.work.tables, &sweep)
            self.work.spend(sweep.n_rows)
        return 0

    cdef int fill(self, Py_ssize_t block) except -1 nogil:
        """Have a block's Forward cells in `whole.cells`. Returns whether they had to be made."""
        if block == self.resident_block:
            return False
        cdef size_t state_bytes = 4 * self.state_floats
        cdef Sweep sweep = self.block_sweep(block)
        memcpy(sweep.state, self.forward_checkpoints.data + block * state_bytes, state_bytes)
        self.work.kernels.forward(&self.work.tables, &sweep, self.keep)
        self.resident_block = block
        self.work.spend(sweep.n_rows)
        return True

    cdef int fill_posteriors(self, Py_ssize_t block) except -1 nogil:
        """The same for its posteriors, after `run_backward`."""
        cdef size_t state_bytes = 4 * self.state_floats
        cdef Sweep sweep = self.block_sweep(block)
        if self.fill(block):
            memcpy(sweep.state, self.backward_checkpoints.data + block * state_bytes, state_bytes)
            self.work.kernels.backward(&self.work.tables, &sweep)
        return 0

    cdef Sweep block_sweep(self, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t skipped = block * self.block_rows
        cdef Sweep sweep = self.whole
        sweep.n_rows = min(self.block_rows, sweep.n_rows - skipped)
        sweep.residues += skipped
        sweep.forward += skipped
        if sweep.backward:
            sweep.backward += skipped
        return sweep
