"""The hits in a window that passed the filters. Each envelope is a hit of its own.

Biased composition is allowed for by scoring an envelope against a background moved towards its own.
"""

from libc.math cimport INFINITY, M_LN2, log
from libc.string cimport memcpy, memset

from tamis.core._buffer cimport extend, release, reserve
from tamis.engine._envelopes cimport Regions
from tamis.engine._kernels cimport KEEP_NONE, MAX_CODES, Model, Tables
from tamis.engine._library cimport Library
from tamis.engine._records cimport Hit
from tamis.engine._statistics cimport exponential_log_p, null_score, to_bits, unihit

cdef enum:
    MAX_MARGIN = 20  # of an envelope around its alignment
    MIN_ALIGNED = 8
    LOWER_CASE = 32


cdef class MatchScorer:
    def __cinit__(self, Library library, Workspace work, RecordWriter writer, bint null2, seed):
        self.work, self.writer, self.null2 = work, writer, null2
        self.adapted_work = Workspace(library) if null2 else work
        self.matrix, self.aligner = ForwardMatrix(work), Aligner(self.adapted_work)
        self.finder = EnvelopeFinder(work, self.matrix, seed)

    def __dealloc__(self):
        release(&self.emissions)

    cdef int score(self, ForwardMatrix window, Targets targets, const Place* place) except -1 nogil:
        """Write the hits. `window` holds a multihit Forward pass over some of the residues."""
        cdef Regions regions
        self.finder.find(window, &regions)
        cdef float prior = 25 / <float>min(100, max(50, window.whole.n_rows)), nats
        cdef const uint8_t* residues
        cdef Py_ssize_t n, first, last
        cdef Path path
        cdef int index
        for index in range(regions.n_envelopes):
            residues = window.whole.residues + regions.envelopes[index].first - 1
            n = regions.envelopes[index].last - regions.envelopes[index].first + 1
            nats = self.align(residues, n, prior, &path)
            if nats == -INFINITY:
                continue
            first = max(1, path.first_residue - MAX_MARGIN)
            last = min(n, path.last_residue + MAX_MARGIN)
            if last - first + 1 < n:
                residues, n = residues + first - 1, last - first + 1
                nats = self.align(residues, n, prior, &path)
            if nats > -INFINITY and path.last_residue - path.first_residue + 1 >= MIN_ALIGNED:
                self.write(targets, place, residues, n, nats, &path)
        return 0

    cdef float align(
        self, const uint8_t* residues, Py_ssize_t n, float prior, Path* path
    ) except? -1 nogil:
        """An envelope's score in nats against its adapted background; -inf if it has no path."""
        if self.null2:
            self.adapt(residues, n, prior)
        cdef float nats = self.aligner.decode(residues, n, unihit(n))
        if nats == -INFINITY:
            return nats
        self.aligner.optimize()
        return nats if self.aligner.trace(path) else -INFINITY

    cdef int adapt(self, const uint8_t* residues, Py_ssize_t n, float prior) except -1 nogil:
        """`prior` is the weight that the usual background keeps."""
        cdef const Model* model = &self.work.query.model
        cdef int[MAX_CODES] tally
        cdef float[4] counts = [0, 0, 0, 0]
        cdef float total = 0
        cdef Py_ssize_t i
        cdef int code, a, n_members, n_codes = 4
        memset(tally, 0, sizeof(tally))
        for i in range(n):
            tally[residues[i]] += 1
        for code in range(model.n_codes):
            if not tally[code]:
                continue
            n_codes, n_members = max(n_codes, code + 1), 0
            for a in range(4):
                n_members += model.members[code] >> a & 1
            for a in range(4):
                if model.members[code] >> a & 1:
                    counts[a] += <float>tally[code] / n_members
            total += tally[code] if n_members else 0
        for a in range(4):
            self.background[a] = (
                prior * model.background[a] + (1 - prior) * (counts[a] / total if total else 0.25)
            )

        self.adapted = self.work.query[0]
        # Most envelopes have no degenerate base, and its odds are slow to make.
        self.adapted.model.background, self.adapted.model.n_codes = self.background, n_codes
        cdef float* emissions
        if self.mask:
            emissions = <float*>reserve(&self.emissions, 16 * model.n_nodes)
            memcpy(emissions, model.match, 16 * model.n_nodes)
            for i in range(model.n_nodes):
                if self.mask[i] == b"m":
                    memcpy(emissions + 4 * i, self.background, 16)
            self.adapted.model.match = emissions
        return self.adapted_work.load(&self.adapted)

    cdef int write(
        self, Targets targets, const Place* place, const uint8_t* residues, Py_ssize_t n,
        float nats, const Path* path,
    ) except -1 nogil:
        """Restate an envelope's score as if it lay in a target of one window, and record it."""
        cdef float plain = nats
        if self.null2:
            plain = self.matrix.run(residues, n, unihit(n), KEEP_NONE)
        nats = min(nats, plain)
        cdef double window = place.window_length
        cdef Py_ssize_t n_aligned = path.last_residue - path.first_residue + 1
        cdef Py_ssize_t length = max(place.window_length, n)
        cdef double restated = (
            nats
            + 2 * log((n + 2) / (window + 2))
            - (n - n_aligned) * log(<float>n / <float>(n + 2))
            + (length - n_aligned) * log(<float>window / <float>(window + 2))
        )
        cdef Domain* domain = self.writer.add_domain(path, 0)
        cdef int64_t first = place.origin + place.step * (residues - place.residues)
        domain.step = place.step
        if self.writer.keep_alignments:
            self.add_match_line(domain, residues, path)
        domain.env_from, domain.env_to = first, first + place.step * (n - 1)
        domain.ali_from = first + place.step * (path.first_residue - 1)
        domain.ali_to = first + place.step * (path.last_residue - 1)
        domain.score = to_bits(<float>restated, null_score(length))
        domain.bias = <float>((plain - nats) / M_LN2)
        domain.log_p = exponential_log_p(self.work.query.forward, domain.score) - log(window)

        cdef Hit hit
        memset(&hit, 0, sizeof(Hit))
        hit.profile_index, hit.log_p = place.profile, domain.log_p
        hit.score, hit.bias = domain.score, domain.bias
        hit.expected_domains = hit.n_regions = hit.n_envelopes = 1
        return self.writer.add_hit(&hit, targets, place.target)

    cdef int add_match_line(
        self, Domain* domain, const uint8_t* residues, const Path* path
    ) except -1 nogil:
        """Which residues earn a `+` depends on the adapted background, so only now is it known."""
        cdef const Tables* tables = &self.adapted_work.tables
        cdef char* line = <char*>extend(&self.writer.alignments, path.n_columns)
        cdef int column, node = path.first_node - 1
        cdef char letter, consensus
        domain.alignment_size += path.n_columns
        residues += path.first_residue - 1
        for column in range(path.n_columns):
            letter, line[column] = path.columns[column], b" "
            if b"A" <= letter <= b"Z":
                consensus = self.work.query.consensus[node]
                if letter == consensus & ~LOWER_CASE:
                    line[column] = consensus
                elif tables.scores[residues[0] * tables.stride + node] > 0:
                    line[column] = b"+"
            node += b"A" <= letter <= b"Z" or letter == b"-"
            residues += letter != b"-"
        return 0
