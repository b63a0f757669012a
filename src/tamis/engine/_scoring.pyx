"""One profile against every sequence of a block, with no filter in between."""

from array import array

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from tamis.core._isa cimport flush_subnormals, set_float_mode
from tamis.engine._aligner cimport Aligner, Path
from tamis.engine._bias cimport bias_log_odds, composition_odds
from tamis.engine._forward cimport scaled
from tamis.engine._kernels cimport (
    KEEP_NONE,
    MAX_CODES,
    MAX_POSTERIOR_POWER,
    MSV_TABLE,
    N_NODE_ROWS,
    SCORES,
    VITERBI_TABLES,
    Sweep,
    ViterbiJob,
)
from tamis.engine._library cimport Library, Targets, Workspace
from tamis.engine._statistics cimport (
    msv_entry_cost,
    msv_length_cost,
    msv_nats,
    multihit,
    null_score,
    unihit,
    viterbi_move,
    viterbi_nats,
)

cdef enum:
    MSV, VITERBI, FORWARD, BIAS
    PARED_BITS = 60

STAGES = ("msv", "viterbi", "forward", "bias")


cdef class Scorer:
    """Holds one profile's tables. Use it from one thread at a time."""

    cdef Library library
    cdef Workspace work
    cdef Aligner aligner

    def __cinit__(self, profile):
        self.library = Library([profile])
        self.work = Workspace(self.library)
        self.work.load(self.library.queries)
        self.aligner = Aligner(self.work)

    def scores(self, block, str stage):
        """Each sequence's multihit local score in nats, before the null score is taken off.

        An integer filter that overflows gives +inf, and an empty sequence -inf. The stage `bias`
        gives the bias filter's null score.
        """
        cdef Targets targets = Targets(block)
        result = array("f", bytes(4 * targets.size))
        cdef float[::1] scores = result
        cdef int kind = STAGES.index(stage)
        cdef Py_ssize_t index, length
        cdef unsigned long long mode = flush_subnormals()
        try:
            with nogil:
                for index in range(targets.size):
                    length = targets.offsets[index + 1] - targets.offsets[index]
                    scores[index] = -INFINITY
                    if length:
                        scores[index] = self.score(
                            kind, targets.codes + targets.offsets[index], length
                        )
        finally:
            set_float_mode(mode)
        return result

    cdef float score(self, int kind, const uint8_t* residues, Py_ssize_t length) except? -1 nogil:
        cdef int n_nodes = self.work.tables.model.n_nodes, cost
        cdef float[MAX_CODES] odds
        cdef ViterbiJob job
        self.work.spend(length)
        if kind == MSV:
            self.work.kernels.prepare(&self.work.tables, MSV_TABLE)
            cost = msv_length_cost(length)
            return msv_nats(
                self.work.kernels.msv(
                    &self.work.tables, residues, length, cost + msv_entry_cost(n_nodes)
                ),
                cost,
            )
        if kind == VITERBI:
            self.work.kernels.prepare(&self.work.tables, VITERBI_TABLES)
            job = ViterbiJob(residues, length, viterbi_move(length), 32767, 0)
            self.work.kernels.viterbi(&self.work.tables, &job, 1)
            return viterbi_nats(job.best, job.move)
        if kind == FORWARD:
            return self.aligner.matrix.run(residues, length, multihit(length), KEEP_NONE)
        composition_odds(self.work.query, odds)
        return <float>(null_score(length) + bias_log_odds(odds, n_nodes, residues, length))

    def alignments(self, block):
        """Each sequence's unihit optimal-accuracy alignment, or None if nothing can be matched.

        An alignment is its first matched residue and node, both from 1; its columns, with matches
        in upper case, insertions in lower case and - for deletions; and the float32 posterior of
        every residue of the sequence, flanks included.
        """
        cdef Targets targets = Targets(block)
        cdef Py_ssize_t index, length, start
        cdef Path path
        cdef bint found
        cdef unsigned long long mode
        alignments = []
        for index in range(targets.size):
            length = targets.offsets[index + 1] - targets.offsets[index]
            mode = flush_subnormals()
            try:
                with nogil:
                    start = self.decode_best_domain(targets.codes + targets.offsets[index], length)
                    found = start < length
                    if found:
                        self.aligner.optimize()
                        found = self.aligner.trace(&path)
            finally:
                set_float_mode(mode)
            if not found:
                alignments.append(None)
                continue
            posteriors = array("f", [1]) * length
            posteriors[start:start + self.aligner.matrix.whole.n_rows] = array(
                "f", (<const char*>path.posteriors)[:4 * self.aligner.matrix.whole.n_rows]
            )
            columns = path.columns[:path.n_columns]
            alignments.append((start + path.first_residue, path.first_node, columns, posteriors))
        return alignments

    cdef Py_ssize_t decode_best_domain(
        self, const uint8_t* residues, Py_ssize_t length
    ) except -1 nogil:
        """Decode as much of a sequence as floats can hold, and return where that part starts.

        With several strong domains, Forward sees only the first and Backward only the last. The
        weaker of the two is pared away until they agree. Returns `length` if nothing matches.
        """
        cdef Py_ssize_t start = 0, n = length, i
        cdef const Sweep* whole = &self.aligner.matrix.whole
        while n and self.aligner.decode(residues + start, n, unihit(length)) > -INFINITY:
            for i in range(1, n + 1):
                if (
                    whole.forward[i - 1].exponent + whole.backward[i].exponent
                    > whole.total_exponent + MAX_POSTERIOR_POWER
                ):
                    break
            else:
                return start
            if best_is_further_on(whole, i):
                i = 1
                while i < n and whole.forward[i].exponent < PARED_BITS:
                    i += 1
                start, n = start + i, n - i
            else:
                n -= 1
                while n > 0 and whole.backward[n].exponent < PARED_BITS:
                    n -= 1
        return length

    def match_scores(self):
        """By code, the scores of nodes 1…M in nats."""
        self.work.kernels.prepare(&self.work.tables, SCORES)
        return self.rows(<char*>self.work.tables.scores, self.work.tables.model.n_codes)

    def step_scores(self):
        """The same for the seven transitions out of each node, then for the local entry into it."""
        buffer = bytearray(4 * N_NODE_ROWS * self.work.tables.stride + 64)
        cdef char* rows = buffer
        rows += -<size_t>rows % 64
        self.work.kernels.node_steps(&self.work.tables, <float*>rows, True)
        return self.rows(rows, N_NODE_ROWS)

    cdef list rows(self, const char* first, int n_rows):
        cdef Py_ssize_t stride = 4 * self.work.tables.stride
        cdef Py_ssize_t size = 4 * self.work.tables.model.n_nodes
        return [array("f", first[row * stride:row * stride + size]) for row in range(n_rows)]

    def quantize(self, scores, float scale, int lowest):
        """rnd(scale * score) within [lowest, 32767], as the integer filters round."""
        padded = array("f", scores) + array("f", [0]) * 16
        result = array("i", [0]) * len(padded)
        cdef const float[::1] source = padded
        cdef int32_t[::1] rounded = result
        self.work.kernels.quantize(&source[0], &rounded[0], len(scores), scale, lowest)
        return result[:len(scores)]


cdef inline bint best_is_further_on(const Sweep* whole, Py_ssize_t i) noexcept nogil:
    """Whether the stronger domain lies after row i, which is between two."""
    cdef double ratio = scaled(whole.total, whole.total_exponent - whole.backward.exponent)
    ratio /= whole.backward.n
    if 0.5 < ratio < 2:  # both passes hold it
        return whole.forward[i].exponent < whole.backward[i].exponent
    return ratio < 1
