"""A target's domains, which are the passes through the model on its best path, and their scores."""

from libc.math cimport INFINITY, exp, exp2, fabs, floor, log2
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from tamis.core._buffer cimport Buffer, extend, release
from tamis.engine._aligner cimport Path
from tamis.engine._kernels cimport MAX_CANONICAL, MAX_CODES
from tamis.engine._library cimport Targets
from tamis.engine._records cimport Domain, Hit, RecordWriter
from tamis.engine.modes._kernels cimport (
    IN_FIRST_MATCH,
    IN_FLANK,
    IN_INSERT,
    IN_MATCH,
    KIND_BITS,
    KIND_MASK,
    N_STEPS,
    STEP_DD,
    STEP_DM,
    STEP_ENTRY,
    STEP_EXIT,
    STEP_II,
    STEP_IM,
    STEP_MD,
    STEP_MI,
    STEP_MM,
    Flanks,
    Pass,
)
from tamis.engine.modes._laws cimport Law
from tamis.engine.modes._model cimport GLOBAL, HMMER2, LEFT_WING, RIGHT_WING, Model
from tamis.engine.modes._viterbi cimport Viterbi

# The prior odds against a domain's own composition as the explanation of its residues.
cdef double NULL2_PRIOR_BITS = 8


cdef struct Span:
    Py_ssize_t start, stop  # residues, from 0
    double score, bias  # bits: as the target's only domain, and what was taken off that


