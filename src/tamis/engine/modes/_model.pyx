"""A profile's scores in one alignment mode, in whole thousandths of a bit."""

from libc.math cimport INFINITY, trunc
from libc.string cimport memcpy, memset

from tamis.core._buffer cimport release, reserve
from tamis.engine.modes._kernels cimport (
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
)
from tamis.plan7._nodes cimport DM, MD, MI, MM, N_TRANSITIONS, as_floats

# The kernel's cells are relative to these steps, so their probability is at least 2^-100.
cdef int[4] PREPAID_STEPS = [STEP_MM, STEP_IM, STEP_DM, STEP_DD]
cdef float LEAST_STEP = -100_000

cdef dict MODES = {"local": LOCAL, "glocal": GLOCAL, "global": GLOBAL, "hmmer2": HMMER2}


cdef class Model:
    """Immutable, so threads may share it."""

    def __cinit__(self, profile, str mode, bint multihit):
        alphabet = profile.alphabet
        cdef int n_nodes = profile.n_nodes, n_codes = len(alphabet.symbols), k, step
        self.mode, self.multihit, self.n_canonical = MODES[mode], multihit, alphabet.size
        self.letters = alphabet.letter_table
        consensus = (profile.consensus or "?" * n_nodes).encode("ascii", "replace")
        self.consensus_codes = consensus.translate(alphabet.aligned_table)

        cdef Py_ssize_t n_floats = n_nodes * (2 * n_codes + N_STEPS + 2 * self.n_canonical)
        cdef float* match = <float*>reserve(&self.memory, 4 * n_floats + n_nodes)
        cdef float* insert = match + n_nodes * n_codes
        cdef float* steps = insert + n_nodes * n_codes
        self.match_probabilities = steps + n_nodes * N_STEPS
        self.insert_probabilities = self.match_probabilities + n_nodes * self.n_canonical
        self.wings = <uint8_t*>(match + n_floats)
        self.scores = Scores(n_nodes, n_codes, match, insert, steps, 0)
        if self.mode == HMMER2:
            from tamis.plan7.hmmer2_scoring import configure  # imports NumPy

            self.configure_hmmer2(configure(profile, multihit))
        else:
            self.configure(profile)

        with nogil:
            self.score_emissions(self.match_probabilities, match)
            if self.scores.insert:
                self.score_emissions(self.insert_probabilities, insert)
            for k in range(n_nodes):
                for step in PREPAID_STEPS[:4]:
                    steps[k * N_STEPS + step] = max(steps[k * N_STEPS + step], LEAST_STEP)
            steps += (n_nodes - 1) * N_STEPS
            steps[<int>STEP_MM] = steps[<int>STEP_DM] = steps[<int>STEP_DD] = 0
            steps[<int>STEP_MD] = 0
            steps[<int>STEP_MI] = steps[<int>STEP_II] = -INFINITY

    def __dealloc__(self):
        release(&self.memory)

    def favours(self, const uint8_t[::1] codes, str aligned, int first_node):
        """For each column of a pass, and its code, whether it has a residue scoring above 0."""
        cdef Py_ssize_t node = first_node - 2, at
        cdef const float* table
        cdef Py_UCS4 letter
        favoured = []
        for at, letter in enumerate(aligned):
            table = self.scores.insert if letter >= "a" else self.scores.match
            node += letter < "a"
            favoured.append(table != NULL and letter != "-" and (
                table[codes[at] * self.scores.n_nodes + node] > 0
            ))
        return favoured

    cdef configure(self, profile):
        """As HMMER3 would: inserts score nothing, and I_0 and I_M are not used."""
        cdef const float[::1] match = as_floats(profile.match_bytes)
        cdef const float[::1] transitions = as_floats(profile.transition_bytes)
        cdef float* steps = <float*>self.scores.steps
        cdef unsigned int n_nodes = self.scores.n_nodes, k
        cdef int index
        for index, frequency in enumerate(profile.alphabet.background):
            self.background[index] = <float>frequency
        self.members = member_masks(profile.alphabet.members)
        memcpy(self.match_probabilities, &match[0], 4 * match.shape[0])
        for k in range(n_nodes):
            for index in range(self.n_canonical):
                self.insert_probabilities[k * self.n_canonical + index] = self.background[index]
            for index in range(N_TRANSITIONS):
                steps[k * N_STEPS + index] = millibits(transitions[(k + 1) * N_TRANSITIONS + index])
            steps[k * N_STEPS + STEP_ENTRY] = steps[k * N_STEPS + STEP_EXIT] = 0

        if self.mode == LOCAL:
            memset(self.wings, 0, n_nodes)
            set_local_entries(&transitions[0], n_nodes, steps)
        else:
            memset(self.wings, LEFT_WING | RIGHT_WING, n_nodes)
            self.scores.insert, self.scores.first_deletion = NULL, millibits(transitions[<int>MD])
            steps[<int>STEP_ENTRY] = millibits(max(1 - transitions[<int>MD], 0.0))

    cdef configure_hmmer2(self, config):
        cdef const float[:, ::1] match = config.match, insert = config.insert, steps = config.steps
        cdef int index
        memcpy(self.match_probabilities, &match[0, 0], 4 * match.shape[0] * match.shape[1])
        memcpy(self.insert_probabilities, &insert[0, 0], 4 * insert.shape[0] * insert.shape[1])
        memcpy(<float*>self.scores.steps, &steps[0, 0], 4 * steps.shape[0] * steps.shape[1])
        for index, frequency in enumerate(config.background):
            self.background[index] = frequency
        for index, (left, right) in enumerate(config.wings):
            self.wings[index] = LEFT_WING * left | RIGHT_WING * right
        self.members, self.letters = member_masks(config.members), config.letters
        self.scores.first_deletion, self.fixed_flanks = config.first_deletion, config.flanks

    cdef void score_emissions(self, const float* probabilities, float* table) noexcept nogil:
        cdef double[MAX_CODES] scores
        cdef int k, code
        for k in range(self.scores.n_nodes):
            self.score_codes(probabilities + k * self.n_canonical, scores)
            for code in range(self.scores.n_codes):
                table[code * self.scores.n_nodes + k] = scores[code]

    cdef void score_codes(self, const float* probabilities, double* scores) noexcept nogil:
        """Log-odds by code. A degenerate code has the weighted mean of its members' scores."""
        cdef double[MAX_CANONICAL] exact
        cdef double total, weight
        cdef int a, code
        for a in range(self.n_canonical):
            exact[a] = 1000 * log2(probabilities[a] / self.background[a])
            scores[a] = floor(exact[a] + 0.5)
        for code in range(self.n_canonical, self.scores.n_codes):
            total = weight = 0
            for a in range(self.n_canonical):
                if self.members[code] >> a & 1:
                    total += self.background[a] * exact[a]
                    weight += self.background[a]
            scores[code] = trunc(total / weight) if weight else -INFINITY

    cdef Flanks flanks(self, Py_ssize_t length) noexcept nogil:
        """For a target of this length. The last step also takes off the null model's score."""
        if self.mode == HMMER2:
            return self.fixed_flanks
        cdef double n_flanks = 3 if self.multihit else 2, total = length + n_flanks
        cdef double loop = 1000 * log2(length / total), move = 1000 * log2(n_flanks / total)
        cdef double null = 1000 * (length * log2(length / (length + 1.0)) - log2(length + 1.0))
        cdef double again = -1000 if self.multihit else -INFINITY
        cdef double stop = -1000 if self.multihit else 0
        if self.mode == GLOBAL:
            return Flanks(-INFINITY, 0, loop, move, again, stop, -INFINITY, -null)
        return Flanks(loop, move, loop, move, again, stop, loop, move - null)


cdef list member_masks(members):
    masks = [sum([1 << member for member in group]) for group in members]
    return masks + [0] * (MAX_CODES - len(masks))


cdef void set_local_entries(const float* transitions, int n_nodes, float* steps) noexcept:
    """Each node is entered in proportion to its occupancy."""
    cdef double occupancy = 1, total = 0
    cdef const float* step
    cdef int k
    for k in range(n_nodes):
        step = transitions + k * N_TRANSITIONS
        occupancy = occupancy * (step[<int>MM] + step[<int>MI]) + (1 - occupancy) * step[<int>DM]
        steps[k * N_STEPS + STEP_ENTRY] = occupancy
        total += occupancy * (n_nodes - k)
    for k in range(n_nodes):
        steps[k * N_STEPS + STEP_ENTRY] = millibits(steps[k * N_STEPS + STEP_ENTRY] / total)
