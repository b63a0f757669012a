# kernels: pairwise
"""One pair of any length: cuts the matrix into tiles for the kernels, and traces back in linear
space, by keeping a grid of rows and columns and redoing only the blocks that the path crosses."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy, memset

from tamis.core._buffer cimport release, reserve
from tamis.core._isa cimport active_isa


cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size) except NULL


cdef extern from "kernels/pairwise/kernels.h" nogil:
    const pairwise_kernels* pairwise_kernels_for(int isa)


cdef enum:
    GRID = 16  # blocks along each side; the traceback adds about 2 / GRID to the time
    CELLS_BETWEEN_CHECKS = 1 << 27
    MAX_WEAK_CELLS = 1 << 24  # a byte each
    MAX_SPARE_TOKENS = 1 << 16

MODES = {"global": MODE_GLOBAL, "local": MODE_LOCAL, "semi-global": MODE_SEMIGLOBAL}
# Fresh memory for each call would cost a short pair more than its alignment does.
cdef list spare_aligners = []


cdef const pairwise_kernels* active_kernels() except NULL:
    return pairwise_kernels_for(active_isa())


cdef bint translate_string(const pairwise_kernels* kernels, object text, Py_ssize_t length,
                           const uint8_t* table, uint8_t* codes) except -1:
    """Write the codes of a string of this length, and say whether the table had them all."""
    cdef Py_ssize_t size
    cdef const char* start
    try:
        start = PyUnicode_AsUTF8AndSize(text, &size)
    except UnicodeError:
        return False
    return size == length and kernels.translate(<const uint8_t*>start, size, table, codes)


def solve(Tables tables not None, a, b, bint traced):
    """The score of two sequences or, if `traced`, that and the start and end in a, the same in b,
    and a CIGAR letter per column.

    Both are bytes of codes, or both are strings, which give None unless they hold only letters.
    """
    cdef Aligner aligner
    try:
        aligner = spare_aligners.pop()
        aligner.tables, aligner.kernels = tables, active_kernels()
    except IndexError:
        aligner = Aligner(tables)
    cdef Py_ssize_t m = len(a), n = len(b)
    cdef uint8_t* codes
    result = None
    if isinstance(a, bytes):
        result = aligner.solve(tables.codes_of(a), tables.codes_of(b), traced)
    elif tables.code_bytes == 1:
        codes = <uint8_t*>reserve(&aligner.letters, m + n)
        if (translate_string(aligner.kernels, a, m, tables.letter_table, codes)
                and translate_string(aligner.kernels, b, n, tables.letter_table, codes + m)):
            result = aligner.solve(Codes(codes, m), Codes(codes + m, n), traced)
    if m + n <= MAX_SPARE_TOKENS:
        aligner.tables = None
        spare_aligners.append(aligner)
    return result


@cython.final
cdef class Tables:
    """A `Scoring`'s numbers, as the kernels read them."""

    def __init__(self, mode, scores, narrow, gap_open, gap_extend, *, scale, tile_side,
                 letter_table, code_bytes, whole_scores):
        cdef const int32_t[:, ::1] whole
        cdef const double[:, ::1] real
        cdef const int8_t[:, :, ::1] small
        self.arrays, self.letter_table = (scores, narrow), letter_table
        self.scale, self.tile_side = scale, tile_side
        self.code_bytes, self.whole_scores = code_bytes, whole_scores
        self.scoring.mode, self.scoring.n_tokens = MODES[mode], len(scores)
        self.scoring.open, self.scoring.extend = gap_open, gap_extend
        if scores.dtype.kind == "i":
            whole = scores
            self.scoring.whole = &whole[0, 0]
            self.scoring.highest = scores.max(initial=0)
        else:
            real = scores
            self.scoring.real = &real[0, 0]
        if narrow is not None:
            small = narrow
            self.scoring.narrow = &small[0, 0, 0]

    cdef Codes codes_of(self, bytes codes):
        return Codes(<const uint8_t*>codes, len(codes) // self.code_bytes)

    cdef object in_given_units(self, double score):
        if self.whole_scores:
            return <long long>score
        return score / self.scale

    cdef tuple fields_of(self, const Path* path, const uint8_t* operations):
        return (self.in_given_units(path.score), path.a_start, path.a_end, path.b_start,
                path.b_end, operations[:path.n_columns])


@cython.final
cdef class Aligner:
    """One thread's working memory. Long work stops on Ctrl-C, or once `cancelled` is set."""

    def __cinit__(self, Tables tables not None, cancelled=None):
        self.tables, self.cancelled = tables, cancelled
        self.kernels = active_kernels()

    def __dealloc__(self):
        release(&self.letters)
        release(&self.codes)
        release(&self.edges)
        release(&self.scratch)
        release(&self.operations)

    cdef object solve(self, Codes a, Codes b, bint traced):
        cdef Path path
        with nogil:
            if traced:
                self.align_codes(a, b, &path)
            else:
                path.score = self.score_codes(a, b)
        if traced:
            return self.tables.fields_of(&path, self.walk.operations)
        return self.tables.in_given_units(path.score)

    cdef double score_codes(self, Codes a, Codes b) except? -1 nogil:
        cdef Region whole
        self.start(a, b, &whole)
        if not self.solve_weak(&whole, False):
            self.start_edges(&whole)
            self.sweep(whole)
            self.choose_end(&whole, whole.top, whole.left)
        return self.best

    cdef int align_codes(self, Codes a, Codes b, Path* path) except -1 nogil:
        """The path's columns are left at `walk.operations`."""
        cdef int mode = self.tables.scoring.mode
        cdef Py_ssize_t n = a.length + b.length, k
        cdef uint8_t* end = <uint8_t*>reserve(&self.operations, n) + n
        cdef Region whole
        self.start(a, b, &whole)
        self.walk.operations = end
        if not self.solve_weak(&whole, True):
            self.start_edges(&whole)
            if whole.height:
                self.trace(whole)
            else:
                self.choose_end(&whole, whole.top, whole.left)

        cdef Py_ssize_t i = self.column if self.transposed else self.row
        cdef Py_ssize_t j = self.row if self.transposed else self.column
        if mode == MODE_GLOBAL:
            self.walk.operations -= i + j
            memset(self.walk.operations, ord("I") if i else ord("D"), i + j)
            i = j = 0
        cdef const uint8_t* columns = self.walk.operations
        # Gaps that cost nothing can trail the best local score.
        while mode == MODE_LOCAL and end > columns and (end - 1)[0] in b"ID":
            end -= 1
        n = end - columns
        path[0] = Path(self.best, i, i, j, j, n) if n else Path(self.best, 0, 0, 0, 0, 0)
        for k in range(n):
            path.a_end += columns[k] != b"D"
            path.b_end += columns[k] != b"I"
        return 0

    cdef int count_cells(self, double n_cells) except -1 nogil:
        self.unchecked_cells += n_cells
        if self.unchecked_cells >= CELLS_BETWEEN_CHECKS:
            self.unchecked_cells = 0
            with gil:
                PyErr_CheckSignals()
                if self.cancelled is not None and self.cancelled.is_set():
                    raise KeyboardInterrupt
        return 0

    cdef int start(self, Codes a, Codes b, Region* whole) except -1 nogil:
        """Lay out the matrix, with the longer sequence along the rows' vectors."""
        self.transposed = a.length > b.length
        if self.transposed:
            a, b = b, a
        cdef Py_ssize_t n = a.length + b.length
        cdef uint16_t* codes = <uint16_t*>reserve(&self.codes, n * sizeof(uint16_t))
        widen(a, self.tables.code_bytes, codes)
        widen(b, self.tables.code_bytes, codes + a.length)
        self.rows, self.columns = codes, codes + a.length
        whole[0] = Region(0, 0, a.length, b.length, 0, NULL, NULL)
        self.seeking_end = True
        self.best = self.row = self.column = 0
        return 0

    cdef bint solve_weak(self, Region* whole, bint traced) except -1 nogil:
        """Try the kernel for low local scores, and say whether it was enough."""
        cdef const scoring* scheme = &self.tables.scoring
        if scheme.mode != MODE_LOCAL or not scheme.narrow or not whole.height:
            return False
        if <double>whole.width * (whole.height + 32) > MAX_WEAK_CELLS:
            return False
        cdef tile tile
        tile.traced = traced
        self.fill(&self.kernels.weak, whole, &tile)
        if tile.best == OVERFLOWED:
            return False
        if traced:
            self.choose_end(whole, NULL, NULL)
            self.follow(&self.kernels.weak, whole, &tile)
        return True

    cdef const tile_kernel* general_kernel(self) noexcept nogil:
        return &self.kernels.striped if self.tables.scoring.whole else &self.kernels.diagonal

    cdef int start_edges(self, Region* whole) except -1 nogil:
        cdef Py_ssize_t n = whole.height + whole.width
        # A single tile's far edges get the second half.
        cdef Py_ssize_t n_edges = n + min(n, 2 * self.tables.tile_side)
        whole.top = <edge*>reserve(&self.edges, n_edges * sizeof(edge))
        whole.left = whole.top + whole.width
        start_edge(&self.tables.scoring, whole.top, whole.width)
        start_edge(&self.tables.scoring, whole.left, whole.height)
        return 0

    cdef int fill(self, const tile_kernel* kernel, Region* region, tile* tile) except -1 nogil:
        """Run the kernel on a tile whose `traced`, `bottom` and `right` are set."""
        tile.rows, tile.columns = self.rows + region.row, self.columns + region.column
        tile.height, tile.width, tile.transposed = region.height, region.width, self.transposed
        tile.corner, tile.top, tile.left = region.corner, region.top, region.left
        tile.scratch = reserve(&self.scratch, kernel.scratch_bytes(&self.tables.scoring, tile))
        kernel.fill(&self.tables.scoring, tile)
        if self.seeking_end and self.tables.scoring.mode == MODE_LOCAL and tile.best > self.best:
            self.best = tile.best
            self.row = region.row + tile.best_row
            self.column = region.column + tile.best_column
        return self.count_cells(region.height * region.width)

    cdef int sweep(self, Region region) except -1 nogil:
        """Turn a region's top and left edges into its bottom and right ones."""
        cdef Py_ssize_t side = self.tables.tile_side, i = 0, j
        cdef double next_corner
        cdef Region part
        cdef tile tile
        tile.traced = False
        while i < region.height:
            part.row, part.height = region.row + i, min(side, region.height - i)
            part.corner, part.left = region.corner, region.left + i
            region.corner = part.left[part.height - 1].best
            j = 0
            while j < region.width:
                part.column, part.width = region.column + j, min(side, region.width - j)
                part.top = region.top + j
                next_corner = part.top[part.width - 1].best
                tile.bottom, tile.right = part.top, part.left
                self.fill(self.general_kernel(), &part, &tile)
                part.corner = next_corner
                j += side
            i += side
        return 0

    cdef void choose_end(self, const Region* whole, const edge* bottom,
                         const edge* right) noexcept nogil:
        """Start the traceback, given the last row and column of the matrix."""
        cdef int mode = self.tables.scoring.mode
        cdef Py_ssize_t k
        if mode == MODE_GLOBAL:
            self.best = bottom[whole.width - 1].best if whole.width else 0
            self.row, self.column = whole.height, whole.width
        elif mode == MODE_SEMIGLOBAL:
            for k in range(whole.width):
                if bottom[k].best > self.best:
                    self.best, self.row, self.column = bottom[k].best, whole.height, k + 1
            for k in range(whole.height):
                if right[k].best > self.best:
                    self.best, self.row, self.column = right[k].best, k + 1, whole.width
        self.seeking_end = False
        self.walk.step = STEP_SEEK if mode == MODE_LOCAL else STEP_BEST
        self.walk.score = self.best

    cdef int trace(self, Region region) except -1 nogil:
        """Follow the path until it ends or leaves the region; the first call also finds its end."""
        cdef Buffer lines = Buffer(NULL, 0, 0)
        if max(region.height, region.width) <= self.tables.tile_side:
            return self.trace_tile(region)
        try:
            return self.trace_grid(region, &lines)
        finally:
            release(&lines)

    cdef int trace_tile(self, Region region) except -1 nogil:
        cdef tile tile
        tile.traced, tile.bottom, tile.right = True, NULL, NULL
        if self.seeking_end and self.tables.scoring.mode != MODE_LOCAL:
            tile.bottom = region.left + region.height
            tile.right = tile.bottom + region.width
        self.fill(self.general_kernel(), &region, &tile)
        if self.seeking_end:
            self.choose_end(&region, tile.bottom, tile.right)
        self.follow(self.general_kernel(), &region, &tile)
        return 0

    cdef void follow(self, const tile_kernel* kernel, const Region* region,
                     const tile* tile) noexcept nogil:
        self.walk.row, self.walk.column = self.row - region.row, self.column - region.column
        kernel.walk(&self.tables.scoring, tile, &self.walk)
        self.row, self.column = region.row + self.walk.row, region.column + self.walk.column

    cdef int trace_grid(self, Region region, Buffer* lines) except -1 nogil:
        cdef Py_ssize_t side = self.tables.tile_side, r, c
        cdef Py_ssize_t step = side * divide_up(max(region.height, region.width), side * GRID)
        cdef Py_ssize_t n_down = divide_up(region.height, step)
        cdef Py_ssize_t n_across = divide_up(region.width, step)
        # Every step-th row and column, and the last.
        cdef Py_ssize_t n_in_rows = (n_down + 1) * region.width
        cdef Py_ssize_t n_edges = n_in_rows + (n_across + 1) * region.height
        cdef edge* rows = <edge*>reserve(lines, n_edges * sizeof(edge))
        cdef edge* columns = rows + n_in_rows
        region.top = <edge*>memcpy(rows, region.top, region.width * sizeof(edge))
        region.left = <edge*>memcpy(columns, region.left, region.height * sizeof(edge))

        cdef Region block
        for r in range(n_down):
            for c in range(n_across):
                block = block_of(&region, step, r, c)
                block.top = <edge*>memcpy(
                    block.top + region.width, block.top, block.width * sizeof(edge))
                block.left = <edge*>memcpy(
                    block.left + region.height, block.left, block.height * sizeof(edge))
                self.sweep(block)
        if self.seeking_end:
            self.choose_end(
                &region, rows + n_down * region.width, columns + n_across * region.height)

        while self.row > region.row and self.column > region.column and self.walk.step != STEP_DONE:
            r, c = (self.row - region.row - 1) // step, (self.column - region.column - 1) // step
            block = block_of(&region, step, r, c)
            block.height, block.width = self.row - block.row, self.column - block.column
            self.trace(block)
        return 0


cdef inline Region block_of(const Region* grid, Py_ssize_t step, Py_ssize_t r,
                            Py_ssize_t c) noexcept nogil:
    """Block (r, c) of a region whose `top` and `left` are followed by the grid's other lines."""
    cdef Region block = Region(
        grid.row + r * step,
        grid.column + c * step,
        min(step, grid.height - r * step),
        min(step, grid.width - c * step),
        grid.corner,
        grid.top + r * grid.width + c * step,
        grid.left + c * grid.height + r * step,
    )
    if c:
        block.corner = (block.top - 1).best
    elif r:
        block.corner = (block.left - 1).best
    return block


cdef inline Py_ssize_t divide_up(Py_ssize_t n, Py_ssize_t by) noexcept nogil:
    return (n + by - 1) // by


cdef void start_edge(const scoring* scoring, edge* cells, Py_ssize_t n) noexcept nogil:
    """Row or column 0: one gap in global mode, and free in the others."""
    cdef double opening = scoring.open, best = 0
    cdef double first = opening if scoring.mode == MODE_GLOBAL else 0
    cdef double extend = scoring.extend if scoring.mode == MODE_GLOBAL else 0
    cdef Py_ssize_t k
    for k in range(n):
        best = 0 - first - k * extend
        cells[k] = edge(best, best - opening)


cdef inline void widen(Codes codes, int code_bytes, uint16_t* wide) noexcept nogil:
    cdef Py_ssize_t k
    if code_bytes == 2:
        memcpy(wide, codes.start, 2 * codes.length)
    else:
        for k in range(codes.length):
            wide[k] = codes.start[k]


def cigar(bytes operations not None):
    """Run-length code a CIGAR letter per column."""
    cdef const uint8_t* letters = operations
    cdef Py_ssize_t n = len(operations), end = n, start, count
    cdef bytearray text = bytearray(2 * n)
    cdef char* first = text
    cdef char* at = first + 2 * n
    while end:
        start = end - 1
        while start and letters[start - 1] == letters[start]:
            start -= 1
        at -= 1
        at[0], count, end = letters[start], end - start, start
        while count:
            at -= 1
            at[0], count = ord("0") + count % 10, count // 10
    return at[:first + 2 * n - at].decode("ascii")
