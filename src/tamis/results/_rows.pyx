"""Gathering the columns of a table from the records of hits, with no Python object per hit."""

from array import array

from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memchr, memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._records cimport Domain, Hit, domains_of, label_of
from tamis.results._found cimport (
    Records,
    hit_at,
    identity,
    is_shown,
    profile_coverage,
    records_of,
    sequence_coverage,
)

from tamis.core.text import to_bytes


cdef struct Row:
    const Hit* hit
    const Domain* domain
    const char* alignment

cdef struct Text:
    const char* start
    Py_ssize_t size

cdef struct Span:
    int64_t first, last

cdef struct FirstDomain:
    Hit hit
    Domain domain

ctypedef fused Member:
    int32_t
    int64_t
    float
    double

cdef enum Storage:
    INT32, INT64, FLOAT32, FLOAT64

cdef enum Derived:
    PVALUE, DOMAIN_PVALUE, IDENTITY, PROFILE_LENGTH, PROFILE_COVERAGE, SEQUENCE_COVERAGE
    JOINT_PROFILE_COVERAGE, JOINT_SEQUENCE_COVERAGE

cdef enum Part:
    NAME, ACCESSION, DESCRIPTION  # the lines of a label
    STRAND, ALIGNED, POSTERIORS, KEPT_MATCH_LINE


cdef tuple member(const FirstDomain* record, const Member* address):
    """Whether a member is the domain's, its offset in its struct, and how it is stored."""
    cdef Py_ssize_t offset = <const char*>address - <const char*>record
    cdef Storage storage = (
        INT32 if Member is int32_t else INT64 if Member is int64_t
        else FLOAT32 if Member is float else FLOAT64
    )
    cdef bint of_domain = offset >= <Py_ssize_t>sizeof(Hit)
    return of_domain, offset - of_domain * sizeof(Hit), storage


cdef dict find_members():
    cdef FirstDomain r
    return {
        "sequence_index": member(&r, &r.hit.sequence_index),
        "sequence_length": member(&r, &r.hit.sequence_length),
        "profile_index": member(&r, &r.hit.profile_index),
        "evalue": member(&r, &r.hit.evalue),
        "score": member(&r, &r.hit.score),
        "bias": member(&r, &r.hit.bias),
        "n_domains": member(&r, &r.hit.n_reported),
        "hit_included": member(&r, &r.hit.included),
        "domain": member(&r, &r.domain.number),
        "c_evalue": member(&r, &r.domain.c_evalue),
        "i_evalue": member(&r, &r.domain.i_evalue),
        "domain_score": member(&r, &r.domain.score),
        "domain_bias": member(&r, &r.domain.bias),
        "hmm_from": member(&r, &r.domain.hmm_from),
        "hmm_to": member(&r, &r.domain.hmm_to),
        "ali_from": member(&r, &r.domain.ali_from),
        "ali_to": member(&r, &r.domain.ali_to),
        "env_from": member(&r, &r.domain.env_from),
        "env_to": member(&r, &r.domain.env_to),
        "accuracy": member(&r, &r.domain.accuracy),
        "included": member(&r, &r.domain.included),
    }


cdef dict MEMBERS = find_members()
cdef dict DERIVED = {
    "pvalue": PVALUE,
    "domain_pvalue": DOMAIN_PVALUE,
    "identity": IDENTITY,
    "profile_length": PROFILE_LENGTH,
    "profile_coverage": PROFILE_COVERAGE,
    "sequence_coverage": SEQUENCE_COVERAGE,
    "joint_profile_coverage": JOINT_PROFILE_COVERAGE,
    "joint_sequence_coverage": JOINT_SEQUENCE_COVERAGE,
}
cdef dict PARTS = {
    "sequence": NAME,
    "sequence_accession": ACCESSION,
    "description": DESCRIPTION,
    "strand": STRAND,
    "aligned_sequence": ALIGNED,
    "posteriors": POSTERIORS,
    "kept_match_line": KEPT_MATCH_LINE,
}
cdef dict OF_PROFILE = {
    "profile": "name", "profile_accession": "accession", "profile_description": "description"
}


