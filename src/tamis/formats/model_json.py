"""The envelope of stored models: a JSON object that says its kind and its format version.

A model's own module lays out the other fields:

    write_document(destination, "hmm", 1, {"start": start})
    with read_document(source, "hmm", 1) as fields:
        model = HMM(fields.array("start", 1), ...)
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import FormatError, InputError
from tamis.formats.streams import Destination, Source, open_output, read_text, source_name

Value = TypeVar("Value")

_TYPE_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class Fields:
    """A JSON object whose fields are checked as they are taken. Errors name file and field."""

    def __init__(self, source: str, values: dict[str, Any], place: str = "") -> None:
        self.source, self.values, self.place = source, values, place

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def error(self, key: str, cause: str) -> FormatError:
        return FormatError(self.source, cause, place=f"field {self.place}{key}")

    def get(self, key: str, expected: type[Value]) -> Value:
        """A field of type bool, int, float, str, list or dict."""
        if key not in self:
            raise self.error(key, "is missing")
        return self._checked(key, self.values[key], expected)

    def list_of(self, key: str, expected: type[Value]) -> list[Value]:
        items = enumerate(self.get(key, list))
        return [self._checked(f"{key}[{index}]", item, expected) for index, item in items]

    def array(self, key: str, n_dimensions: int) -> NDArray[np.float64]:
        """Lists of numbers, nested to this depth, with rows of equal length."""
        cells = np.array(self.get(key, list), dtype=object)
        if cells.ndim != n_dimensions or not set(map(type, cells.flat)) <= {int, float}:
            shape = "list" if n_dimensions == 1 else f"{n_dimensions}-dimensional table"
            raise self.error(key, f"must be a {shape} of numbers, with no short or long rows")
        return cells.astype(np.float64)

    def section(self, key: str) -> "Fields":
        return Fields(self.source, self.get(key, dict), f"{self.place}{key}.")

    def sections(self, key: str) -> list["Fields"]:
        items = enumerate(self.list_of(key, dict))
        return [Fields(self.source, item, f"{self.place}{key}[{index}].") for index, item in items]

    def allow_only(self, keys: Iterable[str]) -> None:
        """Refuse other fields, so that a misspelt optional one is not passed over."""
        if unknown := sorted(self.values.keys() - {"kind", "version", *keys}):
            raise self.error(unknown[0], "is not a field of this kind of model")

    def _checked(self, key: str, value: object, expected: type[Value]) -> Value:
        if expected is float and type(value) is int:
            value = float(value)
        if type(value) is not expected:
            raise self.error(key, f"must be {_TYPE_NAMES[expected]}")
        return value


@contextmanager
def read_document(source: Source, kind: str | Iterable[str], version: int) -> Iterator[Fields]:
    """The fields of a model of this kind (or one of these), in this version or an earlier one.

    Build the model inside the block: an `InputError` raised there is given the file's name.
    """
    name = source_name(source)
    text = read_text(source)
    try:
        values = json.loads(text, object_pairs_hook=_unique_fields, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        raise FormatError(name, f"not a JSON model ({error.msg})", line=error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise FormatError(name, f"not a JSON model ({error})") from None
    if not isinstance(values, dict) or "kind" not in values:
        raise FormatError(name, "not a tamis model: it has no 'kind' field")

    fields = Fields(name, values)
    kinds = [kind] if isinstance(kind, str) else list(kind)
    if (found := fields.get("kind", str)) not in kinds:
        needed = " or ".join(map(repr, kinds))
        raise FormatError(name, f"a model of kind {found!r}, where {needed} is needed")
    if not 1 <= (stored := fields.get("version", int)) <= version:
        raise fields.error("version", f"is {stored}; this tamis reads up to version {version}")
    try:
        yield fields
    except FormatError:
        raise
    except (InputError, OverflowError) as error:
        raise FormatError(name, str(error)) from None


def write_document(
    destination: Destination, kind: str, version: int, fields: Mapping[str, object]
) -> None:
    """Write fields, which may hold NumPy arrays, with each row of a table on its own line."""
    with open_output(destination) as file:
        file.write(_layout({"kind": kind, "version": version, **fields}, "").encode() + b"\n")


def _layout(value: object, indent: str) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    inner = indent + "  "
    if isinstance(value, Mapping) and value:
        lines = [f"{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        opening, closing = "{}"
    elif isinstance(value, list | tuple) and value and _is_nested(value[0]):
        lines = [_layout(item, inner) for item in value]
        opening, closing = "[]"
    else:
        return json.dumps(value, allow_nan=False, default=lambda array: array.tolist())
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"


def _is_nested(item: object) -> bool:
    return isinstance(item, Mapping | list | tuple | np.ndarray)


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"{key!r} is given twice")
    return values


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")
