"""Reading back a table of results: TSV, CSV, JSON Lines, Parquet or --domtblout, by content."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from math import nan
from typing import Any

from tamis.core.errors import FormatError, import_extra
from tamis.core.text import to_text
from tamis.formats.streams import UTF8_BOM, Input, Source, open_input
from tamis.results.columns import KINDS, Column, Values, all_columns, choose_columns
from tamis.results.sources import BATCH_SIZE, StoredRows
from tamis.results.table import Table

Rows = Iterator[tuple[int, Sequence[Any]]]
"""The header and then the rows, each with its line number."""

_GUARDED_FORMULA = re.compile(r"'( *[=+@\t\r\n-].*)", re.DOTALL)
_OTHER_HMMER_OUTPUT = re.compile(rb"# +(--- full sequence|target name |\w+ :: )")
# A name may start with # too.
_HMMER_COMMENT = re.compile(r"#(\s|-{10}|$)")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def read_table(source: Source) -> Table:
    """The columns that tamis knows are read, and any others are left out."""
    with open_input(source) as stream:
        rows = _rows(stream)
        line, titles = next(rows)
        names = ["_".join(title.lower().split()) for title in titles]
        kind = max(KINDS, key=lambda kind: _likeness(kind, names))
        known = all_columns(kind)
        places = {known[name]: at for at, name in enumerate(names) if name in known}
        if not places or len(set(names)) < len(names):
            cause = "a column is named twice" if places else "not the header of a table of hits"
            raise FormatError(stream.name, cause, line=line)
        batches, n_rows = [], 0
        while batch := list(islice(rows, BATCH_SIZE)):
            for line, row in batch:
                if len(row) != len(names):
                    cause = f"{len(row)} fields, but the header has {len(names)}"
                    raise FormatError(stream.name, cause, line=line)
            lines, cells = (
                [line for line, _ in batch],
                list(zip(*(r for _, r in batch), strict=True)),
            )
            batches.append(
                {c.name: _values(c, cells[at], stream, lines) for c, at in places.items()}
            )
            n_rows += len(batch)
    return Table(kind, StoredRows(batches, n_rows), [column.name for column in places])


def _likeness(kind: str, names: Sequence[str]) -> int:
    return len(all_columns(kind).keys() & set(names))


def _rows(stream: Input) -> Rows:
    if stream.head.startswith(b"PAR1"):
        return _parquet_rows(stream)
    head = stream.head.removeprefix(UTF8_BOM)
    if re.match(rb"#.* hmm coord +ali coord +env coord", head):
        return _domtblout_rows(stream)
    if _OTHER_HMMER_OUTPUT.match(head):
        raise FormatError(stream.name, "of HMMER's formats, only --domtblout can be read", line=1)
    lines = (to_text(line) + "\n" for line in stream.lines())
    n_skipped = 0
    for first in lines:
        if first.strip(" \t\n,;") and not first.startswith("#"):
            rest = chain(["\n"] * n_skipped, [first], lines)
            if first.lstrip().startswith("{"):
                return _json_rows(stream, rest)
            return _delimited_rows(stream, rest, max("\t,;", key=first.count))
        n_skipped += 1
    # An empty file is the JSON Lines of no hits.
    if n_skipped or ".jsonl" not in stream.name:
        raise FormatError(stream.name, "no table in the file")
    return iter([(0, [column.name for column in choose_columns("domains")])])


def _delimited_rows(stream: Input, lines: Iterable[str], delimiter: str) -> Rows:
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        for row in reader:
            if delimiter != "\t" and "'" in "".join(row):
                row = [cell[1:] if _GUARDED_FORMULA.fullmatch(cell) else cell for cell in row]
            if any(map(str.strip, row)):
                yield reader.line_num, row
    except csv.Error as error:
        raise FormatError(stream.name, str(error), line=reader.line_num) from None


def _json_rows(stream: Input, lines: Iterable[str]) -> Rows:
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            row = dict(json.loads(line))
            cells = [row[name] for name in names or row]
        except (ValueError, TypeError, KeyError, RecursionError):
            cause = "expected a JSON object with the keys of the first line"
            raise FormatError(stream.name, cause, line=number) from None
        if not names:
            names = list(row)
            yield number, names
        yield number, cells


def _domtblout_rows(stream: Input) -> Rows:
    """Only the last lines say whether the first name of a row is a sequence's or a profile's."""
    text = to_text(stream.text())
    mode = re.search(r"(?m)^# Pipeline mode: +(SCAN|SEARCH)", text)
    if not mode:
        raise FormatError(stream.name, "no 'Pipeline mode' line at the end: the table is cut short")
    sides = ["profile", "sequence"] if mode[1] == "SCAN" else ["sequence", "profile"]
    names = [
        *(side + suffix for side in sides for suffix in ("", "_accession", "_length")),
        *("evalue", "score", "bias", "domain", "n_domains", "c_evalue", "i_evalue"),
        *("domain_score", "domain_bias"),
        *(f"{span}_{end}" for span in ("hmm", "ali", "env") for end in ("from", "to")),
        *("accuracy", "profile_description" if mode[1] == "SCAN" else "description"),
    ]
    yield 0, names
    for number, line in enumerate(text.split("\n"), 1):
        if (cells := line.strip().split(None, len(names) - 1)) and not _HMMER_COMMENT.match(line):
            yield number, ["" if cell == "-" else cell for cell in cells]


def _parquet_rows(stream: Input) -> Rows:
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    try:
        file = parquet.ParquetFile(io.BytesIO(stream.read()))
        yield 0, file.schema_arrow.names
        for batch in file.iter_batches(BATCH_SIZE, use_threads=False):
            yield from ((0, row) for row in zip(*(c.to_pylist() for c in batch), strict=True))
    except (arrow.ArrowException, OSError) as error:
        raise FormatError(stream.name, f"damaged Parquet ({str(error).strip()})") from None


def _whole(cell: Any) -> int:
    if not (number := float(cell)).is_integer():
        raise ValueError
    return int(number)


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "text": lambda cell: "" if cell is None else str(cell),
    "integer": _whole,
    "real": lambda cell: nan if cell in (None, "", "NA") else float(cell),
    "boolean": lambda cell: _TRUTHS[str(cell).strip().lower()],
}


def _values(column: Column, cells: Sequence[Any], stream: Input, lines: list[int]) -> Values:
    remaining = iter(cells)
    try:
        return Values.of(column, map(_CONVERTERS[column.type], remaining))
    except (ValueError, TypeError, KeyError, OverflowError):
        at = len(cells) - sum(1 for _ in remaining) - 1
        cause = f"{column.name} cannot be {cells[at]!r}"
        raise FormatError(stream.name, cause, line=lines[at]) from None
