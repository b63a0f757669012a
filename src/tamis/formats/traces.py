"""Labelled traces of tokens: a table with a trace on each line, or a folder of files."""

import csv
import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from tamis.core.errors import FormatError, TamisWarning
from tamis.formats.streams import Source, format_suffix, open_input, read_text, source_name

_COLUMN_NAMES = {
    "id": {"id", "name", "trace_id", "sample", "sample_id", "file", "filename", "hash", "sha256"},
    "label": {"label", "class", "family", "category", "type", "kind", "group", "user", "target"},
    "tokens": {
        *("tokens", "trace", "sequence", "seq", "opcodes", "commands", "events"),
        *("calls", "api_calls", "syscalls", "system_calls"),
    },
}
_TABLE_SUFFIXES = ("tsv", "csv")
_NO_LABEL = ("", "-", "?")
_MAX_TITLE_LINES = 20
_MAX_BLANKS = 5
"""More words than a name has."""
_MAX_NAME = 40
_MAX_SAMPLED = 10_000
_MAX_FIELD = (1 << 31) - 1


class Trace(NamedTuple):
    id: str
    label: str
    """Empty if it is not known."""
    text: str
    """The tokens, with blanks between them."""


class _Columns(NamedTuple):
    width: int
    id: int
    label: int | None
    tokens: int


def read_traces(source: Source) -> Iterator[Trace]:
    """Stream the traces of a table or a folder.

    A table has the columns id, label and tokens, or id and tokens, or any that a header names. In a
    folder, each file but a table is a trace, labelled by its subfolder or else by its own name.
    """
    is_folder = isinstance(source, str | os.PathLike) and os.path.isdir(source)
    traces = _read_folder(Path(source_name(source))) if is_folder else _read_table(source)
    n_traces, empty = 0, []
    for trace in traces:
        n_traces += 1
        if not trace.text or trace.text.isspace():
            empty.append(trace.id)
        yield trace
    if len(empty) == n_traces:
        raise FormatError(source_name(source), "no traces with any tokens")
    if empty:
        message = f"{source_name(source)}: no tokens in {len(empty)} traces, such as {empty[0]}"
        warnings.warn(message, TamisWarning, stacklevel=2)


def trace_files(source: Source) -> list[Source]:
    """The files that `read_traces` reads."""
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        return list(_visible_files(Path(source)))
    return [source]


def read_places(source: Source) -> set[tuple[str, int | None]]:
    """A list of traces: on each line an id and, after a tab, maybe a block's number."""
    places: set[tuple[str, int | None]] = set()
    with _lines(source) as lines:
        for number, line in lines:
            name, _, block = map(str.strip, line.partition("\t"))
            if block and not (block.isascii() and block.isdigit()):
                if (name, block) == ("id", "block"):
                    continue
                cause = f"{block[:20]!r} is not a block's number"
                raise FormatError(source_name(source), cause, line=number)
            places.add((name, int(block) if block else None))
    return places


