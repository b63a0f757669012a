"""Columns as Arrow data, which shares their buffers."""

from collections.abc import Iterable, Sequence
from typing import Any

import nanoarrow as na  # type: ignore[import-untyped]
import numpy as np
from nanoarrow.c_array_stream import CArrayStream  # type: ignore[import-untyped]

from tamis.results.columns import Column, Values

_TYPES = {"text": na.large_string, "integer": na.int64, "real": na.float64, "boolean": na.bool_}


def make_schema(columns: Sequence[Column]) -> Any:
    fields = {column.name: _TYPES[column.type]() for column in columns}
    return na.c_schema(na.struct(fields, nullable=False))


def make_stream(columns: Sequence[Column], batches: Iterable[list[Values]]) -> Any:
    schema = make_schema(columns)
    arrays = []
    for batch in batches:
        children = [
            _array(schema.child(index), column, values.as_utf8())
            for index, (column, values) in enumerate(zip(columns, batch, strict=True))
        ]
        arrays.append(na.c_array_from_buffers(schema, len(children[0]), [None], children=children))
    return CArrayStream.from_c_arrays(arrays, schema, validate=False)


def _array(schema: Any, column: Column, values: Values) -> Any:
    data, offsets = values
    if offsets is not None:
        return na.c_array_from_buffers(schema, len(offsets) - 1, [None, offsets, data])
    if column.type == "boolean":
        return na.c_array_from_buffers(schema, len(data), [None, _bits(data)])
    known = ~np.isnan(np.asarray(data))
    return na.c_array_from_buffers(schema, len(data), [None if known.all() else _bits(known), data])


def _bits(flags: Any) -> Any:
    return np.packbits(np.asarray(flags), bitorder="little")
