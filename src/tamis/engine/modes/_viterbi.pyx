# kernels: glocal
"""Viterbi scores of many targets, and the best path of one."""

from array import array

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from tamis.core._buffer cimport release, reserve
from tamis.core._isa cimport active_isa
from tamis.engine.modes._kernels cimport (
    AT_C,
    BEFORE_MATCH,
    IN_FIRST_MATCH,
    BoundJob,
    BoundTables,
    Cursor,
    Flanks,
    Row,
    glocal_kernels_for,
)
from tamis.engine.modes._model cimport GLOBAL


cdef enum:
    SEGMENT_CELLS = 1 << 20  # 8 MB of stored rows
    ROW_OVERHEAD_CELLS = 32
    SEGMENTS_PER_CHECKPOINT = 100
    BOUND_BATCH = 64
    ROUNDING_MARGIN = 20  # thousandths of a bit, for the floats of the exact score


cdef class Viterbi:
    """One thread's tables for one model. `checkpoint()` is called now and then, and may raise."""

    def __cinit__(self, Model model, checkpoint=None):
        self.model, self.checkpoint = model, checkpoint
        self.kernels = glocal_kernels_for(active_isa())
        with nogil:
            reserve(&self.memory, self.kernels.tables_bytes(&model.scores))
            self.kernels.prepare(&self.tables, &model.scores, self.memory.data)
        self.row_bytes = self.kernels.row_bytes(&self.tables)
        self.segment_rows = SEGMENT_CELLS // (model.scores.n_nodes + ROW_OVERHEAD_CELLS)

    def __dealloc__(self):
        release(&self.memory)
        release(&self.words)
        release(&self.rows)
        release(&self.saved_rows)
        release(&self.emitters)

    def scores(self, Targets targets):
        """Each target's log-odds in bits, not corrected for composition; -inf if it has no path."""
        result = array("f", [INFINITY]) * targets.size
        cdef float[::1] bits = result
        if targets.size:
            with nogil:
                self.score_all(targets, &bits[0])
        return result

    def bounds(self, Targets targets):
        """For each target, a number that its score does not exceed, and is usually close to."""
        result = array("f", [INFINITY]) * targets.size
        cdef float[::1] bits = result
        if targets.size and self.model.mode != GLOBAL:
            with nogil:
                self.bound_all(targets, &bits[0])
        return result

    cdef void aim(self, Pass* target, Targets targets, Py_ssize_t index) noexcept nogil:
        target.next = targets.codes + targets.offsets[index]
        target.end = targets.codes + targets.offsets[index + 1]
        if self.model.mode == GLOBAL:
            # There is no flank to take a protein's closing stop.
            while target.end > target.next and (target.end - 1)[0] >= self.model.scores.n_codes - 2:
                target.end -= 1
        if target.next < target.end:
            target.flanks = self.model.flanks(target.end - target.next)

    cdef int spend(self, Py_ssize_t n_rows) except -1 nogil:
        self.unchecked_rows += n_rows
        if self.unchecked_rows > SEGMENTS_PER_CHECKPOINT * self.segment_rows:
            self.unchecked_rows = 0
            with gil:
                PyErr_CheckSignals()
                if self.checkpoint is not None:
                    self.checkpoint()
        return 0

    cdef int bound_all(self, Targets targets, float* bits) except -1 nogil:
        """Targets too long to take in one piece are left as they are."""
        cdef BoundTables tables
        cdef BoundJob[<int>BOUND_BATCH] jobs
        cdef Py_ssize_t[<int>BOUND_BATCH] owners
        cdef Py_ssize_t index = 0, n_jobs, n_rows, length, at
        cdef Py_ssize_t most_rows = SEGMENTS_PER_CHECKPOINT * self.segment_rows
        reserve(&self.words, self.kernels.bound_bytes(&self.model.scores))
        self.kernels.prepare_bound(&tables, &self.tables, self.words.data)
        while index < targets.size:
            n_jobs = n_rows = 0
            while index < targets.size and n_jobs < BOUND_BATCH and n_rows < most_rows:
                length = targets.offsets[index + 1] - targets.offsets[index]
                if 0 < length <= most_rows:
                    jobs[n_jobs].first = targets.codes + targets.offsets[index]
                    jobs[n_jobs].end, owners[n_jobs] = jobs[n_jobs].first + length, index
                    n_jobs, n_rows = n_jobs + 1, n_rows + length
                index += 1
            self.kernels.bound(&tables, jobs, n_jobs)
            self.spend(n_rows)
            for at in range(n_jobs):
                length = jobs[at].end - jobs[at].first
                bits[owners[at]] = path_bound(self.model.flanks(length), length, jobs[at].best)
        return 0

    cdef int score_all(self, Targets targets, float* bits) except -1 nogil:
        """Targets whose `bits` are -inf are passed over."""
        cdef Pass[2] passes
        cdef Py_ssize_t[2] owners
        cdef Py_ssize_t waiting = 0, n_rows
        cdef int n_passes = 0, at
        cdef Pass* target
        reserve(&self.rows, 2 * self.row_bytes)
        for at in range(2):
            passes[at].row = <Row*>(self.rows.data + at * self.row_bytes)
        while n_passes or waiting < targets.size:
            while n_passes < 2 and waiting < targets.size:
                target, owners[n_passes] = passes + n_passes, waiting
                self.aim(target, targets, waiting)
                waiting += 1
                if target.next == target.end:
                    bits[waiting - 1] = -INFINITY
                elif bits[waiting - 1] > -INFINITY:
                    self.kernels.start(&self.tables, target)
                    n_passes += 1
            n_rows = self.segment_rows
            for at in range(n_passes):
                n_rows = min(n_rows, passes[at].end - passes[at].next)
            self.kernels.advance(&self.tables, passes, n_passes, n_rows)
            self.spend(n_passes * n_rows)
            for at in reversed(range(n_passes)):
                if passes[at].next == passes[at].end:
                    bits[owners[at]] = (passes[at].row.c + passes[at].flanks.c_to_end) / 1000
                    n_passes -= 1
                    passes[at], passes[n_passes] = passes[n_passes], passes[at]
                    owners[at] = owners[n_passes]
        return 0

    cdef int trace(self, const Pass* target) except -1 nogil:
        """Find what emits each residue on the best path, and return whether there is one.

        Rows are kept for one segment at a time, and made again from the row saved before it.
        """
        cdef Py_ssize_t length = target.end - target.next, segment, start, n_rows
        if not length:
            return False
        cdef Py_ssize_t span = min(length, max(self.segment_rows, <Py_ssize_t>sqrt(length)))
        cdef Py_ssize_t n_segments = (length + span - 1) // span
        cdef char* saved = <char*>reserve(&self.saved_rows, n_segments * self.row_bytes)
        cdef int32_t* emitters = <int32_t*>reserve(&self.emitters, 4 * length)
        cdef Pass sweep = target[0]
        sweep.row = <Row*>saved
        self.kernels.start(&self.tables, &sweep)
        for segment in range(1, n_segments):
            sweep.row = <Row*>memcpy(saved + segment * self.row_bytes, sweep.row, self.row_bytes)
            self.kernels.advance(&self.tables, &sweep, 1, span)
            self.kernels.rebase(&self.tables, sweep.row)
            self.spend(span)

        cdef Cursor cursor = Cursor(AT_C, 0)
        reserve(&self.rows, (span + 1) * self.row_bytes)
        for segment in reversed(range(n_segments)):
            start = segment * span
            n_rows, sweep.next = min(span, length - start), target.next + start
            memcpy(self.rows.data, saved + segment * self.row_bytes, self.row_bytes)
            sweep.row = <Row*>self.rows.data
            self.kernels.fill(&self.tables, &sweep, n_rows)
            if sweep.next == sweep.end and sweep.row.c == -INFINITY:
                return False
            self.kernels.trace(&self.tables, &sweep, n_rows, &cursor, emitters + start + n_rows)
            self.spend(2 * n_rows)
        if cursor.state == BEFORE_MATCH:
            emitters[0] |= IN_FIRST_MATCH
        return True


cdef double path_bound(Flanks flanks, Py_ssize_t length, double best_pass) noexcept nogil:
    """In bits. There is none if a second pass could pay for its way back to the begin state."""
    best_pass += ROUNDING_MARGIN
    if best_pass == INFINITY or best_pass + flanks.e_to_j + flanks.j_to_b > 0:
        return INFINITY
    cdef double loops = length * max(flanks.n_loop, flanks.j_loop, flanks.c_loop, 0.0)
    return (flanks.n_to_b + best_pass + flanks.e_to_c + flanks.c_to_end + loops) / 1000
