"""Stockholm alignments with all their markup, and Pfam's one-block form of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import BinaryIO, TypeVar

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError
from tamis.core.text import to_bytes, to_text
from tamis.formats import rows
from tamis.formats.rows import NumberedLine, Piece
from tamis.formats.streams import UTF8_BOM

BLOCK_WIDTH = 200
_HEADER = re.compile(rb"#\s*STOCKHOLM\b")
# HMMER writes the tags that it knows first, in these orders.
_ROW_TAGS = ("WT", "AC", "DE")
_RESIDUE_TAGS = ("SS", "SA", "PP")
_COLUMN_TAGS = ("SS_cons", "SA_cons", "PP_cons", "RF", "MM")

Value = TypeVar("Value")


def read(lines: Iterable[bytes], source: str) -> Iterator[Alignment]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        line = line.removeprefix(UTF8_BOM).strip()
        if _HEADER.match(line):
            yield _Reader(source).read(numbered, number)
        elif line and (not line.startswith(b"#") or line.startswith(b"#=")):
            raise FormatError(source, "expected '# STOCKHOLM 1.0'", line=number)


class _Reader:
    """Gathers one alignment. Markup may come anywhere, so it is tied to rows at the end."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.file_markup: list[tuple[str, str]] = []
        self.comments: list[str] = []
        self.row_markup: list[tuple[int, bytes, bytes, bytes]] = []
        self.tracks: dict[tuple[bytes, bytes], list[NumberedLine]] = defaultdict(list)
        """(Row name, tag) → the pieces of a #=GR line; a #=GC line has no row name."""
        self.mentioned_early: dict[bytes, None] = {}

    def read(self, lines: Iterator[NumberedLine], first_line: int) -> Alignment:
        alignment = rows.join_blocks(self.source, self._blocks(lines, first_line))
        alignment.file_markup, alignment.comments = self.file_markup, self.comments
        if self.row_markup or self.tracks:
            self._attach_markup(alignment)
        return alignment

    def _blocks(self, lines: Iterator[NumberedLine], number: int) -> Iterator[list[Piece]]:
        block: list[Piece] = []
        is_first = True
        for number, line in lines:
            fields = line.split()
            if len(fields) == 2 and not fields[0].startswith((b"#", b"//")):
                block.append((number, fields[0], fields[1]))
            elif not fields or fields[0].startswith(b"//"):
                if block and is_first:
                    self._refuse_repeats(block)
                    is_first = False
                yield block
                if fields:
                    return
                block = []
            elif fields[0].startswith(b"#"):
                self._add_markup(number, line.strip(), fields, is_first and not block)
            else:
                raise FormatError(self.source, "expected a name and one aligned row", line=number)
        raise FormatError(self.source, "ends without '//'; it may be truncated", line=number)

    def _refuse_repeats(self, block: list[Piece]) -> None:
        seen = set()
        for number, name, _ in block:
            if name in seen:
                raise FormatError(self.source, f"{to_text(name)} twice in one block", line=number)
            seen.add(name)

    def _add_markup(self, number: int, line: bytes, fields: list[bytes], is_early: bool) -> None:
        kind = fields[0]
        if kind == b"#=GR" and len(fields) == 4:
            self.tracks[fields[1], fields[2]].append((number, fields[3]))
        elif kind == b"#=GC" and len(fields) == 3:
            self.tracks[b"", fields[1]].append((number, fields[2]))
        elif kind == b"#=GS" and len(fields) >= 3:
            text = line.split(None, 3)[3] if len(fields) > 3 else b""
            self.row_markup.append((number, fields[1], fields[2], text))
            if is_early:
                self.mentioned_early[fields[1]] = None
        elif kind == b"#=GF" and len(fields) >= 2:
            text = line.split(None, 2)[2] if len(fields) > 2 else b""
            self.file_markup.append((to_text(fields[1]), to_text(text)))
        elif kind in (b"#=GF", b"#=GS", b"#=GC", b"#=GR"):
            cause = f"a {kind.decode()} line with too few or too many fields"
            raise FormatError(self.source, cause, line=number)
        elif _HEADER.match(line):
            raise FormatError(self.source, "a new alignment starts before '//'", line=number)
        else:
            self.comments.append(to_text(line[1:].lstrip()))

    def _attach_markup(self, alignment: Alignment) -> None:
        row_of = {to_bytes(name): row for row, name in enumerate(alignment.names)}

        def find_row(name: bytes, number: int) -> int:
            if name not in row_of:
                raise rows.row_error(self.source, number, name, "markup for a row that is missing")
            return row_of[name]

        texts: dict[bytes, dict[int, list[bytes]]] = defaultdict(lambda: defaultdict(list))
        for number, name, tag, text in self.row_markup:
            texts[tag][find_row(name, number)].append(text)
        for tag, by_row in texts.items():
            joined = {row: to_text(b"\n".join(lines)) for row, lines in by_row.items()}
            alignment.row_markup[to_text(tag)] = joined

        for (name, tag), pieces in self.tracks.items():
            track, number = b"".join([piece for _, piece in pieces]), pieces[-1][0]
            if len(track) != alignment.n_columns or not track.isascii():
                cause = f"{to_text(tag)} markup needs {alignment.n_columns} ASCII characters"
                raise FormatError(self.source, f"{cause}, and has {len(track)} bytes", line=number)
            if name:
                tracks = alignment.residue_markup.setdefault(to_text(tag), {})
                tracks[find_row(name, number)] = track.decode()
            else:
                alignment.column_markup[to_text(tag)] = track.decode()

        order = [row_of[name] for name in self.mentioned_early | row_of]
        if order != sorted(order):
            alignment.mention_order = order


