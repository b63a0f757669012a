"""Where a target's domains are: regions from posteriors, and envelopes within them."""

from libc.stdint cimport uint8_t

from tamis.core._buffer cimport extend, release, reserve
from tamis.engine._clusters cimport Cluster
from tamis.engine._forward cimport per_total
from tamis.engine._kernels cimport Specials, Sweep
from tamis.engine._library cimport Workspace
from tamis.engine._random cimport seeded_state
from tamis.engine._sampler cimport Segment

# Posteriors that open a region, that close it, and that mark it as holding several domains.
cdef float TRIGGER = 0.25, BOUNDARY = 0.10, SEVERAL = 0.20


cdef bint holds_several(
    const float* starts, const float* ends, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Whether a domain is likely to end before some residue, and another to start after it."""
    cdef Py_ssize_t i
    for i in range(first, last + 1):
        if min(ends[i] - ends[first - 1], starts[last] - starts[i - 1]) >= SEVERAL:
            return True
    return False


cdef class EnvelopeFinder:
    def __cinit__(self, Workspace work, ForwardMatrix scratch, uint32_t seed):
        self.sampler, self.clusterer = Sampler(work, scratch), Clusterer()
        self.random_state = seeded_state(seed)

    def __dealloc__(self):
        release(&self.totals)
        release(&self.corrections)
        release(&self.envelopes)

    cdef int find(self, ForwardMatrix target, Regions* regions) except -1 nogil:
        """`target` holds a multihit Forward pass with a finite score."""
        target.run_backward()
        cdef const Sweep* whole = &target.whole
        cdef Py_ssize_t n = whole.n_rows, first = 0, i
        # Expected numbers of domains that have started, and ended, up to each residue.
        cdef float* starts = <float*>reserve(&self.totals, 2 * 4 * (n + 1))
        cdef float* ends = starts + n + 1
        cdef const Specials* before
        cdef const Specials* after
        cdef double same_row = per_total(whole, 0, 0)
        cdef float inside
        cdef bint triggered = False
        regions[0] = Regions(0, 0, 0, 0, 0, 0, NULL)
        self.envelopes.size = 0
        starts[0] = ends[0] = 0
        for i in range(1, n + 1):
            before, after = whole.forward + i - 1, whole.backward + i
            starts[i] = starts[i - 1] + <float>(same_row * before.b * whole.backward[i - 1].b)
            same_row = per_total(whole, i, i)
            ends[i] = ends[i - 1] + <float>(same_row * whole.forward[i].e * after.e)
            inside = <float>(1 - per_total(whole, i - 1, i) * whole.flanks.loop * (
                <double>before.n * after.n + <double>before.j * after.j + <double>before.c * after.c
            ))
            if not triggered:
                if not first or inside - (starts[i] - starts[i - 1]) < BOUNDARY:
                    first = i
                triggered = inside >= TRIGGER
            elif inside - (ends[i] - ends[i - 1]) < BOUNDARY:
                regions.n_regions += 1
                if holds_several(starts, ends, first, i):
                    self.resolve(target, first, i, regions)
                else:
                    (<Envelope*>extend(&self.envelopes, sizeof(Envelope)))[0] = Envelope(
                        first, i, False, 0
                    )
                first, triggered = 0, False
        regions.expected = starts[n]
        regions.envelopes = <Envelope*>self.envelopes.data
        regions.n_envelopes = self.envelopes.size // sizeof(Envelope)
        return 0

    cdef int resolve(
        self, ForwardMatrix target, Py_ssize_t first, Py_ssize_t last, Regions* regions
    ) except -1 nogil:
        """Split a region by sampling. Each starts the same random stream, so order is no matter."""
        cdef Py_ssize_t n = last - first + 1, offset = first - 1, i, previous_end = 0
        cdef float* corrections = <float*>reserve(&self.corrections, 4 * n)
        cdef const uint8_t* residues = target.whole.residues + offset
        self.sampler.sample(residues, n, target.whole.flanks, self.random_state, corrections)
        regions.n_sampled += 1
        for i in range(n):
            regions.sampled_correction += corrections[i]

        cdef int index, n_clusters = self.clusterer.cluster(
            <Segment*>self.sampler.segments.data,
            self.sampler.segments.size // sizeof(Segment),
            <int>n,
            target.work.tables.model.n_nodes,
        )
        cdef const Cluster* cluster
        cdef float correction
        for index in range(n_clusters):
            cluster = <Cluster*>self.clusterer.clusters.data + index
            if cluster.dominated:
                continue
            regions.n_overlaps += cluster.first_residue <= previous_end
            previous_end, correction = cluster.last_residue, 0
            for i in range(cluster.first_residue - 1, cluster.last_residue):
                correction += corrections[i]
            (<Envelope*>extend(&self.envelopes, sizeof(Envelope)))[0] = Envelope(
                offset + cluster.first_residue, offset + cluster.last_residue, True, correction
            )
        return 0
