"""Checking, renumbering and reordering streams of the records that _records.pxd describes."""

import sys
from array import array

from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._records cimport Domain, Hit, domains_of, label_of

from tamis.core.alphabet import ILLEGAL

LAYOUT = f"{sys.byteorder}-endian, {sizeof(Hit)} + {sizeof(Domain)} bytes"

# An alignment's columns, its posterior probabilities and its match line.
cdef enum:
    MAX_ALIGNMENT_LINES = 3


cdef struct Limits:
    const int32_t* n_nodes  # of each profile
    int64_t n_profiles, n_sequences
    const uint8_t* codes
    uint8_t illegal


def find_fault(bytes records, const int32_t[::1] n_nodes, int64_t n_sequences, bytes codes):
    """Why these records could not have come from such profiles and sequences, or None.

    All other code trusts records, so those from a file or another machine pass through here.
    `codes` is the alphabet's table for aligned text.
    """
    cdef Limits limits = Limits(&n_nodes[0], n_nodes.shape[0], n_sequences, codes, ILLEGAL)
    cdef const char* at = records
    cdef const char* end = at + len(records)
    cdef const char* fault = NULL
    with nogil:
        while at < end and not (fault := hit_fault(<const Hit*>at, end - at, &limits)):
            at += (<const Hit*>at).size
    return fault.decode() if fault else None


cdef const char* hit_fault(const Hit* hit, int64_t room, const Limits* limits) noexcept nogil:
    if room < <int64_t>sizeof(Hit) or not 0 < hit.size <= room or hit.size & 7:
        return "a record has an impossible size"
    cdef int64_t used = <int64_t>sizeof(Hit) + hit.n_domains * <int64_t>sizeof(Domain)
    used += hit.label_size
    if hit.n_domains < 1 or hit.label_size < 0 or used > hit.size:
        return "a record's parts do not fit in it"
    if not 0 <= hit.profile_index < limits.n_profiles:
        return "a record names no profile"
    if not 0 <= hit.sequence_index < limits.n_sequences or hit.sequence_length < 1:
        return "a record names no sequence"
    if isnan(hit.score) or isnan(hit.log_p):
        return "a record's score is not a number"
    if not is_label(label_of(hit), hit.label_size):
        return "a record's label is not a name, an accession and a description"

    cdef const Domain* domain
    cdef int index, n_nodes = limits.n_nodes[hit.profile_index]
    for index in range(hit.n_domains):
        domain = domains_of(hit) + index
        if not lies_within(domain, n_nodes, hit.sequence_length):
            return "a domain lies outside its profile or its sequence"
        if not 0 <= domain.alignment_size <= hit.size - used:
            return "a record's parts do not fit in it"
        if domain.alignment_size and not is_alignment(
            <const uint8_t*>hit + used, domain, n_nodes, limits
        ):
            return "an alignment does not fit its domain"
        used += domain.alignment_size
    return NULL


cdef bint is_label(const char* label, int64_t size) noexcept nogil:
    cdef int64_t at, n_line_feeds = 0
    for at in range(size):
        n_line_feeds += label[at] == b"\n"
    return n_line_feeds == 2


cdef bint lies_within(const Domain* d, int n_nodes, int64_t length) noexcept nogil:
    return (
        1 <= d.hmm_from <= d.hmm_to <= n_nodes
        and min(d.ali_from, d.ali_to, d.env_from, d.env_to) >= 1
        and max(d.ali_from, d.ali_to, d.env_from, d.env_to) <= length
        and d.n_columns > 0
        and -3 <= d.step <= 3
    )


cdef bint is_alignment(
    const uint8_t* text, const Domain* domain, int n_nodes, const Limits* limits
) noexcept nogil:
    cdef int at, last_node = domain.hmm_from - 1
    cdef int n_lines = domain.alignment_size // domain.n_columns
    if n_lines > MAX_ALIGNMENT_LINES or domain.alignment_size != n_lines * domain.n_columns:
        return False
    for at in range(domain.alignment_size):
        if not b" " <= text[at] <= b"~":
            return False
    for at in range(domain.n_columns):
        if limits.codes[text[at]] == limits.illegal:
            return False
        last_node += text[at] < b"a" and text[at] != b"*"
        if last_node > n_nodes:
            return False
    return True


