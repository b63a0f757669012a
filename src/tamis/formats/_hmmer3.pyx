"""The node lines of HMMER3 text profiles, parsed without the GIL."""

from libc.math cimport exp, expf, fabs, pow
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve

# How far a distribution's sum may be from 1. Edited and converted files are a little off.
cdef double SUM_TOLERANCE = 0.05

cpdef enum Fault:
    NONE
    TRUNCATED
    BAD_NUMBER
    FIELD_COUNT
    NODE_NUMBER
    EMISSION_SUM
    TRANSITION_SUM
    TOO_MANY_NODES


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == b" " or byte == b"\t"


cdef inline bint is_digit(char byte) noexcept nogil:
    return b"0" <= byte <= b"9"


cdef inline int usual_field(const char* text) noexcept nogil:
    """The digits of a field laid out as `  d.ddddd` or ` 1d.ddddd` and a separator, or -1."""
    cdef uint64_t word = 0
    cdef int j
    for j in range(8):
        word |= <uint64_t><unsigned char>text[1 + j] << (8 * j)
    cdef int tens = text[1] == b"1"
    word ^= 0x30303030302E3020ULL + tens * 0x11
    if text[0] != b" " or <unsigned char>text[9] > b" " or word & 0xFF00FFULL:
        return -1
    if (word | (word + 0x7676767676767676ULL)) & 0x8080808080808080ULL:
        return -1
    # Move the first digit over the point, then join digits in pairs, fours and eights.
    word = (word & 0xFFFFFFFFFF000000ULL) | (word & 0xFF00) << 8
    word = (word * 2561 >> 8) & 0x00FF00FF00FF00FFULL
    word = (word * 6553601 >> 16) & 0x0000FFFF0000FFFFULL
    return <int>(word * 42949672960001ULL >> 32) + tens * 1_000_000


# exp(−digits/10⁵) is the product of an entry for the high bits and one for the low ten.
cdef double[2048] high_factors = [exp(-step * 1024e-5) for step in range(2048)]
cdef double[1024] low_factors = [exp(-step * 1e-5) for step in range(1024)]


cdef inline float usual_probability(int digits) noexcept nogil:
    """The same bits as HMMER's `expf` of the field as a float, in a third of the time."""
    cdef double cost = digits * 1e-5
    cdef float rounded = <float>cost
    cdef double probability = high_factors[digits >> 10] * low_factors[digits & 1023]
    probability += probability * (cost - rounded)
    # Near the middle between two floats, expf does not always round to the nearer.
    cdef uint64_t word = 0
    memcpy(&word, &probability, 8)
    if ((word + 0x10200000) & 0x1FC00000) == 0:
        return expf(-rounded)
    return <float>probability


