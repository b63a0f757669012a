"""Sampling paths through a region that may hold several domains.

The draws follow HMMER's: one for each state visited, candidates in its order. Paths mostly visit
the same cells, so each cell's choice is worked out once, as limits for the raw random numbers.
"""

from libc.math cimport INFINITY, logf
from libc.string cimport memset

from tamis.core._buffer cimport extend, release, reserve
from tamis.engine._forward cimport scaled
from tamis.engine._kernels cimport (
    KEEP_ALL,
    MAX_CODES,
    N_ODDS_STEPS,
    O_CARRY_TO_HERE,
    O_DD,
    O_DM,
    O_ENTRY,
    O_II,
    O_MD,
    O_MI,
    O_MM,
    Specials,
    Tables,
)
from tamis.engine._library cimport striped
from tamis.engine._random cimport next_random, next_uniform

cdef enum:
    MATCH, INSERT, DELETE
    N_DIAGONALS = 16  # cached choices per row; neighbouring diagonals never evict each other
    N_EXIT_ROWS = 256


cdef struct FlankLimits:
    # Draws below these stay in C, stay in J, and go from B to N.
    uint32_t c, j, b


cdef inline uint32_t draw(uint32_t* state) noexcept nogil:
    """31 bits, so that a limit can say 'always'."""
    return next_random(state) >> 1


cdef inline uint32_t limit(double weight, double total) noexcept nogil:
    return <uint32_t>(weight / total * 2147483648.0) if total > 0 else 0x80000000U


cdef inline double step(const Tables* tables, int lanes, int kind, int node) noexcept nogil:
    return tables.odds_steps[striped(tables.position[node - 1], lanes, N_ODDS_STEPS) + kind * lanes]


cdef inline double cell(
    const Tables* tables, int lanes, const float* row, int state, int node
) noexcept nogil:
    cdef int position = tables.position[node - 1]
    cdef double value = row[striped(position, lanes, 3) + state * lanes]
    if state == DELETE:
        value += (
            row[3 * tables.stride + (position & (lanes - 1))]
            * step(tables, lanes, O_CARRY_TO_HERE, node)
        )
    return value


