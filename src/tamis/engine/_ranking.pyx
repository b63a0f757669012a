"""Thresholds, E-values and order: all that depends on the size of the database."""

from array import array

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, exp
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._records cimport Domain, Hit, domains_of, label_of

# The columns of a Rule's tables of least scores and greatest E-values.
cdef enum:
    REPORT_HIT, INCLUDE_HIT, REPORT_DOMAIN, INCLUDE_DOMAIN, BEST_DOMAIN, N_DECISIONS


cdef struct Entry:
    int64_t query
    double key
    const char* name  # ends with a line feed
    Hit* hit


cdef struct Head:
    Entry entry  # the next of a sorted run
    Py_ssize_t run


cdef inline double p_value(double log_p) noexcept nogil:
    # HMMER flushes subnormals, so its smallest E-values are 0.
    cdef double p = exp(log_p)
    return p if p >= DBL_MIN else 0


cdef inline int order(int64_t a, int64_t b) noexcept nogil:
    return (a > b) - (a < b)


cdef int compare_entries(const void* first, const void* second) noexcept nogil:
    cdef const Entry* a = <const Entry*>first
    cdef const Entry* b = <const Entry*>second
    if a.query != b.query or a.key != b.key:
        return order(a.query, b.query) or (-1 if a.key < b.key else 1)
    cdef Py_ssize_t at = 0
    while a.name[at] == b.name[at] != b"\n":
        at += 1
    cdef const Domain* of_a = domains_of(a.hit)
    cdef const Domain* of_b = domains_of(b.hit)
    return (
        order(<unsigned char>a.name[at], <unsigned char>b.name[at])
        or order(of_a.ali_from >= of_a.ali_to, of_b.ali_from >= of_b.ali_to)
        or order(of_a.ali_from, of_b.ali_from)
        or order(a.hit.sequence_index, b.hit.sequence_index)
        or order(a.hit.profile_index, b.hit.profile_index)
    )


