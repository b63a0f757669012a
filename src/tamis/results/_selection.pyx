"""Choosing among hits and domains. A choice of domains is a new mask, as _found.pxd describes."""

from array import array

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport qsort

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._records cimport Domain, Hit, domains_of
from tamis.results._found cimport (
    Records,
    hit_at,
    identity,
    is_shown,
    mask_index,
    profile_coverage,
    records_of,
    sequence_coverage,
)

from tamis.engine.spool import release_pages

cdef enum:
    HITS_PER_PAUSE = 32768

# The weight of a domain that scores 0 or less: it displaces nothing, but stays if it is alone.
cdef double LEAST_WEIGHT = 1e-6


# What is sorted carries all that it is sorted by, so records are read only once, in their order.
# Ties go by `position` among the hits, which unlike an offset does not depend on shards.
cdef struct Interval:
    int64_t sequence, position, low, high
    double log_p
    float score
    int32_t profile, domain
    int32_t track  # only intervals of one sequence and track compete

cdef struct Best:
    double total  # of the best set among the intervals before this one
    Py_ssize_t n_compatible  # how many of them end before this one starts

cdef struct Candidate:
    int64_t sequence, position
    float score
    int32_t profile
    bint included


cdef class Selection:
    cdef const uint8_t[::1] memory, old_mask
    cdef const int64_t[::1] offsets
    cdef Records records
    cdef object source
    cdef bytearray mask
    cdef uint8_t* hidden
    cdef Buffer items, scratch

    def __cinit__(self, hits):
        self.memory, self.old_mask, self.offsets = hits.records, hits.hidden, hits.offsets
        self.mask = bytearray(hits.hidden or self.memory.shape[0] // sizeof(Domain) + 1)
        self.source, self.hidden = hits.records, self.mask
        self.records = records_of(self.memory, self.old_mask)
        self.records.hidden = self.hidden

    def __dealloc__(self):
        release(&self.items)
        release(&self.scratch)

    cdef inline const Hit* next_hit(self, Py_ssize_t position) except NULL nogil:
        """For a pass over all hits, which now and then lets go of mapped pages and takes Ctrl-C."""
        if position % HITS_PER_PAUSE == 0:
            with gil:
                release_pages(self.source)
        return hit_at(self.records, self.offsets[position])

    cdef inline void hide(self, Py_ssize_t position, int domain) noexcept nogil:
        cdef const Hit* hit = hit_at(self.records, self.offsets[position])
        self.hidden[mask_index(self.records, domains_of(hit) + domain)] = True

    def result(self, bint keep_included_hits=False):
        """The offsets of the hits that have a domain left, and the mask."""
        kept = array("q", [0]) * self.offsets.shape[0]
        cdef int64_t[::1] offsets = kept
        cdef const Hit* hit
        cdef Py_ssize_t n_kept = 0, at, index
        cdef bint keep
        with nogil:
            for at in range(self.offsets.shape[0]):
                hit = self.next_hit(at)
                keep = keep_included_hits and hit.included
                for index in range(hit.n_domains):
                    keep |= is_shown(self.records, domains_of(hit) + index)
                offsets[n_kept] = self.offsets[at]
                n_kept += keep
        return kept[:n_kept], bytes(self.mask)

    def filter(
        self,
        const int64_t[::1] n_nodes,
        double least_of_profile,
        double least_of_sequence,
        double least_identity,
        bint only_included,
    ):
        cdef const Hit* hit
        cdef const Domain* domain
        cdef Py_ssize_t at, index
        with nogil:
            for at in range(self.offsets.shape[0]):
                hit = self.next_hit(at)
                for index in range(hit.n_domains):
                    domain = domains_of(hit) + index
                    if (
                        profile_coverage(domain, n_nodes[hit.profile_index]) < least_of_profile
                        or sequence_coverage(domain, hit) < least_of_sequence
                        or identity(domain) < least_identity
                        or (only_included and not domain.included)
                    ):
                        self.hide(at, index)

    cdef Py_ssize_t collect(
        self, const int32_t* groups, bint envelopes, int64_t max_overlap, bint by_strand
    ) except -1 nogil:
        """The shown domains as intervals, by sequence, track and start. Group -1 is left out."""
        cdef const Hit* hit
        cdef const Domain* d
        cdef int64_t first, last, low
        cdef int32_t group, index
        cdef Py_ssize_t at
        self.items.size = 0
        reserve(&self.items, self.offsets.shape[0] * sizeof(Interval))
        for at in range(self.offsets.shape[0]):
            hit = self.next_hit(at)
            group = groups[hit.profile_index] if groups else 0
            for index in range(hit.n_domains):
                d = domains_of(hit) + index
                if group < 0 or not is_shown(self.records, d):
                    continue
                first = d.env_from if envelopes else d.ali_from
                last = d.env_to if envelopes else d.ali_to
                low = min(first, last)
                (<Interval*>extend(&self.items, sizeof(Interval)))[0] = Interval(
                    hit.sequence_index,
                    at,
                    low,
                    max(low, max(first, last) - max_overlap),
                    d.log_p,
                    d.score,
                    hit.profile_index,
                    index,
                    2 * group + (by_strand and d.step < 0),
                )
        qsort(self.items.data, self.items.size // sizeof(Interval), sizeof(Interval), by_start)
        return self.items.size // sizeof(Interval)

    def resolve(
        self, const int32_t[::1] clans, nestings, bint envelopes, int64_t max_overlap,
        bint by_strand,
    ):
        """Settle each chain of overlapping intervals: by total score, or by E-value with `clans`.

        `nestings` holds the pairs of profile indices, in both orders, that may overlap.
        """
        cdef const int32_t* groups = NULL
        if clans is not None:
            groups = &clans[0]
        cdef Py_ssize_t n, start = 0, stop
        with nogil:
            n = self.collect(groups, envelopes, max_overlap, by_strand)
        cdef Interval* intervals = <Interval*>self.items.data
        while start < n:
            stop = start + chain_length(intervals + start, n - start)
            if stop - start > 1 and groups:
                self.keep_most_significant(intervals + start, stop - start, nestings)
            elif stop - start > 1:
                self.keep_best_total(intervals + start, stop - start)
            start = stop

    cdef int keep_best_total(self, Interval* intervals, Py_ssize_t n) except -1 nogil:
        """Weighted interval scheduling: total(i + 1) = max(total(i), total(compatible) + score)."""
        cdef Best* best = <Best*>reserve(&self.scratch, (n + 1) * sizeof(Best))
        cdef Py_ssize_t i, low, high, middle
        qsort(intervals, n, sizeof(Interval), by_end)
        best[0].total = 0
        for i in range(n):
            low, high = 0, i
            while low < high:
                middle = (low + high) // 2
                if intervals[middle].high < intervals[i].low:
                    low = middle + 1
                else:
                    high = middle
            best[i].n_compatible = low
            best[i + 1].total = max(
                best[i].total, best[low].total + max(intervals[i].score, LEAST_WEIGHT)
            )
        high = n
        for i in reversed(range(n)):
            if i < high and best[i + 1].total > best[i].total:
                high = best[i].n_compatible
            else:
                self.hide(intervals[i].position, intervals[i].domain)
        return 0

    cdef int keep_most_significant(self, Interval* intervals, Py_ssize_t n, nestings) except -1:
        cdef Py_ssize_t n_kept = 0, i, other
        cdef const Interval* kept
        qsort(intervals, n, sizeof(Interval), by_significance)
        for i in range(n):
            for other in range(n_kept):
                kept = intervals + other
                if (
                    max(kept.low, intervals[i].low) <= min(kept.high, intervals[i].high)
                    and (kept.profile, intervals[i].profile) not in nestings
                ):
                    self.hide(intervals[i].position, intervals[i].domain)
                    break
            else:
                intervals[n_kept] = intervals[i]
                n_kept += 1
        return 0

    def along_sequences(self):
        """The shown domains by sequence and start: their hits' offsets and their indices there.

        Also where each sequence starts among them, and where the last one ends.
        """
        cdef Py_ssize_t n = self.collect(NULL, False, 0, False), at
        offsets, domains, starts = array("q", [0]) * n, array("i", [0]) * n, array("q")
        cdef int64_t[::1] offset_view = offsets
        cdef int32_t[::1] domain_view = domains
        cdef const Interval* intervals = <Interval*>self.items.data
        for at in range(n):
            offset_view[at] = self.offsets[intervals[at].position]
            domain_view[at] = intervals[at].domain
            if not at or intervals[at].sequence != intervals[at - 1].sequence:
                starts.append(at)
        starts.append(n)
        return offsets, domains, starts

    def leaders(self, bint only_included):
        """For each sequence in turn, the positions of its best hit and its best by another profile.

        With no other profile, the second is the first.
        """
        cdef Py_ssize_t n = self.offsets.shape[0], start = 0, stop, at, first, second
        cdef Candidate* hits = <Candidate*>reserve(&self.items, n * sizeof(Candidate))
        cdef const Hit* hit
        with nogil:
            for at in range(n):
                hit = self.next_hit(at)
                hits[at] = Candidate(
                    hit.sequence_index, at, hit.score, hit.profile_index, hit.included
                )
            qsort(hits, n, sizeof(Candidate), by_score)
        firsts, seconds = array("q"), array("q")
        while start < n:
            stop = first = second = start
            while stop < n and hits[stop].sequence == hits[start].sequence:
                stop += 1
            while first < stop and only_included and not hits[first].included:
                first += 1
            if first < stop:
                while second < stop and hits[second].profile == hits[first].profile:
                    second += 1
                firsts.append(hits[first].position)
                seconds.append(hits[second if second < stop else first].position)
            start = stop
        return firsts, seconds


cdef Py_ssize_t chain_length(const Interval* intervals, Py_ssize_t n) noexcept nogil:
    cdef int64_t reach = intervals[0].high
    cdef Py_ssize_t i = 1
    while i < n and not compare_tracks(intervals, intervals + i) and intervals[i].low <= reach:
        reach = max(reach, intervals[i].high)
        i += 1
    return i


cdef inline int order(double a, double b) noexcept nogil:
    return (a > b) - (a < b)


cdef inline int compare_tracks(const Interval* a, const Interval* b) noexcept nogil:
    return order(a.sequence, b.sequence) or order(a.track, b.track)


cdef inline int by_position(const Interval* a, const Interval* b) noexcept nogil:
    return order(a.profile, b.profile) or order(a.position, b.position) or order(a.domain, b.domain)


cdef int by_start(const void* first, const void* second) noexcept nogil:
    cdef const Interval* a = <const Interval*>first
    cdef const Interval* b = <const Interval*>second
    return compare_tracks(a, b) or order(a.low, b.low) or by_end(a, b)


cdef int by_end(const void* first, const void* second) noexcept nogil:
    cdef const Interval* a = <const Interval*>first
    cdef const Interval* b = <const Interval*>second
    return order(a.high, b.high) or by_position(a, b)


cdef int by_significance(const void* first, const void* second) noexcept nogil:
    cdef const Interval* a = <const Interval*>first
    cdef const Interval* b = <const Interval*>second
    return order(a.log_p, b.log_p) or order(b.score, a.score) or by_position(a, b)


cdef int by_score(const void* first, const void* second) noexcept nogil:
    cdef const Candidate* a = <const Candidate*>first
    cdef const Candidate* b = <const Candidate*>second
    return (
        order(a.sequence, b.sequence)
        or order(b.score, a.score)
        or order(a.profile, b.profile)
        or order(a.position, b.position)
    )
