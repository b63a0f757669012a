# What tables and filters both read from ranked records.
#
# A filter never copies or changes records, which may be a large mapped file. It hides domains
# in a mask of one byte for each sizeof(Domain) bytes of the records.

from libc.stdint cimport int64_t, uint8_t

from tamis.engine._records cimport Domain, Hit


cdef struct Records:
    const uint8_t* start
    const uint8_t* hidden  # NULL if no domain is


cdef inline Records records_of(const uint8_t[::1] records, const uint8_t[::1] hidden) noexcept:
    cdef Records found = Records(NULL, NULL)
    if records.shape[0]:
        found.start = &records[0]
    if hidden.shape[0]:
        found.hidden = &hidden[0]
    return found


cdef inline const Hit* hit_at(Records records, int64_t offset) noexcept nogil:
    return <const Hit*>(records.start + offset)


cdef inline size_t mask_index(Records records, const Domain* domain) noexcept nogil:
    return (<const uint8_t*>domain - records.start) // sizeof(Domain)


cdef inline bint is_shown(Records records, const Domain* domain) noexcept nogil:
    return domain.number and not (records.hidden and records.hidden[mask_index(records, domain)])


cdef inline double profile_coverage(const Domain* domain, int64_t n_nodes) noexcept nogil:
    return <double>(domain.hmm_to - domain.hmm_from + 1) / n_nodes


cdef inline double sequence_coverage(const Domain* domain, const Hit* hit) noexcept nogil:
    cdef int64_t span = max(domain.ali_to - domain.ali_from, domain.ali_from - domain.ali_to)
    return <double>(span + 1) / hit.sequence_length


cdef inline double identity(const Domain* domain) noexcept nogil:
    return <double>domain.n_identical / domain.n_columns
