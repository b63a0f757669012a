"""Single-linkage clusters of sampled segments: those that enough samples share are envelopes."""

from libc.stdlib cimport abs
from libc.string cimport memset

from tamis.core._buffer cimport extend, release, reserve
from tamis.engine._sampler cimport N_SAMPLES

cdef enum:
    MIN_SUPPORT = N_SAMPLES // 4
    MAX_DIAGONAL_SHIFT = 4
    SAMPLES_PER_ENDPOINT = 50  # an end counts if one sample in so many has it
    END = -1


cdef inline bint covers_most(int overlap, int span, int other_span) noexcept nogil:
    return 5 * <long long>overlap >= 4 * <long long>(min(span, other_span) + 1)


cdef inline bint linked(const Segment* a, const Segment* b) noexcept nogil:
    # As in HMMER, the overlap of nodes is counted one short.
    return (
        min(
            abs(a.first_residue - a.first_node - b.first_residue + b.first_node),
            abs(a.last_residue - a.last_node - b.last_residue + b.last_node),
        ) <= MAX_DIAGONAL_SHIFT
        and covers_most(
            min(a.last_residue, b.last_residue) - max(a.first_residue, b.first_residue) + 1,
            a.last_residue - a.first_residue,
            b.last_residue - b.first_residue,
        )
        and covers_most(
            min(a.last_node, b.last_node) - max(a.first_node, b.first_node),
            a.last_node - a.first_node,
            b.last_node - b.first_node,
        )
    )


cdef int consensus_end(
    const int32_t* values, const int32_t* members, int n_members, int needed, bint widest_last,
    int32_t* counts,
) noexcept nogil:
    """The outermost value that `needed` members share, or else the commonest.

    `values` is one field of the first segment. `counts` is all zero before and after.
    """
    cdef int stride = sizeof(Segment) // sizeof(int32_t), index, value
    cdef int outermost = -1, commonest = values[members[0] * stride]
    for index in range(n_members):
        value = values[members[index] * stride]
        counts[value] += 1
        if counts[value] >= needed and (outermost < 0 or (value > outermost) == widest_last):
            outermost = value
        if counts[value] + (value < commonest) > counts[commonest]:
            commonest = value
    for index in range(n_members):
        counts[values[members[index] * stride]] = 0
    return commonest if outermost < 0 else outermost


cdef class Clusterer:
    def __dealloc__(self):
        release(&self.clusters)
        release(&self.links)
        release(&self.counts)

    cdef int cluster(
        self, const Segment* segments, int n_segments, int n_residues, int n_nodes
    ) except -1 nogil:
        """Fill `clusters` in order of their first residue, and return how many there are."""
        cdef size_t count_bytes = 4 * (max(n_residues, n_nodes) + 2)
        cdef int32_t* counts = <int32_t*>memset(reserve(&self.counts, count_bytes), 0, count_bytes)
        cdef int32_t* members = <int32_t*>reserve(&self.links, 2 * 4 * n_segments)
        cdef int32_t* following = members + n_segments
        cdef int index, n_members, done
        self.clusters.size = 0

        # Segments not yet in a cluster form a list by first residue, so a search can stop early.
        for index in range(n_segments):
            counts[segments[index].first_residue] += 1
        for index in range(n_residues + 1):
            counts[index + 1] += counts[index]
        for index in range(n_segments):
            counts[segments[index].first_residue] -= 1
            members[counts[segments[index].first_residue]] = index
        memset(counts, 0, count_bytes)
        cdef int32_t head = END
        for index in range(n_segments - 1, -1, -1):
            following[members[index]], head = head, members[index]

        cdef int32_t* link
        cdef const Segment* segment
        while head != END:
            members[0], head, n_members, done = head, following[head], 1, 0
            while done < n_members:
                segment, link = segments + members[done], &head
                while link[0] != END and segments[link[0]].first_residue <= segment.last_residue:
                    if linked(segment, segments + link[0]):
                        members[n_members] = link[0]
                        n_members += 1
                        link[0] = following[link[0]]
                    else:
                        link = following + link[0]
                done += 1
            if n_members >= MIN_SUPPORT:
                self.summarize(segments, members, n_members)

        cdef Cluster* clusters = <Cluster*>self.clusters.data
        cdef int n_clusters = self.clusters.size // sizeof(Cluster), other
        cdef Cluster* a
        cdef Cluster* b
        for index in range(n_clusters):
            for other in range(index + 1, n_clusters):
                a, b = clusters + index, clusters + other
                if b.first_residue > a.last_residue:
                    break
                if covers_most(
                    min(a.last_residue, b.last_residue) - b.first_residue + 1,
                    a.last_residue - a.first_residue,
                    b.last_residue - b.first_residue,
                ):
                    (b if a.support > b.support else a).dominated = True
        return n_clusters

    cdef int summarize(
        self, const Segment* segments, const int32_t* members, int n_members
    ) except -1 nogil:
        cdef char[N_SAMPLES] seen
        cdef int support = 0, index
        memset(seen, 0, sizeof(seen))
        for index in range(n_members):
            support += not seen[segments[members[index]].sample]
            seen[segments[members[index]].sample] = True
        if support < MIN_SUPPORT:
            return 0

        cdef int needed = (support + SAMPLES_PER_ENDPOINT - 1) // SAMPLES_PER_ENDPOINT
        cdef int32_t* counts = <int32_t*>self.counts.data
        cdef int first, last
        first = consensus_end(&segments.first_residue, members, n_members, needed, 0, counts)
        last = consensus_end(&segments.last_residue, members, n_members, needed, 1, counts)
        if first > last or (
            consensus_end(&segments.first_node, members, n_members, needed, 0, counts)
            > consensus_end(&segments.last_node, members, n_members, needed, 1, counts)
        ):
            return 0

        cdef Cluster* place = <Cluster*>extend(&self.clusters, sizeof(Cluster))
        while place > <Cluster*>self.clusters.data and (place - 1).first_residue > first:
            place[0] = (place - 1)[0]
            place -= 1
        place[0] = Cluster(first, last, support, False)
        return 0
