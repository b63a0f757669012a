"""What progressive alignment keeps of a group of aligned sequences."""

cimport cython
from libc.stdint cimport int32_t

from tamis.core._buffer cimport release, reserve
from tamis.multiple._sparse cimport Sparse, entry

import numpy as np

cdef Column ABSENT = Column(0, 0, 0, 0, 0, 0)


@cython.final
cdef class ColumnProfile:
    """Each column's weighted symbol shares and gap pattern.

    `size` is the effective number of sequences, and `length` their weighted mean length.
    """

    def __cinit__(self, Sparse shares):
        self.shares, self.n_columns = shares, shares.n_rows
        self.columns = <Column*>reserve(
            &self.memory, self.n_columns * (sizeof(Column) + sizeof(float))
        )

    def __dealloc__(self):
        release(&self.memory)

    @staticmethod
    def of_sequence(codes, Py_ssize_t n_symbols):
        """The profile of one sequence, which must not be empty."""
        cdef ColumnProfile result = ColumnProfile(Sparse.ones(codes, n_symbols))
        cdef Py_ssize_t at, n = result.n_columns
        for at in range(n):
            result.columns[at] = Column(1, at > 0, at == 0, at == n - 1, at < n - 1, 1)
        result.size, result.length = 1, n
        return result

    def consensus(self, float share):
        """The columns that this share of the sequences spanning them fill; their top symbols."""
        cdef int32_t[::1] symbols = np.full(self.n_columns, -1, np.int32)
        cdef Py_ssize_t at, item
        cdef entry top
        cdef float covered
        for at in range(self.n_columns):
            covered = self.columns[at].passing + self.columns[at].last
            if self.columns[at].filled >= share * covered:
                top = entry(0, 0)
                for item in range(self.shares.starts[at], self.shares.starts[at + 1]):
                    if self.shares.entries[item].value > top.value:
                        top = self.shares.entries[item]
                symbols[at] = top.index
        columns = np.flatnonzero(symbols.base >= 0).astype(np.int32)
        return columns, symbols.base[columns]

    def part(self, Py_ssize_t start, Py_ssize_t stop):
        """The profile of a range of columns; sequences that run past it end at its edges."""
        cdef Sparse shares = Sparse(stop - start, self.shares.n_columns)
        shares.copy_rows(0, 0, self.shares, start, stop)
        cdef ColumnProfile result = ColumnProfile(shares)
        cdef Py_ssize_t at
        for at in range(start, stop):
            result.columns[at - start] = self.columns[at]
            result.length += self.columns[at].filled
        if start:
            result.columns[0].first += self.columns[start - 1].passing
        result.columns[stop - start - 1].last += self.columns[stop - 1].passing
        result.columns[stop - start - 1].passing = 0
        result.size = self.size
        return result

    def without_rare(self, const int32_t[::1] kept):
        """The profile of these columns alone; the others must hold only rare insertions."""
        cdef Sparse shares = Sparse(kept.shape[0], self.shares.n_columns)
        cdef ColumnProfile result = ColumnProfile(shares)
        cdef Py_ssize_t row, at = 0
        cdef Column* column
        for row in range(result.n_columns):
            shares.copy_rows(row, 0, self.shares, kept[row], kept[row] + 1)
            column = result.columns + row
            column[0] = self.columns[kept[row]]
            if row and at < kept[row]:
                column.linked = min(column.filled, (column - 1).filled)
            for at in range(at, kept[row]):
                column.first += self.columns[at].first
                if row:
                    (column - 1).last += self.columns[at].last
                    column.linked = max(column.linked - self.columns[at].filled, 0)
            at = kept[row] + 1
        result.size, result.length = self.size, self.length
        return result

    def joined(self, ColumnProfile other, const int32_t[:, ::1] path, double weight):
        """The profile of both groups along a path; this one gets `weight` of the total."""
        cdef ColumnProfile result = ColumnProfile(Sparse(path.shape[0], self.shares.n_columns))
        cdef double identities
        with nogil:
            identities = join(result, self, other, &path[0, 0], weight)
        identity = min(identities / min(self.length, other.length), 1)
        result.size = self.size + other.size - identity * min(self.size, other.size)
        result.length = weight * self.length + (1 - weight) * other.length
        return result


cdef double join(
    ColumnProfile result, ColumnProfile one, ColumnProfile two, const int32_t* path, float weight
) except -1 nogil:
    """Fill `result`; return the mean number of identities between a row of each group."""
    cdef float* first_weights = <float*>(result.columns + result.n_columns)
    cdef Py_ssize_t at, item
    cdef const Column *a
    cdef const Column *b
    cdef Column* column
    cdef float rest = 1 - weight, after_a = 0, after_b = 0, passing_a = 0, passing_b = 0
    cdef float share, purity
    cdef double identities = 0
    for at in range(result.n_columns):
        a, b = column_of(one, path[2 * at]), column_of(two, path[2 * at + 1])
        column = result.columns + at
        column.filled = weight * a.filled + rest * b.filled
        column.linked = weight * after_a * a.linked + rest * after_b * b.linked
        column.first = weight * a.first + rest * b.first
        column.last = weight * a.last + rest * b.last
        passing_a = a.passing if path[2 * at] >= 0 else passing_a
        passing_b = b.passing if path[2 * at + 1] >= 0 else passing_b
        column.passing = weight * passing_a + rest * passing_b
        # Weights shrink along a deep tree, but a column must keep some.
        column.filled = max(column.filled, <float>1e-20)
        after_a, after_b = path[2 * at] >= 0, path[2 * at + 1] >= 0
        first_weights[at] = min(weight * a.filled / column.filled, <float>1) if after_b else 1
    result.shares.blend(one.shares, two.shares, path, first_weights)

    for at in range(result.n_columns):
        purity = 0
        for item in range(result.shares.starts[at], result.shares.starts[at + 1]):
            purity += result.shares.entries[item].value * result.shares.entries[item].value
        result.columns[at].purity = purity
        # A mixture's purity is its parts', and a cross term: the chance of an identity.
        a, b = column_of(one, path[2 * at]), column_of(two, path[2 * at + 1])
        share = first_weights[at]
        if 1e-4 < share < 1 - 1e-4:
            purity -= share * share * a.purity + (1 - share) * (1 - share) * b.purity
            identities += a.filled * b.filled * purity / (2 * share * (1 - share))
    return max(identities, 0)


cdef inline const Column* column_of(ColumnProfile profile, int32_t column) noexcept nogil:
    return profile.columns + column if column >= 0 else &ABSENT
