"""Columns as lines of TSV, CSV or JSON, or numbers as GFF3's attributes.

Reals come out exactly as Python's `format` has them.
"""

from libc.math cimport fabs, floor, isfinite, isnan, log10, pow, rint, signbit
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from tamis.core._buffer cimport Buffer, extend, release, reserve

cdef enum Style:
    TSV, CSV, JSON, ATTRIBUTES

cdef enum Kind:
    TEXT, INTEGER, BOOLEAN, FIXED, GENERAL

cdef enum:
    MAX_NUMBER_BYTES = 330  # the greatest double, in full

cdef struct Cell:
    Kind kind
    int digits
    double scale  # 10^digits
    const char* prefix
    Py_ssize_t prefix_size
    const char* data
    const int64_t* offsets

cdef dict STYLES = {"tsv": TSV, "csv": CSV, "jsonl": JSON, "attributes": ATTRIBUTES}
cdef dict KINDS = {"text": TEXT, "integer": INTEGER, "boolean": BOOLEAN, "f": FIXED, "g": GENERAL}
# A scaled value is good to far better than this, so beyond it the rounding is in no doubt.
cdef double CLEAR_OF_A_TIE = 0.5 - 1e-6


def format_rows(columns, batch, str style_name):
    """`batch` has the `Values` of each `Column`. For JSON, their text must be UTF-8."""
    cdef Style style = STYLES[style_name]
    cdef Buffer cells = Buffer(NULL, 0, 0), out = Buffer(NULL, 0, 0)
    cdef const uint8_t[::1] data
    cdef const int64_t[::1] offsets
    cdef Cell* cell
    cdef bytes prefix, ending = (b"\n", b"\r\n", b"}\n", b"\n")[<int>style]
    cdef const char* line_end = ending
    cdef Py_ssize_t n_rows = 0, n_columns = len(columns), end_size = len(ending), row, index
    prefixes = []
    try:
        for index, (column, values) in enumerate(zip(columns, batch)):
            prefix = (b"\t" if style == TSV else b",") if index else b""
            if style == JSON:
                prefix = (prefix or b"{") + f'"{column.name}":'.encode()
            elif style == ATTRIBUTES:
                prefix = f";{column.name}=".encode()
            prefixes.append(prefix)
            cell = <Cell*>extend(&cells, sizeof(Cell))
            cell.kind = KINDS[column.digits[2:] or column.type]
            cell.digits = int(column.digits[1:2] or 0)
            cell.scale = pow(10, cell.digits)
            cell.prefix, cell.prefix_size = prefix, len(prefix)
            data = memoryview(values.data).cast("B") if values.data else b" "
            cell.data, n_rows = <const char*>&data[0], len(values.data)
            if cell.kind == TEXT:
                offsets = values.offsets
                cell.offsets, n_rows = &offsets[0], offsets.shape[0] - 1
        with nogil:
            reserve(&out, n_rows * n_columns * 8)
            for row in range(n_rows):
                for index in range(n_columns):
                    put_cell(&out, <Cell*>cells.data + index, row, style)
                memcpy(extend(&out, end_size), line_end, end_size)
        return out.data[:out.size]
    finally:
        release(&cells)
        release(&out)


cdef inline int put_cell(
    Buffer* out, const Cell* cell, Py_ssize_t row, Style style
) except -1 nogil:
    cdef Py_ssize_t size = cell.offsets[row + 1] - cell.offsets[row] if cell.kind == TEXT else 0
    cdef Py_ssize_t room = out.size + cell.prefix_size + 6 * size + MAX_NUMBER_BYTES
    cdef char* at = put(<char*>reserve(out, room) + out.size, cell.prefix, cell.prefix_size)
    cdef const uint8_t* text
    if cell.kind == TEXT:
        text = <const uint8_t*>cell.data + cell.offsets[row]
        if style == JSON:
            at = put_json_text(at, text, size)
        else:
            at = put_csv_text(at, text, size) if style == CSV else put_tsv_text(at, text, size)
    elif cell.kind == INTEGER:
        at = put_integer(at, (<const int64_t*>cell.data)[row])
    elif cell.kind == BOOLEAN:
        at = put(at, b"true", 4) if cell.data[row] else put(at, b"false", 5)
    elif style == ATTRIBUTES and isnan((<const double*>cell.data)[row]):
        return 0
    else:
        at = put_real(at, cell, (<const double*>cell.data)[row], style)
    out.size = at - out.data
    return 0


