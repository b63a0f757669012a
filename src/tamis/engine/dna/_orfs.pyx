"""Open reading frames, from stop to stop, and the way back from them to their bases."""

from array import array

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._kernels cimport MAX_CODES
from tamis.engine._library cimport Targets
from tamis.engine._records cimport Domain, Hit, domains_of

from tamis.core.alphabet import AMINO
from tamis.core.sequences import SequenceBlock

cdef enum:
    # Only a gap in an assembly or a simple repeat goes this far without a stop. It is cut there.
    MAX_CODONS = 100_000
    N_STAGES = 4


cdef struct Origin:
    int64_t sequence  # in its block
    int64_t base  # the position of the first codon's first base
    int step  # 3, or -3 on the minus strand


cdef class ReadingFrames:
    """Those frames of a block of nucleotides whose leftmost codon lies between two offsets.

    `tables` has a `codon_table` for each strand, or None for one that is left out.
    """

    cdef readonly Targets source
    cdef readonly object block
    cdef Buffer codes, offsets, labels, label_offsets, origins
    cdef int min_codons
    cdef uint8_t stop_code

    def __cinit__(self, Targets source, int64_t start, int64_t stop, tables, int min_codons):
        self.source, self.min_codons, self.stop_code = source, min_codons, AMINO.stop
        cdef const uint8_t* table
        cdef Py_ssize_t sequence
        cdef int step, frame
        self.mark_boundary()
        for step, strand_table in zip((3, -3), tables):
            if not strand_table:
                continue
            table = <bytes>strand_table
            with nogil:
                for sequence in range(source.size):
                    if source.offsets[sequence] < stop and source.offsets[sequence + 1] > start:
                        for frame in range(3):
                            self.read_frame(sequence, frame, start, stop, table, step)
        self.block = SequenceBlock(
            AMINO,
            taken(&self.codes),
            array("q", taken(&self.offsets)),
            taken(&self.labels),
            array("q", taken(&self.label_offsets)),
        )

    def __dealloc__(self):
        release(&self.codes)
        release(&self.offsets)
        release(&self.labels)
        release(&self.label_offsets)
        release(&self.origins)

    cdef int read_frame(
        self, Py_ssize_t sequence, int frame, int64_t start, int64_t stop, const uint8_t* table,
        int step,
    ) except -1 nogil:
        """Both strands are read from left to right, and `add` turns the minus one round."""
        cdef int64_t offset = self.source.offsets[sequence]
        cdef const uint8_t* bases = self.source.codes + offset + frame
        cdef int64_t n_codons = (self.source.offsets[sequence + 1] - offset - frame) // 3
        cdef int64_t at = (max(start - offset - frame, 0) + 2) // 3, first
        cdef int64_t end = min((stop - offset - frame + 2) // 3, n_codons)
        cdef uint8_t* out
        cdef uint8_t code, stop_code = self.stop_code
        # A frame that is already open belongs to the stretch before this one.
        while 0 < at < end and meaning(table, bases + 3 * at - 3) != stop_code:
            at += 1
        while at < end:
            first, code = at, 0
            while code != stop_code and at < n_codons:
                out = <uint8_t*>reserve(&self.codes, self.codes.size + MAX_CODONS) + self.codes.size
                first = at
                while at < min(n_codons, first + MAX_CODONS):
                    code = out[at - first] = meaning(table, bases + 3 * at)
                    if code == stop_code:
                        break
                    at += 1
                if at - first >= self.min_codons:
                    self.add(sequence, frame + 3 * first, at - first, step)
            at += 1
        return 0

    cdef int add(
        self, Py_ssize_t sequence, int64_t left, int64_t n_codons, int step
    ) except -1 nogil:
        """Keep the codons just written. `left` bases of the sequence lie before them."""
        cdef uint8_t* codes = <uint8_t*>self.codes.data + self.codes.size
        cdef Py_ssize_t i
        for i in range(n_codons // 2 if step < 0 else 0):
            codes[i], codes[n_codons - 1 - i] = codes[n_codons - 1 - i], codes[i]
        self.codes.size += n_codons
        (<Origin*>extend(&self.origins, sizeof(Origin)))[0] = Origin(
            sequence, left + (1 if step > 0 else 3 * n_codons), step
        )
        cdef const int64_t* label = self.source.label_offsets + sequence
        cdef size_t size = label[1] - label[0]
        memcpy(extend(&self.labels, size), self.source.labels + label[0], size)
        return self.mark_boundary()

    cdef int mark_boundary(self) except -1 nogil:
        (<int64_t*>extend(&self.offsets, 8))[0] = self.codes.size
        (<int64_t*>extend(&self.label_offsets, 8))[0] = self.labels.size
        return 0

    def on_bases(self, bytes records, int64_t first):
        """Records of hits in these frames, numbered from `first`, as hits in the nucleotides."""
        cdef bytearray moved = bytearray(records)
        cdef char* at = moved
        cdef const char* end = at + len(moved)
        cdef const Origin* origin
        cdef const int64_t* offsets
        cdef Hit* hit
        cdef Domain* domain
        cdef int index, last_base
        while at < end:
            hit = <Hit*>at
            origin = <Origin*>self.origins.data + hit.sequence_index - first
            offsets = self.source.offsets + origin.sequence
            hit.sequence_index = self.source.first + origin.sequence
            hit.sequence_length = offsets[1] - offsets[0]
            last_base = 2 * origin.step // 3
            for index in range(hit.n_domains):
                domain = domains_of(hit) + index
                domain.step = origin.step
                domain.ali_from = origin.base + origin.step * (domain.ali_from - 1)
                domain.env_from = origin.base + origin.step * (domain.env_from - 1)
                domain.ali_to = origin.base + origin.step * (domain.ali_to - 1) + last_base
                domain.env_to = origin.base + origin.step * (domain.env_to - 1) + last_base
            at += hit.size
        return bytes(moved)

    def add_counts(self, const int64_t[::1] by_frame, int64_t[::1] by_sequence):
        cdef const Origin* origins = <Origin*>self.origins.data
        cdef Py_ssize_t at
        for at in range(by_frame.shape[0]):
            by_sequence[N_STAGES * origins[at // N_STAGES].sequence + at % N_STAGES] += by_frame[at]


cdef inline uint8_t meaning(const uint8_t* table, const uint8_t* codon) noexcept nogil:
    return table[(codon[0] * MAX_CODES + codon[1]) * MAX_CODES + codon[2]]


cdef bytes taken(Buffer* buffer):
    data = (<char*>reserve(buffer, 0))[:buffer.size]
    release(buffer)
    return data


def codon_table(str amino_acids, members, bint minus):
    """By three codes from left to right: their amino acid on one strand, or X if it is not settled.

    `amino_acids` are the letters of the 64 codons, and `members` the bases of each code.
    """
    cdef bytes meanings = amino_acids.encode().translate(AMINO.sequence_table)
    cdef uint8_t unknown = AMINO.unknown
    cdef bytearray table = bytearray([unknown]) * (MAX_CODES * MAX_CODES * MAX_CODES)
    cdef bytes sets = bytes([sum([1 << base for base in bases]) for bases in members])
    cdef const uint8_t* has = sets
    cdef int n_codes = len(sets), x, y, z, codon, a, b, c, found, code
    for x in range(n_codes):
        for y in range(n_codes):
            for z in range(n_codes):
                found = -1
                for codon in range(64):
                    a, b, c = codon >> 4, codon >> 2 & 3, codon & 3
                    if has[x] >> a & has[y] >> b & has[z] >> c & 1:
                        code = meanings[63 - (16 * c + 4 * b + a) if minus else codon]
                        found = code if found in (-1, code) else unknown
                if found >= 0:
                    table[(x * MAX_CODES + y) * MAX_CODES + z] = found
    return bytes(table)
