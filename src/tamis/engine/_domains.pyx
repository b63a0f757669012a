"""Final scores of a target that passed the filters, and of each of its domains."""

from libc.math cimport INFINITY, M_LN2, log, logf
from libc.string cimport memset

from tamis.engine._aligner cimport Path
from tamis.engine._envelopes cimport Envelope, Regions
from tamis.engine._kernels cimport MAX_CODES
from tamis.engine._records cimport Domain
from tamis.engine._sampler cimport extend_odds
from tamis.engine._statistics cimport bias_nats, exponential_log_p, null_score, to_bits, unihit


cdef class DomainScorer:
    def __cinit__(self, Workspace work, RecordWriter writer, bint null2, seed):
        self.work, self.writer, self.null2 = work, writer, null2
        self.aligner = Aligner(work)
        self.finder = EnvelopeFinder(work, self.aligner.matrix, seed)

    cdef int score(self, ForwardMatrix target, float forward_nats, Hit* hit) except -1 nogil:
        """Give the writer the target's domains and fill in `hit`. Returns false if it has none."""
        cdef Regions regions
        self.finder.find(target, &regions)
        cdef Py_ssize_t length = target.whole.n_rows, n
        cdef float null = null_score(length)
        cdef double outside = log(<float>length / <float>(length + 3))  # per residue

        # A second candidate for the target's score is the sum of its domains that beat their bias.
        cdef float whole_correction = regions.sampled_correction, summed = 0, summed_correction = 0
        cdef Py_ssize_t n_summed = 0
        cdef const Envelope* envelope
        cdef const uint8_t* residues
        cdef Domain* domain
        cdef Path path
        cdef float nats, correction, bias
        cdef int index, n_domains = 0
        for index in range(regions.n_envelopes):
            envelope = regions.envelopes + index
            residues = target.whole.residues + envelope.first - 1
            n = envelope.last - envelope.first + 1
            nats = self.aligner.decode(residues, n, unihit(length))
            if nats == -INFINITY:
                continue
            self.aligner.optimize()
            correction = envelope.correction if self.null2 else 0
            if self.null2 and not envelope.sampled:
                correction = self.expected_correction(residues, n)
                whole_correction += correction
            if not self.aligner.trace(&path):
                continue
            if nats > correction:
                summed += nats
                summed_correction += correction
                n_summed += n
            bias = self.bias(correction)
            domain = self.writer.add_domain(&path, envelope.first - 1)
            domain.env_from, domain.env_to = envelope.first, envelope.last
            domain.score = to_bits(<float>(nats + (length - n) * outside), null + bias)
            domain.bias = <float>(bias / M_LN2)
            domain.log_p = exponential_log_p(self.work.query.forward, domain.score)
            n_domains += 1
        if not n_domains:
            return False

        memset(hit, 0, sizeof(Hit))
        hit.score = to_bits(forward_nats, null + self.bias(whole_correction))
        summed = <float>(summed + (length - n_summed) * outside)
        cdef float bits = to_bits(summed, null + self.bias(summed_correction))
        if n_summed and bits > hit.score:
            hit.score, forward_nats = bits, summed
        hit.bias = to_bits(forward_nats, null) - hit.score
        hit.log_p = exponential_log_p(self.work.query.forward, hit.score)
        hit.expected_domains, hit.n_regions = regions.expected, regions.n_regions
        hit.n_sampled, hit.n_overlaps = regions.n_sampled, regions.n_overlaps
        hit.n_envelopes = regions.n_envelopes
        return True

    cdef float bias(self, float correction) noexcept nogil:
        return bias_nats(correction) if self.null2 else 0

    cdef float expected_correction(self, const uint8_t* residues, Py_ssize_t n) noexcept nogil:
        """Null2: the residues' log-odds under the mean composition of the states that emit them."""
        cdef float[MAX_CODES] odds
        cdef float correction = 0
        cdef Py_ssize_t i
        self.aligner.null2_odds(odds)
        extend_odds(&self.work.tables.model, odds)
        for i in range(self.work.tables.model.n_codes):
            odds[i] = logf(odds[i])
        for i in range(n):
            correction += odds[residues[i]]
        return correction
