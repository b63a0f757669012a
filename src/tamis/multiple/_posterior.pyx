# kernels: multiple
"""Posterior probabilities of matches between the columns of two profiles.

kernels/multiple/posterior.h has the model, and scoring.py the meaning of its terms.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tamis.core._buffer cimport Buffer, release, reserve
from tamis.core._isa cimport active_isa, flush_subnormals, set_float_mode
from tamis.multiple._profile cimport Column, ColumnProfile
from tamis.multiple._sparse cimport Sparse, entry

import numpy as np


cdef extern from "kernels/multiple/kernels.h" nogil:
    enum: STRIP_ROWS, FIRST_POSITION, POSITION_PADDING, CHECKPOINT_ARRAYS, SCRATCH_ARRAYS

    struct side:
        size_t n_columns, width
        const int64_t* starts
        const entry* entries
        float* sharpness
        float* bias
        float* open
        float* extend
        float* site
        float* first
        float* last

    struct comparison:
        side down, across
        float jump, min_posterior
        const int32_t* table_rows
        float* table
        float* scratch

    struct multiple_kernels:
        void (*exponentiate)(float*, size_t) noexcept nogil
        void (*fill_table)(
            const comparison*, const float*, size_t, const int32_t*, size_t, float*
        ) noexcept nogil
        void (*start)(comparison*, float*) noexcept nogil
        void (*forward)(const comparison*, size_t, const float*, float*) noexcept nogil
        size_t (*backward)(
            comparison*, size_t, const float*, const float*, entry*, int64_t*
        ) noexcept nogil

    const multiple_kernels* multiple_kernels_for(int isa)


cdef enum:
    N_SIDE_ARRAYS = 7
    N_FEATURES = 13
    N_WINDOWED = 4
    N_OWN = N_FEATURES - N_WINDOWED
    N_TERMS = 8  # five, padded for the compiler's vectors
    CELLS_BETWEEN_SIGNALS = 1 << 27

cdef enum:
    SHARPNESS, BIAS, OPEN, EXTEND, SITE

cdef float NEVER = -200  # bits


cdef struct Ends:
    float jump, local_end, open, extend, crossing


cdef struct Features:
    float own[N_OWN]
    float windowed[N_WINDOWED]
    float occupancy, link


cdef struct Memory:
    Buffer sides, features, symbols, table, scratch, checkpoints


@cython.final
cdef class PairModel:
    """Compares profiles under one `Scoring`, on any number of threads at once."""

    cdef public bint stopped  # ends the comparisons of threads that Ctrl-C does not reach
    cdef const multiple_kernels* kernels
    cdef const float[:, ::1] odds
    cdef const float[:, ::1] traits
    cdef float weights[N_FEATURES][N_TERMS]
    cdef Ends ends
    cdef float min_posterior
    cdef size_t checkpoint_bytes

    def __init__(self, scoring, float min_posterior=0.02, size_t checkpoint_bytes=32 << 20):
        self.kernels = multiple_kernels_for(active_isa())
        n_symbols = len(scoring.odds)
        odds = np.zeros((n_symbols, (n_symbols + 15) // 16 * 16), np.float32)
        odds[:, : n_symbols] = scoring.odds
        self.odds, self.traits = odds, scoring.traits.astype(np.float32)
        self.weights = [[*row, 0, 0, 0] for row in scoring.weights.tolist()]
        self.ends = scoring.ends._asdict()
        self.min_posterior, self.checkpoint_bytes = min_posterior, checkpoint_bytes

    def posteriors(self, ColumnProfile first, ColumnProfile second):
        """A row for each column of the first profile, and a column for each of the second."""
        # A cell costs a multiplication for each symbol of its column of `down`.
        if density(first) > density(second):
            return self.posteriors(second, first).transposed()
        cdef Sparse result = Sparse(first.n_columns, second.n_columns)
        cdef Memory memory
        cdef comparison job
        memset(&memory, 0, sizeof(memory))
        cdef unsigned long long float_mode = flush_subnormals()
        try:
            with nogil:
                self.prepare(&job, first, second, &memory)
                self.decode(&job, result, &memory.checkpoints)
        finally:
            set_float_mode(float_mode)
            release(&memory.sides)
            release(&memory.features)
            release(&memory.symbols)
            release(&memory.table)
            release(&memory.scratch)
            release(&memory.checkpoints)
        return result

    cdef int prepare(
        self, comparison* job, ColumnProfile down, ColumnProfile across, Memory* memory
    ) except -1 nogil:
        cdef size_t height = padded(down), width = padded(across)
        cdef float* arrays = floats(&memory.sides, N_SIDE_ARRAYS * (height + width))
        cdef Features* features = <Features*>reserve(
            &memory.features, max(height, width) * sizeof(Features)
        )
        self.describe(&job.down, down, arrays, features)
        self.describe(&job.across, across, arrays + N_SIDE_ARRAYS * height, features)
        job.jump, job.min_posterior = 2.0 ** -self.ends.jump, self.min_posterior

        cdef Py_ssize_t at, symbol, n_used = 0, stride = self.odds.shape[1]
        cdef int32_t* rows = <int32_t*>reserve(&memory.symbols, 3 * stride * sizeof(int32_t))
        cdef int32_t* used = rows + stride
        memset(rows, 0, stride * sizeof(int32_t))
        for at in range(down.shares.starts[down.n_columns]):
            rows[down.shares.entries[at].index] = 1
        for symbol in range(stride):
            if rows[symbol]:
                rows[symbol], used[n_used] = n_used, symbol
                n_used += 1
        job.table_rows, job.table = rows, floats(&memory.table, n_used * width)
        self.kernels.fill_table(job, &self.odds[0, 0], stride, used, n_used, <float*>used + stride)
        job.scratch = floats(&memory.scratch, SCRATCH_ARRAYS * width)
        return 0

    cdef void describe(
        self, side* out, ColumnProfile profile, float* arrays, Features* features
    ) noexcept nogil:
        """Work out the terms of each of a profile's positions."""
        cdef Py_ssize_t at, position, n = profile.n_columns, width = padded(profile)
        out.n_columns, out.width = n, width
        out.starts, out.entries = profile.shares.starts, profile.shares.entries
        out.sharpness, out.bias, out.open = arrays, arrays + width, arrays + 2 * width
        out.extend, out.site = arrays + 3 * width, arrays + 4 * width
        out.first, out.last = arrays + 5 * width, arrays + 6 * width
        memset(arrays, 0, width * sizeof(float))
        for at in range(width, N_SIDE_ARRAYS * width):
            arrays[at] = NEVER
        measure(profile, &self.traits[0, 0], features)

        # Half of a gap's opening cost is paid at each of the two column boundaries that it breaks.
        cdef float[N_TERMS] terms
        cdef float before, after, next_open, next_site, link, skipped = 0, crossing = 0
        self.weigh(features, terms)
        before = max(terms[OPEN], 0)
        out.open[1], out.site[1] = -2 * before, min(terms[SITE], 2)
        out.first[1] = self.ends.jump + self.ends.local_end
        for at in range(n):
            position = FIRST_POSITION + at
            out.sharpness[position], out.bias[position] = terms[SHARPNESS], terms[BIAS]
            out.extend[position] = -max(terms[EXTEND] * features[at].occupancy, <float>0.01)
            out.extend[position] -= crossing
            next_open, next_site, link, crossing = terms[OPEN], terms[SITE], 1, 0
            if at + 1 < n:
                self.weigh(features + at + 1, terms)
                link = features[at + 1].link
                crossing = features[at].occupancy + features[at + 1].occupancy - 2 * link
                crossing = max(crossing, 0) * self.ends.crossing
            after = max(link * (next_open + terms[OPEN]) / 2, 0)
            out.extend[position] += before - after
            out.open[position], before = crossing - 2 * after, after
            out.site[position] = min((next_site + terms[SITE]) / 2, 2)
            skipped += self.ends.open * profile.columns[at].first
            skipped += self.ends.extend * profile.columns[at].filled
            out.first[position] = out.first[1] - skipped
        out.last[FIRST_POSITION + n], skipped = self.ends.local_end, 0
        for at in range(n - 1, -1, -1):
            skipped += self.ends.open * profile.columns[at].last
            skipped += self.ends.extend * profile.columns[at].filled
            out.last[FIRST_POSITION + at] = self.ends.local_end - skipped
        self.kernels.exponentiate(out.open, 5 * width)

    cdef inline void weigh(self, const Features* features, float* terms) noexcept nogil:
        cdef const float* values = <const float*>features
        cdef float[N_TERMS] sums
        cdef int feature, term
        for term in range(N_TERMS):
            sums[term] = 0
        for feature in range(N_FEATURES):
            for term in range(N_TERMS):
                sums[term] += values[feature] * self.weights[feature][term]
        for term in range(N_TERMS):
            terms[term] = sums[term]

    cdef int decode(self, comparison* job, Sparse result, Buffer* memory) except -1 nogil:
        """Run Forward and Backward. If the checkpoints don't fit their budget, only those at the
        top of each run of strips are kept, and Forward is repeated for the rest."""
        cdef Py_ssize_t n_strips = (job.down.n_columns + FIRST_POSITION) // STRIP_ROWS + 1
        cdef Py_ssize_t size = CHECKPOINT_ARRAYS * job.across.width
        cdef Py_ssize_t fitting = self.checkpoint_bytes // (size * sizeof(float))
        cdef Py_ssize_t run = min(n_strips, max(fitting, <Py_ssize_t>sqrt(n_strips)))
        cdef Py_ssize_t n_runs = (n_strips + run - 1) // run
        cdef float* tops = floats(memory, (n_runs + run) * size)
        cdef float* kept = tops + n_runs * size
        cdef float* above = tops
        cdef float* below
        cdef Py_ssize_t strip, index, first, stop, n_found = 0
        cdef int64_t[STRIP_ROWS] counts

        self.kernels.start(job, tops)
        for strip in range((n_runs - 1) * run):
            below = tops + (strip // run + 1) * size
            self.advance(job, strip, above, below)
            above = below
        for index in range(n_runs - 1, -1, -1):
            first, stop, above = index * run, min((index + 1) * run, n_strips), tops + index * size
            for strip in range(first, stop):
                below = kept + (strip - first) * size
                self.advance(job, strip, above, below)
                above = below
            for strip in range(stop - 1, first - 1, -1):
                below = kept + (strip - first) * size
                above = below - size if strip > first else tops + index * size
                result.make_room(n_found, STRIP_ROWS * job.across.width)
                n_found += self.kernels.backward(
                    job, strip, above, below, result.entries + n_found, counts
                )
                note_counts(result, strip, counts)
        finish(result, n_found)
        return 0

    cdef int advance(
        self, const comparison* job, size_t strip, const float* above, float* below
    ) except -1 nogil:
        self.kernels.forward(job, strip, above, below)
        if self.stopped:
            with gil:
                raise KeyboardInterrupt
        if (strip + 1) % (CELLS_BETWEEN_SIGNALS // (STRIP_ROWS * job.across.width) + 1) == 0:
            with gil:
                PyErr_CheckSignals()
        return 0


cdef void measure(ColumnProfile profile, const float* traits, Features* features) noexcept nogil:
    """Work out each column's features, in the order of `scoring.WEIGHTS`."""
    cdef Py_ssize_t at, item, n = profile.n_columns
    cdef const Column* column
    cdef Features* out
    cdef entry share
    cdef float passing = 0, covered, others, depth, oily, loopy, extra = profile.size - 1
    for at in range(n):
        column, out = profile.columns + at, features + at
        covered = max(column.passing + column.last, column.filled)
        out.occupancy = column.filled / covered
        out.link = min(column.linked / passing, 1) if passing > 1e-6 else 0
        passing = column.passing
        others = extra * column.filled
        depth = others / (others + 3)
        oily = loopy = 0
        for item in range(profile.shares.starts[at], profile.shares.starts[at + 1]):
            share = profile.shares.entries[item]
            oily += share.value * traits[2 * share.index]
            loopy += share.value * traits[2 * share.index + 1]
        out.own[0], out.own[1], out.own[2] = 1, depth, 1 - out.occupancy
        out.own[3] = 1 - sqrtf(sqrtf(out.occupancy))
        out.own[4] = 1 - sqrtf(covered)
        out.own[5] = depth * (column.purity - <float>0.4)
        out.own[6], out.own[7] = oily, loopy
        out.own[8] = out.occupancy - out.link if at else 0

    # Windows are means that decay with each residue to either side.
    cdef float[N_WINDOWED] left = [0, 0, 0, 0], right = [0, 0, 0, 0]
    cdef float rate
    for at in range(n):
        out, rate = features + at, <float>0.25 * features[at].occupancy
        for item in range(N_WINDOWED):
            left[item] += rate * (out.own[5 + item] - left[item])
            out.windowed[item] = left[item]
    for at in range(n - 1, -1, -1):
        out, rate = features + at, <float>0.25 * features[at].occupancy
        for item in range(N_WINDOWED):
            right[item] += rate * (out.own[5 + item] - right[item])
            out.windowed[item] += right[item]


cdef inline void note_counts(Sparse result, Py_ssize_t strip, const int64_t* counts) noexcept nogil:
    cdef Py_ssize_t row, top = strip * STRIP_ROWS - FIRST_POSITION
    for row in range(max(top, 0), min(top + STRIP_ROWS, result.n_rows)):
        result.starts[row + 1] = counts[row - top]


cdef void finish(Sparse result, Py_ssize_t n_found) noexcept nogil:
    """Turn counts into starts, and entries found last to first round."""
    cdef Py_ssize_t at
    cdef entry* entries = result.entries
    for at in range(result.n_rows):
        result.starts[at + 1] += result.starts[at]
    for at in range(n_found // 2):
        entries[at], entries[n_found - 1 - at] = entries[n_found - 1 - at], entries[at]


cdef inline double density(ColumnProfile profile) noexcept:
    return <double>profile.shares.starts[profile.n_columns] / profile.n_columns


cdef inline size_t padded(ColumnProfile profile) noexcept nogil:
    """Room for the positions, and for one past the end mark."""
    return ((profile.n_columns + FIRST_POSITION + 1) // POSITION_PADDING + 1) * POSITION_PADDING


cdef inline float* floats(Buffer* buffer, size_t n) except NULL nogil:
    return <float*>reserve(buffer, n * sizeof(float))
