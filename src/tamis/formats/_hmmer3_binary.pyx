"""Reads HMMER3 binary profiles in place: tables become views of the file's bytes.

`hmmer3_binary.py` describes the layout.
"""

from array import array

from libc.math cimport fabsf, isfinite
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from tamis.plan7._nodes cimport DD, DM, II, IM, MD, MI, MM, N_TRANSITIONS

from tamis.core.alphabet import AMINO, DNA, RNA
from tamis.plan7.profile import MAX_NODES, Calibration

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
# What a search needs only of the few profiles that hit, if at all.
DEFERRED_FIELDS = (
    "insert_bytes", "reference", "mask", "structure", "date", "commands",
    "n_sequences", "n_effective", "alignment_columns", "checksum",
)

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
    cdef bint is_whole

    def __init__(self, view):
        self.view, self.data = view, view

    def read(self, Py_ssize_t offset, bint is_whole):
        """The fields of the profile at `offset`, and `position` moves to its end.

        Unless `is_whole`, those of `DEFERRED_FIELDS` are passed over (if it has a consensus).
        """
        self.position, self.name = offset, None
        revision = REVISIONS.get(<uint32_t>self.integer())
        if revision is None:
            raise Damage("not the start of a HMMER3 binary profile")
        cdef int flags = self.integer()
        self.is_whole = is_whole = is_whole or not flags & Flag.CONS
        cdef Py_ssize_t n_nodes = self.integer()
        alphabet = ALPHABETS.get(self.integer())
        if alphabet is None:
            raise Damage("an alphabet other than amino, DNA or RNA")
        if not 1 <= n_nodes <= MAX_NODES:
            raise Damage(f"{n_nodes} nodes; 1 to {MAX_NODES} are allowed")
        cdef int size = alphabet.size
        cdef Py_ssize_t match = self.position, insert = match + 4 * n_nodes * size
        cdef Py_ssize_t transitions = insert + 4 * (n_nodes + 1) * size
        cdef Py_ssize_t end = transitions + 4 * (n_nodes + 1) * N_TRANSITIONS
        cdef const char* data = self.take(end - match) - match
        cdef bint is_sound = (
            are_emissions(data + match, n_nodes, size, False)
            and (not is_whole or are_emissions(data + insert, n_nodes + 1, size, True))
            and are_transitions(data + transitions, n_nodes + 1)
        )
        cdef dict fields = {
            "alphabet": alphabet,
            "match_bytes": self.view[match:insert],
            "transition_bytes": self.view[transitions:end],
        }
        if is_whole:
            fields["insert_bytes"] = self.view[insert:transitions]
        self.read_annotation(fields, flags, n_nodes, revision)
        self.read_statistics(fields, flags, size, revision)
        if not is_sound:
            raise Damage("its tables are not probabilities")
        return fields

    cdef read_annotation(self, dict fields, int flags, Py_ssize_t n_nodes, str revision):
        fields["name"] = self.name = self.string(True)
        if not self.name:
            raise Damage("it has no name")
        fields["accession"] = self.string(True) if flags & Flag.ACC else None
        fields["description"] = self.string(True) if flags & Flag.DESC else None
        reference = self.marks(n_nodes, self.is_whole) if flags & Flag.RF else None
        mask = self.marks(n_nodes, self.is_whole) if flags & Flag.MASK else None
        fields["consensus"] = self.marks(n_nodes, True) if flags & Flag.CONS else None
        structure = self.marks(n_nodes, self.is_whole) if flags & Flag.CS else None
        if flags & Flag.CA:
            self.marks(n_nodes, False)
        commands = self.string(self.is_whole)
        cdef int n_sequences = self.integer()
        cdef float n_effective = self.number()
        cdef int max_length = self.integer() if revision != "a" and revision != "b" else 0
        fields["max_length"] = max_length if max_length > 0 else None
        date = self.string(self.is_whole)
        cdef const char* columns = self.take(4 * n_nodes + 4) + 4 if flags & Flag.MAP else NULL
        cdef uint32_t checksum = <uint32_t>self.integer()
        if self.is_whole:
            fields.update(
                reference=reference, mask=mask, structure=structure, date=date,
                commands=tuple(commands.splitlines()) if commands else (),
                n_sequences=n_sequences if n_sequences > 0 else None,
                n_effective=n_effective if n_effective >= 0 else None,
                alignment_columns=array("i", columns[:4 * n_nodes]) if columns else None,
                checksum=checksum if flags & Flag.CKSUM else None,
            )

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
        cdef dict cutoffs = {}
        fields["cutoffs"] = cutoffs
        self.read_cutoffs(cutoffs, "ga", flags & Flag.GA)
        self.read_cutoffs(cutoffs, "tc", flags & Flag.TC)
        self.read_cutoffs(cutoffs, "nc", flags & Flag.NC)
        if flags & Flag.COMPO:
            fields["composition"] = self.numbers(size)
            if not are_in_range(self.take(0) - 4 * size, size):
                raise Damage("its composition is not a distribution")

    cdef read_cutoffs(self, dict cutoffs, str kind, bint is_set):
        cdef float sequence = self.number(), domain = self.number()
        if is_set:  # nucleotide profiles may leave the second unset
            cutoffs[kind] = sequence, domain if domain > -99999 else sequence

    cdef inline const char* take(self, Py_ssize_t n_bytes) except NULL:
        if not 0 <= n_bytes <= self.data.shape[0] - self.position:
            raise Damage("the file ends inside it")
        self.position += n_bytes
        return <const char*>&self.data[0] + self.position - n_bytes

    cdef inline int32_t integer(self) except? -1:
        cdef int32_t value = 0
        memcpy(&value, self.take(4), 4)
        return value

    cdef inline float number(self) except? -1:
        cdef float value = 0
        memcpy(&value, self.take(4), 4)
        if not isfinite(value):
            raise Damage(f"{value} where a number belongs")
        return value

    cdef tuple numbers(self, int n):
        return tuple([self.number() for _ in range(n)])

    cdef string(self, bint is_wanted):
        cdef Py_ssize_t size = self.integer()
        cdef const char* text = self.take(size)
        if size and text[size - 1]:
            raise Damage("a string has no end")
        if is_wanted and size > 1:
            return text[:size - 1].decode("utf-8", "surrogateescape")
        return None

    cdef marks(self, Py_ssize_t n_nodes, bint is_wanted):
        cdef const char* text = self.take(n_nodes + 2) + 1
        if not is_wanted:
            return None
        cdef bint is_printable = True
        cdef Py_ssize_t k
        for k in range(n_nodes):
            is_printable &= <unsigned char>(text[k] - 32) < 95
        if not is_printable:
            raise Damage("an annotation line is not text")
        return text[:n_nodes].decode("ascii")