def _visible_files(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith("."):
            yield from _visible_files(entry) if entry.is_dir() else [entry]


def _read_folder(folder: Path) -> Iterator[Trace]:
    places = [path.relative_to(folder) for path in _visible_files(folder)]
    nested = [place for place in places if len(place.parts) > 1]
    if nested and len(nested) < len(places):
        message = f"{folder}: skipping {len(places) - len(nested)} files outside the subfolders"
        warnings.warn(message, TamisWarning, stacklevel=3)
    for place in nested or places:
        label = (
            place.parts[0] if nested else Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", place.name)).stem
        )
        label, path = _one_line(label), folder / place
        if format_suffix(path) in _TABLE_SUFFIXES and _has_columns(path):
            yield from (row._replace(label=row.label or label) for row in _read_table(path))
        else:
            yield Trace(_one_line(place.as_posix()), label, read_text(path))


def _has_columns(path: Path) -> bool:
    with _lines(path) as lines:
        first = next((line for _, line in lines if not _is_comment(line)), "")
    return bool(re.search("[\t,;]", first))


@contextmanager
def _lines(source: Source) -> Iterator[Iterator[tuple[int, str]]]:
    """The numbered lines that hold more than blanks and separators."""
    with open_input(source) as stream:
        stream.require_text()
        text = io.TextIOWrapper(io.BufferedReader(stream, 1 << 18), "utf-8-sig", "surrogateescape")
        yield (
            (number, line.rstrip("\n"))
            for number, line in enumerate(text, 1)
            if re.search(r"[^\s,;]", line)
        )


def _read_table(source: Source) -> Iterator[Trace]:
    name = source_name(source)
    with _lines(source) as lines:
        rows = (row for row in lines if not _is_comment(row[1]))
        if (first := next(rows, None)) is None:
            return
        separator = _separator(name, *first)
        fields = _split(name, *first, separator)
        header = _named_columns(fields)
        columns = header or _plain_columns(name, first[0], fields)
        ahead = list(islice(rows, _MAX_TITLE_LINES))
        below = (_split(name, *row, separator) for row in ahead)
        if not header and _stands_apart(fields, below, columns):
            if fields[columns.id].lower() == "id":
                header = columns
            else:
                message = f"{name}: line {first[0]} is read as a trace; a header says id, label"
                warnings.warn(f"{message} and tokens", TamisWarning, stacklevel=3)
        for number, line in chain([first], ahead, rows):
            row = _split(name, number, line, separator)
            if header and row == fields:  # tables that were joined have it more than once
                continue
            if not header and number <= _MAX_TITLE_LINES and _named_columns(row):
                raise FormatError(name, "a header must be the first row", line=number)
            if len(row) < columns.width or any(row[columns.width :]):
                cause = f"{len(row)} columns, where the table has {columns.width}"
                raise FormatError(name, cause, line=number)
            label = "" if columns.label is None else _one_line(row[columns.label])
            label = "" if label in _NO_LABEL else label
            yield Trace(_one_line(row[columns.id]), label, row[columns.tokens])


def _is_comment(line: str) -> bool:
    """An id or a header may start with # too."""
    return line.startswith("#") and not re.search(r"\t|^#[^\s#].*[,;]", line.rstrip())


def _stands_apart(fields: list[str], below: Iterable[list[str]], columns: _Columns) -> bool:
    """Whether a first row could be a header: single words that the rows below do not use."""
    if any(len(field.split(maxsplit=1)) != 1 for field in fields[: columns.width]):
        return False
    rows = [row[: columns.width] for row in below]
    used = {word for row in rows for field in row for word in field[:_MAX_SAMPLED].split()}
    return any(" " in row[-1] for row in rows) and used.isdisjoint(fields)


def _separator(name: str, number: int, line: str) -> str:
    if "\t" in line:
        return "\t"
    if found := re.search("[,;]", re.sub(r'^"[^"]*"', "", line)):
        return found[0]
    if line.startswith("{"):
        raise FormatError(name, "a model, not traces; are the arguments swapped?", line=number)
    raise FormatError(name, "expected id, label and tokens, with tabs between them", line=number)


def _split(name: str, number: int, line: str, separator: str) -> list[str]:
    fields = line.split(separator)
    if any(field.startswith('"') for field in fields):
        csv.field_size_limit(_MAX_FIELD)
        try:
            [fields] = csv.reader([line], delimiter=separator, strict=True)
        except csv.Error as error:
            if separator != "\t":  # between tabs, a stray quote is part of a token
                raise FormatError(name, f"bad quoting ({error})", line=number) from None
    return [field.strip() for field in fields]


def _named_columns(fields: list[str]) -> _Columns | None:
    """The columns, if these fields are a header."""
    names = [re.sub(r"[\s-]+", "_", field[:_MAX_NAME].lower()).strip("#_") for field in fields]
    while names and not names[-1]:
        names.pop()
    found = {
        role: names.index(role if role in names else next(n for n in names if n in known))
        for role, known in _COLUMN_NAMES.items()
        if known.intersection(names)
    }
    if len(found) == 3:
        return _Columns(len(names), **found)
    if len(names) == 2 and "tokens" in found:
        return _Columns(2, 1 - found["tokens"], found.get("label"), found["tokens"])
    # One name could be a trace's own id or label; `label` beside a single word could hardly be.
    if len(names) == 3 and (len(found) == 2 or (names[1] == "label" and " " not in fields[2])):
        others = iter(sorted({0, 1, 2} - set(found.values())))
        return _Columns(
            3, *(found[role] if role in found else next(others) for role in _COLUMN_NAMES)
        )
    return None


def _plain_columns(name: str, number: int, fields: list[str]) -> _Columns:
    if any(fields[3:]):
        cause = f"{len(fields)} columns: give id, label and tokens, or name those in a header"
        raise FormatError(name, cause, line=number)
    if [field.lower() for field in fields] == ["id", "label"]:
        raise FormatError(name, "the header names no column of tokens", line=number)
    columns = _Columns(2, 0, None, 1) if len(fields) == 2 else _Columns(3, 0, 1, 2)
    if (
        " " not in fields[columns.tokens]
        and max(field.count(" ") for field in fields) >= _MAX_BLANKS
    ):
        raise FormatError(name, "tokens go last, unless a header names the columns", line=number)
    return columns


def _one_line(text: str) -> str:
    """Names go into tables, whose layout they must not break."""
    return re.sub(r"[\t\r\n]", " ", text)
