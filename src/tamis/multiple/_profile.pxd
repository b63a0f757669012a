from tamis.core._buffer cimport Buffer
from tamis.multiple._sparse cimport Sparse


# The first five are shares of the sequences' total weight.
cdef struct Column:
    float filled  # have a residue here
    float linked  # have one here and in the column before
    float first  # have their first residue here
    float last
    float passing  # have started, and have a residue further on
    float purity  # the chance that two of the column's residues are the same symbol


cdef class ColumnProfile:
    cdef readonly Sparse shares
    cdef readonly Py_ssize_t n_columns
    cdef readonly double size, length
    cdef Column* columns
    cdef Buffer memory
