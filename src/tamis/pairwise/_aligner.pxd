cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t

from tamis.core._buffer cimport Buffer


cdef extern from "kernels/pairwise/kernels.h" nogil:
    enum:
        MODE_GLOBAL, MODE_LOCAL, MODE_SEMIGLOBAL
        STEP_SEEK, STEP_BEST, STEP_DONE
        LANE_SCRATCH_VECTORS, OVERFLOWED

    struct scoring:
        int mode
        double open, extend
        size_t n_tokens
        const int32_t* whole
        const double* real
        const int8_t* narrow
        int highest

    struct lanes:
        const uint8_t* query
        const uint8_t* codes
        const int64_t* offsets
        const int64_t* targets
        size_t query_length, n_targets
        void* scratch
        double* scores

    struct edge:
        double best, gap

    struct tile:
        const uint16_t* rows
        const uint16_t* columns
        int height, width, transposed, traced
        double corner
        const edge* top
        const edge* left
        edge* bottom
        edge* right
        void* scratch
        double best
        int best_row, best_column

    struct walk:
        int row, column, step
        double score
        uint8_t* operations

    struct tile_kernel:
        size_t (*scratch_bytes)(const scoring*, const tile*) noexcept nogil
        void (*fill)(const scoring*, tile*) noexcept nogil
        void (*walk)(const scoring*, const tile*, walk*) noexcept nogil

    struct pairwise_kernels:
        int vector_bytes
        bint (*translate)(const uint8_t*, size_t, const uint8_t*, uint8_t*) noexcept nogil
        void (*score_lanes)(const scoring*, const lanes*, int) noexcept nogil
        tile_kernel weak, striped, diagonal


cdef struct Codes:
    const uint8_t* start
    Py_ssize_t length  # in tokens


cdef struct Path:
    double score
    Py_ssize_t a_start, a_end, b_start, b_end, n_columns


# A rectangle of the matrix: the cell before its first, its size, and the scores around it.
cdef struct Region:
    Py_ssize_t row, column, height, width
    double corner
    edge* top
    edge* left


cdef const pairwise_kernels* active_kernels() except NULL
cdef bint translate_string(const pairwise_kernels* kernels, object text, Py_ssize_t length,
                           const uint8_t* table, uint8_t* codes) except -1


@cython.final
cdef class Tables:
    cdef scoring scoring
    cdef object arrays
    cdef bytes letter_table
    cdef int code_bytes, tile_side
    cdef double scale
    cdef bint whole_scores

    cdef Codes codes_of(self, bytes codes)
    cdef object in_given_units(self, double score)
    cdef tuple fields_of(self, const Path* path, const uint8_t* operations)


@cython.final
cdef class Aligner:
    cdef Tables tables
    cdef object cancelled
    cdef const pairwise_kernels* kernels
    cdef Buffer letters, codes, edges, scratch, operations
    cdef const uint16_t* rows
    cdef const uint16_t* columns
    cdef bint transposed
    cdef double unchecked_cells
    # `row` and `column` are the best end seen, and then the place that the traceback has reached.
    cdef bint seeking_end
    cdef double best
    cdef Py_ssize_t row, column
    cdef walk walk

    cdef object solve(self, Codes a, Codes b, bint traced)
    cdef double score_codes(self, Codes a, Codes b) except? -1 nogil
    cdef int align_codes(self, Codes a, Codes b, Path* path) except -1 nogil
    cdef int count_cells(self, double n_cells) except -1 nogil
    cdef int start(self, Codes a, Codes b, Region* whole) except -1 nogil
    cdef bint solve_weak(self, Region* whole, bint traced) except -1 nogil
    cdef int start_edges(self, Region* whole) except -1 nogil
    cdef int fill(self, const tile_kernel* kernel, Region* region, tile* tile) except -1 nogil
    cdef void follow(self, const tile_kernel* kernel, const Region* region,
                     const tile* tile) noexcept nogil
    cdef const tile_kernel* general_kernel(self) noexcept nogil
    cdef int sweep(self, Region region) except -1 nogil
    cdef void choose_end(self, const Region* whole, const edge* bottom,
                         const edge* right) noexcept nogil
    cdef int trace(self, Region region) except -1 nogil
    cdef int trace_tile(self, Region region) except -1 nogil
    cdef int trace_grid(self, Region region, Buffer* lines) except -1 nogil
