# Hits as one stream of bytes. Each record stands alone: a Hit, its Domains, the sequence's label,
# and each domain's alignment, padded to a multiple of 8. So joining the output of threads, shards
# or spill files is concatenation. Nothing in a record is rounded, and until `rank` fills in the
# fields marked below, nothing depends on the size of the database.

from libc.stdint cimport int32_t, int64_t

from tamis.core._buffer cimport Buffer
from tamis.engine._aligner cimport Path
from tamis.engine._library cimport Targets


cdef struct Hit:
    int64_t size  # of the whole record
    int64_t sequence_index, sequence_length
    double log_p
    double evalue  # by rank
    int32_t profile_index, label_size
    float score, bias, expected_domains
    int32_t n_regions, n_sampled, n_overlaps, n_envelopes, n_domains
    int32_t best_domain, n_reported, n_included, included  # by rank


cdef struct Domain:
    int64_t ali_from, ali_to, env_from, env_to
    double log_p
    double c_evalue, i_evalue  # by rank
    int32_t hmm_from, hmm_to, n_columns, n_identical
    int32_t step  # positions per aligned residue: ±1 on a strand, ±3 if translated, else 0
    int32_t alignment_size  # its columns, PP line and perhaps match line; 0 if they were not kept
    float score, bias, accuracy
    int32_t number, included  # by rank; the number is 0 if the domain is not reported


cdef inline Domain* domains_of(const Hit* hit) noexcept nogil:
    return <Domain*>(hit + 1)


cdef inline const char* label_of(const Hit* hit) noexcept nogil:
    return <const char*>(domains_of(hit) + hit.n_domains)


cdef class RecordWriter:
    cdef Buffer records, domains, alignments
    cdef bint keep_alignments

    cdef Domain* add_domain(self, const Path* path, Py_ssize_t offset) except NULL nogil
    cdef int add_hit(self, Hit* hit, Targets targets, Py_ssize_t target) except -1 nogil
    cdef bytes take(self)