def are_labels(bytes labels, const int64_t[::1] label_offsets, const int64_t[::1] offsets):
    """Whether these are a block's labels, and the offsets of its sequences."""
    cdef const char* text = labels
    cdef Py_ssize_t index, size = len(labels)
    if offsets[0] or label_offsets[0]:
        return False
    for index in range(offsets.shape[0] - 1):
        if not (
            offsets[index] <= offsets[index + 1]
            and label_offsets[index] <= label_offsets[index + 1] <= size
            and is_label(
                text + label_offsets[index], label_offsets[index + 1] - label_offsets[index]
            )
        ):
            return False
    return True


def renumbered(bytes records, int64_t first, bint keep_alignments):
    """The records of a block whose sequences begin at number `first` of their database."""
    cdef const char* at = records
    cdef const char* end = at + len(records)
    cdef Buffer moved = Buffer(NULL, 0, 0)
    cdef const Hit* hit
    cdef Hit* copy
    cdef int64_t size
    cdef int index
    try:
        reserve(&moved, end - at)
        while at < end:
            hit = <const Hit*>at
            size = hit.size if keep_alignments else label_of(hit) + hit.label_size - at
            copy = <Hit*>memcpy(extend(&moved, size), hit, size)
            memset(extend(&moved, -size & 7), 0, -size & 7)
            copy.size = size + (-size & 7)
            copy.sequence_index += first
            for index in range(0 if keep_alignments else hit.n_domains):
                domains_of(copy)[index].alignment_size = 0
            at += hit.size
        return moved.data[:moved.size]
    finally:
        release(&moved)


def gathered(const unsigned char[::1] records, const int64_t[::1] offsets):
    """The records at these offsets, one after another."""
    cdef Py_ssize_t index, size = 0
    cdef const Hit* hit
    for index in range(offsets.shape[0]):
        size += (<const Hit*>&records[offsets[index]]).size
    cdef bytearray result = bytearray(size)
    cdef char* at = result
    for index in range(offsets.shape[0]):
        hit = <const Hit*>&records[offsets[index]]
        memcpy(at, hit, hit.size)
        at += hit.size
    return result


def list_offsets(bytes records, int64_t start):
    """Where each record lies, if the first lies at `start`."""
    cdef const char* first = records
    cdef int64_t at = 0
    offsets = array("q")
    while at < len(records):
        offsets.append(start + at)
        at += (<const Hit*>(first + at)).size
    return offsets


cdef inline int64_t query_of(const Hit* hit, bint by_sequence) noexcept nogil:
    return hit.sequence_index if by_sequence else hit.profile_index


def count_by_query(bytearray records, bint by_sequence, dict n_hits):
    """Add each record to the count of its sequence's or its profile's number."""
    cdef const char* at = records
    cdef const char* end = at + len(records)
    cdef const Hit* hit
    while at < end:
        hit = <const Hit*>at
        query = query_of(hit, by_sequence)
        n_hits[query] = n_hits.get(query, 0) + 1
        at += hit.size


def query_span(
    const unsigned char[::1] records, const int64_t[::1] offsets, Py_ssize_t start, bint by_sequence
):
    """The query of the ranked hit at position `start`, and the position after its last hit."""
    cdef int64_t query = query_of(<const Hit*>&records[offsets[start]], by_sequence)
    cdef Py_ssize_t n = offsets.shape[0], last = start, step = 1
    # The step doubles after a match and halves after a miss, which touches few pages of a file.
    while step:
        if last + step < n and query == query_of(
            <const Hit*>&records[offsets[last + step]], by_sequence
        ):
            last += step
            step *= 2
        else:
            step //= 2
    return query, last + 1


def add_counts(int64_t[::1] totals, const int64_t[::1] counts):
    cdef Py_ssize_t index
    for index in range(totals.shape[0]):
        totals[index] += counts[index]
