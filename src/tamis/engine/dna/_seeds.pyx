"""Ungapped seeds, exactly as a full scan that starts afresh after each seed would find them.

Starting afresh only lowers cells, so seeds lie on the diagonals that reach the level without it.
Those are few, and each is followed on its own. Call `load` for a profile, `scan` for a strand,
`start` for a sequence within it, and `next` for each seed.
"""

from libc.math cimport M_LN2, ceil
from libc.string cimport memchr

from tamis.core._buffer cimport extend, release
from tamis.engine._kernels cimport MSV_EXIT, MSV_SCALE
from tamis.engine._statistics cimport gumbel_bits, msv_entry_cost, msv_length_cost, null_score
from tamis.engine.dna._windows cimport tie_rank

cdef enum:
    LOOK_AHEAD = 5


cdef class SeedFinder:
    def __cinit__(self, Workspace work, uint8_t unknown):
        self.work, self.marker = work, DiagonalMarker(work, unknown)

    def __dealloc__(self):
        release(&self.runs)

    cdef int load(self, int window_length, double threshold) except -1 nogil:
        """Seeds are to pass the MSV filter at this P-value in a target of one window."""
        self.scores = self.marker.load()
        cdef float bits = <float>gumbel_bits(self.work.query.msv, threshold)
        cdef double level = ceil(MSV_SCALE * (null_score(window_length) + bits * M_LN2 + 3))
        level += MSV_EXIT + 2 * msv_length_cost(window_length)
        self.level = <int>min(max(level + msv_entry_cost(self.work.tables.model.n_nodes), 1.0), 1e9)
        return 0

    cdef int scan(self, const uint8_t* strand, Py_ssize_t n) except -1 nogil:
        self.strand, self.marks = strand, self.marker.mark(strand, n, self.level)
        return 0

    cdef int start(self, const uint8_t* residues, Py_ssize_t n) except -1 nogil:
        self.residues, self.n_residues = residues, n
        self.resume = self.first_run = self.runs.size = 0
        cdef const uint8_t* marks = self.marks + (residues - self.strand)
        cdef const uint8_t* mark = marks - self.work.tables.model.n_nodes
        cdef Run run
        while True:
            mark = <const uint8_t*>memchr(mark + 1, 1, marks + n - mark - 1)
            if not mark:
                return 0
            run.diagonal = mark - marks
            if self.advance(&run):
                (<Run*>extend(&self.runs, sizeof(Run)))[0] = run

    cdef int next(self, Seed* seed) except -1 nogil:
        """Returns false when there are no more."""
        cdef Run* runs = <Run*>self.runs.data
        cdef Run* run
        cdef const Run* best = NULL
        cdef Py_ssize_t index
        for index in range(self.first_run, <Py_ssize_t>(self.runs.size // sizeof(Run))):
            run = runs + index
            if best and run.diagonal > best.last:
                break
            if run.sum and run.start < self.resume:
                self.advance(run)
            if not run.sum:
                self.first_run += index == self.first_run
            elif not best or self.beats(run, best):
                best = run
        if not best:
            return False
        seed[0] = self.grow(best)
        self.resume = seed.start + seed.length
        return True

    cdef int advance(self, Run* run) except -1 nogil:
        """Follow a diagonal from where scanning resumes. Returns whether it reaches the level."""
        cdef Py_ssize_t stride = self.work.tables.stride, i
        cdef Py_ssize_t start = max(self.resume, run.diagonal)
        cdef Py_ssize_t stop = min(self.n_residues, run.diagonal + self.work.tables.model.n_nodes)
        cdef const int32_t* scores = self.scores - run.diagonal
        cdef const uint8_t* residues = self.residues
        cdef int total = 0, level = self.level
        self.work.spend_cells(4 * self.work.tables.stride)
        run.sum = 0
        for i in range(start, stop):
            total += scores[residues[i] * stride + i]
            total &= ~(total >> 31)  # a branch here could not be predicted
            if total >= level:
                run.start, run.last, run.sum = i + 1, i, total
                while total > 0:
                    run.start -= 1
                    total -= self.score(run.diagonal, run.start)
                return True
        return False

    cdef bint beats(self, const Run* run, const Run* other) noexcept nogil:
        if run.last != other.last:
            return run.last < other.last
        if run.sum != other.sum:
            return run.sum > other.sum
        cdef int n_nodes = self.work.tables.model.n_nodes
        return (
            tie_rank(<int>(run.last - run.diagonal), n_nodes, 16)
            < tie_rank(<int>(run.last - other.diagonal), n_nodes, 16)
        )

    cdef Seed grow(self, const Run* run) noexcept nogil:
        """Extend a run to the right for as long as it keeps gaining, short of the last node."""
        cdef Py_ssize_t end = run.diagonal + self.work.tables.model.n_nodes - 1
        cdef Py_ssize_t last = run.last, i
        cdef int total = run.sum, best = run.sum
        for i in range(run.last + 1, min(self.n_residues, end)):
            total += self.score(run.diagonal, i)
            if total >= best:
                best, last = total, i
            elif i - last == LOOK_AHEAD:
                break
        return Seed(run.start, <int>(run.start - run.diagonal), <int>(last - run.start + 1), best)

    cdef inline int score(self, Py_ssize_t diagonal, Py_ssize_t i) noexcept nogil:
        return self.scores[self.residues[i] * self.work.tables.stride + i - diagonal]
