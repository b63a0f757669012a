"""Sparse matrices by rows: symbol shares of columns, and posteriors between columns.

A path joins two alignments. It has a row for each joint column, which holds the column of the
first and of the second alignment that goes there, or -1.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tamis.core._buffer cimport Buffer, release, reserve

import numpy as np


@cython.final
cdef class Sparse:
    """Row r is entries[starts[r]:starts[r + 1]], in order of index. It is not changed once made."""

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns):
        self.n_rows, self.n_columns = n_rows, n_columns
        self.starts = <int64_t*>reserve(&self.start_memory, (n_rows + 2) * sizeof(int64_t))
        memset(self.starts, 0, (n_rows + 2) * sizeof(int64_t))

    def __dealloc__(self):
        release(&self.start_memory)
        release(&self.entry_memory)

    cdef int make_room(self, size_t n_used, size_t n_more) except -1 nogil:
        self.entry_memory.size = n_used * sizeof(entry)
        self.entries = <entry*>reserve(&self.entry_memory, (n_used + n_more) * sizeof(entry))
        return 0

    @staticmethod
    def ones(const int32_t[::1] indices, Py_ssize_t n_columns):
        """A one in each row, at the given index."""
        cdef Sparse result = Sparse(indices.shape[0], n_columns)
        cdef Py_ssize_t row
        result.make_room(0, result.n_rows)
        for row in range(result.n_rows):
            result.entries[row] = entry(indices[row], 1)
            result.starts[row + 1] = row + 1
        return result

    @staticmethod
    def side_by_side(list parts, list weights):
        """Join matrices with equal numbers of rows, each multiplied by its weight."""
        cdef Sparse part = parts[0]
        cdef Sparse result = Sparse(part.n_rows, sum([part.n_columns for part in parts]))
        cdef Py_ssize_t row, at, offset = 0
        cdef int64_t* ends = result.starts + 1
        cdef float weight
        for part in parts:
            for row in range(part.n_rows + 1):
                ends[row] += part.starts[row]
        result.make_room(0, ends[result.n_rows])
        for part, weight in zip(parts, weights):
            for row in range(part.n_rows):
                for at in range(part.starts[row], part.starts[row + 1]):
                    result.entries[ends[row]] = entry(
                        part.entries[at].index + offset, part.entries[at].value * weight
                    )
                    ends[row] += 1
            offset += part.n_columns
        return result

    @staticmethod
    def diagonal(list blocks):
        """Each block below and to the right of the one before."""
        cdef Sparse block
        cdef Sparse result = Sparse(
            sum([block.n_rows for block in blocks]), sum([block.n_columns for block in blocks])
        )
        cdef Py_ssize_t top = 0, left = 0
        for block in blocks:
            result.copy_rows(top, left, block, 0, block.n_rows)
            top, left = top + block.n_rows, left + block.n_columns
        return result

    cdef int copy_rows(
        self, Py_ssize_t top, Py_ssize_t left, Sparse source, Py_ssize_t start, Py_ssize_t stop
    ) except -1:
        """Fill the rows from `top`, the first that is still empty, with indices moved by `left`."""
        cdef Py_ssize_t at, shift = self.starts[top] - source.starts[start]
        self.make_room(self.starts[top], source.starts[stop] - source.starts[start])
        for at in range(start, stop + 1):
            self.starts[top + at - start] = source.starts[at] + shift
        for at in range(source.starts[start], source.starts[stop]):
            self.entries[at + shift] = source.entries[at]
            self.entries[at + shift].index += left
        return 0

    def dense(self):
        cdef float[:, ::1] values = np.zeros((self.n_rows, self.n_columns), np.float32)
        cdef Py_ssize_t row, at
        for row in range(self.n_rows):
            for at in range(self.starts[row], self.starts[row + 1]):
                values[row, self.entries[at].index] = self.entries[at].value
        return values.base

    def sum_of_squares(self):
        cdef double total = 0
        cdef Py_ssize_t at
        for at in range(self.starts[self.n_rows]):
            total += self.entries[at].value * self.entries[at].value
        return total

    def transposed(self):
        cdef Sparse result = Sparse(self.n_columns, self.n_rows)
        cdef Py_ssize_t row, at
        cdef int64_t* ends = result.starts + 1
        cdef entry item
        with nogil:
            result.make_room(0, self.starts[self.n_rows])
            for at in range(self.starts[self.n_rows]):
                ends[self.entries[at].index + 1] += 1
            for row in range(result.n_rows):
                ends[row + 1] += ends[row]
            for row in range(self.n_rows):
                for at in range(self.starts[row], self.starts[row + 1]):
                    item = self.entries[at]
                    result.entries[ends[item.index]] = entry(row, item.value)
                    ends[item.index] += 1
        return result

    def times(self, Sparse other, float least):
        """The matrix product, without its values below `least`, which must be positive."""
        cdef Sparse result = Sparse(self.n_rows, other.n_columns)
        cdef float[::1] sums = np.zeros(other.n_columns + 1, np.float32)
        cdef Py_ssize_t row, at, inner, column, low, high, n_found = 0
        cdef entry item
        with nogil:
            for row in range(self.n_rows):
                low, high = other.n_columns, 0
                for at in range(self.starts[row], self.starts[row + 1]):
                    item = self.entries[at]
                    for inner in range(other.starts[item.index], other.starts[item.index + 1]):
                        column = other.entries[inner].index
                        sums[column] += item.value * other.entries[inner].value
                        low, high = min(low, column), max(high, column + 1)
                result.make_room(n_found, max(high - low, 0))
                for column in range(low, high):
                    result.entries[n_found] = entry(column, sums[column])
                    n_found += sums[column] >= least
                    sums[column] = 0
                result.starts[row + 1] = n_found
        return result

    def mixed(self, Sparse other, float weight, const int32_t[:, ::1] path):
        """`weight` of these rows plus the rest of the other's, paired by a path."""
        cdef Sparse result = Sparse(path.shape[0], self.n_columns)
        cdef const float[::1] weights = np.full(path.shape[0], weight, np.float32)
        with nogil:
            result.blend(self, other, &path[0, 0], &weights[0])
        return result

    cdef int blend(
        self, Sparse first, Sparse second, const int32_t* path, const float* first_weights
    ) except -1 nogil:
        """Fill this matrix as `mixed` does, with a weight for each row."""
        self.make_room(0, first.starts[first.n_rows] + second.starts[second.n_rows])
        cdef entry* out = self.entries
        cdef const entry *a
        cdef const entry *a_end
        cdef const entry *b
        cdef const entry *b_end
        cdef Py_ssize_t row, a_row, b_row
        cdef float weight
        cdef int from_a, from_b
        for row in range(self.n_rows):
            a_row, b_row, weight = path[2 * row], path[2 * row + 1], first_weights[row]
            # Row -1 is empty, since starts[0] is 0.
            a = first.entries + first.starts[max(a_row, 0)]
            a_end = first.entries + first.starts[a_row + 1]
            b = second.entries + second.starts[max(b_row, 0)]
            b_end = second.entries + second.starts[b_row + 1]
            while a < a_end and b < b_end:
                from_a, from_b = a.index <= b.index, b.index <= a.index
                out.index = min(a.index, b.index)
                out.value = from_a * weight * a.value + from_b * (1 - weight) * b.value
                a, b, out = a + from_a, b + from_b, out + 1
            while a < a_end:
                out[0] = entry(a.index, weight * a.value)
                a, out = a + 1, out + 1
            while b < b_end:
                out[0] = entry(b.index, (1 - weight) * b.value)
                b, out = b + 1, out + 1
            self.starts[row + 1] = out - self.entries
        return 0

    def best_path(self):
        """The path whose pairs of a row and a column have the greatest sum of values.

        Rows and columns left over between two pairs share joint columns; those at the ends don't.
        """
        cdef int32_t[:, ::1] path = np.empty((self.n_rows + self.n_columns, 2), np.int32)
        cdef Buffer memory = Buffer(NULL, 0, 0)
        cdef Py_ssize_t first
        try:
            with nogil:
                first = trace_chain(self, &memory, &path[0, 0])
        finally:
            release(&memory)
        return path.base[first:].copy()


