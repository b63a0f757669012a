"""Writing and reading the records that _records.pxd describes."""

from libc.string cimport memcpy, memset

from tamis.core._buffer cimport extend, release, reserve
from tamis.engine._aligner cimport posterior_mark


cdef class RecordWriter:
    """Takes a hit's domains one by one, and then the hit."""

    def __cinit__(self, bint keep_alignments):
        self.keep_alignments = keep_alignments
        reserve(&self.domains, 0)
        reserve(&self.alignments, 0)

    def __dealloc__(self):
        release(&self.records)
        release(&self.domains)
        release(&self.alignments)

    cdef Domain* add_domain(self, const Path* path, Py_ssize_t offset) except NULL nogil:
        """Start a domain from its path, whose residues lie `offset` into the sequence.

        The caller fills in the envelope and the scores. A Viterbi path has no posteriors.
        """
        cdef Domain* domain = <Domain*>memset(
            extend(&self.domains, sizeof(Domain)), 0, sizeof(Domain)
        )
        domain.ali_from, domain.ali_to = offset + path.first_residue, offset + path.last_residue
        domain.hmm_from, domain.hmm_to = path.first_node, path.last_node
        domain.n_columns, domain.n_identical = path.n_columns, path.n_identical
        domain.accuracy = path.accuracy
        if not self.keep_alignments:
            return domain
        domain.alignment_size = (2 if path.posteriors else 1) * path.n_columns
        cdef char* text = <char*>extend(&self.alignments, domain.alignment_size)
        cdef Py_ssize_t column, residue = path.first_residue - 1
        memcpy(text, path.columns, path.n_columns)
        for column in range(domain.alignment_size - path.n_columns):
            text[path.n_columns + column] = b"."
            if text[column] != b"-":
                text[path.n_columns + column] = posterior_mark(path.posteriors[residue])
                residue += 1
        return domain

    cdef int add_hit(self, Hit* hit, Targets targets, Py_ssize_t target) except -1 nogil:
        """`hit` has its profile, scores and counts set, and is otherwise zero."""
        hit.sequence_index = targets.first + target
        hit.sequence_length = targets.offsets[target + 1] - targets.offsets[target]
        hit.label_size = <int32_t>(
            targets.label_offsets[target + 1] - targets.label_offsets[target]
        )
        hit.n_domains = <int32_t>(self.domains.size // sizeof(Domain))
        hit.size = sizeof(Hit) + self.domains.size + hit.label_size + self.alignments.size
        hit.size += -hit.size & 7
        cdef Hit* record = <Hit*>memset(extend(&self.records, hit.size), 0, hit.size)
        record[0] = hit[0]
        memcpy(domains_of(record), self.domains.data, self.domains.size)
        cdef char* label = <char*>label_of(record)
        memcpy(label, targets.labels + targets.label_offsets[target], hit.label_size)
        memcpy(label + hit.label_size, self.alignments.data, self.alignments.size)
        self.domains.size = self.alignments.size = 0
        return 0

    cdef bytes take(self):
        """The records so far, which the writer then forgets."""
        records = (<char*>reserve(&self.records, 0))[:self.records.size]
        self.records.size = self.domains.size = self.alignments.size = 0
        return records


def read_record(const unsigned char[::1] records, Py_ssize_t offset):
    """The fields of a hit and of its domains, its label, and each domain's alignment."""
    cdef const Hit* hit = <const Hit*>&records[offset]
    cdef const Domain* domains = domains_of(hit)
    cdef const char* text = label_of(hit) + hit.label_size
    cdef int index
    alignments = []
    for index in range(hit.n_domains):
        alignments.append(text[:domains[index].alignment_size])
        text += domains[index].alignment_size
    fields = [domains[index] for index in range(hit.n_domains)]
    return hit[0], fields, label_of(hit)[:hit.label_size], alignments
