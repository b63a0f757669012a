"""GCG's multiple sequence format."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from tamis.core.alignment import Alignment
from tamis.core.alphabet import guess_alphabet
from tamis.core.errors import FormatError
from tamis.core.text import to_bytes, to_text
from tamis.formats import rows
from tamis.formats.rows import NumberedLine

_TITLE = re.compile(rb"\bMSF:\s*(\d{1,18})")
_NAME = re.compile(rb"\s*Name:\s*(\S+).*?\bLen:\s*(\d{1,18})(?:.*\bWeight:\s*(\d*\.?\d+))?")
_DOTS = bytes.maketrans(b"-_~", b"...")
_LINE_WIDTH, _GROUP_WIDTH = 50, 10


class _Row(NamedTuple):
    line: int
    length: int
    weight: bytes
    parts: list[bytes]


def read(text: bytes, source: str) -> Alignment:
    """Checksums are not verified: many programs write wrong ones, or zeros."""
    lines = enumerate(text.split(b"\n"), 1)
    n_columns, declared = _read_header(lines, source)
    for number, line in lines:
        fields = line.split()
        if not fields or b"".join(fields).isdigit():  # a ruler
            continue
        if fields[0] not in declared:
            raise rows.row_error(source, number, fields[0], "this name has no 'Name:' line")
        letters = b"".join(fields[1:])
        rows.check_letters(source, [(number, fields[0], letters)])
        declared[fields[0]].parts.append(letters)

    texts = [b"".join(row.parts) for row in declared.values()]
    for (name, row), letters in zip(declared.items(), texts, strict=True):
        if len(letters) not in (row.length, n_columns):
            cause = f"{len(letters)} columns, where the header says {row.length}"
            raise rows.row_error(source, row.line, name, cause)
    # Rows may stop early. PileUp's '~' is a gap at an end, not missing data as in HMMER.
    width = max(map(len, texts))
    texts = [letters.translate(rows.DASHES).ljust(width, b"-") for letters in texts]
    alignment = Alignment(list(map(to_text, declared)), rows.stack(texts))
    if any(float(row.weight) != 1 for row in declared.values()):
        alignment.row_markup["WT"] = dict(enumerate(r.weight.decode() for r in declared.values()))
    return alignment


def _read_header(lines: Iterator[NumberedLine], source: str) -> tuple[int, dict[bytes, _Row]]:
    n_columns = 0
    declared: dict[bytes, _Row] = {}
    for number, line in lines:
        if entry := _NAME.match(line):
            if entry[1] in declared:
                raise rows.row_error(source, number, entry[1], "a second row of this name")
            declared[entry[1]] = _Row(number, int(entry[2]), entry[3] or b"1", [])
        elif title := _TITLE.search(line):
            n_columns = int(title[1])
        elif line.strip() == b"//" and declared:
            return n_columns, declared
    raise FormatError(source, "no MSF header of 'Name:' lines that ends with '//'")


def write(alignment: Alignment, file: BinaryIO) -> None:
    labels = rows.padded(rows.unique_names(rows.one_word_names(alignment)))
    letters = rows.translated(alignment.letters, _DOTS)
    n_columns = alignment.n_columns
    # GCG's checksum weighs each upper-case character by its position, in cycles of 57.
    cycle = np.arange(n_columns) % 57 + 1
    checks = [int(row @ cycle) % 10000 for row in rows.translated(letters, rows.UPPER_CASE)]
    kind, letter = (b"NA", b"N") if guess_alphabet(letters.tobytes()).is_nucleic else (b"AA", b"P")
    file.write(b"!!%s_MULTIPLE_ALIGNMENT 1.0\n\n" % kind)
    file.write(b"  MSF: %d  Type: %s  Check: %d ..\n\n" % (n_columns, letter, sum(checks) % 10000))
    weights = alignment.row_markup.get("WT", {})
    for row, (label, check) in enumerate(zip(labels, checks, strict=True)):
        fields = label, n_columns, check, to_bytes(weights.get(row, "1.00"))
        file.write(b" Name: %s Len: %5d  Check: %4d  Weight: %s\n" % fields)
    file.write(b"\n//\n")
    grouped = np.insert(letters, np.arange(0, n_columns, _GROUP_WIDTH), ord(" "), axis=1)
    width = _LINE_WIDTH + _LINE_WIDTH // _GROUP_WIDTH
    for block in rows.blocks_of_lines(labels, rows.byte_rows(grouped), width):
        file.write(b"\n" + block)
