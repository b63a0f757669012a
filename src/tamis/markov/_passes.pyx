"""Passes over whole sequences, in chunks that stay in the cache.

Only the row before each chunk is kept, and chunks are computed again on the way back, so a
sequence of T symbols needs O(sqrt(T)) rows. A result of NaN means that this lattice cannot
answer for that sequence, and a `Graph` has to.
"""

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, NAN, fabs, isfinite, sqrt
from libc.stdint cimport int16_t, int32_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from tamis.core._isa cimport MAX_VECTOR_BYTES, flush_subnormals, set_float_mode
from tamis.markov._codes cimport Batch, Views, length_of, load_codes, view_codes
from tamis.markov._lattice cimport Chunk, Lattice, Table


cdef extern from "<fenv.h>" nogil:
    enum: FE_UNDERFLOW
    int feclearexcept(int)
    int fetestexcept(int)


cdef enum:
    CHUNK_CELLS = 1 << 14
    LOOKAHEAD_SHARE = 32  # Viterbi looks this share of a chunk past its end
    WORK_BETWEEN_SIGNAL_CHECKS = 1 << 25

cdef double FLOOR = 2.0 ** -990  # more than flushing subnormals can take from a cell in one step
cdef object empty = np.empty
cdef object INT16 = np.dtype(np.int16), INT32 = np.dtype(np.int32)


cdef struct Run:
    Chunk chunk
    const Py_buffer* sequence
    size_t chunk_length
    size_t work_done  # since signals were last checked
    bint is_lossy
    double* checkpoints
    double* beta  # two rows
    int32_t* entries
    int32_t* exits
    void* memory


cdef struct Outputs:
    # What to make of the posteriors; any may be NULL.
    double* transition_counts
    double* emission_counts  # a row of states for each code
    double* posteriors  # a row of states for each position
    Py_buffer* path


@cython.final
cdef class Passes:
    """A lattice with a table of log-emissions, which has a row for each code.

    `log_likelihood` and `best_path` take any object, and give NaN unless it holds valid codes: on
    short sequences, checking beforehand would cost as much as the work. The others trust theirs.
    """

    cdef readonly Lattice lattice
    cdef object log_emissions
    cdef size_t n_codes
    cdef Table _sums, _maxima

    def __init__(self, Lattice lattice, log_emissions):
        self.lattice, self.log_emissions, self.n_codes = lattice, log_emissions, len(log_emissions)

    cpdef Table sums(self):
        if self._sums is None:
            table = self.lattice.sum_table(self.log_emissions)
            with cython.critical_section(self):  # a table in use is never replaced
                self._sums = self._sums or table
        return self._sums

    cpdef Table maxima(self):
        if self._maxima is None:
            table = self.lattice.max_table(self.log_emissions)
            with cython.critical_section(self):
                self._maxima = self._maxima or table
        return self._maxima

    def log_likelihood(self, codes, /):
        cdef Py_buffer view
        cdef double total = NAN
        if view_codes(codes, self.n_codes, &view):
            try:
                score_batch(self.lattice, self.sums(), single(&view), &total)
            finally:
                PyBuffer_Release(&view)
        return total

    def log_likelihoods(self, list sequences):
        cdef Views views = Views(sequences)
        cdef double[::1] totals = empty(len(sequences) + 1)
        score_batch(self.lattice, self.sums(), views.batch, &totals[0])
        return totals.base[:len(sequences)]

    def best_path(self, codes, /):
        cdef Py_buffer view
        cdef double score
        if not view_codes(codes, self.n_codes, &view):
            return None, NAN
        try:
            path = decode_batch(self.lattice, self.maxima(), single(&view), INFINITY, &score)
        finally:
            PyBuffer_Release(&view)
        return path, score

    def best_paths(self, list sequences, double beam):
        """The paths end to end, and their log-probabilities."""
        cdef Views views = Views(sequences)
        cdef double[::1] scores = empty(len(sequences) + 1)
        paths = decode_batch(self.lattice, self.maxima(), views.batch, beam, &scores[0])
        return paths, scores.base[:len(sequences)]

    def posteriors(self, codes):
        cdef Views views = Views([codes])
        cdef double[:, ::1] table = empty((len(codes) + 1, self.lattice.n_states))
        cdef Outputs outputs = Outputs(NULL, NULL, &table[0, 0], NULL)
        cdef double total
        expect_batch(self.lattice, self.sums(), views.batch, &outputs, &total)
        return table.base[:len(codes)], total

    def posterior_path(self, codes):
        cdef Views views = Views([codes])
        cdef Py_buffer view
        cdef Outputs outputs = Outputs(NULL, NULL, NULL, &view)
        cdef double total
        path = new_path(self.lattice, len(codes), &view)
        try:
            expect_batch(self.lattice, self.sums(), views.batch, &outputs, &total)
        finally:
            PyBuffer_Release(&view)
        return path, total

    def expected_counts(self, list sequences):
        """Counts of edges, counts of codes by states, and the log-likelihoods."""
        cdef Views views = Views(sequences)
        cdef Table transitions = Table((1, self.lattice.n_counts))
        cdef Table emitted = Table((self.n_codes, self.lattice.n_states))
        cdef Outputs outputs = Outputs(transitions.data, emitted.data, NULL, NULL)
        cdef double[::1] totals = empty(len(sequences) + 1)
        expect_batch(self.lattice, self.sums(), views.batch, &outputs, &totals[0])
        edges = self.lattice.edge_counts(transitions.array[0])
        return edges, emitted.array, totals.base[:len(sequences)]

    def n_possible(self, codes):
        """The length of the longest prefix that some path emits."""
        cdef Views views = Views([codes])
        cdef Lattice lattice = self.lattice
        cdef Run run
        cdef size_t index, t
        open_run(lattice, &run, self.maxima(), views.batch, False)
        try:
            lattice.begin_max(run.chunk.rows)
            for index in range(n_chunks(&run)):
                load_chunk(lattice, &run, index, 0)
                lattice.advance_max(&run.chunk, INFINITY)
                for t in range(run.chunk.length):
                    if lattice.best_state(run.chunk.rows + (t + 1) * lattice.row_size) < 0:
                        return index * run.chunk_length + t
                carry_row(lattice, &run, run.chunk.length)
            return len(codes)
        finally:
            free(run.memory)


