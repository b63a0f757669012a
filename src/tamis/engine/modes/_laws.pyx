"""The chance that a random sequence of some length reaches a score."""

from array import array

from libc.math cimport M_LN2, exp, expm1, log, log1p, log2, sqrt

from tamis.engine.modes._model cimport GLOBAL, GLOCAL, Model


cdef enum:
    LENGTH, LOCATION, SLOPE, FIT_SIZE


cdef class Law:
    """Gumbel fits, each a length, a location in bits and a slope, by increasing length.

    HMMER2 has one fit for all lengths, or none.
    """

    def __cinit__(self, Model model, fits):
        self.mode, self.n_nodes, self.n_fits = model.mode, model.scores.n_nodes, len(fits)
        self.fits = array("d", [number for fit in fits for number in fit])

    cdef Gumbel gumbel(self, Py_ssize_t length) noexcept nogil:
        cdef const double* low = &self.fits[0]
        cdef const double* last = low + FIT_SIZE * (self.n_fits - 1)
        cdef double ratio = length / last[<int>LENGTH], shift, share
        if self.mode == GLOCAL and ratio > 1:
            # More places for a domain to start, and the length model's charge for each of them.
            share = min(self.n_nodes, last[<int>LENGTH]) / 2
            shift = log((length - share) / (last[<int>LENGTH] - share)) / last[<int>SLOPE]
            return Gumbel(last[<int>LOCATION] + shift - log2(ratio), last[<int>SLOPE])
        if low == last or length <= low[<int>LENGTH]:
            return Gumbel(low[<int>LOCATION], low[<int>SLOPE])

        cdef const double* high = low + FIT_SIZE
        while high < last and high[<int>LENGTH] < length:
            low, high = high, high + FIT_SIZE
        # Gaps cost in proportion to their length, so a straight line also serves beyond the last.
        share = (length - low[<int>LENGTH]) / (high[<int>LENGTH] - low[<int>LENGTH])
        cdef double location = (1 - share) * low[<int>LOCATION] + share * high[<int>LOCATION]
        # It is variances that add up along a sequence.
        share = min(share, 1.0)
        cdef double variance = (1 - share) / low[<int>SLOPE]**2 + share / high[<int>SLOPE]**2
        return Gumbel(location, 1 / sqrt(variance))

    cdef double log_p(self, double bits, Py_ssize_t length) noexcept nogil:
        """Far above the fitted scores, what holds for any log-odds, P < 2^-bits, is the tighter."""
        cdef double nats = M_LN2 * bits
        if self.mode == GLOBAL:  # the null model's length term is no evidence, given the length
            nats -= 1 + log1p(length)
        cdef double bound = -max(nats, 0.0) - log1p(exp(-abs(nats)))
        if not self.n_fits:
            return bound
        cdef Gumbel law = self.gumbel(length)
        cdef double log_y = -law.slope * (bits - law.location)
        return min(bound, log_y if log_y < -30 else log(-expm1(-exp(log_y))))

    def p_value(self, double bits, Py_ssize_t length):
        return exp(self.log_p(bits, length))