def write(alignment: Alignment, file: BinaryIO, width: int = BLOCK_WIDTH) -> None:
    given = rows.one_word_names(alignment)
    names = rows.unique_names(given)
    head = ["# STOCKHOLM 1.0"]
    if names != given:
        head.append('# WARNING: seq names have been made unique by adding a prefix of "<seq#>|"')
    if alignment.comments:
        head += [f"# {line}" for text in alignment.comments for line in text.split("\n")] + [""]
    tag_width = max([2, *(len(tag) for tag, _ in alignment.file_markup)])
    for tag, text in alignment.file_markup:
        head += [f"#=GF {tag:{tag_width}} {line}" for line in text.split("\n")]
    file.write(to_bytes("\n".join([*head, "", ""])))

    padded = rows.padded(names)
    for tag, texts in _known_first(alignment.row_markup, _ROW_TAGS):
        lines = (
            b"#=GS %s%s\n" % (padded[row], to_bytes(f"{tag} {line}"))
            for row in sorted(texts)
            for line in texts[row].split("\n")
        )
        file.write(b"".join(chain(lines, [b"\n"])))

    labels, tracks = _labelled_tracks(alignment, names, padded)
    rows.write_blocks(rows.padded(labels), tracks, file, width)
    file.write(b"//\n")


def write_pfam(alignment: Alignment, file: BinaryIO) -> None:
    write(alignment, file, alignment.n_columns)


def _labelled_tracks(
    alignment: Alignment, names: list[bytes], padded: list[bytes]
) -> tuple[list[bytes], list[bytes]]:
    """The lines of one whole block: each row with its markup, then that of the columns."""
    residue_markup = _known_first(alignment.residue_markup, _RESIDUE_TAGS)
    labels, tracks = [], []
    for row, letters in enumerate(rows.byte_rows(alignment.letters)):
        labels.append(names[row])
        tracks.append(letters)
        for tag, by_row in residue_markup:
            if row in by_row:
                labels.append(b"#=GR " + padded[row] + to_bytes(tag))
                tracks.append(rows.without_blanks(by_row[row]))
    for tag, track in _known_first(alignment.column_markup, _COLUMN_TAGS):
        labels.append(b"#=GC " + to_bytes(tag))
        tracks.append(rows.without_blanks(track))
    return labels, tracks


def _known_first(markup: Mapping[str, Value], known: tuple[str, ...]) -> list[tuple[str, Value]]:
    return [(tag, markup[tag]) for tag in dict.fromkeys([*known, *markup]) if markup.get(tag)]
