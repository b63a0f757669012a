"""One domain in a stretch of residues: its score, its composition and its alignment.

Call `decode`, then `optimize`, then `null2_odds` if it is wanted, and last `trace`.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from tamis.core._buffer cimport release, reserve
from tamis.engine._forward cimport per_total
from tamis.engine._kernels cimport (
    KEEP_EMITTING,
    N_ODDS_STEPS,
    O_DD,
    O_DM,
    O_ENTRY,
    O_II,
    O_MD,
    O_MI,
    O_MM,
    AccuracySweep,
    Sweep,
)
from tamis.engine._library cimport striped
from tamis.engine._matrix_memory cimport reserve_matrix

cdef enum:
    LOWER_CASE = 32


cdef class Aligner:
    def __cinit__(self, Workspace work):
        self.work, self.matrix = work, ForwardMatrix(work)

    def __dealloc__(self):
        release(&self.by_row)
        release(&self.sums)
        release(&self.checkpoints)
        release(&self.usage)
        release(&self.text)

    cdef float decode(self, const uint8_t* residues, Py_ssize_t n, Flanks flanks) except? -1 nogil:
        """Forward and Backward. Returns the score in nats: -inf if no residue can be matched."""
        cdef float score = self.matrix.run(residues, n, flanks, KEEP_EMITTING)
        if score > -INFINITY:
            self.matrix.run_backward()
        return score

    cdef int optimize(self) except -1 nogil:
        """Sum posteriors along the best paths."""
        cdef const Sweep* whole = &self.matrix.whole
        cdef Py_ssize_t n = whole.n_rows, state_floats = self.matrix.state_floats, i, block
        self.left_flank = <float*>reserve(&self.by_row, 4 * 4 * (n + 1))
        self.right_flank = self.left_flank + n + 1
        self.row_best = self.right_flank + n + 1
        self.posteriors = self.row_best + n + 1

        # For now `posteriors` and `right_flank` hold each residue's posteriors in N and in C.
        cdef double looping
        self.left_flank[0] = 0
        for i in range(1, n + 1):
            looping = per_total(whole, i - 1, i) * whole.flanks.loop
            self.posteriors[i - 1] = <float>(looping * whole.forward[i - 1].n * whole.backward[i].n)
            self.right_flank[i] = <float>(looping * whole.forward[i - 1].c * whole.backward[i].c)
            self.left_flank[i] = self.left_flank[i - 1] + self.posteriors[i - 1]

        cdef size_t usage_bytes = 4 * self.work.tables.stride
        memset(reserve(&self.usage, usage_bytes), 0, usage_bytes)
        cdef float* sums = <float*>reserve_matrix(
            &self.sums, 4 * state_floats * (self.matrix.block_rows + 1)
        )
        cdef float* edge = <float*>reserve(
            &self.checkpoints, 4 * state_floats * self.matrix.n_blocks
        )
        for i in range(state_floats):
            edge[i] = -INFINITY
        for block in range(self.matrix.n_blocks):
            if block:
                edge += state_floats
                memcpy(edge, sums + self.matrix.block_rows * state_floats, 4 * state_floats)
            self.fill(block)
        return 0

    cdef int fill(self, Py_ssize_t block) except -1 nogil:
        cdef Py_ssize_t skipped = block * self.matrix.block_rows
        cdef size_t state_bytes = 4 * self.matrix.state_floats
        self.matrix.fill_posteriors(block)
        memcpy(self.sums.data, self.checkpoints.data + block * state_bytes, state_bytes)
        cdef AccuracySweep sweep = AccuracySweep(
            self.matrix.block_sweep(block).n_rows,
            self.matrix.whole.cells,
            self.left_flank + skipped,
            <float*>self.sums.data,
            self.row_best + skipped,
            <float*>self.usage.data,
        )
        self.work.kernels.accuracy(&self.work.tables, &sweep)
        self.resident_block = block
        return 0

    cdef void null2_odds(self, float* odds) noexcept nogil:
        """The mean odds of each canonical residue over the states that emit this stretch."""
        cdef int a
        self.work.kernels.expected_odds(&self.work.tables, <float*>self.usage.data, odds)
        for a in range(self.work.tables.model.n_canonical):
            odds[a] = max(1 + odds[a] / self.matrix.whole.n_rows, <float>1e-30)

    cdef const float* sums_row(self, Py_ssize_t i) except NULL nogil:
        """Row i, with the row before it and its own posteriors also at hand."""
        if not 0 < i - self.resident_block * self.matrix.block_rows <= self.matrix.block_rows:
            self.fill((i - 1) // self.matrix.block_rows)
        i -= self.resident_block * self.matrix.block_rows
        return <const float*>self.sums.data + i * self.matrix.state_floats

    cdef int last_best_node(self, Py_ssize_t i) except -1 nogil:
        """The node that ends the best path in row i, or 0 if only padding reaches that sum.

        Ties go to the last in the order of HMMER's four lanes.
        """
        cdef const float* row = self.sums_row(i)
        cdef int n_nodes = self.work.tables.model.n_nodes, quarter = max(2, (n_nodes + 3) // 4)
        cdef int k, found = -1
        for k in range(n_nodes):
            if row[striped(self.work.tables.position[k], self.work.lanes, 2)] == self.row_best[i]:
                if found < 0 or k % quarter >= found % quarter:
                    found = k
        return found + 1

    cdef bint is_open(self, int step, int node) noexcept nogil:
        if not self.work.tables.has_closed_steps:
            return True
        cdef Py_ssize_t at = striped(
            self.work.tables.position[node - 1], self.work.lanes, N_ODDS_STEPS
        )
        return self.work.tables.odds_steps[at + step * self.work.lanes] > 0

    cdef float best_deletion(self, const float* row, int node, int* origin) noexcept nogil:
        """The sum in a row's D at `node`, and the nearest match from which it is reached."""
        cdef float best = -INFINITY, value
        cdef int k
        for k in range(node - 1, 0, -1):
            value = row[striped(self.work.tables.position[k - 1], self.work.lanes, 2)]
            if value > best and Aligner.is_open(self, O_MD, k):
                best, origin[0] = value, k
            if not Aligner.is_open(self, O_DD, k):
                break
        return best

    cdef int trace(self, Path* path) except -1 nogil:
        """Follow the best path back. Returns false if there is none."""
        cdef const Sweep* whole = &self.matrix.whole
        cdef Py_ssize_t n = whole.n_rows, i, at
        cdef int lanes = self.work.lanes, node = 0, origin = 0

        # One buffer holds the sums in C, then the columns, which are written from the end.
        cdef float* in_c = <float*>reserve(
            &self.text, 4 * (n + 1) + n + self.work.tables.model.n_nodes
        )
        in_c[0] = -INFINITY
        for i in range(1, n + 1):
            in_c[i] = max(self.row_best[i], in_c[i - 1] + self.right_flank[i])
        path.accuracy = in_c[n] / n
        i = n
        while i > 0:
            if self.row_best[i] == in_c[i] > -INFINITY:
                node = self.last_best_node(i)
                if node:
                    break
            self.posteriors[i - 1] = self.right_flank[i]
            i -= 1
        if not node:
            return False

        cdef char* end = <char*>(in_c + n + 1) + n + self.work.tables.model.n_nodes
        cdef char* column = end
        cdef const float* above
        cdef float best, value
        cdef bint inserting = False
        cdef char letter
        cdef int previous
        path.last_residue, path.last_node, path.n_identical = i, node, 0
        while True:
            above = self.sums_row(i) - self.matrix.state_floats
            at = striped(self.work.tables.position[node - 1], lanes, 2)
            self.posteriors[i - 1] = whole.cells[
                (i - 1 - self.resident_block * self.matrix.block_rows) * self.matrix.row_floats
                + at + inserting * lanes
            ]
            letter = self.work.query.letters[whole.residues[i - 1]]
            column -= 1
            i -= 1
            if inserting:
                column[0] = letter | LOWER_CASE if b"A" <= letter <= b"Z" else letter
                inserting = not Aligner.is_open(self, O_MI, node) or (
                    above[at + lanes] > above[at] and Aligner.is_open(self, O_II, node)
                )
                if i == 0:
                    return False
                continue

            column[0] = letter
            path.n_identical += (letter ^ self.work.query.consensus[node - 1]) & ~LOWER_CASE == 0
            if node == 1 or i == 0:
                break
            previous = node - 1
            at = striped(self.work.tables.position[previous - 1], lanes, 2)
            best = above[at] if Aligner.is_open(self, O_MM, previous) else -INFINITY
            if above[at + lanes] > best:
                best, inserting = above[at + lanes], True
            if best < self.row_best[i] and Aligner.is_open(self, O_DM, previous):
                value = self.best_deletion(above, previous, &origin)
                if value > best:
                    best, inserting, previous = value, False, origin
            if self.left_flank[i] > best and Aligner.is_open(self, O_ENTRY, node):
                break
            column -= node - 1 - previous
            memset(column, b"-", node - 1 - previous)
            node = previous

        path.first_residue, path.first_node = i + 1, node
        path.columns, path.n_columns, path.posteriors = column, <int>(end - column), self.posteriors
        return True
