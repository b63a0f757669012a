from libc.math cimport floor, log2
from libc.stdint cimport uint8_t, uint32_t

from tamis.core._buffer cimport Buffer
from tamis.engine._kernels cimport MAX_CANONICAL, MAX_CODES
from tamis.engine.modes._kernels cimport Flanks, Scores


cdef enum Mode:
    LOCAL, GLOCAL, GLOBAL, HMMER2

# Whether a pass that first, or last, matches at a node has deleted all nodes beyond it.
cdef enum:
    LEFT_WING = 1
    RIGHT_WING = 2


cdef class Model:
    cdef Scores scores
    cdef Mode mode
    cdef bint multihit
    cdef Flanks fixed_flanks
    cdef int n_canonical
    cdef double background[MAX_CANONICAL]
    cdef uint32_t members[MAX_CODES]
    cdef float* match_probabilities  # nodes × canonical residues
    cdef float* insert_probabilities
    cdef uint8_t* wings
    cdef bytes letters, consensus_codes
    cdef Buffer memory

    cdef configure(self, profile)
    cdef configure_hmmer2(self, config)
    cdef void score_emissions(self, const float* probabilities, float* table) noexcept nogil
    cdef void score_codes(self, const float* probabilities, double* scores) noexcept nogil
    cdef Flanks flanks(self, Py_ssize_t length) noexcept nogil


cdef inline double millibits(double ratio) noexcept nogil:
    return floor(1000 * log2(ratio) + 0.5)
