"""The filter cascade of a local search, for some profiles and a block of targets.

It works in stages: the ungapped filter takes a whole chain of profiles, and its survivors then go
through the rest profile by profile, so that each profile's tables are made once and stay in cache.
"""

from libc.math cimport INFINITY, M_LN2, ceil, exp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from tamis.core._isa cimport flush_subnormals, set_float_mode
from tamis.engine._bias cimport bias_log_odds, composition_odds
from tamis.engine._chain cimport MAX_EXACT_DIAGONAL, Chain, DiagonalFinder
from tamis.engine._domains cimport DomainScorer
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._kernels cimport (
    KEEP_NONE,
    MAX_CODES,
    MSV_BASE,
    MSV_EXIT,
    MSV_TABLE,
    VITERBI_BASE,
    VITERBI_EXIT,
    VITERBI_SCALE,
    VITERBI_TABLES,
)
from tamis.engine._library cimport Library, Targets, Workspace
from tamis.engine._records cimport Hit, RecordWriter
from tamis.engine._statistics cimport (
    exponential_log_p,
    gumbel_bits,
    gumbel_p,
    msv_entry_cost,
    msv_length_cost,
    msv_nats,
    multihit,
    null_score,
    to_bits,
    viterbi_move,
    viterbi_nats,
)


cdef extern from *:
    """
    #define count_one(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
    """
    void count_one(int64_t* counter) noexcept nogil

# How many filters a pair has passed.
cdef enum:
    PAST_NONE, PAST_MSV, PAST_BIAS, PAST_VITERBI, PAST_FORWARD


cdef struct Pair:
    const uint8_t* residues
    Py_ssize_t length
    float null  # nats; the bias filter raises it
    double p  # of the latest filter


