from libc.stdint cimport int8_t, int32_t, uint8_t

from tamis.core._buffer cimport Buffer
from tamis.engine._library cimport Workspace


cdef extern from "kernels/diagonals/kernels.h" nogil:
    enum:
        CLASS_N, CLASS_OTHER, N_CLASSES, N_PAIRS, MAX_PAIR_DEPTH

    struct PairBundle "pair_bundle":
        int depth
        const int8_t* table
        const int32_t* nodes

    struct PairTarget "pair_target":
        Py_ssize_t n_pairs
        const uint8_t* pairs
        const int8_t* carry_in
        int8_t* carry_out
        int level
        uint8_t* marks

    struct DiagonalKernels "diagonals_kernels":
        int vector_bytes
        void (*pair_up)(const uint8_t*, Py_ssize_t, uint8_t, uint8_t*) noexcept nogil
        void (*mark)(const PairBundle*, const PairTarget*) noexcept nogil

    const DiagonalKernels* diagonals_kernels_for(int isa)


cdef class DiagonalMarker:
    cdef const DiagonalKernels* kernels
    cdef Workspace work
    cdef uint8_t unknown
    cdef int depth, n_bundles, greatest_score
    cdef Buffer scores, tables, nodes, pairs, carries, marks

    cdef const int32_t* load(self) except NULL nogil
    cdef int pack(self, const int32_t* by_class) except -1 nogil
    cdef const uint8_t* mark(self, const uint8_t* codes, Py_ssize_t n, int level) except NULL nogil
