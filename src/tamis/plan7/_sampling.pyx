"""Random sequences, drawn in the order in which HMMER draws them."""

from array import array

from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t

from tamis.core._buffer cimport Buffer, extend, release
from tamis.engine._random cimport next_random, next_uniform, seeded_state
from tamis.plan7._nodes cimport DELETE, DM, IM, INSERT, MATCH, MM, N_TRANSITIONS, as_floats
from tamis.plan7._pace cimport pace


cdef class Generator:
    """One stream of random numbers, which any number of samples may share."""

    cdef uint32_t state

    def __init__(self, uint32_t seed):
        self.state = seeded_state(seed)

    cdef Py_ssize_t choose(self, const float* weights, Py_ssize_t n) noexcept nogil:
        """The first index whose share of the cumulative weight exceeds the next uniform."""
        cdef double total = 0, so_far = 0, uniform = next_uniform(&self.state)
        cdef Py_ssize_t index
        for index in range(n):
            total += weights[index]
        for index in range(n):
            so_far += weights[index]
            if uniform < so_far / total:
                return index
        return 0

    cdef uint32_t below(self, uint32_t n) noexcept nogil:
        cdef uint32_t value = n
        while value >= n:
            value = next_random(&self.state) // (UINT32_MAX // n)
        return value

    def codes(self, frequencies, Py_ssize_t n_residues):
        """Independent residues."""
        cdef const float[::1] weights = array("f", frequencies)
        cdef Py_ssize_t at
        cdef size_t work = 0
        result = bytearray(n_residues)
        cdef uint8_t[::1] code = result
        with nogil:
            for at in range(n_residues):
                code[at] = self.choose(&weights[0], weights.shape[0])
                pace(&work, weights.shape[0])
        return bytes(result)


cdef class Walker:
    """Walks through a profile. A walk is aligned text: upper case, lower case and `-`."""

    cdef Generator generator
    cdef const float[::1] match, insert, transitions, background
    cdef bytes upper, lower
    cdef Py_ssize_t size, n_nodes
    cdef Buffer text
    cdef size_t work

    def __init__(self, profile, Generator generator):
        alphabet = profile.alphabet
        self.generator, self.size, self.n_nodes = generator, alphabet.size, profile.n_nodes
        self.match, self.insert = as_floats(profile.match_bytes), as_floats(profile.insert_bytes)
        self.transitions = as_floats(profile.transition_bytes)
        self.background = array("f", alphabet.background)
        self.upper, self.lower = alphabet.letter_table, alphabet.letter_table.lower()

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

    def flanked(self, const float[::1] entries, float leave, bint multihit):
        """Domains between stretches of background, each of which ends with probability `leave`.

        `entries` weighs the first nodes of local domains. Without it they span the profile.
        """
        cdef float[2] again = [0.5 * multihit, 1 - 0.5 * multihit]
        self.text.size = 0
        self.flank(leave)
        while True:
            self.domain(entries)
            is_last = self.generator.choose(again, 2)
            self.flank(leave)
            if is_last:
                return self.text.data[:self.text.size].decode("ascii")

    cdef int flank(self, float leave) except -1:
        cdef float[2] moves = [1 - leave, leave]
        while self.generator.choose(moves, 2) == 0:
            self.append(self.lower[self.residue(&self.background[0])])
        return 0

    cdef int domain(self, const float[::1] entries) except -1:
        cdef Py_ssize_t node = 0, last = self.n_nodes
        cdef int state = MATCH
        if entries is None:
            state = self.step(MATCH, &node)
            if state == DELETE:  # as in HMMER, which skips the first delete state
                node += 1
        else:
            node = self.generator.choose(&entries[0], self.n_nodes) + 1
            last = node + self.generator.below(self.n_nodes - node + 1)
        self.emit(state, node)
        while node < last:
            state = self.step(state, &node)
            self.emit(state, node)
        return 0

    cdef int step(self, int state, Py_ssize_t* node) noexcept:
        """Draw the next state, and move to its node."""
        cdef const float* t = &self.transitions[node[0] * N_TRANSITIONS]
        if state == MATCH:
            state = self.generator.choose(t + MM, 3)
        elif self.generator.choose(t + (IM if state == INSERT else DM), 2) == 0:
            state = MATCH
        node[0] += state != INSERT
        return state

    cdef int emit(self, int state, Py_ssize_t node) except -1:
        if state == MATCH:
            return self.append(self.upper[self.residue(&self.match[(node - 1) * self.size])])
        if state == INSERT:
            return self.append(self.lower[self.residue(&self.insert[node * self.size])])
        return self.append(c"-")

    cdef Py_ssize_t residue(self, const float* emissions) noexcept:
        return self.generator.choose(emissions, self.size)

    cdef int append(self, uint8_t letter) except -1:
        (<uint8_t*>extend(&self.text, 1))[0] = letter
        return pace(&self.work, self.size)
