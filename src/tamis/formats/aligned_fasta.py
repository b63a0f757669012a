"""Aligned FASTA: FASTA records of equal length, gaps included."""

import re
import string
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import GAP_LETTERS, Alignment
from tamis.core.errors import FormatError
from tamis.core.sequences import Record
from tamis.core.text import to_text
from tamis.formats import fasta, rows
from tamis.formats.rows import Piece
from tamis.formats.streams import UTF8_BOM

_LAYOUT = rows.BLANKS + string.digits.encode()
# HH-suite stores structure as records of these names.
_TRACK_NAMES = (b"ss_pred", b"ss_conf", b"ss_dssp", b"sa_dssp", b"aa_dssp", b"aa_pred")


class Entries(NamedTuple):
    """The records of a file, before it is known how they line up."""

    pieces: list[Piece]
    descriptions: list[bytes]
    tracks: dict[str, bytes]

    def records(self) -> Iterator[Record]:
        for (_, name, letters), description in zip(self.pieces, self.descriptions, strict=True):
            yield Record(to_text(name), to_text(letters), to_text(description))

    def alignment(self, letters: NDArray[np.uint8]) -> Alignment:
        texts = {row: to_text(text) for row, text in enumerate(self.descriptions) if text}
        names = [to_text(name) for _, name, _ in self.pieces]
        return Alignment(names, letters, row_markup={"DE": texts} if texts else {})


def split(text: bytes, source: str) -> Entries:
    """Cut text into records. Lines with `#` before the first, and with `;`, are comments."""
    text = b"\n" + text.rstrip(b"\0\n")  # MMseqs2 and ColabFold end an A3M with a NUL
    if not text.isascii():
        text = text.replace(b"\n" + UTF8_BOM, b"\n")
    if b";" in text:
        text = re.sub(rb"\n;.*", b"\n", text)
    preamble, *records = text.split(b"\n>")
    if stray := re.search(rb"(?m)^[ \t]*[^#\s]", preamble):
        line = preamble.count(b"\n", 0, stray.end())
        raise FormatError(source, "text before the first '>' header", line=line)
    entries = Entries([], [], {})
    line = preamble.count(b"\n") + 1
    for record in records:
        header, _, body = record.partition(b"\n")
        if not (words := header.split(None, 1)):
            raise FormatError(source, f"record {len(entries.pieces) + 1} has no name", line=line)
        if words[0] in _TRACK_NAMES:
            entries.tracks[words[0].decode()] = body.translate(None, rows.BLANKS)
        else:
            entries.pieces.append((line, words[0], body.translate(None, _LAYOUT)))
            entries.descriptions.append(words[1].rstrip() if len(words) > 1 else b"")
        line += record.count(b"\n") + 1
    if not entries.pieces:
        raise FormatError(source, "no alignment in the file")
    return entries


def read(text: bytes, source: str) -> Alignment:
    return assemble(split(text, source), source)


def assemble(entries: Entries, source: str) -> Alignment:
    rows.check_letters(source, entries.pieces)
    texts = [letters for _, _, letters in entries.pieces]
    if not any(gap in letters for letters in texts for gap in GAP_LETTERS):
        for line, name, letters in entries.pieces:
            if len(letters) != len(texts[0]):
                cause = f"lengths differ ({len(letters)} and {len(texts[0])})"
                raise rows.row_error(source, line, name, f"{cause}; the sequences are not aligned")
    rows.check_widths(source, entries.pieces)
    return entries.alignment(rows.stack(texts))


def write(alignment: Alignment, file: BinaryIO) -> None:
    write_rows(alignment, rows.byte_rows(alignment.letters), file)


def write_rows(
    alignment: Alignment, texts: Iterable[bytes], file: BinaryIO, width: int = fasta.LINE_WIDTH
) -> None:
    """Write these texts under the headers of the alignment's rows."""
    accessions, descriptions = (alignment.row_markup.get(tag, {}) for tag in ("AC", "DE"))
    records = (
        Record(to_text(name), text.decode(), descriptions.get(row, ""), accessions.get(row, ""))
        for row, (name, text) in enumerate(zip(rows.one_word_names(alignment), texts, strict=True))
    )
    fasta.write(records, file, width)
