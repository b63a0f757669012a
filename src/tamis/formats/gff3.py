"""GFF3: features on sequences, as nine tab-separated columns with percent-escaped text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import BinaryIO, NamedTuple

from tamis.core.text import to_bytes

Value = str | int | float

# Surrogates are bytes that were not UTF-8, which the file must be.
_UNSAFE = r"\x00-\x1f\x7f%\udc80-\udcff"
_IN_COLUMN = re.compile(f"[{_UNSAFE}]")
_IN_ATTRIBUTE = re.compile(f"[{_UNSAFE};=&,]")
_IN_SEQUENCE_NAME = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")


class Target(NamedTuple):
    """The value of a `Target` attribute: the other side of an alignment, as `Feature` counts."""

    name: str
    start: int
    end: int


class Feature(NamedTuple):
    """One line. As in the file, coordinates count from 1 and include their end."""

    sequence_name: str
    source: str
    type: str
    start: int
    end: int
    score: float | str | None = None
    """A float is written to six significant digits; pass text for another form."""
    strand: str | None = None
    phase: int | None = None
    attributes: Mapping[str, Value | Target | Sequence[Value]] = {}
    """A list is written as several values. Empty text and empty lists are left out."""


def write(
    features: Iterable[Feature], file: BinaryIO, *, regions: Mapping[str, int] | None = None
) -> None:
    """Write a whole file. `regions` gives the length of each sequence, where it is known."""
    lines = ["##gff-version 3\n"]
    for name, length in (regions or {}).items():
        if length:
            lines.append(f"##sequence-region {_escaped(name, _IN_SEQUENCE_NAME)} 1 {length}\n")
    file.write("".join(lines).encode())
    for feature in features:
        file.write(format_feature(feature).encode())


def format_feature(feature: Feature) -> str:
    name, columns, attributes = feature.sequence_name, feature[1:8], feature.attributes
    pairs = [
        f"{_escaped(key, _IN_ATTRIBUTE)}={text}"
        for key, value in attributes.items()
        if (text := _attribute(value))
    ]
    middle = "\t".join(["." if value is None else _text(value, _IN_COLUMN) for value in columns])
    return f"{_escaped(name, _IN_SEQUENCE_NAME)}\t{middle}\t{';'.join(pairs) or '.'}\n"


def _attribute(value: Value | Target | Sequence[Value]) -> str:
    if isinstance(value, str | int | float):
        return _text(value, _IN_ATTRIBUTE)
    if isinstance(value, Target):
        name = _escaped(value.name, _IN_ATTRIBUTE).replace(" ", "%20")
        return f"{name} {value.start} {value.end}"
    return ",".join(_text(item, _IN_ATTRIBUTE) for item in value)


def _text(value: Value, unsafe: re.Pattern[str]) -> str:
    if isinstance(value, str):
        return _escaped(value, unsafe)
    return f"{value:g}" if isinstance(value, float) else str(value)


def _escaped(text: str, unsafe: re.Pattern[str]) -> str:
    return unsafe.sub(_percent_encoded, text)


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in to_bytes(found[0]))
