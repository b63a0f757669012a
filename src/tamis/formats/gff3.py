"""GFF3: features on sequences, as nine tab-separated columns with percent-escaped text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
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
    file.writelines(format_feature(feature).encode() for feature in features)


def format_feature(feature: Feature) -> str:
    name, source, type, start, end, score, strand, phase, attributes = feature
    pairs = [
        f"{_tag(key)}={text}" for key, value in attributes.items() if (text := _attribute(value))
    ]
    return (
        f"{_leading_columns(name, source, type)}\t{start}\t{end}"
        f"\t{'.' if score is None else _attribute(score)}\t{strand or '.'}"
        f"\t{'.' if phase is None else phase}\t{';'.join(pairs) or '.'}\n"
    )


@lru_cache
def _leading_columns(name: str, source: str, type: str) -> str:
    texts = (
        _escaped(name, _IN_SEQUENCE_NAME),
        _escaped(source, _IN_COLUMN),
        _escaped(type, _IN_COLUMN),
    )
    return "\t".join(texts)


@lru_cache
def _tag(key: str) -> str:
    return _escaped(key, _IN_ATTRIBUTE)


def _attribute(value: Value | Target | Sequence[Value]) -> str:
    if isinstance(value, str):
        return _escaped(value, _IN_ATTRIBUTE)
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, Target):
        return f"{_attribute(value.name).replace(' ', '%20')} {value.start} {value.end}"
    return ",".join(map(_attribute, value)) if isinstance(value, list | tuple) else str(value)


def _escaped(text: str, unsafe: re.Pattern[str]) -> str:
    return unsafe.sub(_percent_encoded, text)


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in to_bytes(found[0]))