cdef class Pipeline:
    """One thread's means of searching."""

    cdef Library library
    cdef Workspace work
    cdef DiagonalFinder diagonals
    cdef ForwardMatrix matrix
    cdef DomainScorer domains
    cdef RecordWriter writer
    cdef double msv_threshold, viterbi_threshold, forward_threshold
    cdef bint bias_filter
    cdef float biased_odds[MAX_CODES]
    cdef int entry_cost

    def __cinit__(self, Library library, options):
        self.library, self.work = library, Workspace(library)
        self.diagonals, self.matrix = DiagonalFinder(self.work), ForwardMatrix(self.work)
        self.writer = RecordWriter(options.alignments)
        self.domains = DomainScorer(self.work, self.writer, options.null2, options.seed)
        self.msv_threshold, self.viterbi_threshold = options.F1, options.F2
        self.forward_threshold, self.bias_filter = options.F3, options.bias_filter

    def search(self, list chains, Targets targets, int64_t[::1] counts, bint by_target, checkpoint):
        """The records of all hits, whatever their score.

        `counts` has four entries for each profile, or each target: its pairs that got exactly as
        far as each filter. Threads may share it.
        """
        cdef Chain chain
        cdef const uint8_t* best
        cdef Py_ssize_t profile
        cdef int64_t* first_count = &counts[0]
        cdef unsigned long long mode = flush_subnormals()
        self.work.checkpoint = checkpoint
        try:
            self.diagonals.load(targets)
            for chain in chains:
                chain.prepare(self.work)
                with nogil:
                    best = self.diagonals.scan(chain, targets)
                    for profile in range(chain.first, chain.stop):
                        self.search_profile(
                            profile, best, targets, first_count + 4 * profile * (not by_target),
                            4 * by_target,
                        )
                        best += targets.size
        finally:
            set_float_mode(mode)
            records = self.writer.take()
        return records

    cdef int search_profile(
        self, Py_ssize_t profile, const uint8_t* best, Targets targets, int64_t* counts, int spacing
    ) except -1 nogil:
        cdef Py_ssize_t target = next_nonzero(best, 0, targets.size)
        if target == targets.size:
            return 0
        self.work.load(self.library.queries + profile)
        self.entry_cost = msv_entry_cost(self.work.tables.model.n_nodes)
        composition_odds(self.work.query, self.biased_odds)

        cdef Pair pair
        cdef Hit hit
        cdef float nats
        cdef int stage
        while target < targets.size:
            pair.residues = targets.codes + targets.offsets[target]
            pair.length = targets.offsets[target + 1] - targets.offsets[target]
            stage = self.msv_and_bias(&pair, best[target] - 1) if pair.length else PAST_NONE
            if stage == PAST_BIAS and (pair.p <= self.viterbi_threshold or self.viterbi(&pair)):
                stage = PAST_VITERBI
                nats = self.matrix.run(pair.residues, pair.length, multihit(pair.length), KEEP_NONE)
                pair.p = exp(exponential_log_p(self.work.query.forward, to_bits(nats, pair.null)))
                if pair.p <= self.forward_threshold:
                    stage = PAST_FORWARD
                    if nats > -INFINITY and self.domains.score(self.matrix, nats, &hit):
                        hit.profile_index = <int>profile
                        self.writer.add_hit(&hit, targets, target)
            if stage:
                count_one(counts + spacing * target + stage - 1)
            target = next_nonzero(best, target + 1, targets.size)
        return 0

    cdef int msv_and_bias(self, Pair* pair, int diagonal) except -1 nogil:
        """The first two filters, from the best diagonal where that settles them."""
        cdef int length_cost = msv_length_cost(pair.length), cost = length_cost + self.entry_cost
        cdef int cell = MSV_BASE - cost + min(diagonal, <int>MAX_EXACT_DIAGONAL)
        cdef bint exact = cell <= MSV_BASE + MSV_EXIT and diagonal <= MAX_EXACT_DIAGONAL
        cdef float plain_null = null_score(pair.length)
        cdef float nats = msv_nats(min(cell, 254), length_cost)
        if not exact and self.msv_p(nats, plain_null) > self.msv_threshold:
            nats, exact = msv_nats(self.best_msv_cell(pair, cost), length_cost), True
        pair.null, pair.p = plain_null, self.msv_p(nats, plain_null)
        if pair.p > self.msv_threshold:
            return PAST_NONE

        if self.bias_filter:
            pair.null = <float>(plain_null + bias_log_odds(
                self.biased_odds, self.work.tables.model.n_nodes, pair.residues, pair.length
            ))
            pair.p = self.msv_p(nats, pair.null)
        # A lower bound will do if it passes this filter and excuses the pair from the next.
        if not exact and pair.p > min(self.msv_threshold, self.viterbi_threshold):
            pair.p = self.msv_p(msv_nats(self.best_msv_cell(pair, cost), length_cost), pair.null)
        return PAST_MSV if pair.p > self.msv_threshold else PAST_BIAS

    cdef inline double msv_p(self, float nats, float null) noexcept nogil:
        return gumbel_p(self.work.query.msv, to_bits(nats, null))

    cdef int best_msv_cell(self, const Pair* pair, int cost) except -1 nogil:
        self.work.kernels.prepare(&self.work.tables, MSV_TABLE)
        return self.work.kernels.msv(&self.work.tables, pair.residues, pair.length, cost)

    cdef int viterbi(self, const Pair* pair) except -1 nogil:
        """Whether the pair passes. The kernel stops at a cell that is sure to."""
        cdef int move = viterbi_move(pair.length)
        cdef double nats = gumbel_bits(self.work.query.viterbi, self.viterbi_threshold) * M_LN2
        cdef double enough = (nats + pair.null + 3) * VITERBI_SCALE + VITERBI_BASE + VITERBI_EXIT
        self.work.spend(pair.length // 4)
        self.work.kernels.prepare(&self.work.tables, VITERBI_TABLES)
        cdef int cell = self.work.kernels.viterbi(
            &self.work.tables,
            pair.residues,
            pair.length,
            move,
            <int>min(max(ceil(enough) - move + 2, 0.0), 32767.0),
        )
        cdef float bits = to_bits(viterbi_nats(cell, move), pair.null)
        return gumbel_p(self.work.query.viterbi, bits) <= self.viterbi_threshold


cdef inline Py_ssize_t next_nonzero(
    const uint8_t* row, Py_ssize_t at, Py_ssize_t size
) noexcept nogil:
    cdef uint64_t word
    while at + 8 <= size:
        memcpy(&word, row + at, 8)
        if word:
            break
        at += 8
    while at < size and not row[at]:
        at += 1
    return at
