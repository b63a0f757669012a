"""One query against many packed targets: in lanes where they fit and pay, else pair by pair."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.pairwise._aligner cimport (
    LANE_SCRATCH_VECTORS,
    MODE_LOCAL,
    MODE_SEMIGLOBAL,
    OVERFLOWED,
    Aligner,
    Codes,
    Path,
    active_kernels,
    lanes,
    pairwise_kernels,
    scoring,
    translate_string,
)

import numpy as np


cdef enum:
    MAX_LANE_SCORE = 32000
    CELLS_PER_ROW = 200  # what a row costs pair by pair, beyond its cells

# The time of a cell in a lane, used or not, against that of a cell pair by pair.
cdef double LANE_CELL_COST = 0.6
cdef double MAX_CELLS_PER_CALL = 2.0**32  # a fraction of a second


cdef struct Targets:
    const uint8_t* codes
    const int64_t* offsets
    int code_bytes


cdef Targets targets_of(const uint8_t[::1] codes, const int64_t[::1] offsets, int code_bytes):
    with cython.boundscheck(False):  # there may be no codes
        return Targets(&codes[0], &offsets[0], code_bytes)


cdef inline Codes target_at(const Targets* targets, int64_t index) noexcept nogil:
    cdef const int64_t* span = targets.offsets + index
    return Codes(targets.codes + span[0] * targets.code_bytes, span[1] - span[0])


def translate(bytes text not None, bytes table not None):
    """The codes of ASCII text, or None if it needs more than the table."""
    codes = np.empty(len(text) + 1, np.uint8)
    cdef uint8_t[::1] view = codes
    if not active_kernels().translate(text, len(text), table, &view[0]):
        return None
    return codes[:len(text)]


def pack_strings(list strings not None, bytes table not None):
    """The codes and offsets of these strings, or None if any is something else or needs more than
    the table."""
    cdef const pairwise_kernels* kernels = active_kernels()
    offsets = np.zeros(len(strings) + 1, np.int64)
    cdef int64_t[::1] ends = offsets[1:]
    cdef Py_ssize_t k, total = 0
    for k in range(ends.shape[0]):
        if not isinstance(strings[k], str):
            return None
        total += len(strings[k])
        ends[k] = total
    codes = np.empty(total + 1, np.uint8)
    cdef uint8_t[::1] view = codes
    total = 0
    for k in range(ends.shape[0]):
        if not translate_string(kernels, strings[k], ends[k] - total, table, &view[total]):
            return None
        total = ends[k]
    return codes[:total], offsets


def align_targets(Aligner aligner not None, bytes query not None, const uint8_t[::1] codes,
                  const int64_t[::1] offsets, const int64_t[::1] indices):
    """What a traced `solve` gives, for each of these targets."""
    cdef Targets targets = targets_of(codes, offsets, aligner.tables.code_bytes)
    cdef Codes first = aligner.tables.codes_of(query)
    cdef Buffer paths = Buffer(NULL, 0, 0), columns = Buffer(NULL, 0, 0)
    cdef Py_ssize_t n = len(indices), k
    cdef Path* path
    cdef const uint8_t* operations
    cdef list results = []
    try:
        with nogil:
            path = <Path*>reserve(&paths, n * sizeof(Path))
            for k in range(n):
                aligner.align_codes(first, target_at(&targets, indices[k]), path + k)
                memcpy(extend(&columns, path[k].n_columns), aligner.walk.operations,
                       path[k].n_columns)
        operations = <const uint8_t*>columns.data
        for k in range(n):
            results.append(aligner.tables.fields_of(path + k, operations))
            operations += path[k].n_columns
    finally:
        release(&paths)
        release(&columns)
    return results


def score_targets(Aligner aligner not None, bytes query not None, const uint8_t[::1] codes,
                  const int64_t[::1] offsets, const int64_t[::1] order, double[::1] scores):
    """Set `scores[k]`, in the tables' units, for each k of `order`: the longest first."""
    cdef Targets targets = targets_of(codes, offsets, aligner.tables.code_bytes)
    cdef Codes first = aligner.tables.codes_of(query)
    cdef int64_t[::1] pending = np.array(order)
    cdef Py_ssize_t n = len(pending), k
    if n == 0:
        return
    with nogil:
        if aligner.tables.scoring.narrow and first.length:
            if aligner.tables.scoring.mode == MODE_LOCAL:
                n = score_in_lanes(aligner, first, &targets, &pending[0], n, 1, &scores[0])
            n = score_in_lanes(aligner, first, &targets, &pending[0], n, 2, &scores[0])
        for k in range(n):
            scores[pending[k]] = aligner.score_codes(first, target_at(&targets, pending[k]))


