"""Clusters and trees of an alignment's rows, by pairwise identity."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

from tamis.plan7._pace cimport pace, stop_if_asked

cdef enum:
    # Short enough for a byte to hold its count, so that the compiler compares whole vectors.
    STRETCH = 128
    # Whatever is not a residue gets a different code on each side of a comparison.
    ABSENT = 254
    ABSENT_IN_QUERY = 255


cdef class Identities:
    """The share of the shorter row's residues that the other row has in the same column."""

    cdef uint8_t[:, ::1] rows
    cdef uint8_t[::1] query
    cdef const int64_t[::1] n_residues
    cdef Py_ssize_t query_row
    cdef size_t work

    def __init__(self, codes, is_residue):
        n_rows, n_columns = codes.shape
        padded = np.full((n_rows, n_columns + -n_columns % STRETCH), ABSENT, np.uint8)
        np.copyto(padded[:, :n_columns], codes, where=is_residue)
        self.rows, self.query = padded, padded[0].copy()
        self.n_residues = is_residue.sum(axis=1, dtype=np.int64)

    cdef void set_query(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t column
        cdef uint8_t code
        self.query_row = row
        for column in range(self.query.shape[0]):
            code = self.rows[row, column]
            self.query[column] = ABSENT_IN_QUERY if code == ABSENT else code

    cdef double to_query(self, Py_ssize_t row) except -1 nogil:
        cdef const uint8_t* first = &self.query[0]
        cdef const uint8_t* second = &self.rows[row, 0]
        cdef Py_ssize_t _stretch, column, n_same = 0
        cdef int64_t shorter = min(self.n_residues[row], self.n_residues[self.query_row])
        cdef uint8_t count
        for _stretch in range(self.query.shape[0] // STRETCH):
            count = 0
            for column in range(STRETCH):
                count += first[column] == second[column]
            n_same += count
            first += STRETCH
            second += STRETCH
        pace(&self.work, self.query.shape[0] // 16)
        return <double>n_same / shorter if shorter else 0

    def clusters(self, double threshold):
        """Each row's single-linkage cluster, linking at this identity or more."""
        cdef Py_ssize_t at, other, n_placed = 0, n_clusters = 0, n_rows = self.rows.shape[0]
        result = np.empty(n_rows, np.int64)
        cdef int64_t[::1] cluster = result, queue = np.arange(n_rows, dtype=np.int64)
        with nogil:
            for at in range(n_rows):
                if at == n_placed:
                    n_placed += 1
                    n_clusters += 1
                cluster[queue[at]] = n_clusters - 1
                self.set_query(queue[at])
                for other in range(n_placed, n_rows):
                    if self.to_query(queue[other]) >= threshold:
                        queue[n_placed], queue[other] = queue[other], queue[n_placed]
                        n_placed += 1
        return result

    def distances(self):
        """Rows × rows: one minus the identity."""
        cdef Py_ssize_t row, other, n_rows = self.rows.shape[0]
        result = np.zeros((n_rows, n_rows))
        cdef double[:, ::1] distance = result
        with nogil:
            for row in range(n_rows):
                self.set_query(row)
                for other in range(row):
                    distance[row, other] = distance[other, row] = 1 - self.to_query(other)
        return result


def average_linkage(double[:, ::1] distance):
    """UPGMA, as (left, right, height) per merge; merge i makes node n + i. Spoils `distance`.

    Ties fall as in HMMER, since they change the weights: to the first pair in a list of clusters
    from whose end merged pairs are taken. Each cluster keeps a lower bound on the distance to its
    nearest neighbour, so that a merge usually costs one pass over the list.
    """
    cdef Py_ssize_t n_rows = distance.shape[0], n, at, first, second
    cdef int64_t kept, dropped, other
    cdef int64_t[::1] listed = np.arange(n_rows, dtype=np.int64), node = np.array(listed)
    cdef double[::1] size = np.ones(n_rows), bound = np.zeros(n_rows)
    cdef double nearest, merged
    merges = []
    for n in range(n_rows, 1, -1):
        with nogil:
            while True:
                first = second = 0
                for at in range(1, n):
                    if bound[listed[at]] < bound[listed[first]]:
                        first = at
                kept, nearest = listed[first], INFINITY
                for at in range(n):
                    if at != first and distance[kept, listed[at]] < nearest:
                        second, nearest = at, distance[kept, listed[at]]
                if nearest == bound[kept]:
                    break
                bound[kept] = nearest
            dropped = listed[second]
            listed[second] = listed[n - 1]
            listed[first], listed[n - 2] = listed[n - 2], kept
            bound[kept] = 0
            for at in range(n - 2):
                other = listed[at]
                merged = (
                    size[kept] * distance[kept, other] + size[dropped] * distance[dropped, other]
                ) / (size[kept] + size[dropped])
                distance[kept, other] = distance[other, kept] = merged
                bound[other] = min(bound[other], merged)
        merges.append((node[kept], node[dropped], nearest / 2))
        node[kept], size[kept] = 2 * n_rows - n, size[kept] + size[dropped]
        stop_if_asked()
    return merges
