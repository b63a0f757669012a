"""The filter cascade of a local search, for some profiles and a block of targets.

It works in stages: the ungapped filter takes a whole chain of profiles, and its survivors then go
through the rest profile by profile, so that each profile's tables are made once and stay in cache.
"""

from libc.math cimport INFINITY, M_LN2, ceil, exp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from tamis.core._atomic cimport atomic_add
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
    ViterbiJob,
)
from tamis.engine._library cimport Library, Targets, Workspace
from tamis.engine._records cimport Hit, RecordWriter
from tamis.engine._shelf cimport Shelf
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

# How many filters a pair has passed.
cdef enum:
    PAST_NONE, PAST_MSV, PAST_BIAS, PAST_VITERBI, PAST_FORWARD


TIMED_STAGES = ("ssv", "msv+bias", "viterbi", "forward", "domains")
cdef enum:
    IN_SSV, IN_MSV, IN_VITERBI, IN_FORWARD, IN_DOMAINS, IDLE

cdef enum:
    QUEUE_SIZE = 64
    SMALL_BATCH_RESIDUES = 10_000


cdef struct Pair:
    const uint8_t* residues
    Py_ssize_t length, target
    float null  # nats; the bias filter raises it
    double p  # of the latest filter


cdef class Pipeline:
    """One thread's means of searching."""

    cdef Library library
    cdef Shelf shelf
    cdef Workspace work
    cdef DiagonalFinder diagonals
    cdef ForwardMatrix matrix
    cdef DomainScorer domains
    cdef RecordWriter writer
    cdef double msv_threshold, viterbi_threshold, forward_threshold
    cdef bint bias_filter
    cdef float biased_odds[MAX_CODES]

    # The profile and the targets at hand, and the pairs that wait for the Viterbi filter.
    cdef int profile, entry_cost
    cdef double viterbi_nats_needed
    cdef Targets targets
    cdef int64_t* counts
    cdef bint count_by_target
    cdef Pair queue[QUEUE_SIZE]
    cdef ViterbiJob jobs[QUEUE_SIZE]
    cdef int n_queued
    cdef Py_ssize_t n_queued_residues

    cdef readonly double[6] seconds  # in each of TIMED_STAGES, and idle
    cdef int stage
    cdef timespec stage_start

    def __cinit__(self, Library library, Shelf shelf, options):
        self.library, self.shelf, self.work = library, shelf, Workspace(library)
        self.diagonals, self.matrix = DiagonalFinder(self.work), ForwardMatrix(self.work)
        self.writer = RecordWriter(options.alignments)
        self.domains = DomainScorer(self.work, self.writer, options.null2, options.seed)
        self.stage = IDLE
        self.msv_threshold, self.viterbi_threshold = options.F1, options.F2
        self.forward_threshold, self.bias_filter = options.F3, options.bias_filter

    def search(self, list chains, Targets targets, int64_t[::1] counts, bint by_target, checkpoint):
        """The records of all hits, whatever their score.

        `counts` has four entries for each profile, or each target: its pairs that got exactly as
        far as each filter. Threads may share it.
        """
        cdef Chain chain
        cdef const uint8_t* best
        cdef int index
        cdef unsigned long long mode = flush_subnormals()
        self.targets, self.counts, self.count_by_target = targets, &counts[0], by_target
        self.work.checkpoint = checkpoint
        try:
            self.diagonals.load(targets)
            for chain in chains:
                self.enter(IN_SSV)
                if not chain.packed:
                    chain.prepare(self.work)
                with nogil:
                    best = self.diagonals.scan(chain, targets)
                    for index in range(chain.size):
                        self.search_profile(chain.members[index], best + index * targets.size)
        finally:
            self.enter(IDLE)
            set_float_mode(mode)
            self.targets, self.n_queued, records = None, 0, self.writer.take()
        return records

    cdef void enter(self, int stage) noexcept nogil:
        if stage == self.stage:
            return
        cdef timespec before = self.stage_start
        clock_gettime(CLOCK_MONOTONIC, &self.stage_start)
        self.seconds[self.stage] += self.stage_start.tv_sec - before.tv_sec
        self.seconds[self.stage] += 1e-9 * (self.stage_start.tv_nsec - before.tv_nsec)
        self.stage = stage

    cdef int search_profile(self, int profile, const uint8_t* best) except -1 nogil:
        cdef Pair pair
        cdef int stage
        pair.target = next_nonzero(best, 0, self.targets.size)
        if pair.target == self.targets.size:
            return 0
        self.enter(IN_MSV)
        self.work.load(self.library.queries + profile)
        if self.targets.offsets[self.targets.size] < SMALL_BATCH_RESIDUES:
            self.shelf.lend(self.work, profile)
        self.profile, self.entry_cost = profile, msv_entry_cost(self.work.tables.model.n_nodes)
        self.viterbi_nats_needed = M_LN2 * gumbel_bits(
            self.work.query.viterbi, self.viterbi_threshold
        )
        composition_odds(self.work.query, self.biased_odds)

        while pair.target < self.targets.size:
            self.enter(IN_MSV)
            pair.residues = self.targets.codes + self.targets.offsets[pair.target]
            pair.length = self.targets.offsets[pair.target + 1] - self.targets.offsets[pair.target]
            stage = self.msv_and_bias(&pair, best[pair.target] - 1) if pair.length else PAST_NONE
            if stage < PAST_BIAS:
                self.count(&pair, stage)
            elif pair.p <= self.viterbi_threshold:
                self.finish(&pair)
            else:
                self.enqueue(&pair)
            pair.target = next_nonzero(best, pair.target + 1, self.targets.size)
        return self.run_queue()

    cdef void count(self, const Pair* pair, int stage) noexcept nogil:
        cdef Py_ssize_t query = pair.target if self.count_by_target else self.profile
        if stage:
            atomic_add(self.counts + PAST_FORWARD * query + stage - 1, 1)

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

    cdef int enqueue(self, const Pair* pair) except -1 nogil:
        """Queue a pair for Viterbi, which may stop at a cell that is sure to pass."""
        cdef int move = viterbi_move(pair.length)
        cdef double enough = (self.viterbi_nats_needed + pair.null + 3) * VITERBI_SCALE
        enough = ceil(enough) + VITERBI_BASE + VITERBI_EXIT - move + 2
        self.queue[self.n_queued] = pair[0]
        self.jobs[self.n_queued] = ViterbiJob(
            pair.residues, pair.length, move, <int>min(max(enough, 0.0), 32767.0), 0
        )
        self.n_queued += 1
        self.n_queued_residues += pair.length
        if self.n_queued == QUEUE_SIZE or self.n_queued_residues > 200_000:
            self.run_queue()
        return 0

    cdef int run_queue(self) except -1 nogil:
        if not self.n_queued:
            return 0
        self.enter(IN_VITERBI)
        self.work.kernels.prepare(&self.work.tables, VITERBI_TABLES)
        self.work.kernels.viterbi(&self.work.tables, self.jobs, self.n_queued)
        self.work.spend(self.n_queued_residues // 4)
        cdef float nats, bits
        cdef int index
        for index in range(self.n_queued):
            nats = viterbi_nats(self.jobs[index].best, self.jobs[index].move)
            bits = to_bits(nats, self.queue[index].null)
            if gumbel_p(self.work.query.viterbi, bits) <= self.viterbi_threshold:
                self.finish(self.queue + index)
            else:
                self.count(self.queue + index, PAST_BIAS)
        self.n_queued = self.n_queued_residues = 0
        return 0

    cdef int finish(self, const Pair* pair) except -1 nogil:
        """The Forward filter, and the domains of a pair that passes it."""
        self.enter(IN_FORWARD)
        cdef float nats = self.matrix.run(
            pair.residues, pair.length, multihit(pair.length), KEEP_NONE
        )
        cdef double log_p = exponential_log_p(self.work.query.forward, to_bits(nats, pair.null))
        cdef bint passes = exp(log_p) <= self.forward_threshold
        cdef Hit hit
        self.count(pair, PAST_FORWARD if passes else PAST_VITERBI)
        if not passes or nats == -INFINITY:
            return 0
        self.enter(IN_DOMAINS)
        if self.domains.score(self.matrix, nats, &hit):
            hit.profile_index = self.profile
            self.writer.add_hit(&hit, self.targets, pair.target)
        return 0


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
