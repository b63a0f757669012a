"""Profiles laid end to end for the ungapped filter (csrc/kernels/search/ssv.h).

A pair needs a closer look if its best diagonal D passes the MSV threshold, or is high enough for a
second diagonal to add to it. Both levels are a term of the profile plus a term of the target's
length; each term is rounded down, so the kernel lets through every such pair and a few more.
"""

from threading import Lock

from libc.math cimport floor
from libc.string cimport memset

from tamis.core._buffer cimport release, reserve
from tamis.engine._kernels cimport MSV_EXIT, MSV_SCALE, Bundle, SsvTargets
from tamis.engine._library cimport Query
from tamis.engine._statistics cimport gumbel_bits, msv_entry_cost, msv_length_cost, null_score

cdef enum:
    # The threshold's length term is the length cost plus about this much, which lets one term
    # serve both levels.
    LENGTH_MARGIN = 8
    # The kernel holds D - 128. The profile's term carries this much of the 128, which leaves it
    # room to be negative enough to cancel any length's term.
    LEVEL_SHIFT = 32
    MIN_DEPTH = 3  # with fewer registers a row waits for the shift between lanes


def make_chains(Library library, double threshold):
    """Deal a library's profiles into chains, widest first, each into the fullest that has room.

    Carrying between bundles is slow, so only a profile too long for one bundle makes its chain
    longer than that.
    """
    cdef int lanes = library.kernels.vector_bytes, room, n_lanes
    cdef int greatest = library.kernels.max_bundle_depth, depth
    cdef Py_ssize_t index
    # By whether it carries, and by its free lanes.
    unfilled = [[[] for _ in range(lanes)] for _ in range(2)]
    groups = []
    sizes = [library.queries[index].model.n_nodes for index in range(library.size)]
    for index in sorted(range(library.size), key=sizes.__getitem__, reverse=True):
        for carries in (True, False):
            depth = greatest - carries  # the carry takes a register
            n_lanes = lanes_needed(library.queries + index, depth)
            for room in range(n_lanes, lanes):
                if unfilled[carries][room]:
                    group = unfilled[carries][room].pop()
                    break
            else:
                continue
            break
        else:
            carries = n_lanes > lanes
            depth = greatest - carries
            n_lanes = lanes_needed(library.queries + index, depth)
            room, group = (n_lanes + lanes - 1) // lanes * lanes, []
            groups.append((group, depth))
        group.append(index)
        unfilled[carries][room - n_lanes].append(group)
    return [Chain(library, members, most, threshold) for members, most in groups]


cdef inline int lanes_needed(const Query* query, int depth) noexcept nogil:
    return (query.model.n_nodes + depth - 1) // depth


cdef int profile_level(const Query* query, double threshold) noexcept nogil:
    cdef double level = min(
        3 * gumbel_bits(query.msv, threshold) - 0.01, <double>(MSV_EXIT + 1 - LENGTH_MARGIN)
    )
    return <int>floor(max(level + msv_entry_cost(query.model.n_nodes), -255.0))


cdef int8_t length_level(Py_ssize_t length) noexcept nogil:
    if length == 0:
        return 127
    cdef int cost = msv_length_cost(length)
    cdef double level = cost + MSV_EXIT + MSV_SCALE * (3 + null_score(length)) - 0.01
    return <int8_t>(cost + <int>floor(min(level, <double>LENGTH_MARGIN)) + LEVEL_SHIFT - 128)


