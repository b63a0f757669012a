"""Seeds from the Viterbi filter (csrc/kernels/search/viterbi_seeds.h)."""

from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport qsort

from tamis.core._buffer cimport extend, release, reserve
from tamis.engine._kernels cimport SeedSink
from tamis.engine.dna._windows cimport tie_rank


cdef struct Cell:
    const ViterbiJob* job
    const uint8_t* residue
    int64_t rank
    int node


cdef struct Collector:
    Buffer* cells
    int n_nodes


cdef int collect(
    void* context, const ViterbiJob* job, const uint8_t* residue, int node
) except -1 nogil:
    cdef const Collector* collector = <Collector*>context
    (<Cell*>extend(collector.cells, sizeof(Cell)))[0] = Cell(
        job, residue, tie_rank(node, collector.n_nodes, 8), node
    )
    return 0


cdef int compare_cells(const void* first, const void* second) noexcept nogil:
    cdef const Cell* a = <const Cell*>first
    cdef const Cell* b = <const Cell*>second
    cdef int64_t difference = a.job - b.job or a.residue - b.residue or a.rank - b.rank
    return (difference > 0) - (difference < 0)


cdef class GappedSeedFinder:
    def __cinit__(self, Workspace work):
        self.work = work

    def __dealloc__(self):
        release(&self.cells)

    cdef int find(self, ViterbiJob* jobs, Py_ssize_t n_jobs) except -1 nogil:
        """Run some windows. The kernel takes them side by side, so their seeds come mixed."""
        cdef Collector collector = Collector(&self.cells, self.work.tables.model.n_nodes)
        cdef SeedSink sink = SeedSink(collect, &collector)
        self.cells.size = self.n_taken = 0
        self.work.kernels.viterbi_seeds(&self.work.tables, jobs, n_jobs, &sink)
        qsort(reserve(&self.cells, 0), self.cells.size // sizeof(Cell), sizeof(Cell), compare_cells)
        return 0

    cdef bint next(self, const ViterbiJob* job, Seed* seed) noexcept nogil:
        """The next seed of a job, if it has one more. Jobs must be asked in their order."""
        cdef const Cell* cell = <Cell*>self.cells.data + self.n_taken
        if self.n_taken == self.cells.size // sizeof(Cell) or cell.job != job:
            return False
        seed[0] = Seed(cell.residue - job.residues, cell.node, 1, 0)
        self.n_taken += 1
        return True