cdef class Rows:
    """Some rows of a table. Each is a hit and one of its domains."""

    cdef const uint8_t[::1] memory, mask
    cdef Records records
    cdef object profiles
    cdef Buffer buffer, scratch, lengths
    cdef Py_ssize_t size

    def __cinit__(self, hits):
        self.memory, self.mask, self.profiles = hits.records, hits.hidden, hits.profiles
        self.records = records_of(self.memory, self.mask)

    def __dealloc__(self):
        release(&self.buffer)
        release(&self.scratch)
        release(&self.lengths)

    def __len__(self):
        return self.size

    @staticmethod
    def of_domains(hits, const int64_t[::1] offsets):
        """A row for each shown domain of these hits."""
        cdef Rows rows = Rows(hits)
        cdef const Hit* hit
        cdef const char* alignment
        cdef Py_ssize_t at, index
        for at in range(offsets.shape[0]):
            hit = hit_at(rows.records, offsets[at])
            alignment = label_of(hit) + hit.label_size
            for index in range(hit.n_domains):
                if is_shown(rows.records, domains_of(hit) + index):
                    rows.add(Row(hit, domains_of(hit) + index, alignment))
                alignment += domains_of(hit)[index].alignment_size
        return rows

    @staticmethod
    def of_hits(hits, const int64_t[::1] offsets, const int32_t[::1] domains=None):
        """A row for each hit, with the domain of this index or else its best. No alignments."""
        cdef Rows rows = Rows(hits)
        cdef const Hit* hit
        cdef Py_ssize_t at, index
        for at in range(offsets.shape[0]):
            hit = hit_at(rows.records, offsets[at])
            index = best_domain(rows.records, hit) if domains is None else domains[at]
            rows.add(Row(hit, domains_of(hit) + index, NULL))
        return rows

    cdef inline int add(self, Row row) except -1:
        (<Row*>extend(&self.buffer, sizeof(Row)))[0] = row
        self.size += 1
        return 0

    def reals(self, str field):
        """Any number, as float64, which holds every coordinate exactly."""
        result = array("d", [0]) * self.size
        cdef double[::1] values = result
        cdef const Row* rows = <Row*>self.buffer.data
        cdef Py_ssize_t at, offset
        cdef bint of_domain
        cdef Storage storage
        cdef Derived derived
        cdef const char* struct_
        if field in DERIVED:
            derived = DERIVED[field]
            for at in range(self.size):
                values[at] = self.derive(rows + at, derived)
            return result
        of_domain, offset, storage = MEMBERS[field]
        for at in range(self.size):
            struct_ = <const char*>rows[at].domain if of_domain else <const char*>rows[at].hit
            values[at] = load(struct_ + offset, storage)
        return result

    def integers(self, str field):
        result = array("q", [0]) * self.size
        cdef int64_t[::1] values = result
        cdef const double[::1] reals = self.reals(field)
        cdef Py_ssize_t at
        for at in range(self.size):
            values[at] = <int64_t>reals[at]
        return result

    def booleans(self, str field):
        result = array("B", [0]) * self.size
        cdef uint8_t[::1] values = result
        cdef const double[::1] reals = self.reals(field)
        cdef Py_ssize_t at
        for at in range(self.size):
            values[at] = reals[at] != 0
        return result

    def texts(self, str field):
        """The texts joined, and the offsets between them."""
        result = array("q", [0]) * (self.size + 1)
        cdef int64_t[::1] offsets = result
        cdef const Row* rows = <Row*>self.buffer.data
        cdef list known = [None] * len(self.profiles) if field in OF_PROFILE else None
        cdef Part part = PARTS[field] if known is None else NAME
        cdef Py_ssize_t at, index
        cdef bytes name
        cdef Text text
        self.scratch.size = 0
        for at in range(self.size):
            if known is None:
                text = part_of(rows + at, part)
            else:
                index = rows[at].hit.profile_index
                if known[index] is None:
                    known[index] = to_bytes(getattr(self.profiles[index], OF_PROFILE[field]) or "")
                name = known[index]
                text = Text(name, len(name))
            memcpy(extend(&self.scratch, text.size), text.start, text.size)
            offsets[at + 1] = self.scratch.size
        return (<char*>reserve(&self.scratch, 0))[:self.scratch.size], result

    cdef double derive(self, const Row* row, Derived derived) except? -1:
        if derived == PVALUE:
            return exp(row.hit.log_p)
        if derived == DOMAIN_PVALUE:
            return exp(row.domain.log_p)
        if derived == IDENTITY:
            return identity(row.domain)
        if derived == SEQUENCE_COVERAGE:
            return sequence_coverage(row.domain, row.hit)
        if derived == JOINT_SEQUENCE_COVERAGE:
            return self.n_covered(row.hit, False) / row.hit.sequence_length
        cdef int32_t n_nodes = self.profile_length(row.hit.profile_index)
        if derived == PROFILE_COVERAGE:
            return profile_coverage(row.domain, n_nodes)
        return n_nodes if derived == PROFILE_LENGTH else self.n_covered(row.hit, True) / n_nodes

    cdef int32_t profile_length(self, int32_t index) except -1:
        """Asks each profile once, and only those that have hits."""
        while self.lengths.size <= index * sizeof(int32_t):
            (<int32_t*>extend(&self.lengths, sizeof(int32_t)))[0] = 0
        cdef int32_t* length = <int32_t*>self.lengths.data + index
        if not length[0]:
            length[0] = len(self.profiles[index])
        return length[0]

    cdef double n_covered(self, const Hit* hit, bint of_profile) except -1:
        """The nodes or positions that lie in any shown domain of the hit."""
        self.scratch.size = 0
        cdef Span* spans = <Span*>reserve(&self.scratch, hit.n_domains * sizeof(Span))
        cdef const Domain* d
        cdef int64_t n_spans = 0, total = 0, reached = 0, index
        for index in range(hit.n_domains):
            d = domains_of(hit) + index
            if is_shown(self.records, d):
                spans[n_spans] = (
                    Span(d.hmm_from, d.hmm_to) if of_profile
                    else Span(min(d.ali_from, d.ali_to), max(d.ali_from, d.ali_to))
                )
                n_spans += 1
        qsort(spans, n_spans, sizeof(Span), compare_spans)
        for index in range(n_spans):
            total += max(spans[index].last - max(reached, spans[index].first - 1), 0)
            reached = max(reached, spans[index].last)
        return total


