"""Alignments from and to files of any known format."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import BinaryIO

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError, InputError
from tamis.formats import a2m, aligned_fasta, clustal, msf, phylip, psiblast, selex, stockholm
from tamis.formats.detection import ALIGNMENT_FORMATS, detect, format_named, format_of_suffix
from tamis.formats.streams import (
    Destination,
    Input,
    Source,
    format_suffix,
    open_input,
    open_output,
    source_name,
)

FORMATS = ALIGNMENT_FORMATS

_READERS: dict[str, Callable[[bytes, str], Alignment]] = {
    "afa": aligned_fasta.read,
    "a2m": a2m.read,
    "a3m": a2m.read,
    "clustal": clustal.read,
    "clustallike": clustal.read,
    "msf": msf.read,
    "selex": selex.read,
    "psiblast": psiblast.read,
    "rows": psiblast.read_rows,
}
_WRITERS: dict[str, Callable[[Alignment, BinaryIO], None]] = {
    "stockholm": stockholm.write,
    "pfam": stockholm.write_pfam,
    "afa": aligned_fasta.write,
    "a2m": a2m.write,
    "a3m": a2m.write_a3m,
    "clustal": clustal.write,
    "clustallike": clustal.write,
    "msf": msf.write,
    "phylip": phylip.write,
    "phylips": phylip.write_sequential,
    "selex": selex.write,
    "psiblast": psiblast.write,
}
_HOLD_SEVERAL = ("stockholm", "pfam", "phylip", "phylips")


def read_alignments(source: Source, format: str | None = None) -> Iterator[Alignment]:
    """Stream the alignments of a file, whose format is told by its content unless given."""
    with open_input(source) as stream:
        yield from read_stream(stream, format)


def read_alignment(source: Source, format: str | None = None) -> Alignment:
    """The only alignment of a file."""
    first, *others = islice(read_alignments(source, format), 2)
    if others:
        raise FormatError(source_name(source), "several alignments, where one is expected")
    return first


def read_stream(stream: Input, format: str | None) -> Iterator[Alignment]:
    """The alignments of an open file: one or more, or an error."""
    alignment = None
    for alignment in _read(stream, format and format_named(format, FORMATS)):
        if not alignment.n_columns:
            raise FormatError(stream.name, "the alignment has no columns")
        yield alignment
    if alignment is None:
        raise FormatError(stream.name, "no alignment in the file")


def _read(stream: Input, given: str | None) -> Iterator[Alignment]:
    format = given or detect(stream)
    hint = format_of_suffix(format_suffix(stream.name))
    if format in ("stockholm", "pfam"):
        yield from stockholm.read(stream.lines(), stream.name)
    elif not (text := stream.text()) or text.isspace():
        return
    elif format in ("phylip", "phylips"):
        # The suffix .phy is used for both layouts.
        yield from phylip.read(text, stream.name, given or (hint if hint == "phylips" else None))
    elif not given and format in ("fasta", "a3m"):
        yield _read_fasta_family(text, stream.name, "a3m" if format == "a3m" else hint)
    elif format in _READERS:
        yield _READERS[format](text, stream.name)
    elif format:
        raise FormatError(stream.name, f"sequences in {format} format, not an alignment", line=1)
    else:
        raise FormatError(stream.name, "not an alignment in any known format", line=1)


def _read_fasta_family(text: bytes, source: str, hint: str | None) -> Alignment:
    """Aligned FASTA and A2M are told apart by how their rows line up; if both ways, by suffix."""
    entries = aligned_fasta.split(text, source)
    texts = [letters for _, _, letters in entries.pieces]
    is_square = len(set(map(len, texts))) == 1
    is_named_a2m = hint in ("a2m", "a3m")
    if is_square and not is_named_a2m:
        return aligned_fasta.assemble(entries, source)
    counts = set(map(a2m.count_consensus, texts))
    if (len(counts) == 1 and 0 not in counts) or (is_named_a2m and not is_square):
        return a2m.assemble(entries, source)
    return aligned_fasta.assemble(entries, source)


def output_format(destination: Destination, format: str | None = None) -> str:
    """The given format, or else the one that the suffix names, or else Stockholm."""
    if format:
        return format_named(format, FORMATS)
    return format_of_suffix(format_suffix(destination)) or "stockholm"


def write_alignments(
    alignments: Alignment | Iterable[Alignment], destination: Destination, format: str | None = None
) -> None:
    """Write in this format, or else in the one that the suffix names, or else in Stockholm."""
    format = output_format(destination, format)
    with open_output(destination) as file:
        several = [alignments] if isinstance(alignments, Alignment) else alignments
        for index, alignment in enumerate(several):
            if index and format not in _HOLD_SEVERAL:
                raise InputError(f"{format} holds one alignment; write several as stockholm")
            if not alignment.letters.size:
                raise InputError("an alignment with no rows or no columns cannot be written")
            _WRITERS[format](alignment, file)