cdef struct Chain:
    float total
    int64_t last  # an entry, or -1


cdef Py_ssize_t trace_chain(Sparse values, Buffer* memory, int32_t* path) except -1 nogil:
    """Write the best path at the end of `path`, and return the step at which it starts.

    best[c] is the best chain of entries so far among the first c columns. It never falls as c
    grows, so an entry raises a run of it; beyond `reach` it is constant and left unwritten.
    """
    cdef Py_ssize_t row, column, at, reach = 0, n_entries = values.starts[values.n_rows]
    cdef Chain* best = <Chain*>reserve(
        memory, (values.n_columns + 1) * sizeof(Chain) + n_entries * sizeof(int64_t)
    )
    cdef int64_t* before = <int64_t*>(best + values.n_columns + 1)
    cdef float total
    best[0] = Chain(0, -1)
    for row in range(values.n_rows):
        for at in range(values.starts[row + 1] - 1, values.starts[row] - 1, -1):
            column = values.entries[at].index
            while reach <= column:
                best[reach + 1] = best[reach]
                reach += 1
            total, before[at] = best[column].total + values.entries[at].value, best[column].last
            column += 1
            if total > best[reach].total:
                reach = column
            while column <= reach and best[column].total < total:
                best[column] = Chain(total, at)
                column += 1

    cdef Py_ssize_t step = values.n_rows + values.n_columns, pair_row = values.n_rows, pair_column
    row, column, at = values.n_rows - 1, values.n_columns - 1, best[reach].last
    while True:
        while pair_row >= 0 and values.starts[pair_row] > at:
            pair_row -= 1
        pair_column = values.entries[at].index if at >= 0 else -1
        if at >= 0 and step < values.n_rows + values.n_columns:
            while column > pair_column and row > pair_row:
                step -= 1
                path[2 * step], path[2 * step + 1] = row, column
                row, column = row - 1, column - 1
        while column > pair_column:
            step -= 1
            path[2 * step], path[2 * step + 1] = -1, column
            column -= 1
        while row > pair_row:
            step -= 1
            path[2 * step], path[2 * step + 1] = row, -1
            row -= 1
        if at < 0:
            return step
        step -= 1
        path[2 * step], path[2 * step + 1] = row, column
        row, column, at = row - 1, column - 1, before[at]
