"""The chance that a random sequence of some length reaches a score."""

from array import array

from libc.math cimport M_LN2, exp, expm1, log, log1p, log2, sqrt

from tamis.engine.modes._kernels cimport N_STEPS, STEP_II
from tamis.engine.modes._model cimport GLOBAL, GLOCAL, HMMER2, Model

# A whole-model score is a sum over nodes, and its far tail falls faster than a Gumbel fitted to a
# few hundred samples says. Below P = 0.01, shuffled proteins show a slope steeper by this factor.
cdef double TAIL_START = log(100), TAIL_STEEPENING = 1.35
cdef double LEAST_RESIDUE_BITS = -100


cdef class Law:
    """Gumbel fits, each a length, a location in bits and a slope, by increasing length.

    HMMER2 has one fit for all lengths, or none.
    """

    def __cinit__(self, Model model, fits):
        self.mode, self.n_nodes, self.n_fits = model.mode, model.scores.n_nodes, len(fits)
        self.memory = array("d", [number for fit in fits for number in fit]).tobytes()
        self.fits = <const Gumbel*><const char*>self.memory
        cdef double best = 0 if model.multihit else LEAST_RESIDUE_BITS
        cdef Gumbel low, high
        cdef int k
        for k in range(self.n_nodes):
            best = max(best, model.scores.steps[k * N_STEPS + STEP_II] / 1000)
        self.cheapest_residue = best
        if self.n_fits > 1:
            # What the last fits gain beyond that comes from having more residues to choose from.
            low, high = self.fits[self.n_fits - 2], self.fits[self.n_fits - 1]
            gain = high.location - low.location - (high.length - low.length) * best
            self.choice_bits = max(gain / log(high.length / low.length), 0.0)

    def p_value(self, double bits, Py_ssize_t length):
        return exp(self.log_p(bits, length))

    cdef double log_p(self, double bits, Py_ssize_t length) noexcept nogil:
        """Far above the fitted scores, what holds for any log-odds, P < 2^-bits, is the tighter."""
        cdef double nats = M_LN2 * bits
        if self.mode == GLOBAL:  # given the length, the null model's term for it is no evidence
            nats -= 1 + log1p(length)
        cdef double bound = -max(nats, 0.0) - log1p(exp(-abs(nats)))
        if not self.n_fits:
            return bound
        cdef double log_y = self.log_expected(bits, length)
        return min(bound, log_y if log_y < -30 else log(-expm1(-exp(log_y))))

    cdef double log_expected(self, double bits, Py_ssize_t length) noexcept nogil:
        """The logarithm of the number of alignments that chance takes to this score."""
        if self.mode == HMMER2:
            return -self.fits.slope * (bits - self.fits.location)
        cdef Gumbel law = self.gumbel(length)
        cdef double log_places = 0, needed = min(self.n_nodes, law.length) / 2
        if length > law.length and self.mode == GLOCAL:
            # More places for a domain to start, and the length model's charge for each of them.
            log_places = log((length - needed) / (law.length - needed))
            bits += log2(length / law.length)
        elif length > law.length:
            # Each further residue must be inserted, or lie between domains.
            log_places = log(length / law.length)
            bits -= (length - law.length) * self.cheapest_residue + log_places * self.choice_bits
        cdef double reduced = law.slope * (bits - law.location)
        return log_places - reduced - (TAIL_STEEPENING - 1) * max(reduced - TAIL_START, 0.0)

    cdef Gumbel gumbel(self, Py_ssize_t length) noexcept nogil:
        """Between two fits, or else the nearest."""
        cdef const Gumbel* high = self.fits
        while high.length < length and high < self.fits + self.n_fits - 1:
            high += 1
        if high == self.fits or high.length <= length:
            return high[0]
        cdef const Gumbel* low = high - 1
        cdef double share = (length - low.length) / (high.length - low.length)
        # It is variances that add up along a sequence.
        cdef double variance = (1 - share) / low.slope**2 + share / high.slope**2
        return Gumbel(
            length, (1 - share) * low.location + share * high.location, 1 / sqrt(variance)
        )
