"""Reads the header lines of HMMER2's and HMMER3's text profiles."""

from libc.math cimport isfinite
from libc.string cimport memchr

cdef enum Kind:
    WORD, TEXT, LENGTH, COUNT, NUMBER, CHECKSUM, CUTOFFS, COMMAND, SWITCH, STATISTICS

cdef dict FIELDS = {
    "NAME": (WORD, "name"), "ACC": (WORD, "accession"),
    "DESC": (TEXT, "description"), "DATE": (TEXT, "date"),
    "LENG": (LENGTH, "n_nodes"), "MAXL": (COUNT, "max_length"), "NSEQ": (COUNT, "n_sequences"),
    "EFFN": (NUMBER, "n_effective"), "CKSUM": (CHECKSUM, "checksum"), "COM": (COMMAND, "commands"),
    "GA": (CUTOFFS, "ga"), "TC": (CUTOFFS, "tc"), "NC": (CUTOFFS, "nc"),
    "STATS": (STATISTICS, None),
    **dict.fromkeys(["RF", "MM", "CONS", "CS", "MAP"], (SWITCH, None)),
}


cdef inline bint is_blank(char byte) noexcept:
    return byte == b" " or 9 <= byte <= 13


cdef inline str decode(const char* start, const char* end):
    return start[:end - start].decode("utf-8", "surrogateescape")


cdef float finite(str text) except? -1:
    cdef float value = <float>float(text)
    if not isfinite(value):
        raise ValueError(text)
    return value


cdef class Header:
    """What the lines read so far have said."""

    cdef readonly dict fields, statistics, others
    cdef readonly set switches
    cdef readonly Py_ssize_t position

    def __init__(self):
        self.fields = {"cutoffs": {}, "commands": ()}
        self.statistics, self.others, self.switches = {}, {}, set()

    def read(self, bytes text, Py_ssize_t start):
        """Read up to the HMM line, or another that no header has, and return its tag.

        `position` is left at the start of that line, or of one that raises ValueError.
        """
        cdef const char* first = text
        cdef const char* at = first + start
        cdef const char* end = first + len(text)
        cdef const char* line_end
        while at < end and (line_end := <const char*>memchr(at, b"\n", end - at)):
            self.position = at - first
            if tag := self.read_line(at, line_end):
                return tag
            at = line_end + 1
        self.position = at - first
        return None

    cdef read_line(self, const char* at, const char* end):
        while at < end and is_blank(at[0]):
            at += 1
        while at < end and is_blank((end - 1)[0]):
            end -= 1
        cdef const char* value = at
        while value < end and not is_blank(value[0]):
            value += 1
        tag = decode(at, value)
        while value < end and is_blank(value[0]):
            value += 1
        if known := FIELDS.get(tag):
            if value < end:
                self.store(tag, known[0], known[1], decode(value, end))
        elif tag == "HMM" or tag == "//" or tag.startswith(("HMMER2", "HMMER3")):
            return tag
        else:
            self.others[tag] = decode(value, end), self.position
        return None

    cdef store(self, str tag, Kind kind, str field, str value):
        if kind == SWITCH:
            if value != "no" and value.lower() == "yes":
                self.switches.add(tag)
        elif kind == STATISTICS:
            words = value.upper().split()
            if len(words) > 1 and words[0] == "LOCAL":
                self.statistics[words[1]] = [finite(word) for word in words[2:]]
        elif kind == CUTOFFS:
            words = value.replace(";", " ").split() or [value]
            self.fields["cutoffs"][field] = finite(words[0]), finite(words[len(words) > 1])
        elif kind == COMMAND:
            number, _, command = value.partition("]")
            is_numbered = number.startswith("[") and number[1:].isdigit()
            self.fields[field] += (command.lstrip() if is_numbered else value,)
        elif kind == WORD:
            self.fields[field] = (value.split() or [value])[0]
        elif kind == TEXT:
            self.fields[field] = value
        elif kind == NUMBER:
            self.fields[field] = finite(value)
        else:
            count = int(value)
            if kind == COUNT and abs(count) >> 31:
                raise ValueError(value)
            self.fields[field] = count & 0xFFFFFFFF if kind == CHECKSUM else count
