"""The filter cascade for long nucleotide targets (Wheeler and Eddy, Bioinformatics 29:2487, 2013).

Ungapped seeds are widened into windows. In those that pass the MSV and bias filters Viterbi finds
gapped seeds, and their narrower windows go through Forward and then to `MatchScorer`.
"""

from libc.math cimport INFINITY, M_LN2, ceil, exp
from libc.stdint cimport int64_t, uint8_t

from tamis.core._atomic cimport atomic_add
from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.core._isa cimport flush_subnormals, set_float_mode
from tamis.engine._bias cimport bias_log_odds, composition_odds
from tamis.engine._forward cimport ForwardMatrix
from tamis.engine._kernels cimport (
    KEEP_NONE,
    MAX_CODES,
    MSV_BASE,
    MSV_TABLE,
    VITERBI_BASE,
    VITERBI_EXIT,
    VITERBI_SCALE,
    VITERBI_TABLES,
    ViterbiJob,
)
from tamis.engine._library cimport Library, Targets, Workspace
from tamis.engine._records cimport RecordWriter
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
)
from tamis.engine.dna._gapped_seeds cimport GappedSeedFinder
from tamis.engine.dna._matches cimport MatchScorer, Place
from tamis.engine.dna._seeds cimport SeedFinder
from tamis.engine.dna._windows cimport Reach, Seed, Window, add_window, node_reaches


cdef enum:
    MSV, BIAS, VITERBI, FORWARD, N_STAGES
    MAX_FORWARD_WINDOW = 80_000

# A call of the Viterbi kernel cannot be interrupted, and may find a seed in every row.
cdef int64_t CELLS_PER_BATCH = 1_000_000_000, ROWS_PER_BATCH = 1 << 18