cdef class Decoder:
    """For one thread."""

    cdef Viterbi viterbi
    cdef Model model
    cdef bint null2
    cdef Buffer spans, columns
    cdef const uint8_t* letters
    cdef const uint8_t* consensus

    # The target at hand.
    cdef Pass target
    cdef const int32_t* emitters
    cdef Py_ssize_t n_spans
    cdef double path_bits

    def __cinit__(self, Viterbi viterbi, bint null2):
        self.viterbi, self.model, self.null2 = viterbi, viterbi.model, null2
        self.letters, self.consensus = self.model.letters, self.model.consensus_codes

    def __dealloc__(self):
        release(&self.spans)
        release(&self.columns)

    def domains(self, Targets targets, Py_ssize_t index):
        """Each domain's residues as a start and a stop from 0, its first node, and its columns."""
        cdef Path path
        cdef Py_ssize_t at
        with nogil:
            self.decode(targets, index)
        found = []
        for at in range(self.n_spans):
            self.describe(<Span*>self.spans.data + at, &path)
            columns = path.columns[:path.n_columns].decode()
            found.append((path.first_residue - 1, path.last_residue, path.first_node, columns))
        return found

    def report(
        self,
        Targets targets,
        float[::1] scores,
        Law law,
        double least_score,
        double greatest_p,
        int profile_index,
        int strand,
        bint keep_alignments,
    ):
        """The records of the targets whose uncorrected scores pass both thresholds.

        `scores` holds upper bounds, and is overwritten. With a `strand` of -1, the targets are
        reverse complements.
        """
        cdef RecordWriter writer = RecordWriter(keep_alignments)
        cdef Py_ssize_t index
        with nogil:
            screen(targets, &scores[0], law, least_score, greatest_p)
            self.viterbi.score_all(targets, &scores[0])
            screen(targets, &scores[0], law, least_score, greatest_p)
            for index in range(targets.size):
                if scores[index] > -INFINITY:
                    self.decode(targets, index)
                    self.write(writer, targets, index, law, profile_index, strand)
        return writer.take()

    cdef int decode(self, Targets targets, Py_ssize_t index) except -1 nogil:
        self.spans.size = self.n_spans = 0
        self.viterbi.aim(&self.target, targets, index)
        if not self.viterbi.trace(&self.target):
            return 0
        self.emitters = <const int32_t*>self.viterbi.emitters.data
        cdef const Flanks* flanks = &self.target.flanks
        cdef Py_ssize_t length = self.target.end - self.target.next, at = 0, last_stop = 0
        cdef double total = 0, own, ends
        cdef Span span
        while at < length:
            span.start, at = at, at + 1
            if self.emitters[span.start] == IN_FLANK:
                continue
            while at < length and IN_FLANK < self.emitters[at] & KIND_MASK < IN_FIRST_MATCH:
                at += 1
            span.stop = at
            own = self.pass_score(&span)
            span.bias = self.bias(&span) if self.null2 else 0
            ends = flanks.n_to_b + flanks.e_to_c + flanks.c_to_end
            if self.model.mode != GLOBAL:
                ends += span.start * flanks.n_loop + (length - span.stop) * flanks.c_loop
            span.score = (own + ends) / 1000 - span.bias

            if self.n_spans:
                total += flanks.e_to_j + flanks.j_to_b + (span.start - last_stop) * flanks.j_loop
            elif span.start:
                total += span.start * flanks.n_loop
            total, last_stop = total + own, span.stop
            (<Span*>extend(&self.spans, sizeof(Span)))[0] = span
            self.n_spans += 1
        if last_stop < length:
            total += (length - last_stop) * flanks.c_loop
        self.path_bits = (total + flanks.n_to_b + flanks.e_to_c + flanks.c_to_end) / 1000
        if self.model.mode == HMMER2:
            self.drop_weak_spans()
        return 0

    cdef void drop_weak_spans(self) noexcept nogil:
        """HMMER2 keeps those that score above 0, or else the best."""
        cdef Span* spans = <Span*>self.spans.data
        cdef Span best = spans[0]
        cdef Py_ssize_t at, n_kept = 0
        for at in range(self.n_spans):
            if spans[at].score > best.score:
                best = spans[at]
            if spans[at].score > 0:
                spans[n_kept] = spans[at]
                n_kept += 1
        if not n_kept:
            spans[0] = best
        self.n_spans = max(n_kept, 1)

    cdef double sequence_bits(self) noexcept nogil:
        cdef const Span* spans = <const Span*>self.spans.data
        cdef double total = 0, bias = 0, best = -INFINITY
        cdef Py_ssize_t at
        if not self.n_spans:
            return -INFINITY
        for at in range(self.n_spans):
            total, bias = total + spans[at].score, bias + spans[at].bias
            best = max(best, spans[at].score)
        if self.model.mode == HMMER2:
            return total
        # A biased stretch that the path took for a domain must not hide a true one beside it.
        return max(self.path_bits - bias, -INFINITY if self.model.mode == GLOBAL else best)

    cdef inline double step(self, int node, int kind) noexcept nogil:
        return self.model.scores.steps[node * N_STEPS + kind]

    cdef double deleting(self, int first, int last) noexcept nogil:
        """From the delete state of one node, through that of another, into the state after it."""
        cdef double total = self.step(last, STEP_DM)
        cdef int node
        for node in range(first, last):
            total += self.step(node, STEP_DD)
        return total

    cdef double pass_score(self, const Span* span) noexcept nogil:
        """From B to E, in thousandths of a bit."""
        cdef int n_nodes = self.model.scores.n_nodes, kind, last_kind = IN_FLANK
        cdef int node = self.emitters[span.start] >> KIND_BITS, last = node
        cdef double total = self.step(node, STEP_ENTRY)
        cdef Py_ssize_t at, cell
        if node and self.model.wings[node] & LEFT_WING:
            total = self.model.scores.first_deletion + self.deleting(0, node - 1)
        for at in range(span.start, span.stop):
            node, kind = self.emitters[at] >> KIND_BITS, self.emitters[at] & KIND_MASK
            cell = self.target.next[at] * n_nodes + node
            if kind == IN_INSERT:
                total += self.step(node, STEP_II if last_kind == IN_INSERT else STEP_MI)
                total += self.model.scores.insert[cell] if self.model.scores.insert else 0
            else:
                total += self.model.scores.match[cell]
            if kind == IN_MATCH and node > last + 1:
                total += self.step(last, STEP_MD) + self.deleting(last + 1, node - 1)
            elif kind == IN_MATCH:
                total += self.step(last, STEP_IM if last_kind == IN_INSERT else STEP_MM)
            last, last_kind = node, kind
        if last < n_nodes - 1 and self.model.wings[last] & RIGHT_WING:
            return total + self.step(last, STEP_MD) + self.deleting(last + 1, n_nodes - 1)
        return total + self.step(last, STEP_EXIT)

    cdef double bias(self, const Span* span) noexcept nogil:
        """What a null model of the visited states' mean emissions takes off a score, in bits."""
        cdef float[MAX_CANONICAL] mean
        cdef double[MAX_CODES] scores
        cdef const float* emissions
        cdef int a, size = self.model.n_canonical
        cdef Py_ssize_t at
        memset(mean, 0, sizeof(mean))
        for at in range(span.start, span.stop):
            emissions = self.model.match_probabilities
            if self.emitters[at] & KIND_MASK == IN_INSERT:
                emissions = self.model.insert_probabilities
            emissions += size * (self.emitters[at] >> KIND_BITS)
            for a in range(size):
                mean[a] += emissions[a]
        cdef double total = 0, bits = -NULL2_PRIOR_BITS
        for a in range(size):
            total += mean[a]
        for a in range(size):
            mean[a] /= total
        self.model.score_codes(mean, scores)
        for at in range(span.start, span.stop):
            bits += scores[self.target.next[at]] / 1000
        return max(bits, 0.0) + floor(1000 * log2(1 + exp2(-fabs(bits)))) / 1000

    cdef int describe(self, const Span* span, Path* path) except -1 nogil:
        cdef int node = self.emitters[span.start] >> KIND_BITS, last
        cdef uint8_t code, letter
        cdef Py_ssize_t at
        memset(path, 0, sizeof(Path))
        self.columns.size = 0
        last = -1 if self.model.wings[node] & LEFT_WING else node - 1
        path.first_residue, path.last_residue, path.first_node = span.start + 1, span.stop, last + 2
        for at in range(span.start, span.stop):
            node, code = self.emitters[at] >> KIND_BITS, self.target.next[at]
            letter = self.letters[code]
            if self.emitters[at] & KIND_MASK == IN_INSERT:
                letter |= 32
            else:
                self.add_columns(b"-", node - last - 1)
                path.n_identical += code == self.consensus[node]
            self.add_columns(letter, 1)
            last = node
        path.last_node = last + 1
        if self.model.wings[last] & RIGHT_WING:
            path.last_node = self.model.scores.n_nodes
            self.add_columns(b"-", path.last_node - last - 1)
        path.columns, path.n_columns = self.columns.data, <int>self.columns.size
        return 0

    cdef inline int add_columns(self, uint8_t letter, int count) except -1 nogil:
        memset(extend(&self.columns, count), letter, count)
        return 0

    cdef int write(
        self,
        RecordWriter writer,
        Targets targets,
        Py_ssize_t index,
        Law law,
        int profile_index,
        int strand,
    ) except -1 nogil:
        cdef Py_ssize_t length = targets.offsets[index + 1] - targets.offsets[index], at
        cdef const Span* span
        cdef Domain* domain
        cdef Path path
        cdef Hit hit
        memset(&hit, 0, sizeof(Hit))
        for at in range(self.n_spans):
            span = <const Span*>self.spans.data + at
            self.describe(span, &path)
            domain = writer.add_domain(&path, 0)
            if strand < 0:
                domain.ali_from, domain.ali_to = length - span.start, length - span.stop + 1
            domain.env_from, domain.env_to, domain.step = domain.ali_from, domain.ali_to, strand
            domain.score, domain.bias = span.score, span.bias
            domain.log_p = law.log_p(domain.score, length)
        hit.profile_index, hit.score = profile_index, self.sequence_bits()
        hit.bias, hit.log_p = max(self.path_bits - hit.score, 0.0), law.log_p(hit.score, length)
        hit.expected_domains = hit.n_regions = hit.n_envelopes = <int32_t>self.n_spans
        return writer.add_hit(&hit, targets, index)


cdef void screen(
    Targets targets, float* scores, Law law, double least_score, double greatest_p
) noexcept nogil:
    """Scores that miss either threshold become -inf."""
    cdef Py_ssize_t index, length
    for index in range(targets.size):
        length = targets.offsets[index + 1] - targets.offsets[index]
        if -INFINITY < scores[index] < INFINITY and (
            scores[index] < least_score or exp(law.log_p(scores[index], length)) > greatest_p
        ):
            scores[index] = -INFINITY
