"""The columns of an alignment of paths: first measured, then filled row by row."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset


cdef inline bint takes_node(uint8_t letter) noexcept nogil:
    return c"A" <= letter <= c"Z" or letter == c"-" or letter == c"#"


cdef inline uint8_t confidence_mark(float posterior) noexcept nogil:
    return c"*" if posterior + 0.05 >= 1 else c"0" + <uint8_t>((posterior + 0.05) * 10)


cdef class Layout:
    """Block k holds the insertions after node k; blocks 0 and M also hold the flanks."""

    cdef readonly Py_ssize_t n_columns
    cdef Py_ssize_t n_nodes
    cdef bint trim
    cdef int64_t[::1] widths, block_starts, n_posteriors
    cdef double[::1] posterior_sums
    cdef uint8_t[::1] empty_row, marks

    def __init__(self, Py_ssize_t n_nodes, bint trim):
        self.n_nodes, self.trim = n_nodes, trim
        self.widths = np.zeros(n_nodes + 1, np.int64)
        self.n_posteriors = np.zeros(n_nodes, np.int64)
        self.posterior_sums = np.zeros(n_nodes)

    cdef inline Py_ssize_t block_of(
        self, Py_ssize_t node, Py_ssize_t start, Py_ssize_t end, Py_ssize_t length
    ) noexcept:
        """The block for the insertion at start:end of a path, or -1 if it is left out."""
        cdef Py_ssize_t block = 0 if start == 0 else self.n_nodes if end == length else node
        return -1 if self.trim and (block == 0 or block == self.n_nodes) else block

    def make_room(self, Py_ssize_t first_node, bytes path):
        """Widen the blocks for a path, and tell whether it stays within the nodes."""
        cdef const uint8_t* text = path
        cdef Py_ssize_t block, start, at = 0, node = first_node - 1, length = len(path)
        while at < length and 0 <= node <= self.n_nodes:
            start = at
            while at < length and not takes_node(text[at]):
                at += 1
            if at == start:
                node += 1
                at += 1
            elif (block := self.block_of(node, start, at, length)) >= 0:
                self.widths[block] = max(self.widths[block], at - start)
        return 0 <= node <= self.n_nodes

    def fix_columns(self):
        """Settle the widths, and return each node's column."""
        block_ends = np.cumsum(self.widths) + np.arange(self.n_nodes + 1)
        self.block_starts = block_ends - self.widths
        self.n_columns = block_ends[self.n_nodes]
        node_columns = block_ends[:self.n_nodes]
        empty_row = np.full(self.n_columns, c".", np.uint8)
        empty_row[node_columns] = c"-"
        self.empty_row, self.marks = empty_row, empty_row.copy()
        return node_columns

    def place(
        self, Py_ssize_t first_node, bytes path, const float[::1] posteriors, uint8_t[::1] row
    ):
        """Write a path into its row, and return its PP line if it has posteriors."""
        cdef const uint8_t* text = path
        cdef uint8_t* marks = &self.marks[0]
        cdef Py_ssize_t block, start, index, n_left, column
        cdef Py_ssize_t at = 0, node = first_node - 1, length = len(path)
        cdef bint is_scored = posteriors is not None
        cdef Py_ssize_t n_gaps = 0
        memcpy(&row[0], &self.empty_row[0], self.n_columns)
        memset(marks, c".", self.n_columns)
        while at < length:
            start = at
            while at < length and not takes_node(text[at]):
                at += 1
            if at == start:
                column = self.block_starts[node + 1] - 1
                row[column] = c"*" if text[at] == c"#" else text[at]
                if text[at] == c"-":
                    n_gaps += 1
                elif is_scored:
                    marks[column] = confidence_mark(posteriors[at - n_gaps])
                    self.posterior_sums[node] += posteriors[at - n_gaps]
                    self.n_posteriors[node] += 1
                node += 1
                at += 1
            elif (block := self.block_of(node, start, at, length)) >= 0:
                n_left = 0 if block == 0 else length if block == self.n_nodes else (at - start) // 2
                for index in range(at - start):
                    column = self.block_starts[block] + index
                    if index >= n_left:
                        column += self.widths[block] - (at - start)
                    row[column] = text[start + index]
                    if is_scored:
                        marks[column] = confidence_mark(posteriors[start + index - n_gaps])
        return marks[:self.n_columns].decode("ascii") if is_scored else None

    def mean_confidence(self):
        """For each node, the mark of the mean posterior of the residues placed in its column."""
        cdef Py_ssize_t node
        return bytes([
            confidence_mark(self.posterior_sums[node] / self.n_posteriors[node])
            if self.n_posteriors[node] else c"."
            for node in range(self.n_nodes)
        ])
