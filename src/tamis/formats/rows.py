"""What the alignment formats share: gathering rows from text, and cutting them into lines."""

import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import GAP_LETTERS, Alignment
from tamis.core.errors import FormatError
from tamis.core.text import to_bytes, to_text
from tamis.formats._lines import labelled

ROW_LETTERS = string.ascii_letters.encode() + GAP_LETTERS + b"*"
BLANKS = string.whitespace.encode()
DASHES = bytes.maketrans(GAP_LETTERS, b"-" * len(GAP_LETTERS))
UPPER_CASE = bytes(range(256)).upper()
LINE_WIDTH = 60

NumberedLine = tuple[int, bytes]
Piece = tuple[int, bytes, bytes]
"""A line number, a row's name, and the part of the row on that line."""


def row_error(source: str, line: int, name: bytes, cause: str) -> FormatError:
    return FormatError(source, cause, line=line, place=f"record {to_text(name)}")


def check_letters(source: str, pieces: Sequence[Piece]) -> None:
    if b"".join([piece[2] for piece in pieces]).translate(None, ROW_LETTERS):
        for line, name, letters in pieces:
            if illegal := letters.translate(None, ROW_LETTERS):
                symbol = illegal.decode(errors="replace")[0]
                raise row_error(source, line, name, f"{symbol!r} is not a residue or a gap")


def check_widths(
    source: str,
    pieces: Sequence[Piece],
    unit: str = "columns",
    measure: Callable[[bytes], int] = len,
) -> None:
    """Blame the first piece that differs from most others."""
    widths = list(map(measure, map(itemgetter(2), pieces)))
    if len(counts := Counter(widths)) > 1:
        usual = counts.most_common(1)[0][0]
        for (line, name, _), width in zip(pieces, widths, strict=True):
            if width != usual:
                raise row_error(source, line, name, f"{width} {unit}, others have {usual}")


def stack(rows: Sequence[bytes]) -> NDArray[np.uint8]:
    """Rows of equal length as a writable array."""
    return np.frombuffer(bytearray().join(rows), np.uint8).reshape(len(rows), len(rows[0]))


def paragraphs(lines: Iterable[NumberedLine]) -> Iterator[list[NumberedLine]]:
    """The runs of lines between blank ones."""
    paragraph: list[NumberedLine] = []
    for numbered in lines:
        if numbered[1] and not numbered[1].isspace():
            paragraph.append(numbered)
        elif paragraph:
            yield paragraph
            paragraph = []
    if paragraph:
        yield paragraph


def join_blocks(source: str, blocks: Iterable[Sequence[Piece]]) -> Alignment:
    """Join blocks that each hold a piece of every row, in the same order."""
    names: list[bytes] = []
    parts = []
    for block in filter(None, blocks):
        own_names = list(map(itemgetter(1), block))
        if own_names != (names := names or own_names):
            for (line, name, _), expected in zip(block, names, strict=False):
                if name != expected:
                    cause = f"the first block has {to_text(expected)} here"
                    raise row_error(source, line, name, cause)
        if len(block) != len(names):
            cause = f"a block of {len(block)} rows, where the first has {len(names)}"
            raise FormatError(source, cause, line=block[-1][0])
        check_letters(source, block)
        check_widths(source, block)
        parts.append(stack([letters for _, _, letters in block]))
    if not parts:
        raise FormatError(source, "the alignment has no rows")
    return Alignment(list(map(to_text, names)), np.hstack(parts) if parts[1:] else parts[0])


def one_word_names(alignment: Alignment) -> list[bytes]:
    """Names as every format needs them: with no blanks, and not to be taken for markup."""
    text = to_bytes("\n".join(["", *alignment.names]))
    words = text.split()
    is_plain = len(words) == len(alignment) and b"\n".join([b"", *words]) == text
    if is_plain and b"\n#" not in text and b"\n//" not in text:
        return words
    names = (b"_".join(to_bytes(name).split()) for name in alignment.names)
    return [b"_" + name if name[:1] in b"#" or name[:2] == b"//" else name for name in names]


def unique_names(names: list[bytes]) -> list[bytes]:
    """If any name repeats, put the row number before each, as HMMER does."""
    if len(set(names)) == len(names):
        return names
    width = len(str(len(names)))
    return [b"%0*d|%s" % (width, row, name) for row, name in enumerate(names)]


def padded(labels: Sequence[bytes]) -> list[bytes]:
    """Labels of one width, each followed by a blank or more."""
    width = max(map(len, labels)) + 1
    return [label.ljust(width) for label in labels]


def without_blanks(track: str) -> bytes:
    return to_bytes(track).replace(b" ", b".")


def is_residue(letters: NDArray[np.uint8]) -> NDArray[np.bool_]:
    table = bytes(bytes([byte]).isalpha() for byte in range(256))
    return translated(letters, table).view(np.bool_)


def cased(alignment: Alignment, insert_gap: bytes) -> NDArray[np.uint8]:
    """The letters, in upper case in consensus columns and in lower case in the others.

    Consensus columns are those of the RF line, or else those where the first row has a residue.
    """
    guide = alignment.column_markup.get("RF") or alignment.letters[0].tobytes().decode()
    is_consensus = np.array([symbol.isalnum() for symbol in guide])
    lower = bytes(b if bytes([b]).isalpha() else insert_gap[0] for b in range(256)).lower()
    upper = translated(alignment.letters, DASHES.upper())
    return np.where(is_consensus, upper, translated(alignment.letters, lower))


def translated(letters: NDArray[np.uint8], table: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(letters.tobytes().translate(table), np.uint8).reshape(letters.shape)


def blocks_of_lines(
    labels: list[bytes], rows: list[bytes], width: int = LINE_WIDTH
) -> Iterator[bytearray]:
    """Blocks of `width` columns, in which each line starts with its label."""
    return (labelled(labels, rows, start, width) for start in range(0, len(rows[0]), width))


def write_blocks(
    labels: list[bytes], rows: list[bytes], file: BinaryIO, width: int = LINE_WIDTH
) -> None:
    for index, block in enumerate(blocks_of_lines(labels, rows, width)):
        file.write(b"\n" if index else b"")
        file.write(block)


def byte_rows(letters: NDArray[np.uint8]) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(letters).view(f"V{letters.shape[1]}")[:, 0].tolist()
    return rows