cdef class Sampler:
    def __cinit__(self, Workspace work, ForwardMatrix matrix):
        self.work, self.matrix = work, matrix

    def __dealloc__(self):
        release(&self.segments)
        release(&self.choices)
        release(&self.flank_limits)
        release(&self.exit_sums)
        release(&self.exit_groups)
        release(&self.odds_sums)
        release(&self.mean_odds)

    cdef int sample(
        self, const uint8_t* residues, Py_ssize_t n, Flanks flanks, uint32_t seed,
        float* corrections,
    ) except -1 nogil:
        """Fill `segments`, and the null2 correction of each residue in nats."""
        self.segments.size = 0
        memset(corrections, 0, 4 * n)
        if self.matrix.run(residues, n, flanks, KEEP_ALL) == -INFINITY:
            return 0
        self.start()
        self.random_state = seed
        cdef const FlankLimits* limits = <FlankLimits*>self.flank_limits.data
        cdef uint32_t state
        cdef Py_ssize_t i
        cdef int sample
        for sample in range(N_SAMPLES):
            i, state = n, self.random_state
            while draw(&state) < limits[i].c:
                i -= 1
            while i > 0:
                self.random_state = state
                i = self.sample_segment(i, sample)
                state = self.random_state
                if draw(&state) < limits[i].b:
                    break
                while draw(&state) < limits[i].j:
                    i -= 1
            self.random_state = state
            self.work.spend(n // 32)
        for i in range(n):
            corrections[i] = logf(1 + (<float*>self.mean_odds.data)[i] / N_SAMPLES)
        return 0

    cdef int start(self) except -1 nogil:
        """Forget the last region's choices, and work out this one's for the flanks."""
        cdef Py_ssize_t n = self.matrix.whole.n_rows, i
        cdef size_t choice_bytes = N_DIAGONALS * (n + 1) * sizeof(Choice)
        memset(reserve(&self.choices, choice_bytes), 0, choice_bytes)
        memset(reserve(&self.mean_odds, 4 * n), 0, 4 * n)
        memset(self.exit_rows, 0, sizeof(self.exit_rows))

        cdef FlankLimits* limits = <FlankLimits*>reserve(
            &self.flank_limits, (n + 1) * sizeof(FlankLimits)
        )
        cdef const Specials* rows = self.matrix.whole.forward
        cdef Flanks flanks = self.matrix.whole.flanks
        cdef double looping, in_c, in_j
        limits[0] = FlankLimits(0, 0, 0x80000000U)
        for i in range(1, n + 1):
            looping = scaled(flanks.loop, rows[i - 1].exponent - rows[i].exponent)
            in_c, in_j = rows[i - 1].c * looping, rows[i - 1].j * looping
            limits[i].c = limit(in_c, in_c + <double>rows[i].e * flanks.e_to_c)
            limits[i].j = limit(in_j, in_j + <double>rows[i].e * flanks.e_to_j)
            limits[i].b = limit(rows[i].n, <double>rows[i].n + rows[i].j)

        # Running sums over nodes of each residue's odds, so that a run of matches is two look-ups.
        cdef const Tables* tables = &self.work.tables
        cdef int n_canonical = tables.model.n_canonical, n_nodes = tables.model.n_nodes, k, a
        cdef double* sums = <double*>reserve(&self.odds_sums, 8 * n_canonical * (n_nodes + 1))
        memset(sums, 0, 8 * n_canonical)
        cdef const float* odds
        for k in range(n_nodes):
            odds = tables.odds + tables.position[k]
            for a in range(n_canonical):
                sums[n_canonical + a] = sums[a] + odds[a * tables.stride]
            sums += n_canonical

        self.quarter = max(2, (n_nodes + 3) // 4)
        reserve(&self.exit_sums, 4 * (N_EXIT_ROWS * self.quarter + tables.stride + 1))
        cdef int32_t* groups = <int32_t*>reserve(&self.exit_groups, 4 * 4 * self.quarter)
        for a in range(4):
            for i in range(self.quarter):
                k = <int>(a * self.quarter + i)
                groups[4 * i + a] = tables.position[k] if k < n_nodes else tables.stride

        self.has_other_codes = False
        for i in range(n):
            self.has_other_codes |= self.matrix.whole.residues[i] >= n_canonical
        return 0

    cdef const float* row(self, Py_ssize_t i) except NULL nogil:
        i -= 1
        if self.matrix.n_blocks > 1:
            self.matrix.fill(i // self.matrix.block_rows)
            i %= self.matrix.block_rows
        return self.matrix.whole.cells + i * self.matrix.row_floats

    cdef const float* exit_totals(self, Py_ssize_t i) except NULL nogil:
        """Running totals of row i's ways to E, by group of HMMER's order."""
        cdef const Tables* tables = &self.work.tables
        cdef int slot = i % N_EXIT_ROWS, lanes = self.work.lanes, q, lane
        cdef float* totals = <float*>self.exit_sums.data + slot * self.quarter
        if self.exit_rows[slot] == i:
            return totals
        cdef const float* row = self.row(i)
        cdef const float* carries = row + 3 * tables.stride
        cdef const float* reach = tables.odds_steps + O_CARRY_TO_HERE * lanes
        cdef float* by_node = <float*>self.exit_sums.data + N_EXIT_ROWS * self.quarter
        for q in range(tables.stripes):
            for lane in range(lanes):
                by_node[q * lanes + lane] = row[lane] + row[
                    2 * lanes + lane
                ] + carries[lane] * reach[lane]
            row += 3 * lanes
            reach += N_ODDS_STEPS * lanes
        by_node[tables.stride] = 0
        cdef const int32_t* group = <int32_t*>self.exit_groups.data
        cdef double total = 0
        for q in range(self.quarter):
            total += (by_node[group[0]] + by_node[group[1]]) + (
                by_node[group[2]] + by_node[group[3]]
            )
            totals[q] = <float>total
            group += 4
        self.exit_rows[slot] = i
        return totals

    cdef int choose_exit(self, Py_ssize_t i) except -1 nogil:
        """The cell of row i that leads to E, as 4 * node + state.

        The order is that of HMMER's vectors: groups of four Ms a quarter of the model apart, each
        followed by the Ds of the same nodes.
        """
        cdef const float* totals = self.exit_totals(i)
        cdef double wanted = next_uniform(&self.random_state) * totals[self.quarter - 1], weight
        cdef int group = 0, n_left = self.quarter, half, state, node, chosen = 4 + MATCH
        while n_left > 1:
            half = n_left // 2
            group += half * (totals[group + half - 1] <= wanted)
            n_left -= half
        if group:
            wanted -= totals[group - 1]
        cdef const float* row = self.row(i)
        for state in range(MATCH, DELETE + 1, 2):
            node = group + 1
            while node <= self.work.tables.model.n_nodes and wanted >= 0:
                weight = cell(&self.work.tables, self.work.lanes, row, state, node)
                if weight > 0:
                    chosen, wanted = 4 * node + state, wanted - weight
                node += self.quarter
        return chosen

    cdef int weigh(self, Choice* choice, int state, Py_ssize_t i, int node) except -1 nogil:
        """Candidates are B, M, I and D, in that order; a state lacks some of them."""
        cdef const Tables* tables = &self.work.tables
        cdef const Specials* specials = self.matrix.whole.forward
        cdef int lanes = self.work.lanes
        cdef double begin = 0, match = 0, insert = 0, gap = 0
        cdef const float* row
        if state == MATCH and i > 1 and node > 1:
            row = self.row(i - 1)
            begin = scaled(specials[i - 1].b, specials[i - 1].exponent - specials[i - 2].exponent)
            begin *= step(tables, lanes, O_ENTRY, node)
            match = cell(tables, lanes, row, MATCH, node - 1) * step(tables, lanes, O_MM, node - 1)
            insert = cell(tables, lanes, row, INSERT, node - 1)
            gap = cell(tables, lanes, row, DELETE, node - 1) * step(tables, lanes, O_DM, node - 1)
        elif state == INSERT and i > 1:
            row = self.row(i - 1)
            match = cell(tables, lanes, row, MATCH, node) * step(tables, lanes, O_MI, node)
            insert = cell(tables, lanes, row, INSERT, node) * step(tables, lanes, O_II, node)
        elif state == DELETE and node > 1:
            row = self.row(i)
            match = cell(tables, lanes, row, MATCH, node - 1) * step(tables, lanes, O_MD, node - 1)
            gap = cell(tables, lanes, row, DELETE, node - 1) * step(tables, lanes, O_DD, node - 1)
        cdef double total = begin + match + insert + gap
        choice.cell = 4 * node + state
        choice.limits[0] = limit(begin, total)
        choice.limits[1] = limit(begin + match, total)
        choice.limits[2] = limit(begin + match + insert, total)
        return 0

    cdef Py_ssize_t sample_segment(self, Py_ssize_t i, int sample) except -1 nogil:
        """Walk from E in row i back to B, and return B's row."""
        cdef int here = self.choose_exit(i), node = here >> 2, state = here & 3, run_end
        cdef int n_canonical = self.work.tables.model.n_canonical, a
        cdef Py_ssize_t n = self.matrix.whole.n_rows, last_residue = i
        cdef const double* sums = <double*>self.odds_sums.data
        cdef double[MAX_CODES] used
        memset(used, 0, sizeof(used))
        cdef uint32_t random_state = self.random_state, number
        cdef Choice* choices = <Choice*>self.choices.data
        cdef Choice* choice
        cdef int last_node = 0

        while True:
            # The three states of a cell use slots that are far apart.
            choice = choices + ((node - i + 5 * state) & (N_DIAGONALS - 1)) * (n + 1) + i
            run_end = node
            while True:
                if choice.cell != 4 * node + state:
                    self.weigh(choice, state, i, node)
                number = draw(&random_state)
                if state != MATCH or not choice.limits[0] <= number < choice.limits[1]:
                    break
                choice -= 1
                i -= 1
                node -= 1
            if state != DELETE:
                last_node = last_node or run_end
                for a in range(n_canonical):
                    used[a] += sums[run_end * n_canonical + a] - sums[(node - 1) * n_canonical + a]
                i -= 1
            if number < choice.limits[0]:
                break
            node -= state != INSERT
            if number < choice.limits[1]:
                state = MATCH
            else:
                state = INSERT if number < choice.limits[2] else DELETE
        self.random_state = random_state
        (<Segment*>extend(&self.segments, sizeof(Segment)))[0] = Segment(
            <int32_t>i + 1, <int32_t>last_residue, node, last_node, sample
        )

        # `mean_odds` sums what each sample adds to 1. HMMER leaves out a segment's first residue.
        cdef float[MAX_CODES] odds
        cdef double share = 1 / <double>max(last_residue - i, 1)
        for a in range(n_canonical):
            odds[a] = <float>(used[a] * share)
        if self.has_other_codes:
            extend_odds(&self.work.tables.model, odds)
        cdef float* mean_odds = <float*>self.mean_odds.data
        cdef const uint8_t* residues = self.matrix.whole.residues
        for n in range(i + 1, last_residue):
            mean_odds[n] += odds[residues[n]] - 1
        return i
