"""GenBank, EMBL and UniProt entries, and FASTQ reads, parsed by Biopython."""

import io
import re
import warnings
from collections.abc import Iterator
from importlib import import_module
from itertools import chain

from tamis.core.errors import FormatError
from tamis.core.sequences import Record
from tamis.core.text import to_text
from tamis.formats.streams import Input

_CHUNK_BYTES = 1 << 22
_ENTRY_END = re.compile(rb"\n//[ \t]*(?=\n)")
# Features and references are most of a file, and of Biopython's time; a search needs neither.
_GENBANK_FIELDS = re.compile(rb"\n(?:LOCUS|DEFINITION|ACCESSION|VERSION) .*(?:\n {3}.*)*")
_REGULAR_LOCUS = "LOCUS       unnamed                    0 bp    DNA     linear   UNK 01-JAN-1980\n"
_EMBL_FIELDS = re.compile(rb"\n(?:ID|AC|DE) {3}.*")


def read(stream: Input, format: str) -> Iterator[Record]:
    """Name each record as HMMER does: by its LOCUS or ID, with the accession beside it."""
    is_genbank = format in ("genbank", "ddbj")
    fields, opening = (_GENBANK_FIELDS, b"\nORIGIN") if is_genbank else (_EMBL_FIELDS, b"\nSQ ")
    parse = _parse_genbank if is_genbank else _parse_uniprot if format == "uniprot" else _parse_embl
    for line, entry in _entries(stream):
        header, found, sequence = entry.partition(opening)
        if not found:
            cause = f"an entry with no sequence (no {opening.decode().strip()} line)"
            raise FormatError(stream.name, cause, line=line)
        text = to_text(b"".join([*fields.findall(header), found, sequence, b"\n"])).lstrip()
        try:
            with warnings.catch_warnings(action="ignore"):  # about layout; the length is checked
                record, length = parse(io.StringIO(text))
        except Exception as error:  # Biopython raises many types on damaged text
            cause = f"not a valid {format} entry ({_first_line(error)})"
            raise FormatError(stream.name, cause, line=line) from error
        if length not in (None, len(record.sequence)):
            cause = f"{len(record.sequence)} residues, where its first line says {length}"
            raise FormatError(stream.name, cause, line=line, place=f"record {record.name}")
        yield record


def _entries(stream: Input) -> Iterator[tuple[int, bytes]]:
    """Each entry up to its `//`, from the line feed before it, and the number of its first line."""
    text, n_lines = bytearray(b"\n"), 0
    for chunk in chain(stream.text_chunks(_CHUNK_BYTES), [b"\n"]):
        unsearched = text.rfind(b"\n")
        text += chunk
        start = 0
        for end in [found.end() for found in _ENTRY_END.finditer(text, unsearched)]:
            entry = bytes(text[start:end])
            yield n_lines + _leading_lines(entry), entry
            n_lines += entry.count(b"\n")
            start = end
        del text[:start]
    if not text.isspace():
        line = n_lines + _leading_lines(bytes(text))
        raise FormatError(stream.name, "the last entry has no '//'; it may be truncated", line=line)


def _leading_lines(text: bytes) -> int:
    return text.count(b"\n", 0, len(text) - len(text.lstrip()))


def _parse_genbank(text: io.StringIO) -> tuple[Record, int | None]:
    # Biopython refuses LOCUS lines out of their columns, as Prokka's long contig names make them.
    locus = re.match(r"LOCUS +(\S+)(?: +(\d+) +(?:bp|aa))?", text.readline())
    if not locus:
        raise ValueError("it does not start with a LOCUS line")
    entry = import_module("Bio.GenBank").read(io.StringIO(_REGULAR_LOCUS + text.read()))
    accession = entry.version or "".join(entry.accession[:1])
    record = Record(locus[1], entry.sequence, entry.definition, accession)
    return record, int(locus[2]) if locus[2] else None


def _parse_embl(text: io.StringIO) -> tuple[Record, int | None]:
    declared = re.match(r".*?(\d+) (?:BP|AA)\.", text.getvalue())
    entry = import_module("Bio.GenBank.Scanner").EmblScanner().parse(text)
    accession = "".join(entry.annotations.get("accessions", [])[:1])
    record = Record(entry.name, str(entry.seq), entry.description, accession)
    return record, int(declared[1]) if declared else None


def _parse_uniprot(text: io.StringIO) -> tuple[Record, int | None]:
    entry = import_module("Bio.SwissProt").read(text)
    accession = "".join(entry.accessions[:1])
    # HMMER's reports keep the indents of further DE lines, which Biopython drops.
    description = " ".join(re.findall(r"\nDE {3}(.*\S)", text.getvalue())).lstrip()
    record = Record(entry.entry_name, entry.sequence, description, accession)
    return record, entry.sequence_length


def read_fastq(stream: Input) -> Iterator[Record]:
    stream.require_text()
    text = io.TextIOWrapper(io.BufferedReader(stream), "utf-8-sig", "surrogateescape")
    number = 1
    try:
        for title, sequence, _ in import_module("Bio.SeqIO.QualityIO").FastqGeneralIterator(text):
            if not (words := title.split(None, 1)):
                raise ValueError("it has no name")
            yield Record(words[0], sequence, "".join(words[1:]))
            number += 1
    except FormatError:
        raise
    except ValueError as error:
        raise FormatError(stream.name, _first_line(error), place=f"record {number}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(":.") or type(error).__name__
