"""The coding sequences that a GenBank or EMBL file annotates, parsed by Biopython."""

import io
import warnings
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import pairwise
from typing import Any

from tamis.annotate.genes.gene import AnnotatedRecord, Transcript
from tamis.core.alphabet import DNA
from tamis.core.errors import FormatError, InputError
from tamis.core.sequences import Record, encode_record
from tamis.core.text import to_text
from tamis.formats import flat_files
from tamis.formats.detection import detect
from tamis.formats.streams import Input, Source, open_input

_SCANNERS = {"genbank": "GenBankScanner", "ddbj": "GenBankScanner", "embl": "EmblScanner"}


def read_annotated(source: Source) -> list[AnnotatedRecord]:
    """Each entry with its CDS features.

    Pseudogenes are left out, and so are features that are not one run of exons along one
    strand of their entry: those that are trans-spliced, or cross the origin of a circle.
    """
    with open_input(source) as stream:
        name, text, format = stream.name, stream.text(), detect(stream)
    if format not in _SCANNERS:
        raise FormatError(name, "not a GenBank or EMBL file with annotated genes", line=1)
    records = list(flat_files.read(Input(name, io.BytesIO(text)), format))
    scanner = getattr(import_module("Bio.GenBank.Scanner"), _SCANNERS[format])()
    entries = scanner.parse_records(io.StringIO(to_text(text)))
    annotated = []
    for record in records:
        try:
            annotated.append(_annotated(record, _next_features(entries)))
        except InputError as error:
            cause = str(error).removeprefix(f"record {record.name}: ")
            raise FormatError(name, cause, place=f"record {record.name}") from error
    return annotated


def annotated_records(entries: Iterable[Any]) -> list[AnnotatedRecord]:
    """The same from Biopython's records."""
    annotated = []
    for entry in entries:
        if not hasattr(entry, "features"):
            raise InputError(f"expected records with features, got {type(entry).__name__}")
        try:
            annotated.append(_annotated(Record(entry.id, str(entry.seq)), entry.features))
        except InputError as error:
            cause = str(error).removeprefix(f"record {entry.id}: ")
            raise InputError(f"record {entry.id}: {cause}") from None
    return annotated


def _next_features(entries: Iterator[Any]) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about layout; locations are checked
            return list(next(entries).features)
    except Exception as error:  # Biopython raises many types on damaged text
        cause = str(error).partition("\n")[0].rstrip(":.") or type(error).__name__
        raise InputError(f"the features cannot be read ({cause})") from error


def _annotated(record: Record, features: list[Any]) -> AnnotatedRecord:
    record = record._replace(sequence=DNA.decode(encode_record(record, DNA)))
    transcripts, table = [], None
    for number, feature in enumerate((f for f in features if f.type == "CDS"), 1):
        try:
            if transcript := _transcript(feature, len(record.sequence)):
                transcripts.append(transcript)
                table = table or _number(feature, "transl_table")
        except InputError as error:
            raise InputError(f"CDS {number}: {error}") from None
    return AnnotatedRecord(record, tuple(transcripts), table)


def _transcript(feature: Any, length: int) -> Transcript | None:
    if feature.location is None:
        raise InputError("its location cannot be read")
    parts, strand = feature.location.parts, feature.location.strand
    is_pseudogene = not feature.qualifiers.keys().isdisjoint(["pseudo", "pseudogene"])
    if is_pseudogene or not strand or any(part.ref for part in parts):
        return None
    try:
        exons = tuple((int(part.start), int(part.end)) for part in parts[::strand])
    except TypeError:  # an unknown position, written as ?
        return None
    if any(not 0 <= left < right <= length for left, right in exons):
        raise InputError(f"its location is not within the {length} bases of the sequence")
    if any(before > after for before, after in pairwise(exons)):
        return None
    if (first_codon := _number(feature, "codon_start")) not in (None, 1, 2, 3):
        raise InputError(f"/codon_start must be 1, 2 or 3, not {first_codon}")
    return Transcript("+" if strand > 0 else "-", exons, (first_codon or 1) - 1)


def _number(feature: Any, qualifier: str) -> int | None:
    if qualifier not in feature.qualifiers:
        return None
    if not (value := str(feature.qualifiers[qualifier][0])).isdecimal():
        raise InputError(f"/{qualifier} must be a number, not {value!r}")
    return int(value)
