"""The recurrence of a semi-Markov model over candidate segments, without the GIL.

    F(j) = score(j) + sum(opening(j), F(i) + gaps[kind(i, j), left(j) - right(i)] for i)

in natural logarithms, where `sum` is log-sum-exp or the maximum, i runs over the segments that
both begin and end before j, and kind(i, j) = links[exit(i), entry(j)], or -1 if j cannot follow
i. The last column of `gaps` holds for every longer gap, so segments that far behind are folded
into one running sum for each exit state and the cost is linear in the length of the sequence.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, expf, log
from libc.stdint cimport int8_t, int64_t, uint8_t

cdef enum:
    NEGLIGIBLE_NATS = 20
    CHECK_MASK = 0x3FFF


cdef struct Sum:
    double peak  # the greatest term
    double scale  # the sum of all terms, as a multiple of the greatest
    int64_t source  # the segment that gave the greatest


cdef inline void add(Sum* total, double term, double scale, int64_t source) noexcept nogil:
    if term > total.peak:
        total.scale = total.scale * expf(total.peak - term) + scale
        total.peak, total.source = term, source
    elif term > total.peak - NEGLIGIBLE_NATS:
        total.scale += scale * expf(term - total.peak)


def sweep(
    segments,
    grammar,
    const int64_t[::1] by_left,
    const int64_t[::1] by_right,
    const int64_t[::1] bounds,
    bint maximise,
):
    """F for each segment, and its best predecessor or -1.

    `by_left` and `by_right` order the segments by either end; `bounds` cuts both orders into
    separate sequences.
    """
    cdef const int64_t[::1] left = segments.left, right = segments.right
    cdef const uint8_t[::1] entry = segments.entry, exit = segments.exit
    cdef const double[::1] score = segments.score, opening = segments.opening
    cdef const int8_t[:, ::1] links = grammar.links
    cdef const double[:, ::1] gaps = grammar.gaps
    cdef int64_t max_overlap = grammar.max_overlap
    values_array = np.full(left.shape[0], -np.inf)
    sources_array = np.empty(left.shape[0], np.int64)
    cdef double[::1] values = values_array
    cdef int64_t[::1] sources = sources_array
    cdef Sum[256] distant
    cdef Sum total
    cdef int64_t last_gap = gaps.shape[1] - 1, reach = last_gap - max_overlap
    cdef int64_t sequence, rank, oldest, near, i, j, state, previous, gap
    cdef int8_t kind
    cdef double arrival = 0
    with nogil:
        for sequence in range(bounds.shape[0] - 1):
            for state in range(links.shape[0]):
                distant[state] = Sum(-INFINITY, 0, -1)
            oldest, previous = bounds[sequence], -1
            for rank in range(bounds[sequence], bounds[sequence + 1]):
                j = by_left[rank]
                # Long segments that begin alike have the same predecessors.
                if previous < 0 or not (
                    left[j] == left[previous]
                    and entry[j] == entry[previous]
                    and min(right[j], right[previous]) > left[j] + max_overlap
                ):
                    while right[by_right[oldest]] <= left[j] - reach:
                        i = by_right[oldest]
                        add(&distant[exit[i]], values[i], 1, i)
                        oldest += 1
                    total = Sum(opening[j], 1, -1)
                    for state in range(links.shape[0]):
                        kind = links[state, entry[j]]
                        if kind >= 0:
                            add(
                                &total,
                                distant[state].peak + gaps[kind, last_gap],
                                distant[state].scale,
                                distant[state].source,
                            )
                    for near in range(oldest, bounds[sequence + 1]):
                        i = by_right[near]
                        if right[i] > left[j] + max_overlap or right[i] >= right[j]:
                            break
                        kind = links[exit[i], entry[j]]
                        if kind >= 0 and left[i] < left[j]:
                            gap = left[j] - right[i] + max_overlap
                            add(&total, values[i] + gaps[kind, gap], 1, i)
                    arrival = total.peak if maximise else total.peak + log(total.scale)
                values[j], sources[j], previous = arrival + score[j], total.source, j
                if rank & CHECK_MASK == CHECK_MASK:
                    with gil:
                        PyErr_CheckSignals()
    return values_array, sources_array
