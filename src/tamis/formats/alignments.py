"""Alignments from and to files of any known format."""

from collections.abc import Iterable, Iterator
from itertools import islice

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError, InputError
from tamis.formats import aligned_fasta, stockholm
from tamis.formats.streams import (
    Destination,
    Source,
    format_suffix,
    open_input,
    open_output,
    source_name,
)

_WRITERS = {"stockholm": stockholm.write, "pfam": stockholm.write_pfam, "afa": aligned_fasta.write}
FORMATS = tuple(_WRITERS)


def read_alignments(source: Source, format: str | None = None) -> Iterator[Alignment]:
    """Stream the alignments of a file, whose format is told by its content unless given."""
    with open_input(source) as stream:
        text = stream.text()
        if not text.strip():
            raise FormatError(stream.name, "no alignment in the file")
        if text.lstrip().startswith(b">"):
            yield aligned_fasta.read(text, stream.name)
        else:
            yield from stockholm.read(text.splitlines(), stream.name)


def read_alignment(source: Source, format: str | None = None) -> Alignment:
    """The only alignment of a file."""
    first, *others = islice(read_alignments(source, format), 2)
    if others:
        raise FormatError(source_name(source), "several alignments, where one is expected")
    return first


def write_alignments(
    alignments: Alignment | Iterable[Alignment], destination: Destination, format: str | None = None
) -> None:
    """Write in this format, or else in the one that the suffix names, or else in Stockholm."""
    by_suffix = "afa" if format_suffix(destination) in ("afa", "fa", "fasta") else "stockholm"
    format = (format or by_suffix).lower()
    if format not in _WRITERS:
        raise InputError(f"unknown alignment format {format!r}")
    with open_output(destination) as file:
        for alignment in [alignments] if isinstance(alignments, Alignment) else alignments:
            _WRITERS[format](alignment, file)