cdef void sift_down(Head* heap, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t parent = 0, child = 1
    while child < size:
        child += child + 1 < size and compare_entries(heap + child + 1, heap + child) < 0
        if compare_entries(heap + child, heap + parent) >= 0:
            return
        heap[parent], heap[child] = heap[child], heap[parent]
        parent, child = child, 2 * child + 1


cdef class Rule:
    """The four decisions on a hit: report it, include it, report a domain, include a domain.

    Each needs a least score and a greatest E-value, which are the profile's; the one that does not
    apply is infinite. A fifth least score is for a reported hit's best domain. An unknown E-value
    is NaN, and is good enough to report but not to include. `names` are the profiles' names as
    bytes, each ending with a line feed.
    """

    cdef const float[::1] least_scores
    cdef const double[::1] greatest_evalues
    cdef bint sort_by_score
    cdef list names
    cdef Buffer name_pointers

    def __cinit__(self, least_scores, greatest_evalues, bint sort_by_score, list names):
        self.least_scores, self.greatest_evalues = least_scores, greatest_evalues
        self.sort_by_score, self.names = sort_by_score, names
        for name in names:
            (<const char**>extend(&self.name_pointers, sizeof(char*)))[0] = <bytes>name

    def __dealloc__(self):
        release(&self.name_pointers)

    cdef inline bint holds(
        self, int decision, const Hit* hit, float score, double evalue
    ) noexcept nogil:
        cdef Py_ssize_t at = N_DECISIONS * hit.profile_index + decision
        if evalue != evalue:
            evalue = 0 if decision in (REPORT_HIT, REPORT_DOMAIN) else INFINITY
        return score >= self.least_scores[at] and evalue <= self.greatest_evalues[at]

    cdef inline bint reports(self, const Hit* hit, double evalue) noexcept nogil:
        cdef int index
        if self.holds(REPORT_HIT, hit, hit.score, evalue):
            for index in range(hit.n_domains):
                if self.holds(BEST_DOMAIN, hit, domains_of(hit)[index].score, 0):
                    return True
        return False

    def reporting_bounds(self, Py_ssize_t profile_index):
        """The least score and the greatest E-value of this profile's reported hits."""
        cdef Py_ssize_t at = N_DECISIONS * profile_index + REPORT_HIT
        return self.least_scores[at], self.greatest_evalues[at]

    def reportable(self, bytes records, double n_comparisons):
        """The records that would be reported if Z were this. A greater Z only drops more."""
        cdef const char* at = records
        cdef const char* end = at + len(records)
        cdef const Hit* hit
        cdef Buffer kept = Buffer(NULL, 0, 0)
        try:
            reserve(&kept, end - at)
            while at < end:
                hit = <const Hit*>at
                if self.reports(hit, p_value(hit.log_p) * n_comparisons):
                    memcpy(extend(&kept, hit.size), hit, hit.size)
                at += hit.size
            return kept.data[:kept.size]
        finally:
            release(&kept)

    def rank(self, unsigned char[::1] records, bint by_sequence, double Z, double domZ):
        """Fill in the reported records' E-values and decisions, and return their offsets in order.

        Hits are grouped by query: by profile, or by sequence. A `domZ` of 0 stands for the number
        of hits reported for the query.
        """
        if not records.shape[0]:
            return array("q")
        cdef char* first = <char*>&records[0]
        cdef Buffer buffer = Buffer(NULL, 0, 0)
        cdef int64_t[::1] offsets
        cdef Entry* entries
        cdef Py_ssize_t n_entries, start = 0, stop = 0, index
        try:
            entries = <Entry*>self.collect(first, records.shape[0], by_sequence, Z, &buffer)
            n_entries = buffer.size // sizeof(Entry)
            result = array("q", [0]) * n_entries
            offsets = result
            with nogil:
                qsort(entries, n_entries, sizeof(Entry), compare_entries)
                for index in range(n_entries):
                    if index == stop:
                        start = index
                        while stop < n_entries and entries[stop].query == entries[start].query:
                            stop += 1
                    self.judge(entries[index].hit, Z, domZ or stop - start)
                    offsets[index] = <char*>entries[index].hit - first
            return result
        finally:
            release(&buffer)

    cdef void* collect(
        self, char* at, Py_ssize_t size, bint by_sequence, double Z, Buffer* entries
    ) except NULL nogil:
        cdef const char* end = at + size
        cdef Hit* hit
        while at < end:
            hit = <Hit*>at
            hit.evalue = p_value(hit.log_p) * Z
            if self.reports(hit, hit.evalue):
                (<Entry*>extend(entries, sizeof(Entry)))[0] = self.entry_of(hit, by_sequence)
            at += hit.size
        return reserve(entries, 0)

    cdef inline Entry entry_of(self, Hit* hit, bint by_sequence) noexcept nogil:
        cdef const char* name = label_of(hit)
        if by_sequence:
            name = (<const char**>self.name_pointers.data)[hit.profile_index]
        return Entry(
            hit.sequence_index if by_sequence else hit.profile_index,
            -hit.score if self.sort_by_score else hit.log_p,
            name,
            hit,
        )

    def merge(
        self, const unsigned char[::1] runs, int64_t[::1] starts, const int64_t[::1] stops,
        bint by_sequence, double Z, dict domZs, size_t enough_bytes,
    ):
        """The next records, in order, from runs that were ranked apart; `starts` move past them.

        Their domains are judged anew, with the `domZs` of their queries.
        """
        cdef const char* first = <const char*>&runs[0]
        cdef Buffer merged = Buffer(NULL, 0, 0), buffer = Buffer(NULL, 0, 0)
        cdef Py_ssize_t run, n_heads = 0
        cdef Head* heap
        cdef Hit* hit
        try:
            heap = <Head*>reserve(&buffer, starts.shape[0] * sizeof(Head))
            for run in range(starts.shape[0]):
                if starts[run] < stops[run]:
                    hit = <Hit*>(first + starts[run])
                    heap[n_heads] = Head(self.entry_of(hit, by_sequence), run)
                    n_heads += 1
            qsort(heap, n_heads, sizeof(Head), compare_entries)
            while n_heads and merged.size < enough_bytes:
                hit, run = heap.entry.hit, heap.run
                hit = <Hit*>memcpy(extend(&merged, hit.size), hit, hit.size)
                self.judge(hit, Z, domZs[heap.entry.query])
                starts[run] += hit.size
                if starts[run] < stops[run]:
                    heap.entry = self.entry_of(<Hit*>(first + starts[run]), by_sequence)
                else:
                    n_heads -= 1
                    heap[0] = heap[n_heads]
                sift_down(heap, n_heads)
            return (<char*>reserve(&merged, 0))[:merged.size]
        finally:
            release(&merged)
            release(&buffer)

    cdef void judge(self, Hit* hit, double Z, double domZ) noexcept nogil:
        cdef Domain* domains = domains_of(hit)
        cdef Domain* domain
        cdef int index
        hit.included = self.holds(INCLUDE_HIT, hit, hit.score, hit.evalue)
        hit.best_domain = hit.n_reported = hit.n_included = 0
        for index in range(hit.n_domains):
            domain = domains + index
            domain.i_evalue = p_value(domain.log_p) * Z
            domain.c_evalue = p_value(domain.log_p) * domZ
            domain.number = domain.included = 0
            if domain.score > domains[hit.best_domain].score:
                hit.best_domain = index
            if hit.n_overlaps and is_repeat(domains, hit.n_domains, index):
                continue
            if self.holds(REPORT_DOMAIN, hit, domain.score, domain.c_evalue):
                hit.n_reported += 1
                domain.number = hit.n_reported
            if hit.included and self.holds(INCLUDE_DOMAIN, hit, domain.score, domain.c_evalue):
                hit.n_included += 1
                domain.included = True


cdef bint is_repeat(const Domain* domains, int n_domains, int index) noexcept nogil:
    """Overlapping envelopes can give the same alignment twice; the better one stands."""
    cdef const Domain* domain = domains + index
    cdef int other
    for other in range(n_domains):
        if domains[other].ali_from == domain.ali_from and domains[other].ali_to == domain.ali_to:
            if domains[other].score > domain.score or (
                domains[other].score == domain.score and other < index
            ):
                return True
    return False
