# kernels: diagonals
"""Marking the few diagonals of a strand that might hold a seed (csrc/kernels/diagonals)."""

from libc.string cimport memcpy, memset

from tamis.core._buffer cimport release, reserve
from tamis.core._isa cimport active_isa
from tamis.engine._kernels cimport MSV_SCALE, SCORES, Tables


cdef class DiagonalMarker:
    def __cinit__(self, Workspace work, uint8_t unknown):
        self.kernels = diagonals_kernels_for(active_isa())
        self.work, self.unknown = work, unknown

    def __dealloc__(self):
        release(&self.scores)
        release(&self.tables)
        release(&self.nodes)
        release(&self.pairs)
        release(&self.carries)
        release(&self.marks)

    cdef const int32_t* load(self) except NULL nogil:
        """Take up the workspace's profile. Returns its rounded scores, by code and by node."""
        cdef Tables* tables = &self.work.tables
        cdef int stride = tables.stride, n_codes = tables.model.n_codes, code, k
        cdef int32_t* scores = <int32_t*>reserve(&self.scores, 4 * stride * (n_codes + N_CLASSES))
        self.work.kernels.prepare(tables, SCORES)
        self.work.kernels.quantize(tables.scores, scores, n_codes * stride, MSV_SCALE, -255)

        cdef int32_t* by_class = scores + n_codes * stride
        cdef int32_t* other = by_class + CLASS_OTHER * stride
        memcpy(by_class, scores, 4 * CLASS_N * stride)
        memcpy(by_class + CLASS_N * stride, scores + self.unknown * stride, 4 * stride)
        memcpy(other, scores + self.unknown * stride, 4 * stride)
        for code in range(CLASS_N, n_codes):
            for k in range(stride):
                other[k] = max(other[k], scores[code * stride + k])
        self.greatest_score = 0
        for k in range(N_CLASSES * stride):
            self.greatest_score = max(self.greatest_score, by_class[k])
        self.pack(by_class)
        return scores

    cdef int pack(self, const int32_t* by_class) except -1 nogil:
        cdef int lanes = self.kernels.vector_bytes, stride = self.work.tables.stride
        cdef int n_cells = self.work.tables.model.n_nodes - 1, n_even = (n_cells + 1) // 2
        cdef int n_vectors = max((n_cells + lanes - 1) // lanes, 1)
        self.n_bundles = (n_vectors + MAX_PAIR_DEPTH - 1) // MAX_PAIR_DEPTH
        self.depth = (n_vectors + self.n_bundles - 1) // self.n_bundles
        self.depth += self.depth & 1

        cdef Py_ssize_t size = self.depth * lanes, n_places = self.n_bundles * size, place
        cdef int8_t* tables = <int8_t*>reserve(&self.tables, N_PAIRS * n_places)
        cdef int32_t* nodes = <int32_t*>memset(reserve(&self.nodes, 4 * n_places), 0, 4 * n_places)
        memset(tables, -128, N_PAIRS * n_places)
        cdef int cell, k, first, second, total
        cdef int8_t* out
        for cell in range(n_cells):
            k = 2 * cell if cell < n_even else 2 * (cell - n_even) + 1
            place = cell % self.depth * lanes + lanes - 1 - cell % size // self.depth
            nodes[cell // size * size + place] = k
            out = tables + cell // size * size * N_PAIRS + place
            for first in range(N_CLASSES):
                for second in range(N_CLASSES):
                    total = by_class[first * stride + k] + by_class[second * stride + k + 1]
                    out[(first * N_CLASSES + second) * size] = <int8_t>max(-128, min(total, 127))
        return 0

    cdef const uint8_t* mark(self, const uint8_t* codes, Py_ssize_t n, int level) except NULL nogil:
        """By diagonal, from -M up to n: 1 if a stretch of it might sum to `level`, else 0."""
        cdef int n_nodes = self.work.tables.model.n_nodes, index
        cdef uint8_t* marks = <uint8_t*>reserve(&self.marks, n_nodes + n)
        level -= 2 * self.greatest_score
        memset(marks, level < 1, n_nodes + n)
        if level < 1:
            return marks + n_nodes

        # Half a page apart, so that the processor never takes a load for an earlier store's.
        cdef size_t spacing = (n // 2 + 4 | 4095) + 1 + 2048
        cdef int8_t* carries = <int8_t*>memset(reserve(&self.carries, 2 * spacing), -128, spacing)
        cdef uint8_t* pairs = <uint8_t*>reserve(&self.pairs, n // 2)
        self.kernels.pair_up(codes, n // 2, self.unknown, pairs)
        cdef PairTarget target = PairTarget(
            n // 2, pairs, NULL, NULL, min(level, 255), marks + n_nodes
        )
        cdef Py_ssize_t size = self.depth * self.kernels.vector_bytes
        cdef PairBundle bundle = PairBundle(
            self.depth, <int8_t*>self.tables.data, <int32_t*>self.nodes.data
        )
        for index in range(self.n_bundles):
            target.carry_in = carries + index % 2 * spacing
            target.carry_out = carries + (index + 1) % 2 * spacing
            self.kernels.mark(&bundle, &target)
            bundle.table += N_PAIRS * size
            bundle.nodes += size
            self.work.spend_cells(n * size // 100)
        return target.marks
