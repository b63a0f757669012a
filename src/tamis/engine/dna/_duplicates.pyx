"""The last step for the hits of whole sequences: overlapping chunks and windows find some twice."""

from libc.math cimport log
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._library cimport Targets
from tamis.engine._records cimport Domain, Hit, domains_of

cdef enum:
    NEAR = 3


cdef struct Entry:
    int64_t sequence, track, low, high  # a track is a profile and a strand
    const Hit* hit


cdef int compare_entries(const void* first, const void* second) noexcept nogil:
    cdef const Entry* a = <const Entry*>first
    cdef const Entry* b = <const Entry*>second
    cdef int64_t difference = (
        a.sequence - b.sequence or a.track - b.track or a.low - b.low or b.high - a.high
        or <char*>a.hit - <char*>b.hit
    )
    return (difference > 0) - (difference < 0)


cdef bint are_duplicates(const Entry* a, const Entry* b) noexcept nogil:
    cdef const Domain* of_a = domains_of(a.hit)
    cdef const Domain* of_b = domains_of(b.hit)
    cdef int64_t overlap = min(a.high, b.high) - max(a.low, b.low) + 1
    return (
        a.sequence == b.sequence
        and a.track == b.track
        and max(of_a.hmm_from, of_b.hmm_from) <= min(of_a.hmm_to, of_b.hmm_to)
        and (
            -NEAR <= a.low - b.low <= NEAR
            or -NEAR <= a.high - b.high <= NEAR
            or overlap >= 0.95 * (min(a.high - a.low, b.high - b.low) + 1)
        )
    )


def settle(bytes records, Targets sequences, int searched_per_residue):
    """The records less their duplicates, with the lengths of the whole `sequences` filled in.

    P-values come per residue searched. Unless `searched_per_residue` is 0 they become per sequence.
    """
    cdef Buffer entries = Buffer(NULL, 0, 0), kept = Buffer(NULL, 0, 0)
    cdef const char* start = records
    cdef Py_ssize_t size = len(records), index, at
    cdef const Hit* survivor
    cdef Hit* hit
    try:
        with nogil:
            reserve(&kept, size)
            for index in range(find_survivors(start, size, &entries)):
                survivor = (<Entry*>entries.data)[index].hit
                hit = <Hit*>memcpy(extend(&kept, survivor.size), survivor, survivor.size)
                at = hit.sequence_index - sequences.first
                hit.sequence_length = sequences.offsets[at + 1] - sequences.offsets[at]
                if searched_per_residue:
                    hit.log_p += log(searched_per_residue * hit.sequence_length)
                    domains_of(hit).log_p = hit.log_p
        return kept.data[:kept.size]
    finally:
        release(&entries)
        release(&kept)


cdef Py_ssize_t find_survivors(const char* at, Py_ssize_t size, Buffer* buffer) except -1 nogil:
    """Each hit is compared with the latest survivor along its strand, and the better one stands."""
    cdef const char* end = at + size
    cdef const Hit* hit
    cdef const Domain* domain
    while at < end:
        hit = <const Hit*>at
        domain = domains_of(hit)
        (<Entry*>extend(buffer, sizeof(Entry)))[0] = Entry(
            hit.sequence_index,
            2 * <int64_t>hit.profile_index + (domain.ali_from > domain.ali_to),
            min(domain.ali_from, domain.ali_to),
            max(domain.ali_from, domain.ali_to),
            hit,
        )
        at += hit.size

    cdef Entry* entries = <Entry*>reserve(buffer, 0)
    cdef Py_ssize_t n_entries = buffer.size // sizeof(Entry), n_kept = 0, index
    qsort(entries, n_entries, sizeof(Entry), compare_entries)
    for index in range(n_entries):
        if not n_kept or not are_duplicates(entries + n_kept - 1, entries + index):
            entries[n_kept] = entries[index]
            n_kept += 1
        elif entries[index].hit.log_p < entries[n_kept - 1].hit.log_p:
            entries[n_kept - 1] = entries[index]
    return n_kept
