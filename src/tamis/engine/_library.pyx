# kernels: search
"""Profiles and targets as the kernels see them, and the tables that one thread works with."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport calloc, free

from tamis.core._buffer cimport release, reserve
from tamis.core._isa cimport active_isa
from tamis.engine._kernels cimport search_kernels_for, unaligned_float

from tamis.plan7.interrupts import checkpoint

# Some tens of milliseconds of the slowest stage.
cdef int64_t CELLS_PER_CHECKPOINT = 30_000_000


cdef const void* address_of(object owner) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(owner, &view, PyBUF_SIMPLE)
    cdef const void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef class Library:
    """Profiles of one alphabet. Their probabilities are used where they lie."""

    def __cinit__(self, profiles, background=None):
        self.kernels = search_kernels_for(active_isa())
        self.size = len(profiles)
        self.queries = <Query*>calloc(self.size, sizeof(Query))
        if not self.queries:
            raise MemoryError
        alphabet = profiles[0].alphabet
        self.owners = [alphabet, *profiles]
        cdef Py_ssize_t index
        for index, frequency in enumerate(background or alphabet.background):
            self.background[index] = frequency
        for index, members in enumerate(alphabet.members):
            self.members[index] = sum([1 << member for member in members])

        cdef Query* query
        cdef int a, n_canonical = alphabet.size, n_codes = len(alphabet.symbols)
        cdef const char* letters = <const char*>address_of(alphabet.letter_table)
        for index, profile in enumerate(profiles):
            query = self.queries + index
            query.model = Model(
                profile.n_nodes,
                n_canonical,
                n_codes,
                <const unaligned_float*>address_of(profile.match_bytes),
                <const unaligned_float*>address_of(profile.transition_bytes),
                &self.background[0],
                &self.members[0],
            )
            if profile.calibration:
                (
                    query.msv.location, query.msv.slope,
                    query.viterbi.location, query.viterbi.slope,
                    query.forward.location, query.forward.slope,
                ) = profile.calibration
            for a, frequency in enumerate(profile.composition or ()):
                query.composition[a] = frequency
            consensus = (profile.consensus or "x" * profile.n_nodes).encode("ascii", "replace")
            self.owners.append(consensus)
            query.consensus, query.letters = <const char*>address_of(consensus), letters

    def __dealloc__(self):
        free(self.queries)


cdef class Targets:
    """A block of sequences, the first of which is number `first` in its database."""

    def __cinit__(self, block, int64_t first=0):
        self.block, self.size, self.first = block, len(block), first
        self.codes = <const uint8_t*>address_of(block.codes)
        self.offsets = <const int64_t*>address_of(block.offsets)
        self.labels = <const char*>address_of(block.labels)
        self.label_offsets = <const int64_t*>address_of(block.label_offsets)

    def longest(self):
        """The length of the longest sequence, and its index."""
        cdef Py_ssize_t index, found = 0
        cdef int64_t greatest = 0
        for index in range(self.size):
            if self.offsets[index + 1] - self.offsets[index] > greatest:
                greatest, found = self.offsets[index + 1] - self.offsets[index], index
        return greatest, found


cdef class Workspace:
    """The tables of one profile at a time.

    They take microseconds to make, so they are made for each batch of targets, not kept for each
    profile. During long work `checkpoint()` is called now and then, and may raise to stop it.
    """

    def __cinit__(self, Library library):
        self.kernels = library.kernels
        self.lanes = self.kernels.vector_bytes // 4
        self.checkpoint = checkpoint

    def __dealloc__(self):
        release(&self.memory)

    cdef int load(self, const Query* query) except -1 nogil:
        self.query = query
        reserve(&self.memory, self.kernels.tables_bytes(&query.model))
        self.kernels.lay_out(&self.tables, &query.model, self.memory.data)
        return 0

    cdef int spend(self, int64_t n_rows) except -1 nogil:
        """Account for rows of Forward on the loaded profile, or for work that takes as long."""
        return self.spend_cells(n_rows * (self.tables.model.n_nodes + 50))

    cdef int spend_cells(self, int64_t n_cells) except -1 nogil:
        self.unchecked_cells += n_cells
        if self.unchecked_cells > CELLS_PER_CHECKPOINT:
            self.unchecked_cells = 0
            with gil:
                self.checkpoint()
        return 0
