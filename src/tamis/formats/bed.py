"""BED: intervals that count from 0 and exclude their end."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from tamis.core.errors import FormatError
from tamis.core.text import to_bytes
from tamis.formats.streams import Source, read_text, source_name


class Interval(NamedTuple):
    name: str
    start: int
    end: int
    line: int


def read_bed(source: Source) -> Iterator[Interval]:
    """The first three columns. Comments, track lines and a row of column names are passed over."""
    name, may_be_header = source_name(source), True
    for line, text in enumerate(read_text(source).split("\n"), 1):
        fields = text.split()
        if not fields or fields[0].startswith("#"):
            continue
        is_interval = len(fields) >= 3 and all(re.fullmatch("[0-9]{1,18}", x) for x in fields[1:3])
        if not is_interval:
            is_header = may_be_header and re.fullmatch(
                r"\w*start \w*(end|stop)", " ".join(fields[1:3]), re.I
            )
            if is_header or fields[0] in ("track", "browser"):
                continue
            raise FormatError(name, "not BED: expected a name, a start and an end", line=line)
        start, end, may_be_header = int(fields[1]), int(fields[2]), False
        if end < start:
            raise FormatError(name, f"the end {end} is before the start {start}", line=line)
        yield Interval(fields[0], start, end, line)


def write_bed(rows: Iterable[Sequence[object]], file: BinaryIO) -> None:
    """Rows of a name, a start, an end and any further columns; blanks in text become `_`."""
    for row in rows:
        file.write(to_bytes("\t".join(map(bed_field, row)) + "\n"))


def bed_field(value: object) -> str:
    return re.sub(r"\s", "_", value) if isinstance(value, str) else str(value)