cdef class LongPipeline:
    """One thread's means of searching."""

    cdef Library library
    cdef Workspace work
    cdef SeedFinder seeds
    cdef GappedSeedFinder gapped_seeds
    cdef ForwardMatrix matrix
    cdef MatchScorer matches
    cdef RecordWriter writer
    cdef object options
    cdef list window_lengths, masks
    cdef bint plus, minus, bias_filter
    cdef double msv_threshold, viterbi_threshold, forward_threshold
    cdef int msv_bias_length, viterbi_bias_length, forward_bias_length
    cdef uint8_t complement[MAX_CODES]
    cdef float biased_odds[MAX_CODES]
    cdef Buffer other_strand, reach_memory, windows, jobs, job_places, narrow_windows
    cdef const Reach* reaches
    cdef Targets targets
    cdef Place place
    cdef int64_t* counts
    cdef int count_spacing

    def __cinit__(self, Library library, profiles, list window_lengths, options):
        alphabet = profiles[0].alphabet
        self.library, self.work = library, Workspace(library)
        self.seeds, self.matrix = SeedFinder(self.work, alphabet.unknown), ForwardMatrix(self.work)
        self.gapped_seeds = GappedSeedFinder(self.work)
        self.writer = RecordWriter(options.alignments)
        self.matches = MatchScorer(library, self.work, self.writer, options.null2, options.seed)
        self.window_lengths = window_lengths
        self.masks = [(profile.mask or "").encode("ascii", "replace") for profile in profiles]
        self.plus, self.minus = options.strand != "minus", options.strand != "plus"
        self.options, self.viterbi_threshold = options, options.F2
        self.forward_threshold, self.bias_filter = options.F3, options.bias_filter
        self.msv_bias_length, self.viterbi_bias_length = options.B1, options.B2
        self.forward_bias_length = options.B3
        for code, members in enumerate(alphabet.members):
            paired = tuple(sorted([3 - member for member in members]))
            self.complement[code] = alphabet.members.index(paired) if members else code

    def __dealloc__(self):
        release(&self.other_strand)
        release(&self.reach_memory)
        release(&self.windows)
        release(&self.narrow_windows)
        release(&self.jobs)
        release(&self.job_places)

    def search(self, profiles, Targets chunks, int64_t[::1] counts, bint by_target, checkpoint):
        """The records of all hits of these profiles, by number, in some `Chunks`.

        `counts` has four entries for each profile, or each target: its residues that got exactly
        as far as each filter. Threads may share it.
        """
        cdef Py_ssize_t n = chunks.offsets[chunks.size], n_repeated = chunks.n_repeated, skipped
        cdef int64_t start = chunks.start
        cdef int profile
        cdef uint8_t* other_strand = <uint8_t*>reserve(&self.other_strand, n)
        cdef const uint8_t* codes = chunks.codes
        cdef unsigned long long mode = flush_subnormals()
        self.targets, self.count_spacing = chunks, N_STAGES * by_target
        self.msv_threshold = self.options.first_threshold(by_target)
        self.work.checkpoint = self.matches.adapted_work.checkpoint = checkpoint
        try:
            with nogil:
                if self.minus:
                    reverse_complement(codes, n, self.complement, other_strand)
            for profile in profiles:
                self.load(profile)
                self.counts = &counts[0 if by_target else N_STAGES * profile]
                skipped = max(n_repeated - self.place.window_length, 0)
                with nogil:
                    if self.plus:
                        self.search_strand(codes + skipped, 1, skipped, start)
                    if self.minus:
                        self.search_strand(other_strand, -1, skipped, start)
                    self.viterbi()
        finally:
            set_float_mode(mode)
            self.targets = None
            records = self.writer.take()
        return records

    cdef int load(self, int profile) except -1:
        cdef bytes mask = self.masks[profile]
        self.matches.mask = <const char*>mask if b"m" in mask else NULL
        self.place.profile, self.place.window_length = profile, self.window_lengths[profile]
        self.jobs.size = self.job_places.size = 0
        with nogil:
            self.work.load(self.library.queries + profile)
            self.seeds.load(self.place.window_length, self.msv_threshold)
            composition_odds(self.work.query, self.biased_odds)
            self.reaches = node_reaches(
                &self.work.tables.model, self.place.window_length, &self.reach_memory
            )
        return 0

    cdef int search_strand(
        self, const uint8_t* strand, int step, Py_ssize_t skipped, int64_t start
    ) except -1 nogil:
        """`strand` is all the chunks in a row, less the residues `skipped` at their plus start."""
        cdef Py_ssize_t total = self.targets.offsets[self.targets.size], target, first, stop
        self.seeds.scan(strand, total - skipped)
        self.place.step = step
        for target in range(self.targets.size):
            first = max(self.targets.offsets[target], skipped)
            stop = self.targets.offsets[target + 1]
            self.place.target = target
            self.place.residues = strand + (first - skipped if step > 0 else total - stop)
            self.place.origin = start + (1 + skipped if step > 0 else stop - first + skipped)
            self.search_chunk(stop - first)
        return 0

    cdef int search_chunk(self, Py_ssize_t n) except -1 nogil:
        cdef Seed seed
        self.windows.size = 0
        self.seeds.start(self.place.residues, n)
        while self.seeds.next(&seed):
            add_window(&self.windows, self.reaches, seed, n, 0)

        cdef const Window* window
        cdef const uint8_t* residues
        cdef float bias = 0
        cdef size_t index
        for index in range(self.windows.size // sizeof(Window)):
            window = <Window*>self.windows.data + index
            residues, n = self.place.residues + window.start, window.stop - window.start
            if self.msv_and_bias(residues, n, window.score, &bias):
                self.add_viterbi_job(residues, n, bias)
        return 0

    cdef int msv_and_bias(
        self, const uint8_t* residues, Py_ssize_t n, int seed_score, float* bias
    ) except -1 nogil:
        """Whether a window passes both. Its best seed is a lower bound that often settles it."""
        cdef int cost = msv_length_cost(n) + msv_entry_cost(self.work.tables.model.n_nodes)
        cdef int cell = min(MSV_BASE - cost + seed_score, 254), stage
        cdef bint exact = False
        cdef float null = null_score(n)
        for stage in range(MSV, BIAS + 1):
            if stage == BIAS:
                bias[0] = self.bias(residues, n)
                null += charged(bias[0], self.msv_bias_length, n)
            if not exact and not self.passes_msv(cell, n, null):
                self.work.kernels.prepare(&self.work.tables, MSV_TABLE)
                cell, exact = self.work.kernels.msv(&self.work.tables, residues, n, cost), True
                self.work.spend(n // 16)
            if not self.passes_msv(cell, n, null):
                return False
            self.count(stage, n)
        return True

    cdef inline bint passes_msv(self, int cell, Py_ssize_t n, float null) noexcept nogil:
        cdef float bits = to_bits(msv_nats(cell, msv_length_cost(n)), null)
        return gumbel_p(self.work.query.msv, bits) <= self.msv_threshold

    cdef inline float bias(self, const uint8_t* residues, Py_ssize_t n) noexcept nogil:
        if not self.bias_filter:
            return 0
        return <float>bias_log_odds(self.biased_odds, self.work.tables.model.n_nodes, residues, n)

    cdef int add_viterbi_job(
        self, const uint8_t* residues, Py_ssize_t n, float bias
    ) except -1 nogil:
        cdef Py_ssize_t length = min(n, self.place.window_length)
        cdef int move = viterbi_move(length)
        cdef float bits = <float>gumbel_bits(self.work.query.viterbi, self.viterbi_threshold)
        cdef float null = null_score(length) + charged(bias, self.viterbi_bias_length, n)
        cdef double level = ceil(VITERBI_SCALE * (null + bits * M_LN2 + 3))
        level = min(max(level + VITERBI_BASE + VITERBI_EXIT - move, 0.0), 32767.0)
        (<ViterbiJob*>extend(&self.jobs, sizeof(ViterbiJob)))[0] = ViterbiJob(
            residues, n, move, <int>level, 0
        )
        (<Place*>extend(&self.job_places, sizeof(Place)))[0] = self.place
        return 0

    cdef int viterbi(self) except -1 nogil:
        """Run the jobs, and search the narrow windows around the cells that pass."""
        cdef ViterbiJob* job = <ViterbiJob*>self.jobs.data
        cdef const ViterbiJob* end = <ViterbiJob*>(self.jobs.data + self.jobs.size)
        cdef const Place* place = <Place*>self.job_places.data
        cdef Py_ssize_t n_jobs, n_rows
        cdef Py_ssize_t batch_rows = min(CELLS_PER_BATCH // self.work.tables.stride, ROWS_PER_BATCH)
        while job < end:
            self.work.kernels.prepare(&self.work.tables, VITERBI_TABLES)
            n_jobs = n_rows = 0
            while job + n_jobs < end and (n_jobs < 2 or n_rows < batch_rows):
                n_rows += job[n_jobs].n_residues
                n_jobs += 1
            self.gapped_seeds.find(job, n_jobs)
            self.work.spend(n_rows // 4)
            while n_jobs:
                self.place = place[0]
                self.narrow(job)
                job, place, n_jobs = job + 1, place + 1, n_jobs - 1
        return 0

    cdef int narrow(self, const ViterbiJob* job) except -1 nogil:
        cdef Seed seed
        self.narrow_windows.size = 0
        while self.gapped_seeds.next(job, &seed):
            add_window(&self.narrow_windows, self.reaches, seed, job.n_residues, 0.5)
        return self.search_narrow_windows(job.residues)

    cdef int search_narrow_windows(self, const uint8_t* residues) except -1 nogil:
        cdef const Window* window
        cdef Py_ssize_t start, stop, previous_stop = 0, overlap
        cdef bint passed = False, previous_passed
        cdef size_t index
        for index in range(self.narrow_windows.size // sizeof(Window)):
            window = <Window*>self.narrow_windows.data + index
            start = stop = window.start
            while stop < window.stop:
                stop = min(start + MAX_FORWARD_WINDOW, window.stop)
                overlap, previous_passed = max(previous_stop - start, 0), passed
                self.count(VITERBI, stop - start - overlap)
                passed = self.forward(residues + start, stop - start)
                if passed:
                    self.count(FORWARD, stop - start - overlap * previous_passed)
                    self.matches.score(self.matrix, self.targets, &self.place)
                previous_stop = stop
                start = stop - min(self.place.window_length, MAX_FORWARD_WINDOW // 2)
        return 0

    cdef int forward(self, const uint8_t* residues, Py_ssize_t n) except -1 nogil:
        cdef float nats = self.matrix.run(residues, n, multihit(n), KEEP_NONE)
        cdef float bias = charged(self.bias(residues, n), self.forward_bias_length, n)
        cdef float bits = to_bits(nats, null_score(n) + bias)
        return nats > -INFINITY and (
            exp(exponential_log_p(self.work.query.forward, bits)) <= self.forward_threshold
        )

    cdef inline void count(self, int stage, Py_ssize_t n) noexcept nogil:
        cdef int64_t* counts = self.counts + self.count_spacing * self.place.target
        atomic_add(counts + stage, n)
        if stage:
            atomic_add(counts + stage - 1, -n)


cdef void reverse_complement(
    const uint8_t* codes, Py_ssize_t n, const uint8_t* complement, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = complement[codes[n - 1 - i]]


cdef inline float charged(float bias, int length, Py_ssize_t n) noexcept nogil:
    """A filter's match covers only about `length` of a window's residues, and so of its bias."""
    return bias if length > n else bias * (<float>length / n)