cdef inline Batch single(Py_buffer* view) noexcept:
    return Batch(view, 1, length_of(view), length_of(view))


cdef int open_run(
    Lattice lattice, Run* run, Table emissions, Batch batch, bint goes_backward
) except -1:
    """Carve the scratch memory for a batch out of one allocation, which the caller frees."""
    cdef size_t size = lattice.row_size, longest = batch.longest
    cdef size_t length = max(CHUNK_CELLS // size, <size_t>sqrt(longest) // 2, <size_t>256)
    length -= length % LOOKAHEAD_SHARE
    cdef size_t n_rows = min(longest, length + length // LOOKAHEAD_SHARE) + 1
    cdef size_t n_kept = longest // length + 1
    cdef size_t n_doubles = (n_rows * (3 if goes_backward else 1) + n_kept + 2) * size + n_rows
    run.memory = malloc(MAX_VECTOR_BYTES + 8 * n_doubles + 4 * 2 * (n_rows + n_kept))
    if run.memory == NULL:
        raise MemoryError
    run.beta = <double*>(<char*>run.memory + -<uintptr_t>run.memory % MAX_VECTOR_BYTES)
    run.checkpoints = run.beta + 2 * size
    run.chunk.rows = run.checkpoints + n_kept * size
    run.chunk.weights = run.chunk.rows + n_rows * size if goes_backward else NULL
    run.chunk.posteriors = run.chunk.weights + n_rows * size if goes_backward else NULL
    run.chunk.scales = run.beta + n_doubles - n_rows
    run.chunk.codes = <int32_t*>(run.beta + n_doubles)
    run.chunk.path = run.chunk.codes + n_rows
    run.entries = run.chunk.path + n_rows
    run.exits = run.entries + n_kept
    run.chunk.emissions, run.is_lossy = emissions.data, emissions.is_lossy
    run.sequence, run.chunk_length, run.work_done = batch.views, length, 0
    return 0


cdef inline size_t n_chunks(Run* run) noexcept nogil:
    return max((length_of(run.sequence) + run.chunk_length - 1) // run.chunk_length, <size_t>1)


cdef int load_chunk(Lattice lattice, Run* run, size_t index, size_t lookahead) except -1 nogil:
    cdef size_t start = index * run.chunk_length
    run.chunk.length = min(run.chunk_length + lookahead, length_of(run.sequence) - start)
    run.chunk.is_first = index == 0
    load_codes(run.sequence, start, run.chunk.length, run.chunk.codes)
    run.work_done += run.chunk.length * lattice.work_per_row
    if run.work_done > WORK_BETWEEN_SIGNAL_CHECKS:
        run.work_done = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline void carry_row(Lattice lattice, Run* run, size_t row) noexcept nogil:
    memcpy(run.chunk.rows, run.chunk.rows + row * lattice.row_size, 8 * lattice.row_size)


cdef inline void keep_row(Lattice lattice, Run* run, size_t index) noexcept nogil:
    memcpy(run.checkpoints + index * lattice.row_size, run.chunk.rows, 8 * lattice.row_size)


cdef inline int reload_chunk(Lattice lattice, Run* run, size_t index) except -1 nogil:
    memcpy(run.chunk.rows, run.checkpoints + index * lattice.row_size, 8 * lattice.row_size)
    return load_chunk(lattice, run, index, 0)


cdef double sweep_forward(Lattice lattice, Run* run, double floor) except? 1 nogil:
    cdef double log_factor = 0
    cdef size_t index
    lattice.begin_sum(run.chunk.rows)
    for index in range(n_chunks(run)):
        if index:
            carry_row(lattice, run, run.chunk_length)
        if floor == 0:
            keep_row(lattice, run, index)
        load_chunk(lattice, run, index, 0)
        log_factor += lattice.advance_sum(&run.chunk, floor)
    return log_factor + lattice.finish_sum(&run.chunk, floor)


cdef double forward(Lattice lattice, Run* run) except? 1 nogil:
    """The log-likelihood, or NaN if underflow may have changed it. Leaves the last chunk's rows."""
    if fetestexcept(FE_UNDERFLOW):  # testing is much quicker than clearing
        feclearexcept(FE_UNDERFLOW)
    cdef double total = sweep_forward(lattice, run, 0)
    if not lattice.may_underflow or not (run.is_lossy or fetestexcept(FE_UNDERFLOW)):
        return total
    if not isfinite(total) or sweep_forward(lattice, run, FLOOR) - total > 1e-14 * fabs(total):
        return NAN
    reload_chunk(lattice, run, n_chunks(run) - 1)
    lattice.advance_sum(&run.chunk, 0)
    return total


cdef int score_batch(Lattice lattice, Table emissions, Batch batch, double* totals) except -1:
    cdef Run run
    cdef Py_ssize_t index
    open_run(lattice, &run, emissions, batch, False)
    cdef unsigned long long mode = flush_subnormals()
    try:
        with nogil:
            for index in range(batch.n_sequences):
                run.sequence = batch.views + index
                totals[index] = forward(lattice, &run)
    finally:
        set_float_mode(mode)
        free(run.memory)
    return 0


cdef int expect_batch(
    Lattice lattice, Table emissions, Batch batch, Outputs* outputs, double* totals
) except -1:
    cdef Run run
    cdef Py_ssize_t index
    open_run(lattice, &run, emissions, batch, True)
    cdef unsigned long long mode = flush_subnormals()
    try:
        with nogil:
            for index in range(batch.n_sequences):
                run.sequence = batch.views + index
                totals[index] = forward(lattice, &run)
                if isfinite(totals[index]):
                    backward(lattice, &run, outputs)
    finally:
        set_float_mode(mode)
        free(run.memory)
    return 0


cdef int backward(Lattice lattice, Run* run, Outputs* outputs) except -1 nogil:
    cdef size_t index = n_chunks(run) - 1
    lattice.begin_backward(&run.chunk, run.beta, outputs.transition_counts)
    while True:
        lattice.retreat(&run.chunk, run.beta, outputs.transition_counts)
        use_posteriors(lattice, &run.chunk, index * run.chunk_length, outputs)
        if index == 0:
            return 0
        index -= 1
        reload_chunk(lattice, run, index)
        lattice.advance_sum(&run.chunk, 0)


cdef void use_posteriors(
    Lattice lattice, Chunk* chunk, size_t start, Outputs* outputs
) noexcept nogil:
    cdef size_t n = lattice.n_states, t, state, best
    cdef const double* row
    cdef double* target
    for t in range(chunk.length):
        row = chunk.posteriors + t * lattice.row_size
        if outputs.emission_counts:
            target = outputs.emission_counts + chunk.codes[t] * n
            for state in range(n):
                target[state] += row[state]
        elif outputs.posteriors:
            target = outputs.posteriors + (start + t) * n
            for state in range(n):
                target[state] = min(row[state], 1.0)
        else:
            best = 0
            for state in range(1, n):
                if row[state] > row[best]:
                    best = state
            chunk.path[t] = best
    if outputs.path:
        store_path(chunk.path, chunk.length, outputs.path, start)


cdef object new_path(Lattice lattice, size_t length, Py_buffer* view):
    path = empty(length, INT16 if lattice.n_states <= 1 << 15 else INT32)
    PyObject_GetBuffer(path, view, PyBUF_WRITABLE)
    return path


cdef void store_path(const int32_t* states, size_t n, Py_buffer* path, size_t start) noexcept nogil:
    cdef int16_t* narrow = <int16_t*>path.buf + start
    cdef size_t t
    if path.itemsize == 4:
        memcpy(<int32_t*>path.buf + start, states, 4 * n)
    else:
        for t in range(n):
            narrow[t] = <int16_t>states[t]


cdef object decode_batch(
    Lattice lattice, Table log_emissions, Batch batch, double beam, double* scores
):
    cdef Run run
    cdef Py_buffer view
    cdef Py_ssize_t index
    cdef size_t start = 0
    paths = new_path(lattice, batch.n_symbols, &view)
    run.memory = NULL
    try:
        open_run(lattice, &run, log_emissions, batch, False)
        with nogil:
            for index in range(batch.n_sequences):
                run.sequence = batch.views + index
                scores[index] = decode(lattice, &run, beam, &view, start)
                start += length_of(run.sequence)
    finally:
        free(run.memory)
        PyBuffer_Release(&view)
    return paths


cdef double decode(
    Lattice lattice, Run* run, double beam, Py_buffer* path, size_t start
) except? 1 nogil:
    """Viterbi, with each chunk traced back at once from the best state a little past its end.

    Survivor paths merge quickly, so that guess nearly always meets the path of the next chunk.
    Where it does not, the chunk is computed again and traced from the right state.
    """
    cdef Chunk* chunk = &run.chunk
    cdef size_t index, last = n_chunks(run) - 1, length = run.chunk_length
    cdef int32_t state = 0
    cdef double score
    lattice.begin_max(chunk.rows)
    for index in range(last):
        keep_row(lattice, run, index)
        load_chunk(lattice, run, index, length // LOOKAHEAD_SHARE)
        lattice.advance_max(chunk, beam)
        state = lattice.best_state(chunk.rows + chunk.length * lattice.row_size)
        if state < 0:
            return -INFINITY
        run.entries[index] = lattice.trace(chunk, state)
        run.exits[index] = chunk.path[length - 1]
        store_path(chunk.path, length, path, start + index * length)
        carry_row(lattice, run, length)

    load_chunk(lattice, run, last, 0)
    lattice.advance_max(chunk, beam)
    score = lattice.finish_max(chunk, &state)
    if not isfinite(score):
        return score
    state = lattice.trace(chunk, state)
    store_path(chunk.path, chunk.length, path, start + last * length)

    for index in reversed(range(last)):
        if state == run.exits[index]:
            state = run.entries[index]
            continue
        reload_chunk(lattice, run, index)
        lattice.advance_max(chunk, beam)
        state = lattice.trace(chunk, state)
        store_path(chunk.path, length, path, start + index * length)
    return score
