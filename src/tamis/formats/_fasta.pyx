# kernels: fasta
"""FASTA text to packed blocks, without the GIL."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.core._isa cimport MAX_VECTOR_BYTES, active_isa


cdef extern from "kernels/fasta/kernels.h" nogil:
    struct fasta_kernels:
        size_t (*encode)(const uint8_t*, size_t, const uint8_t*, uint8_t*, size_t*) noexcept nogil
        void (*count_lines)(const uint8_t*, size_t, size_t*) noexcept nogil

    const fasta_kernels* fasta_kernels_for(int isa)


def count_lines(bytes text):
    """The number of line feeds, and of headers that follow one."""
    cdef const fasta_kernels* kernels = fasta_kernels_for(active_isa())
    cdef const uint8_t* start = text
    cdef size_t size = len(text)
    cdef size_t[2] counts = [0, 0]
    with nogil:
        kernels.count_lines(start, size, counts)
    return counts[0], counts[1]


def parse(bytes text, bytes table):
    """Parse whole records with LF line ends, translating residues through `table`.

    Returns the position of the first fault (-1 if none), and the bytes of a block's codes,
    offsets, labels and label offsets.
    """
    cdef Parser parser = Parser()
    cdef const uint8_t* start = text
    cdef const uint8_t* translation = table
    cdef size_t size = len(text), stop
    with nogil:
        stop = parser.read_records(start, size, translation)
    return (
        <Py_ssize_t>stop if stop < size else -1,
        parser.codes.data[:parser.codes.size],
        parser.offsets.data[:parser.offsets.size],
        parser.labels.data[:parser.labels.size],
        parser.label_offsets.data[:parser.label_offsets.size],
    )


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == b" " or 9 <= byte <= 13


cdef inline int blank_size(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """In bytes. Headers copied from web pages have no-break spaces."""
    if at < end and is_blank(at[0]):
        return 1
    return 2 if at + 1 < end and at[0] == 0xC2 and at[1] == 0xA0 else 0


cdef class Parser:
    cdef const fasta_kernels* kernels
    cdef Buffer codes, offsets, labels, label_offsets

    def __cinit__(self):
        self.kernels = fasta_kernels_for(active_isa())

    def __dealloc__(self):
        release(&self.codes)
        release(&self.offsets)
        release(&self.labels)
        release(&self.label_offsets)

    cdef size_t read_records(
        self, const uint8_t* text, size_t size, const uint8_t* table
    ) except? 0 nogil:
        cdef uint8_t* codes = <uint8_t*>reserve(&self.codes, size + MAX_VECTOR_BYTES)
        cdef const uint8_t* line_end
        cdef size_t at = 0, end
        reserve(&self.labels, 0)
        while at < size:
            if (at == 0 or text[at - 1] == b"\n") and text[at] in b">;":
                line_end = <const uint8_t*>memchr(text + at, b"\n", size - at)
                end = <size_t>(line_end - text) if line_end else size
                if text[at] == b">":
                    self.mark_boundary()
                    if not self.add_label(text + at + 1, text + end):
                        return at
                at = end
            elif self.offsets.size:
                end = at + self.kernels.encode(text + at, size - at, table, codes, &self.codes.size)
                if end == at:
                    return at
                at = end
            elif is_blank(text[at]):
                at += 1
            else:
                return at
        self.mark_boundary()
        return size

    cdef int mark_boundary(self) except -1 nogil:
        (<int64_t*>extend(&self.offsets, 8))[0] = self.codes.size
        (<int64_t*>extend(&self.label_offsets, 8))[0] = self.labels.size
        return 0

    cdef int add_label(self, const uint8_t* name, const uint8_t* end) except -1 nogil:
        """Store a header as name, empty accession and description; 0 if it has no name."""
        while blank_size(name, end):
            name += blank_size(name, end)
        cdef const uint8_t* name_end = name
        while name_end < end and not blank_size(name_end, end):
            name_end += 1
        cdef const uint8_t* description = name_end
        while blank_size(description, end):
            description += blank_size(description, end)
        # NCBI joins the titles of identical sequences with Ctrl-A; HMMER keeps the first.
        cdef const void* second_title = memchr(description, 1, end - description)
        if second_title:
            end = <const uint8_t*>second_title
        while end > description and is_blank((end - 1)[0]):
            end -= 1
        cdef size_t n_name = name_end - name, n_description = end - description
        cdef char* label = <char*>extend(&self.labels, n_name + 2 + n_description)
        memcpy(label, name, n_name)
        memcpy(label + n_name, b"\n\n", 2)
        memcpy(label + n_name + 2, description, n_description)
        return n_name > 0