cdef int compare_spans(const void* a, const void* b) noexcept nogil:
    cdef int64_t difference = (<const Span*>a).first - (<const Span*>b).first
    return (difference > 0) - (difference < 0)


cdef inline double load(const char* address, Storage storage) noexcept nogil:
    if storage == INT32:
        return (<const int32_t*>address)[0]
    if storage == INT64:
        return (<const int64_t*>address)[0]
    return (<const float*>address)[0] if storage == FLOAT32 else (<const double*>address)[0]


cdef Text part_of(const Row* row, Part part) noexcept nogil:
    cdef const Domain* domain = row.domain
    cdef const char* start = row.alignment
    cdef Py_ssize_t n = domain.n_columns
    if part == STRAND:
        start = b"+-"
        return Text(start + (domain.step < 0), domain.step != 0)
    if part > STRAND:  # an alignment is up to three lines of n columns
        if domain.alignment_size > (part - ALIGNED) * n:
            return Text(start + (part - ALIGNED) * n, n)
        return Text(start, 0)

    start = label_of(row.hit)
    cdef const char* end = start + row.hit.label_size
    for _ in range(<int>part):
        start = <const char*>memchr(start, b"\n", end - start) + 1
    if part != DESCRIPTION:
        end = <const char*>memchr(start, b"\n", end - start)
    return Text(start, end - start)


cdef int best_domain(Records records, const Hit* hit) noexcept nogil:
    """The best of those shown, if any is."""
    cdef const Domain* domains = domains_of(hit)
    cdef int best = hit.best_domain, index
    for index in range(hit.n_domains):
        if is_shown(records, domains + index) and (
            not is_shown(records, domains + best) or domains[index].score > domains[best].score
        ):
            best = index
    return best


def count_domains(hits, const int64_t[::1] offsets):
    cdef const uint8_t[::1] memory = hits.records, mask = hits.hidden
    cdef Records records = records_of(memory, mask)
    cdef const Hit* hit
    cdef Py_ssize_t total = 0, at, index
    with nogil:
        for at in range(offsets.shape[0]):
            hit = hit_at(records, offsets[at])
            for index in range(hit.n_domains):
                total += is_shown(records, domains_of(hit) + index)
    return total


def shown_domains(hits, int64_t offset):
    """Whether each domain of one hit is shown, and the index of its best."""
    cdef const uint8_t[::1] memory = hits.records, mask = hits.hidden
    cdef Records records = records_of(memory, mask)
    cdef const Hit* hit = hit_at(records, offset)
    shown = [is_shown(records, domains_of(hit) + index) for index in range(hit.n_domains)]
    return shown, best_domain(records, hit)