cdef inline bint is_one(float total, bint may_be_zero) noexcept nogil:
    return (fabsf(total - 1) <= SUM_TOLERANCE) | (may_be_zero & (total == 0))


cdef inline bint are_in_range(const char* floats, Py_ssize_t n) noexcept nogil:
    cdef uint32_t word = 0, combined = 0
    cdef Py_ssize_t j
    for j in range(n):
        memcpy(&word, floats + 4 * j, 4)
        combined |= word
    return combined < TWO


cdef inline bint is_distribution(const char* row, int size, bint may_be_zero) noexcept nogil:
    """Tables are not aligned. With a constant size, this compiles to a few vector operations."""
    cdef float[20] p
    cdef int a
    memcpy(p, row, 4 * size)
    for a in range(4, size):
        p[a % 4] += p[a]
    return is_one((p[0] + p[2]) + (p[1] + p[3]), may_be_zero)


cdef bint are_emissions(
    const char* table, Py_ssize_t n_rows, int size, bint may_be_zero
) noexcept nogil:
    cdef bint is_sound = True
    cdef Py_ssize_t k
    for k in range(n_rows):
        if size == 20:
            is_sound &= is_distribution(table + 80 * k, 20, may_be_zero)
        else:
            is_sound &= is_distribution(table + 16 * k, 4, may_be_zero)
    return is_sound and are_in_range(table, n_rows * size)


cdef bint are_transitions(const char* table, Py_ssize_t n_rows) noexcept nogil:
    cdef float[N_TRANSITIONS] t
    cdef bint is_sound = are_in_range(table, n_rows * N_TRANSITIONS)
    cdef Py_ssize_t k
    for k in range(n_rows):
        memcpy(t, table + k * sizeof(t), sizeof(t))
        is_sound &= is_one(t[MM] + t[MI] + t[MD], False)
        is_sound &= is_one(t[IM] + t[II], True) & is_one(t[DM] + t[DD], True)
    return is_sound
