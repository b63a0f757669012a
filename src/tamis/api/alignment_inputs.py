"""Alignments from wherever users have them: files of any known format, or Python objects."""

from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Any

from tamis.core.alignment import Alignment
from tamis.core.errors import InputError
from tamis.formats.alignments import read_alignments
from tamis.formats.sequences import as_record, is_listed_file, items_of
from tamis.formats.streams import Source, is_source, source_name

AlignmentSource = Source | Alignment | Mapping[str, Any] | Iterable[Any]
"""A path, an open file, an `Alignment`, a name-to-row mapping, or an iterable of gapped strings,
(name, row) pairs or Biopython records."""


def read_all(source: AlignmentSource, format: str | None = None) -> Iterable[Alignment]:
    """The alignments of a file, or the one that a Python object holds."""
    if is_source(source):
        return read_alignments(source, format)
    if isinstance(source, Alignment):
        return [source]
    return [Alignment.from_rows(starmap(_row, enumerate(items_of(source), 1)))]


def _row(number: int, item: Any) -> tuple[str, str]:
    if is_listed_file(item):
        raise InputError(f"{source_name(item)} is a file, where a row of an alignment is expected")
    return as_record(item, number)[:2]
