"""The lines that show a domain's alignment against its profile."""

from libc.stdint cimport uint8_t

from tamis.engine._kernels cimport SCORES
from tamis.engine._library cimport Library, Workspace


cdef class Display:
    cdef Library library
    cdef Workspace work
    cdef bytes codes

    def __cinit__(self, profile):
        self.library, self.codes = Library([profile]), profile.alphabet.aligned_table
        self.work = Workspace(self.library)
        self.work.load(self.library.queries)
        self.work.kernels.prepare(&self.work.tables, SCORES)

    def spread(self, str by_node, str aligned, int first_node):
        """A line of one character per node, laid over the columns, with `.` at insertions."""
        cdef bytes source = by_node.encode("ascii", "replace"), columns = aligned.encode()
        cdef bytearray line = bytearray(b"." * len(columns))
        cdef Py_ssize_t node = first_node - 1, at
        for at in range(len(columns)):
            if not is_insertion(columns[at]):
                line[at] = source[node]
                node += 1
        return line.decode()

    def match_line(self, str aligned, int first_node):
        """The consensus letter where the residue is the same, `+` where it scores above 0."""
        cdef bytes columns = aligned.encode()
        cdef bytearray line = bytearray(b" " * len(columns))
        cdef const uint8_t* codes = self.codes
        cdef const char* consensus = self.work.query.consensus
        cdef Py_ssize_t node = first_node - 1, at
        cdef uint8_t letter
        for at in range(len(columns)):
            letter = columns[at]
            if is_insertion(letter):
                continue
            if letter != b"-":
                if codes[letter] == codes[<uint8_t>consensus[node]]:
                    line[at] = consensus[node]
                elif self.work.tables.scores[codes[letter] * self.work.tables.stride + node] > 0:
                    line[at] = b"+"
            node += 1
        return line.decode()


cdef inline bint is_insertion(uint8_t letter) noexcept:
    """Non-residues have no case, but only an insert state can emit them."""
    return letter >= b"a" or letter == b"*"
