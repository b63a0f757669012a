"""Alignments from wherever users have them: files of any known format, or Python objects."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

from tamis.core.alignment import Alignment
from tamis.core.errors import InputError
from tamis.formats.alignments import read_alignments
from tamis.formats.streams import Source

AlignmentSource = Source | Alignment | Mapping[str, Any] | Iterable[Any]
"""A path, an open file, an `Alignment`, a name-to-row mapping, or an iterable of gapped strings,
(name, row) pairs or Biopython records."""


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(source, "read")


def read_all(source: AlignmentSource, format: str | None = None) -> Iterable[Alignment]:
    """The alignments of a file, or the one that a Python object holds."""
    if is_file(source):
        return read_alignments(cast(Source, source), format)
    if isinstance(source, Alignment):
        return [source]
    if not isinstance(source, Iterable):
        raise InputError(f"expected an alignment or its file, got {type(source).__name__}")
    return [
        Alignment.from_rows(map(_row, source.items() if isinstance(source, Mapping) else source))
    ]


def _row(item: Any) -> str | tuple[str, str]:
    if hasattr(item, "seq"):
        return item.id, str(item.seq)
    if isinstance(item, tuple):
        return str(item[0]), _text(item[1])
    return _text(item)


def _text(row: Any) -> str:
    row = getattr(row, "seq", row)
    if not isinstance(row, str | bytearray) and not hasattr(row, "__bytes__"):
        raise InputError(f"expected an aligned row as a string, got {type(row).__name__}")
    return row if isinstance(row, str) else bytes(row).decode("latin-1")
