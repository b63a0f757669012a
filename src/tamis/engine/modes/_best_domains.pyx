"""Single-hit records from multi-hit ones."""

from libc.string cimport memcpy, memset

from tamis.core._buffer cimport Buffer, extend, release, reserve
from tamis.engine._records cimport Domain, Hit, domains_of, label_of


def keep_best_domains(bytes records):
    """Each hit with its best domain alone, and that domain's score as its own."""
    cdef const char* at = records
    cdef const char* end = at + len(records)
    cdef Buffer kept = Buffer(NULL, 0, 0)
    try:
        reserve(&kept, end - at)
        while at < end:
            add_best(&kept, <const Hit*>at)
            at += (<const Hit*>at).size
        return kept.data[:kept.size]
    finally:
        release(&kept)


cdef int add_best(Buffer* kept, const Hit* hit) except -1 nogil:
    cdef const Domain* domains = domains_of(hit)
    cdef const Domain* best = domains
    cdef const char* alignment = label_of(hit) + hit.label_size
    cdef int index
    for index in range(hit.n_domains):
        if domains[index].score > best.score:
            best = domains + index
    for index in range(best - domains):
        alignment += domains[index].alignment_size

    cdef size_t size = sizeof(Hit) + sizeof(Domain) + hit.label_size + best.alignment_size
    size += -size & 7
    cdef Hit* single = <Hit*>memset(extend(kept, size), 0, size)
    single[0], domains_of(single)[0] = hit[0], best[0]
    single.size, single.n_domains, single.n_overlaps = size, 1, 0
    single.score, single.bias, single.log_p = best.score, best.bias, best.log_p
    memcpy(<char*>label_of(single), label_of(hit), hit.label_size)
    memcpy(<char*>label_of(single) + hit.label_size, alignment, best.alignment_size)
    return 0
