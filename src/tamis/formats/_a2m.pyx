"""Lines up A2M rows, whose insertions are not padded."""

from libc.stdint cimport int64_t, uint8_t


cdef inline bint is_inserted(uint8_t letter) noexcept nogil:
    return b"a" <= letter <= b"z"


def widen_insertions(bytes row, int64_t[::1] widths):
    """Raise `widths[k]` to the length of the row's insertion before consensus column k."""
    cdef uint8_t letter
    cdef Py_ssize_t column = 0
    cdef int64_t length = 0
    for letter in row:
        if is_inserted(letter):
            length += 1
            widths[column] = max(widths[column], length)
        else:
            column += 1
            length = 0


def spread(bytes row, const int64_t[::1] consensus_columns, uint8_t[::1] padded):
    """Copy a row to its columns, with each insertion at the left of its gap."""
    cdef uint8_t letter
    cdef Py_ssize_t n_consensus = 0, column = 0
    for letter in row:
        if not is_inserted(letter):
            column = consensus_columns[n_consensus]
            n_consensus += 1
        padded[column] = letter
        column += 1