cdef class Chain:
    """Some of a library's profiles. Its tables are made on first use."""

    def __cinit__(self, Library library, list members, int greatest_depth, double threshold):
        self.library, self.threshold, self.size = library, threshold, len(members)
        self.lock = Lock()
        cdef int lanes = library.kernels.vector_bytes, depth, n_bundles, n_lanes, index
        for index in range(self.size):
            self.members[index] = members[index]
        # The least depth that needs no more bundles than the greatest does.
        for depth in range(greatest_depth, MIN_DEPTH - 1, -1):
            n_lanes = 0
            for index in range(self.size):
                n_lanes += lanes_needed(library.queries + self.members[index], depth)
            n_bundles = (n_lanes + lanes - 1) // lanes
            if self.n_bundles and n_bundles > self.n_bundles:
                break
            self.depth, self.n_bundles = depth, n_bundles
        self.n_cells = self.n_bundles * self.depth * lanes

    def __dealloc__(self):
        release(&self.bundles)
        release(&self.scores)

    cdef int prepare(self, Workspace work) except -1:
        with self.lock:
            if not self.packed:
                with nogil:
                    self.pack(work)
                self.packed = True
        return 0

    cdef int pack(self, Workspace work) except -1 nogil:
        cdef int lanes = work.kernels.vector_bytes, level, lane
        cdef size_t table_bytes = self.library.queries.model.n_codes * self.depth * lanes
        cdef int8_t* scores = <int8_t*>reserve(&self.scores, self.n_bundles * table_bytes)
        cdef Bundle* bundles = <Bundle*>reserve(&self.bundles, self.n_bundles * sizeof(Bundle))
        cdef Py_ssize_t index, start = 0, at
        memset(scores, -128, self.n_bundles * table_bytes)
        memset(bundles, 0, self.n_bundles * sizeof(Bundle))
        for index in range(self.n_bundles):
            bundles[index].depth, bundles[index].table = self.depth, scores + index * table_bytes
            bundles[index].carries = self.n_bundles > 1
            memset(bundles[index].keep, -128, lanes)
            memset(bundles[index].level, 127, lanes)

        for index in range(self.size):
            work.load(self.library.queries + self.members[index])
            work.kernels.pack(&work.tables, scores, self.depth, start)
            level = profile_level(work.query, self.threshold)
            for at in range(start, start + lanes_needed(work.query, self.depth)):
                lane = lanes - 1 - at % lanes
                bundles[at // lanes].keep[lane] = -128 if at == start else 127
                bundles[at // lanes].level[lane] = <int8_t>max(level - LEVEL_SHIFT, -128)
                bundles[at // lanes].owner[lane] = <int>index
            start += lanes_needed(work.query, self.depth)
        return 0


cdef class DiagonalFinder:
    def __cinit__(self, Workspace work):
        self.work = work

    def __dealloc__(self):
        release(&self.levels)
        release(&self.carries)
        release(&self.best)

    cdef int load(self, Targets targets) except -1 nogil:
        cdef int8_t* levels = <int8_t*>reserve(&self.levels, targets.size)
        cdef Py_ssize_t target, length
        for target in range(targets.size):
            length = targets.offsets[target + 1] - targets.offsets[target]
            if length >= <Py_ssize_t>sizeof(self.level_by_length):
                levels[target] = length_level(length)
                continue
            if not self.level_by_length[length]:
                self.level_by_length[length] = length_level(length)
            levels[target] = self.level_by_length[length]
        return 0

    cdef const uint8_t* scan(self, Chain chain, Targets targets) except NULL nogil:
        """By profile, by target: 1 + D for the pairs that need a closer look, else 0."""
        cdef size_t n_pairs = chain.size * targets.size
        # Half a page apart, so that the processor never takes a load for an earlier store's.
        cdef size_t spacing = (targets.offsets[targets.size] + 4 | 4095) + 1 + 2048
        cdef int8_t* carries = <int8_t*>reserve(
            &self.carries, 2 * spacing * (chain.n_bundles > 1)
        )
        cdef SsvTargets job = SsvTargets(
            targets.size,
            targets.codes,
            targets.offsets,
            <int8_t*>self.levels.data,
            NULL,
            NULL,
            <uint8_t*>memset(reserve(&self.best, n_pairs), 0, n_pairs),
        )
        cdef int index
        for index in range(chain.n_bundles):
            # The first bundle's top lane starts a profile, so what it reads there is masked.
            if chain.n_bundles > 1:
                job.carry_in = carries + index % 2 * spacing
                job.carry_out = carries + (index + 1) % 2 * spacing
            self.work.kernels.ssv(<Bundle*>chain.bundles.data + index, &job)
            self.work.spend_cells(8 * targets.offsets[targets.size])
        return job.best
