"""SELEX: blocks in which a residue's place on its line is its column, so blanks are gaps."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError
from tamis.core.text import to_text
from tamis.formats import rows
from tamis.formats.rows import NumberedLine, Piece

_COLUMN_TAGS = {b"#=CS": "SS_cons", b"#=RF": "RF", b"#=MM": "MM"}
_RESIDUE_TAGS = {b"#=SS": "SS", b"#=SA": "SA"}
_MARKUP = _COLUMN_TAGS | _RESIDUE_TAGS
_LABEL = re.compile(rb"\s*(\S+)\s*")


def read(text: bytes, source: str) -> Alignment:
    lines = (
        (number, line)
        for number, line in enumerate(text.split(b"\n"), 1)
        if not line.lstrip().startswith((b"#", b"%")) or line.split()[0] in _MARKUP
    )
    blocks = [_line_up(paragraph) for paragraph in rows.paragraphs(lines)]
    alignment = rows.join_blocks(
        source, ([piece for piece in block if piece[1] not in _MARKUP] for block in blocks)
    )
    labels = [label for _, label, _ in blocks[0]]
    for block in blocks:
        if [label for _, label, _ in block] != labels:
            raise FormatError(source, "not the markup lines of the first block", line=block[0][0])
    row = -1
    for at, (number, label, _) in enumerate(blocks[0]):
        if label not in _MARKUP:
            row += 1
            continue
        track = b"".join([block[at][2] for block in blocks])
        if not track.isascii() or (label in _RESIDUE_TAGS and row < 0):
            raise FormatError(source, "markup that fits no row or column", line=number)
        if label in _COLUMN_TAGS:
            alignment.column_markup[_MARKUP[label]] = to_text(track)
        else:
            alignment.residue_markup.setdefault(_MARKUP[label], {})[row] = to_text(track)
    return alignment


def _line_up(lines: list[NumberedLine]) -> list[Piece]:
    """Pad each line's text with dots to the leftmost start and the rightmost end in its block."""
    parsed = []
    for number, line in lines:
        line = line.expandtabs().rstrip()
        if label := _LABEL.match(line):
            parsed.append((number, label[1], label.end(), line[label.end() :]))
    left = min((start for _, _, start, text in parsed if text), default=0)
    right = max((start + len(text) for _, _, start, text in parsed if text), default=0)
    return [
        (
            number,
            name,
            (b" " * (start - left) * bool(text) + text).ljust(right - left).replace(b" ", b"."),
        )
        for number, name, start, text in parsed
    ]


def write(alignment: Alignment, file: BinaryIO) -> None:
    labels, tracks = zip(*_labelled_tracks(alignment), strict=True)
    rows.write_blocks(rows.padded([label.ljust(4) for label in labels]), list(tracks), file)


def _labelled_tracks(alignment: Alignment) -> Iterator[tuple[bytes, bytes]]:
    for label, tag in _COLUMN_TAGS.items():
        if tag in alignment.column_markup:
            yield label, rows.without_blanks(alignment.column_markup[tag])
    for row, name in enumerate(rows.one_word_names(alignment)):
        yield b"_" + name if name.startswith(b"%") else name, alignment.letters[row].tobytes()
        for label, tag in _RESIDUE_TAGS.items():
            if track := alignment.residue_markup.get(tag, {}).get(row):
                yield label, rows.without_blanks(track)
