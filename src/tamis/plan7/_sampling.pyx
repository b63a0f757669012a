"""Random sequences, drawn in the order in which HMMER draws them."""

from array import array

cimport cython
from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t

from tamis.core._buffer cimport Buffer, extend, release
from tamis.engine._random cimport next_random, next_uniform, seeded_state
from tamis.plan7._nodes cimport DELETE, DM, IM, INSERT, MATCH, MM, N_TRANSITIONS, as_floats
from tamis.plan7._pace cimport pace

cdef enum:
    MAX_CANONICAL = 20


cdef double[::1] cumulative_shares(const float[::1] weights, tuple sizes):
    """Running sums over their total, for distributions of these sizes that follow in rotation."""
    cdef double[::1] shares = array("d", [0]) * weights.shape[0]
    cdef Py_ssize_t start = 0, at, size
    cdef double total
    while start < weights.shape[0]:
        for size in sizes:
            total = 0
            for at in range(start, start + size):
                total += weights[at]
                shares[at] = total
            for at in range(start, start + size):
                shares[at] = shares[at] / total if total else 1
            start += size
    return shares


@cython.final
cdef class Generator:
    """One stream of random numbers, which any number of samples may share."""

    cdef uint32_t state

    def __init__(self, uint32_t seed):
        self.state = seeded_state(seed)

    cdef inline Py_ssize_t choose(self, const double* shares, Py_ssize_t n) noexcept nogil:
        """The first index whose cumulative share exceeds the next uniform."""
        cdef double uniform = next_uniform(&self.state)
        cdef Py_ssize_t index, n_below = 0
        for index in range(n - 1):  # counting has no branch to mispredict
            n_below += shares[index] <= uniform
        return n_below

    cdef uint32_t below(self, uint32_t n) noexcept nogil:
        cdef uint32_t value = n
        while value >= n:
            value = next_random(&self.state) // (UINT32_MAX // n)
        return value

    def codes(self, frequencies, Py_ssize_t n_residues):
        """Independent residues."""
        cdef Py_ssize_t at, size = len(frequencies)
        cdef double[::1] shares = cumulative_shares(array("f", frequencies), (size,))
        cdef size_t work = 0
        result = bytearray(n_residues)
        cdef uint8_t[::1] code = result
        with nogil:
            for at in range(n_residues):
                code[at] = self.choose(&shares[0], size)
                pace(&work, size)
        return bytes(result)


@cython.final
cdef class Walker:
    """Walks through a profile. A walk is its residues, or with `aligned` a `Path`'s text."""

    cdef Generator generator
    # As cumulative shares.
    cdef double[::1] match, insert, transitions, background, entries, flank_moves, domain_moves
    cdef char[MAX_CANONICAL] match_letters, insert_letters
    cdef Py_ssize_t size, n_nodes
    cdef bint aligned, is_local
    cdef Buffer text
    cdef size_t work

    def __init__(self, profile, Generator generator, *, bint aligned):
        alphabet = profile.alphabet
        self.generator, self.size, self.n_nodes = generator, alphabet.size, profile.n_nodes
        self.match = cumulative_shares(as_floats(profile.match_bytes), (self.size,))
        self.insert = cumulative_shares(as_floats(profile.insert_bytes), (self.size,))
        self.transitions = cumulative_shares(as_floats(profile.transition_bytes), (3, 2, 2))
        self.background = cumulative_shares(array("f", alphabet.background), (self.size,))
        self.aligned = aligned
        letters = alphabet.letter_table[:MAX_CANONICAL]
        self.match_letters = list(letters)
        self.insert_letters = list(letters.lower() if aligned else letters)

    def __dealloc__(self):
        release(&self.text)

    def core(self):
        """From the begin state to the end state."""
        self.text.size = 0
        cdef Py_ssize_t node = 0
        cdef int state = self.step(MATCH, &node)
        while node <= self.n_nodes:
            self.emit(state, node)
            state = self.step(state, &node)
        return self.text.data[:self.text.size].decode("ascii")

    def set_flanks(self, float leave, bint multihit, entries):
        """Prepare for `flanked`: each stretch of background ends with probability `leave`.

        `entries` weighs the first nodes of local domains. Without it they span the profile.
        """
        self.flank_moves = cumulative_shares(array("f", [1 - leave, leave]), (2,))
        self.domain_moves = cumulative_shares(array("f", [multihit, 1]), (2,))
        self.is_local = entries is not None
        if self.is_local:
            self.entries = cumulative_shares(entries, (self.n_nodes,))

    def flanked(self):
        """Domains between stretches of background."""
        cdef bint is_last = False
        self.text.size = 0
        self.flank()
        while not is_last:
            self.domain()
            is_last = self.generator.choose(&self.domain_moves[0], 2)
            self.flank()
        return self.text.data[:self.text.size].decode("ascii")

    cdef int flank(self) except -1:
        while self.generator.choose(&self.flank_moves[0], 2) == 0:
            self.add_residue(self.insert_letters, &self.background[0])
        return 0

    cdef int domain(self) except -1:
        cdef Py_ssize_t node = 0, last = self.n_nodes
        cdef int state = MATCH
        if self.is_local:
            node = self.generator.choose(&self.entries[0], self.n_nodes) + 1
            last = node + self.generator.below(self.n_nodes - node + 1)
        else:
            state = self.step(MATCH, &node)
            if state == DELETE:  # as in HMMER, which skips the first delete state
                node += 1
        self.emit(state, node)
        while node < last:
            state = self.step(state, &node)
            self.emit(state, node)
        return 0

    cdef inline int step(self, int state, Py_ssize_t* node) noexcept:
        """Draw the next state, and move to its node."""
        cdef const double* shares = &self.transitions[node[0] * N_TRANSITIONS]
        if state == MATCH:
            state = self.generator.choose(shares + MM, 3)
        elif self.generator.choose(shares + (IM if state == INSERT else DM), 2) == 0:
            state = MATCH
        node[0] += state != INSERT
        return state

    cdef inline int emit(self, int state, Py_ssize_t node) except -1:
        if state == MATCH:
            self.add_residue(self.match_letters, &self.match[(node - 1) * self.size])
        elif state == INSERT:
            self.add_residue(self.insert_letters, &self.insert[node * self.size])
        elif self.aligned:
            (<char*>extend(&self.text, 1))[0] = c"-"
        return 0

    cdef inline int add_residue(self, const char* letters, const double* shares) except -1:
        (<char*>extend(&self.text, 1))[0] = letters[self.generator.choose(shares, self.size)]
        return pace(&self.work, self.size)
