"""Reading probabilities as users give them, and checking that they are distributions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.markov.names import Names

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Seed = int | np.random.Generator | None

SUM_TOLERANCE = 1e-5


def numbers(what: str, values: Any) -> Floats:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{what} must hold numbers, in rows of equal length") from None


def by_label(values: Any) -> Any:
    """A pandas series or table with named rows as a mapping, so that their order cannot matter."""
    if not hasattr(values, "loc") or values.index.dtype.kind in "iu":
        return values
    return values.to_dict() if values.ndim == 1 else values.to_dict("index")


def vector(what: str, values: Any, names: Names) -> Floats:
    """From an array, or from a mapping by name that leaves out zeros."""
    if isinstance(values, Mapping):
        result = np.zeros(len(names))
        result[_indices(what, values, names)] = _shaped(what, list(values.values()), len(values))
        return result
    return _shaped(what, values, len(names))


def entries(what: str, values: Any, rows: Names, columns: Names) -> tuple[Indices, Indices, Floats]:
    """The rows, columns and values of an array, a SciPy sparse matrix or a mapping of rows."""
    if isinstance(values, Mapping):
        cells = [np.empty((3, 0))]
        for row, given in zip(_indices(what, values, rows), values.values(), strict=True):
            place = f"{what} of {rows.noun} {rows.names[row]!r}"
            if isinstance(given, Mapping):
                where = _indices(place, given, columns)
                found = _shaped(place, list(given.values()), len(given))
            else:
                where, found = list(range(len(columns))), _shaped(place, given, len(columns))
            cells.append(np.array([[row] * len(where), where, found]))
        row_indices, column_indices, found = np.hstack(cells)
        return row_indices.astype(np.intp), column_indices.astype(np.intp), found
    if hasattr(values, "tocoo"):
        _require_shape(what, values.shape, (len(rows), len(columns)))
        sparse = values.tocoo(copy=True)
        sparse.sum_duplicates()
        return sparse.row.astype(np.intp), sparse.col.astype(np.intp), numbers(what, sparse.data)
    table = _shaped(what, values, len(rows), len(columns))
    where_rows, where_columns = np.nonzero(table)
    return where_rows, where_columns, table[where_rows, where_columns]


def matrix(what: str, values: Any, rows: Names, columns: Names) -> Floats:
    result = np.zeros((len(rows), len(columns)))
    row_indices, column_indices, found = entries(what, values, rows, columns)
    result[row_indices, column_indices] = found
    return result


def check_distributions(
    rows: Indices, values: Floats, expected_sums: Floats, describe: Callable[[int], str]
) -> None:
    """Check that values are probabilities, and the sums of their rows."""
    if len(wrong := np.flatnonzero(~((values >= 0) & (values <= 1 + SUM_TOLERANCE)))):
        raise InputError(f"{describe(rows[wrong[0]])} hold {values[wrong[0]]}, not a probability")
    sums = sums_by(rows, values, len(expected_sums))
    for row in np.flatnonzero(abs(sums - expected_sums) > SUM_TOLERANCE * expected_sums).tolist():
        raise InputError(f"{describe(row)} sum to {sums[row]:.9g}, not {expected_sums[row]:g}")


def require_at_least(what: str, value: float, least: float) -> None:
    if not least <= value < np.inf:
        raise InputError(f"{what} must be a finite number of at least {least}, got {value}")


def sums_by(groups: Indices, weights: Floats, n_groups: int = 0) -> Floats:
    return np.bincount(groups, weights, n_groups).astype(np.float64, copy=False)


def logarithm(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _indices(what: str, keys: Mapping[Any, Any], names: Names) -> list[int]:
    try:
        found = [names.index(key) for key in keys]
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if len(set(found)) < len(found) or len(names) in found:
        raise InputError(f"{what}: give each {names.noun} at most once, and no missing symbol")
    return found


def _shaped(what: str, values: Any, *shape: int) -> Floats:
    result = numbers(what, values)
    _require_shape(what, result.shape, shape)
    return result


def _require_shape(what: str, found: tuple[int, ...], needed: tuple[int, ...]) -> None:
    if found != needed:
        raise InputError(f"{what} must have shape {needed}, not {found}")