cdef inline char* put(char* at, const char* text, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        at[i] = text[i]
    return at + size


cdef char* put_tsv_text(char* at, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """Control characters become spaces.

    Table readers would run on from an opening quote, and Polars from any that has no partner.
    """
    cdef char* end
    cdef uint8_t unpaired = 0
    cdef Py_ssize_t i
    for i in range(size):
        unpaired ^= text[i] == b'"'
    if unpaired or (size and text[0] == b'"'):
        end = put_quoted(at, text, size, False)
    else:
        end = put(at, <const char*>text, size)
    for i in range(end - at):
        at[i] = max(<uint8_t>at[i], <uint8_t>32)
    return end


cdef char* put_csv_text(char* at, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """A leading apostrophe makes a spreadsheet take what would be a formula as text."""
    cdef Py_ssize_t i = 0
    while i < size and text[i] == b" ":
        i += 1
    cdef bint is_strand = size == 1 and text[0] in b"+-"
    cdef bint guard = i < size and text[i] in b"=+-@\t\r\n" and not is_strand
    cdef bint quote = guard
    for i in range(size):
        quote |= text[i] in b',;"' or text[i] < 32
    return put_quoted(at, text, size, guard) if quote else put(at, <const char*>text, size)


cdef char* put_quoted(char* at, const uint8_t* text, Py_ssize_t size, bint guard) noexcept nogil:
    cdef Py_ssize_t i
    at = put(at, b"\"'", 1 + guard)
    for i in range(size):
        at[0] = at[1] = text[i]
        at += 1 + (text[i] == b'"')
    return put(at, b'"', 1)


cdef char* put_json_text(char* at, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef const char* hexadecimal = b"0123456789abcdef"
    cdef Py_ssize_t i
    at = put(at, b'"', 1)
    for i in range(size):
        if text[i] < 32:
            at = put(put(at, b"\\u00", 4), hexadecimal + text[i] // 16, 1)
            at = put(at, hexadecimal + text[i] % 16, 1)
        else:
            at = put(put(at, b"\\", text[i] in b'"\\'), <const char*>text + i, 1)
    return put(at, b'"', 1)


cdef inline char* put_digits(char* at, uint64_t value, int least) noexcept nogil:
    cdef int size = 1, i
    cdef uint64_t rest = value
    while rest >= 10:
        rest, size = rest // 10, size + 1
    size = max(size, least)
    for i in reversed(range(size)):
        at[i], value = 48 + value % 10, value // 10
    return at + size


cdef inline char* put_integer(char* at, int64_t value) noexcept nogil:
    return put_digits(put(at, b"-", value < 0), -<uint64_t>value if value < 0 else value, 1)


cdef inline char* put_decimal(char* at, uint64_t scaled, int n_decimals) noexcept nogil:
    cdef char* end = put_digits(at, scaled, n_decimals + 1)
    cdef int i
    for i in range(n_decimals):
        end[-i] = end[-i - 1]
    end[-n_decimals] = b"."
    return end + (n_decimals > 0)


cdef char* put_real(char* at, const Cell* cell, double value, Style style) except NULL nogil:
    if isnan(value) or (style == JSON and not isfinite(value)):
        return put(at, b"null", 4 * (style == JSON))
    cdef double size = fabs(value), scaled = size * cell.scale
    cdef char* after_sign = put(at, b"-", signbit(value) != 0)
    cdef int exponent
    if cell.kind == FIXED:
        if scaled < 1e8 and fabs(scaled - rint(scaled)) < CLEAR_OF_A_TIE:
            return put_decimal(after_sign, <uint64_t>rint(scaled), cell.digits)
    elif size == 0:
        return put(after_sign, b"0", 1)
    elif 1e-290 < size < 1e290:
        exponent = <int>floor(log10(size))
        scaled = size * pow(10, cell.digits - 1 - exponent)
        if cell.scale / 10 < scaled < cell.scale - 1 and (
            fabs(scaled - rint(scaled)) < CLEAR_OF_A_TIE
        ):
            return put_general(after_sign, <uint64_t>rint(scaled), cell.digits, exponent)
    with gil:
        text = format(value, f".{cell.digits}{'f' if cell.kind == FIXED else 'g'}").encode()
        return put(at, text, len(text))


cdef char* put_general(char* at, uint64_t mantissa, int n_digits, int exponent) noexcept nogil:
    cdef bint plain = -4 <= exponent < n_digits
    cdef int n_decimals = n_digits - 1 - (exponent if plain else 0)
    while n_decimals and mantissa % 10 == 0:
        mantissa, n_decimals = mantissa // 10, n_decimals - 1
    at = put_decimal(at, mantissa, n_decimals)
    if plain:
        return at
    at = put(at, b"e-", 2) if exponent < 0 else put(at, b"e+", 2)
    return put_digits(at, max(exponent, -exponent), 2)
