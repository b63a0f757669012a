"""Reads HMMER3 binary profiles in place: tables become views of the file's bytes.

`hmmer3_binary.py` describes the layout.
"""

from array import array

from libc.math cimport fabsf, isfinite
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from tamis.plan7._nodes cimport DD, DM, II, IM, MD, MI, MM, N_TRANSITIONS

from tamis.core.alphabet import AMINO, DNA, RNA
from tamis.plan7.profile import MAX_NODES, Calibration, Profile

cpdef enum Flag:
    DESC = 1 << 1
    RF = 1 << 2
    CS = 1 << 3
    STATS = 1 << 7
    MAP = 1 << 8
    ACC = 1 << 9
    GA = 1 << 10
    TC = 1 << 11
    NC = 1 << 12
    CA = 1 << 13
    COMPO = 1 << 14
    CKSUM = 1 << 15
    CONS = 1 << 16
    MASK = 1 << 17

REVISIONS = {
    0xE8EDEDB6: "a", 0xE8EDEDB7: "b", 0xE8EDEDB8: "c",
    0xE8EDEDB9: "d", 0xE8EDEDB0: "e", 0xE8EDEDBA: "f",
}
ALPHABETS = {1: RNA, 2: DNA, 3: AMINO}

# As in the text reader: edited and converted files are a little off.
cdef float SUM_TOLERANCE = 0.05
# As integers, floats from 0 to 2 are below this; negative ones, infinity and NaN are not.
cdef uint32_t TWO = 0x40000000


class Damage(Exception):
    """What is wrong at the reader's position."""


cdef class Reader:
    cdef object view
    cdef const unsigned char[::1] data
    cdef readonly Py_ssize_t position
    cdef readonly object name

    def __init__(self, view):
        self.view, self.data = view, view

    def read(self):
        """The next profile."""
        self.name = None
        revision = REVISIONS.get(<uint32_t>self.integer())
        if revision is None:
            raise Damage("not the start of a HMMER3 binary profile")
        cdef int flags = self.integer()
        cdef Py_ssize_t n_nodes = self.integer()
        alphabet = ALPHABETS.get(self.integer())
        if alphabet is None:
            raise Damage("an alphabet other than amino, DNA or RNA")
        if not 1 <= n_nodes <= MAX_NODES:
            raise Damage(f"{n_nodes} nodes; 1 to {MAX_NODES} are allowed")
        cdef int size = alphabet.size
        cdef const char* tables = self.take(0)
        cdef dict fields = {
            "alphabet": alphabet,
            "match_bytes": self.table(n_nodes * size),
            "insert_bytes": self.table((n_nodes + 1) * size),
            "transition_bytes": self.table((n_nodes + 1) * N_TRANSITIONS),
        }
        self.read_annotation(fields, flags, n_nodes, revision)
        self.read_statistics(fields, flags, size, revision)
        if not are_probabilities(tables, n_nodes, size):
            raise Damage("its tables are not probabilities")
        # The sizes fit by construction, and the constructor would take longer than all the rest.
        profile = object.__new__(Profile)
        object.__setattr__(profile, "__dict__", fields)
        return profile

    cdef read_annotation(self, dict fields, int flags, Py_ssize_t n_nodes, str revision):
        fields["name"] = self.name = self.string()
        if not self.name:
            raise Damage("it has no name")
        fields["accession"] = self.string() if flags & Flag.ACC else None
        fields["description"] = self.string() if flags & Flag.DESC else None
        fields["reference"] = self.marks(n_nodes) if flags & Flag.RF else None
        fields["mask"] = self.marks(n_nodes) if flags & Flag.MASK else None
        fields["consensus"] = self.marks(n_nodes) if flags & Flag.CONS else None
        fields["structure"] = self.marks(n_nodes) if flags & Flag.CS else None
        if flags & Flag.CA:
            self.marks(n_nodes)
        commands = self.string()
        fields["commands"] = tuple(commands.splitlines()) if commands else ()
        fields["n_sequences"] = self.count()
        cdef float n_effective = self.number()
        fields["n_effective"] = n_effective if n_effective >= 0 else None
        fields["max_length"] = self.count() if revision >= "c" else None
        fields["date"] = self.string()
        if flags & Flag.MAP:
            fields["alignment_columns"] = array("i", self.take(4 * n_nodes + 4)[4:4 * n_nodes + 4])
        cdef uint32_t checksum = <uint32_t>self.integer()
        fields["checksum"] = checksum if flags & Flag.CKSUM else None

    cdef read_statistics(self, dict fields, int flags, int size, str revision):
        if revision == "a":
            slope, mu, tau = self.numbers(3)
            laws = (mu, slope, mu, slope, tau, slope)
        else:
            laws = self.numbers(6)
        if flags & Flag.STATS:
            if laws[1] <= 0 or laws[3] <= 0 or laws[5] <= 0:
                raise Damage("a score distribution has no positive slope")
            fields["calibration"] = tuple.__new__(Calibration, laws)
        cutoffs = fields["cutoffs"] = {}
        for kind, flag in (("ga", <int>Flag.GA), ("tc", <int>Flag.TC), ("nc", <int>Flag.NC)):
            pair = self.number(), self.number()
            if flags & <int>flag:  # nucleotide profiles may leave the second unset
                cutoffs[kind] = pair if pair[1] > -99999 else (pair[0], pair[0])
        if flags & Flag.COMPO:
            if not are_emissions(self.take(4 * size), 1, size, True):
                raise Damage("its composition is not a distribution")
            self.position -= 4 * size
            fields["composition"] = self.numbers(size)

    cdef const char* take(self, Py_ssize_t n_bytes) except NULL:
        if not 0 <= n_bytes <= self.data.shape[0] - self.position:
            raise Damage("the file ends inside it")
        self.position += n_bytes
        return <const char*>&self.data[0] + self.position - n_bytes

    cdef table(self, Py_ssize_t n_floats):
        self.take(4 * n_floats)
        return self.view[self.position - 4 * n_floats:self.position]

    cdef int32_t integer(self) except? -1:
        cdef int32_t value = 0
        memcpy(&value, self.take(4), 4)
        return value

    cdef count(self):
        cdef int32_t value = self.integer()
        return value if value > 0 else None

    cdef float number(self) except? -1:
        cdef float value = 0
        memcpy(&value, self.take(4), 4)
        if not isfinite(value):
            raise Damage(f"{value} where a number belongs")
        return value

    cdef tuple numbers(self, int n):
        return tuple([self.number() for _ in range(n)])

    cdef string(self):
        cdef Py_ssize_t size = self.integer()
        cdef const char* text = self.take(size)
        if size and text[size - 1]:
            raise Damage("a string has no end")
        return text[:size - 1].decode("utf-8", "surrogateescape") if size > 1 else None

    cdef marks(self, Py_ssize_t n_nodes):
        cdef const char* text = self.take(n_nodes + 2) + 1
        cdef bint is_printable = True
        cdef Py_ssize_t k
        for k in range(n_nodes):
            is_printable &= <unsigned char>(text[k] - 32) < 95
        if not is_printable:
            raise Damage("an annotation line is not text")
        return text[:n_nodes].decode("ascii")