cdef Py_ssize_t score_in_lanes(Aligner aligner, Codes query, const Targets* targets,
                               int64_t* pending, Py_ssize_t n, int lane_bytes,
                               double* scores) except -1 nogil:
    """Score the pending targets; move those that overflow to the front, and return how many."""
    cdef const scoring* scheme = &aligner.tables.scoring
    cdef int vector_bytes = aligner.kernels.vector_bytes
    cdef Py_ssize_t start = 0, stop, n_left = 0, n_alone, k
    cdef double n_cells
    cdef lanes work
    work.query, work.query_length = query.start, query.length
    work.codes, work.offsets, work.scores = targets.codes, targets.offsets, scores
    while start < n:
        stop, n_cells = start, 0
        while stop < n and n_cells < MAX_CELLS_PER_CALL:
            n_cells += <double>query.length * target_at(targets, pending[stop]).length
            stop += 1
        n_alone = count_alone(scheme, query.length, targets, pending + start, stop - start,
                              n_cells, vector_bytes // lane_bytes)
        for k in range(start, start + n_alone):
            scores[pending[k]] = aligner.score_codes(query, target_at(targets, pending[k]))
        start += n_alone
        if start == stop:
            continue
        work.targets, work.n_targets = pending + start, stop - start
        work.scratch = reserve(&aligner.scratch, LANE_SCRATCH_VECTORS * query.length * vector_bytes)
        aligner.kernels.score_lanes(scheme, &work, lane_bytes)
        aligner.count_cells(n_cells)
        for k in range(start, stop):
            if scores[pending[k]] == OVERFLOWED:
                pending[n_left] = pending[k]
                n_left += 1
        start = stop
    return n_left


cdef Py_ssize_t count_alone(const scoring* scheme, double query_length, const Targets* targets,
                            const int64_t* indices, Py_ssize_t n, double n_cells,
                            int n_lanes) noexcept nogil:
    """How many of the longest targets are better done pair by pair: they would not fit in a lane,
    or would keep theirs busy long after the others."""
    cdef double length, longest, cost, cost_alone = 0, least = INFINITY
    cdef Py_ssize_t best = n, k
    for k in range(n):
        length = target_at(targets, indices[k]).length
        longest = query_length * length
        if fits_in_lanes(scheme, query_length, length):
            cost = cost_alone + LANE_CELL_COST * max(n_cells, longest * n_lanes)
            if cost < least:
                best, least = k, cost
            if longest * n_lanes <= n_cells:
                return best
        cost_alone += longest + CELLS_PER_ROW * min(query_length, length)
        n_cells -= longest
    return best if least < cost_alone else n


cdef inline bint fits_in_lanes(const scoring* scheme, double m, double n) noexcept nogil:
    """Whether the drifted scores stay in range; local mode finds its own overflows."""
    if scheme.mode == MODE_LOCAL:
        return True
    cdef double reach = min(m, n) * (scheme.highest + 2 * scheme.extend)
    if scheme.mode == MODE_SEMIGLOBAL:
        reach += (m + n + 8) * scheme.extend
    return reach <= MAX_LANE_SCORE and (m + n) * scheme.extend < 2.0**30
