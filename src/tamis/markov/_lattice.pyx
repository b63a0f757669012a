"""What the passes over a sequence need of a topology: its recurrences, a chunk at a time."""

import numpy as np

from libc.stdint cimport int32_t, uintptr_t

from tamis.core._isa cimport MAX_VECTOR_BYTES


cdef class Table:
    """An aligned array of doubles, with `values` in its top left corner and `fill` elsewhere.

    `is_lossy` says that some values were too small for a double.
    """

    def __init__(self, shape, fill=0.0, values=None, bint is_lossy=False):
        n_rows, row_size = shape
        memory = np.full(n_rows * row_size + MAX_VECTOR_BYTES // 8, fill)
        cdef double[::1] view = memory
        cdef size_t skipped = -<uintptr_t>&view[0] % MAX_VECTOR_BYTES // 8
        self.data, self.is_lossy = &view[skipped], is_lossy
        self.array = memory[skipped:skipped + n_rows * row_size].reshape(shape)
        if values is not None:
            self.array[:values.shape[0], :values.shape[1]] = values


cdef class Lattice:
    """A subclass also lays out emissions (`sum_table`, `max_table`) and reads its `edge_counts`."""

    cdef void begin_sum(self, double* row) noexcept nogil:
        """Set the Forward row that comes before the first symbol."""

    cdef double advance_sum(self, Chunk* chunk, double floor) noexcept nogil:
        """Fill the chunk's Forward rows, and return the log of the factor taken out of them."""

    cdef double finish_sum(self, Chunk* chunk, double floor) noexcept nogil:
        """The log of the total, if the sequence ends with this chunk."""

    cdef void begin_backward(self, Chunk* chunk, double* beta, double* counts) noexcept nogil:
        """Set `beta` for the end of the sequence, divided by the total."""

    cdef void retreat(self, Chunk* chunk, double* beta, double* counts) noexcept nogil:
        """Move `beta` back through the chunk, filling its posteriors and adding to any counts."""

    cdef void begin_max(self, double* row) noexcept nogil:
        """Set the Viterbi row that comes before the first symbol."""

    cdef void advance_max(self, Chunk* chunk, double beam) noexcept nogil:
        """Fill the chunk's Viterbi rows."""

    cdef double finish_max(self, Chunk* chunk, int32_t* state) noexcept nogil:
        """The best score and its last emitting state, if the sequence ends with this chunk."""

    cdef int32_t best_state(self, const double* row) noexcept nogil:
        """The best emitting state of a Viterbi row, or -1 if no path reaches the row."""

    cdef int32_t trace(self, Chunk* chunk, int32_t state) noexcept nogil:
        """Fill the chunk's path, which ends in `state`; return the emitting state before it."""