cdef bint are_probabilities(const char* match, Py_ssize_t n_nodes, int size) noexcept nogil:
    cdef const char* insert = match + 4 * n_nodes * size
    cdef const char* transitions = insert + 4 * (n_nodes + 1) * size
    return (
        are_emissions(match, n_nodes, size, False)
        and are_emissions(insert, n_nodes + 1, size, True)
        and are_transitions(transitions, n_nodes + 1)
    )


cdef inline bint is_one(float total, bint may_be_zero) noexcept nogil:
    return (fabsf(total - 1) <= SUM_TOLERANCE) | (may_be_zero & (total == 0))


cdef inline bint are_in_range(const char* floats, Py_ssize_t n) noexcept nogil:
    cdef uint32_t word = 0, combined = 0
    cdef Py_ssize_t j
    for j in range(n):
        memcpy(&word, floats + 4 * j, 4)
        combined |= word
    return combined < TWO


cdef bint are_emissions(
    const char* table, Py_ssize_t n_rows, int size, bint may_be_zero
) noexcept nogil:
    """Rows are summed four at a time, which compiles to vector code; tables are not aligned."""
    cdef float[4] part, totals
    cdef bint is_sound = are_in_range(table, n_rows * size)
    cdef Py_ssize_t _row, _group, j
    for _row in range(n_rows):
        totals[:] = [0, 0, 0, 0]
        for _group in range(size // 4):
            memcpy(part, table, 16)
            table += 16
            for j in range(4):
                totals[j] += part[j]
        is_sound &= is_one((totals[0] + totals[2]) + (totals[1] + totals[3]), may_be_zero)
    return is_sound


cdef bint are_transitions(const char* table, Py_ssize_t n_rows) noexcept nogil:
    cdef float[N_TRANSITIONS] t
    cdef bint is_sound = are_in_range(table, n_rows * N_TRANSITIONS)
    cdef Py_ssize_t k
    for k in range(n_rows):
        memcpy(t, table + k * sizeof(t), sizeof(t))
        is_sound &= is_one(t[MM] + t[MI] + t[MD], False)
        is_sound &= is_one(t[IM] + t[II], True) & is_one(t[DM] + t[DD], True)
    return is_sound
