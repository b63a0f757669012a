"""One sequence or many, in the forms that callers have them."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from tamis.core.errors import InputError
from tamis.core.file_names import is_file_name
from tamis.core.sequences import Record
from tamis.core.text import to_text


class Labelled(list[tuple[Any, Any]]):
    """What `each_sequence` gave, kept to be read again."""


def each_sequence(sequences: Any) -> Iterator[tuple[str | int, Any]]:
    """The sequences of a file, mapping or iterable, each with its name or its number.

    A lone string, record, flat list of numbers or array of frames is one sequence.
    """
    if isinstance(sequences, Labelled):
        return iter(sequences)
    if _is_file(sequences) or (isinstance(sequences, str) and sequences == "-"):
        from tamis.formats.symbol_sequences import read_symbol_sequences

        return read_symbol_sequences(sequences)
    if isinstance(sequences, Mapping):
        return iter(sequences.items())
    if isinstance(as_text(sequences), str | bytes):
        return enumerate([sequences], 1)
    if not isinstance(sequences, Iterable):
        raise InputError(f"expected sequences, got {sequences!r}")
    if hasattr(sequences, "__array__"):
        sequences = np.asarray(sequences)
    if isinstance(sequences, list | tuple | np.ndarray) and len(sequences):
        is_table = isinstance(sequences, np.ndarray) and sequences.ndim == 2
        is_column_or_frames = is_table and (
            len(sequences[0]) == 1 or sequences[0].dtype.kind == "f"
        )
        if is_column_or_frames or isinstance(sequences[0], int | np.number):
            return enumerate([sequences], 1)
    return enumerate(sequences, 1)


def one_sequence(given: Any) -> Any:
    """The only sequence of a file or mapping; anything else as it is."""
    if not (isinstance(given, Mapping | Labelled) or _is_file(given)):
        return given
    found = list(islice(each_sequence(given), 2))
    if len(found) != 1:
        raise InputError(f"expected one sequence, and there are {'more' if found else 'none'}")
    return found[0][1]


def enclosed(sequences: Any, names: Container[Any] | None) -> Any:
    """For training, a flat list of names is one sequence, and not many without a transition.

    Where the names are not known yet, single characters count as such.
    """
    if not (isinstance(sequences, list | tuple) or hasattr(sequences, "__array__")):
        return sequences
    is_flat = len(sequences) > 1 and all(
        isinstance(item, str) and (len(item) == 1 if names is None else item in names)
        for item in sequences
    )
    return [sequences] if is_flat else sequences


def as_text(sequence: Any) -> Any:
    """The letters of a tamis or Biopython record or sequence; anything else as it is."""
    if isinstance(sequence, str | list | np.ndarray):
        return sequence
    if isinstance(sequence, Record):
        return sequence.sequence
    if isinstance(sequence, os.PathLike):
        raise InputError(f"expected a sequence, got the path {sequence}: a file is given alone")
    sequence = getattr(sequence, "seq", sequence)
    if isinstance(sequence, bytearray) or hasattr(sequence, "__bytes__"):
        return sequence if isinstance(sequence, str | bytes) else to_text(bytes(sequence))
    return sequence


def in_sequence(label: str | int, cause: object) -> str:
    return f"sequence {label}: {cause}"


def _is_file(given: Any) -> bool:
    if isinstance(given, str):
        return is_file_name(given)
    return isinstance(given, os.PathLike) or hasattr(given, "read")