cdef class NodeParser:
    """Reads from the line after the two column titles up to `//`.

    After a fault, `position`, `n_nodes` and `total` (the offending sum) say where and why.
    """

    cdef const char* at
    cdef const char* end
    cdef const char* last_insert_line
    cdef size_t last_insert_size
    cdef int n_symbols, n_annotations
    cdef Buffer match, insert, transitions, compo, columns, marks
    cdef readonly Py_ssize_t position, n_nodes
    cdef readonly double total

    def __dealloc__(self):
        release(&self.match)
        release(&self.insert)
        release(&self.transitions)
        release(&self.compo)
        release(&self.columns)
        release(&self.marks)

    def parse(self, bytes text, Py_ssize_t start, int n_symbols, int n_annotations, int max_nodes):
        """Returns a `Fault`. `text` must end with a line feed."""
        cdef const char* first = text
        cdef int fault
        self.n_symbols, self.n_annotations = n_symbols, n_annotations
        self.n_nodes = self.last_insert_size = 0
        self.match.size = self.insert.size = self.transitions.size = self.compo.size = 0
        self.columns.size = self.marks.size = 0
        self.at, self.end = first + start, first + len(text)
        with nogil:
            fault = self.read_nodes(max_nodes)
        self.position = self.at - first
        return fault

    def probabilities(self):
        """Match emissions, insert emissions, transitions and composition, as float32 bytes."""
        return (
            contents(&self.match), contents(&self.insert), contents(&self.transitions),
            contents(&self.compo),
        )

    def annotations(self):
        """MAP as int32 bytes, and the other annotations node by node."""
        return contents(&self.columns), contents(&self.marks)

    cdef int read_nodes(self, Py_ssize_t max_nodes) except -1 nogil:
        cdef int fault = Fault.NONE
        if self.next_word() and self.end - self.at > 5 and memcmp(self.at, b"COMPO", 5) == 0:
            self.at += 5
            fault = self.read_numbers(&self.compo, self.n_symbols)
            if not fault and not self.sums_to_one(<float*>self.compo.data, self.n_symbols):
                fault = Fault.EMISSION_SUM if self.total > 1 else Fault.NONE
            fault = fault or self.finish_line()
        while not fault:
            fault = self.read_inserts() or self.read_transitions()
            if fault:
                break
            if not self.next_word():
                return Fault.TRUNCATED
            if self.at[0] == b"/" and self.at[1] == b"/":
                self.at += 2
                return self.finish_line()
            if self.n_nodes == max_nodes:
                return Fault.TOO_MANY_NODES
            fault = self.read_match()
        return fault

    cdef int read_match(self) except -1 nogil:
        cdef const char* start = self.at
        if self.read_integer() != self.n_nodes + 1:
            self.at = start
            return Fault.NODE_NUMBER
        self.n_nodes += 1
        cdef int fault = self.read_numbers(&self.match, self.n_symbols)
        if fault:
            return fault
        cdef float* row = <float*>(self.match.data + self.match.size) - self.n_symbols
        if not self.sums_to_one(row, self.n_symbols):
            return Fault.EMISSION_SUM
        cdef int a
        self.skip_blanks()
        (<int32_t*>extend(&self.columns, 4))[0] = self.read_integer()
        self.at += self.at[0] == b"-"
        cdef char* marks = <char*>extend(&self.marks, self.n_annotations)
        for a in range(self.n_annotations):
            self.skip_blanks()
            if not b"!" <= self.at[0] <= b"~":
                return Fault.FIELD_COUNT
            marks[a] = self.at[0]
            self.at += 1
        return self.finish_line()

    cdef int read_inserts(self) except -1 nogil:
        cdef size_t row_bytes = 4 * self.n_symbols, size = self.last_insert_size
        cdef char* row
        # Most nodes repeat the previous node's line.
        if size and size <= <size_t>(self.end - self.at):
            if memcmp(self.at, self.last_insert_line, size) == 0:
                row = <char*>extend(&self.insert, row_bytes)
                memcpy(row, row - row_bytes, row_bytes)
                self.at += size
                return Fault.NONE
        self.last_insert_line = self.at
        cdef int fault = self.start_line() or self.read_numbers(&self.insert, self.n_symbols)
        if fault:
            return fault
        row = self.insert.data + self.insert.size - row_bytes
        if not self.sums_to_one(<float*>row, self.n_symbols) and self.total != 0:
            return Fault.EMISSION_SUM
        fault = self.finish_line()
        self.last_insert_size = self.at - self.last_insert_line
        return fault

    cdef int read_transitions(self) except -1 nogil:
        cdef int fault = self.start_line() or self.read_numbers(&self.transitions, 7)
        if fault:
            return fault
        cdef float* row = <float*>(self.transitions.data + self.transitions.size) - 7
        # An insert or delete state that cannot be reached may have no way out.
        if (
            not self.sums_to_one(row, 3)
            or (not self.sums_to_one(row + 3, 2) and self.total != 0)
            or (not self.sums_to_one(row + 5, 2) and self.total != 0)
        ):
            return Fault.TRANSITION_SUM
        return self.finish_line()

    cdef inline bint sums_to_one(self, const float* row, int n) noexcept nogil:
        cdef float total = 0
        cdef int j
        for j in range(0, n - 3, 4):  # in fours, so that the additions need not wait for each other
            total += (row[j] + row[j + 1]) + (row[j + 2] + row[j + 3])
        for j in range(n - n % 4, n):
            total += row[j]
        self.total = total
        return fabs(total - 1) <= SUM_TOLERANCE

    cdef int read_numbers(self, Buffer* buffer, int n) except -1 nogil:
        """Append the probabilities of n fields, each a negative logarithm or `*`."""
        cdef float* row = <float*>extend(buffer, 4 * n)
        cdef const char* at
        cdef int j = 0, digits
        while j < n:
            self.skip_blanks()
            if self.at[0] == b"\n":
                return Fault.TRUNCATED if self.at + 1 == self.end else Fault.FIELD_COUNT
            # Step back to where a usual field would start; the header comes before.
            at = self.at - (2 if self.at[1] == b"." else 1)
            while j < n and self.end - at > 9 and (digits := usual_field(at)) >= 0:
                row[j] = usual_probability(digits)
                at, j = at + 9, j + 1
            if at > self.at:
                self.at = at
            elif self.read_any_number(row + j):
                j += 1
            else:
                return Fault.BAD_NUMBER
        return Fault.NONE

    cdef bint read_any_number(self, float* probability) noexcept nogil:
        cdef const char* start = self.at
        cdef double digits = 0, exponent = 0
        cdef int n_digits = 0, n_points = 0, sign
        if start[0] == b"*":
            self.at += 1
            probability[0], n_digits = 0, 1
        else:
            sign = self.read_sign()
            while is_digit(self.at[0]) or (self.at[0] == b"." and not n_points):
                if self.at[0] == b".":
                    n_points = 1
                else:
                    digits = digits * 10 + (self.at[0] - 48)
                    n_digits += 1
                    exponent += n_points
                self.at += 1
            if self.at[0] in b"eE":
                self.at += 1
                exponent -= self.read_sign() * self.read_integer()
            probability[0] = expf(<float>(-sign * digits / pow(10, exponent)))
        if n_digits and probability[0] < 1e6 and (is_blank(self.at[0]) or self.at[0] == b"\n"):
            return True
        self.at = start
        return False

    cdef inline int read_sign(self) noexcept nogil:
        cdef int sign = -1 if self.at[0] == b"-" else 1
        self.at += self.at[0] in b"+-"
        return sign

    cdef inline int read_integer(self) noexcept nogil:
        cdef int value = 0
        while is_digit(self.at[0]) and value < 200_000_000:
            value = value * 10 + (self.at[0] - 48)
            self.at += 1
        return value

    cdef inline void skip_blanks(self) noexcept nogil:
        while is_blank(self.at[0]):
            self.at += 1

    cdef inline bint next_word(self) noexcept nogil:
        """Pass blanks, empty lines and comments; false at the end of the text."""
        while self.at < self.end:
            self.skip_blanks()
            if self.at[0] == b"#":
                self.at = <const char*>memchr(self.at, b"\n", self.end - self.at)
            if self.at[0] != b"\n":
                return True
            self.at += 1
        return False

    cdef inline int start_line(self) noexcept nogil:
        return Fault.NONE if self.next_word() else Fault.TRUNCATED

    cdef inline int finish_line(self) noexcept nogil:
        self.skip_blanks()
        if self.at[0] != b"\n":
            return Fault.FIELD_COUNT
        self.at += 1
        return Fault.NONE


cdef bytes contents(Buffer* buffer):
    return (<char*>reserve(buffer, 0))[:buffer.size]
