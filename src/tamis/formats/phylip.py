"""PHYLIP: interleaved or sequential, with names of ten characters or ended by a blank.

A file does not say which of the four it is. Each is tried against the sizes in the header.
"""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError
from tamis.formats import rows
from tamis.formats._lines import labelled, wrapped
from tamis.formats.rows import NumberedLine, Piece

_NAME_WIDTH = 10
_SIZES = re.compile(rb"\s*(\d{1,18})\s+(\d{1,18})[\sA-Za-z]*")
_UNKNOWN_AS_MISSING = bytes.maketrans(b"?", b"~")
_WRITTEN = rows.UPPER_CASE.translate(bytes.maketrans(b"._~", b"--?"))

NameRule = Callable[[bytes], tuple[bytes, bytes]]


def read(text: bytes, source: str, layout: str | None = None) -> Iterator[Alignment]:
    """Read each data set. `layout`, `phylip` or `phylips`, decides only where both would fit."""
    lines = [numbered for numbered in enumerate(text.split(b"\n"), 1) if numbered[1].strip()]
    headers = {at: sizes for at, (_, line) in enumerate(lines) if (sizes := _SIZES.fullmatch(line))}
    if 0 not in headers:
        raise FormatError(source, "expected the numbers of rows and columns", line=lines[0][0])
    for (at, sizes), end in zip(headers.items(), [*list(headers)[1:], len(lines)], strict=True):
        n_rows, n_columns = map(int, sizes.groups())
        if not 0 < n_rows < end - at:
            cause = f"{n_rows} rows are announced, and {end - at - 1} lines follow"
            raise FormatError(source, cause, line=lines[at][0])
        yield _DataSet(source, lines[at + 1 : end], n_rows, n_columns).read(layout)


def _up_to_a_blank(line: bytes) -> tuple[bytes, bytes]:
    name, *groups = line.split()
    return name, b"".join(groups).translate(_UNKNOWN_AS_MISSING)


def _ten_characters(line: bytes) -> tuple[bytes, bytes]:
    return b"_".join(line[:_NAME_WIDTH].split()), _letters(line[_NAME_WIDTH:])


def _letters(line: bytes) -> bytes:
    return line.translate(_UNKNOWN_AS_MISSING, rows.BLANKS)


class _DataSet:
    def __init__(self, source: str, lines: list[NumberedLine], n_rows: int, n_columns: int) -> None:
        self.source, self.lines = source, lines
        self.n_rows, self.n_columns = n_rows, n_columns

    def read(self, layout: str | None) -> Alignment:
        readings: dict[str, Alignment] = {}
        faults = []
        for name, reader in (("phylip", self._interleaved), ("phylips", self._sequential)):
            for rule in (_up_to_a_blank, _ten_characters):
                try:
                    readings[name] = self._checked(reader(rule))
                    break
                except FormatError as fault:
                    faults.append(fault)
            if readings and self._is_in_blocks():
                break
        if not readings:
            raise max(faults, key=lambda fault: fault.line or 0)  # the reading that got furthest
        if layout in readings:
            return readings[layout]
        first, *others = readings.values()
        if others and (first.names, first.rows) != (others[0].names, others[0].rows):
            cause = "may be interleaved or sequential; name the format, phylip or phylips"
            raise FormatError(self.source, cause, line=self.lines[0][0])
        return first

    def _is_in_blocks(self) -> bool:
        """Whether blank lines, if any, set the lines off in blocks of one per row."""
        numbers = [number for number, _ in self.lines]
        starts = [at for at in range(1, len(numbers)) if numbers[at] > numbers[at - 1] + 1]
        return starts == list(range(self.n_rows, len(numbers), self.n_rows))

    def _interleaved(self, rule: NameRule) -> Alignment:
        blocks: list[list[Piece]] = [[(n, *rule(line)) for n, line in self.lines[: self.n_rows]]]
        for start in range(self.n_rows, len(self.lines), self.n_rows):
            pairs = zip(self.lines[start : start + self.n_rows], blocks[0], strict=False)
            blocks.append([(n, name, _letters(line)) for (n, line), (_, name, _) in pairs])
        return rows.join_blocks(self.source, blocks)

    def _sequential(self, rule: NameRule) -> Alignment:
        pieces: list[Piece] = []
        lines = iter(self.lines)
        for number, line in lines:
            name, start = rule(line)
            letters = bytearray(start)
            while len(letters) < self.n_columns and (following := next(lines, None)):
                letters += _letters(following[1])
            if len(letters) != self.n_columns:
                cause = f"{len(letters)} columns, where the header says {self.n_columns}"
                raise rows.row_error(self.source, number, name, cause)
            pieces.append((number, name, bytes(letters)))
        return rows.join_blocks(self.source, [pieces])

    def _checked(self, alignment: Alignment) -> Alignment:
        if alignment.letters.shape != (self.n_rows, self.n_columns):
            found = f"{len(alignment)} rows of {alignment.n_columns} columns"
            cause = f"{found}, where the header says {self.n_rows} of {self.n_columns}"
        elif "" in alignment.names:
            cause = "a row has no name"
        elif ord(".") in alignment.letters and ord(".") not in alignment.letters[0]:
            cause = "'.' may be a gap or the first row's residue; write '-' or the residue"
        else:
            return alignment
        raise FormatError(self.source, cause, line=self.lines[-1][0])


def write(alignment: Alignment, file: BinaryIO) -> None:
    labels, texts = _start(alignment, file)
    for start in range(0, alignment.n_columns, rows.LINE_WIDTH):
        file.write(b"\n" if start else b"")
        file.write(labelled([b""] * len(texts) if start else labels, texts, start, rows.LINE_WIDTH))


def write_sequential(alignment: Alignment, file: BinaryIO) -> None:
    for label, text in zip(*_start(alignment, file), strict=True):
        file.write(label + wrapped(text, rows.LINE_WIDTH))


def _start(alignment: Alignment, file: BinaryIO) -> tuple[list[bytes], list[bytes]]:
    """Write the header; return labels and rows. Long names are kept whole ("relaxed" PHYLIP)."""
    file.write(b" %d %d\n" % alignment.letters.shape)
    labels = rows.padded([name.ljust(_NAME_WIDTH) for name in rows.one_word_names(alignment)])
    return labels, rows.byte_rows(rows.translated(alignment.letters, _WRITTEN))
