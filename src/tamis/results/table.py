"""A table of results, held as columns."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Protocol

from tamis.core.errors import import_extra
from tamis.results.columns import Column, Values, all_columns, choose_columns

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tamis.formats.streams import Destination


class RowSource(Protocol):
    def __len__(self) -> int: ...

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Values]]:
        """These columns of all rows, a few thousand rows at a time."""


class Table:
    """Rows of results, which pandas, Polars, PyArrow and DuckDB take as they are.

    Columns are gathered when they are read, so a table costs nothing until then.
    """

    def __init__(self, kind: str, source: RowSource, names: Sequence[str] = ()) -> None:
        self.kind, self.source = kind, source
        self.definitions = choose_columns(kind, names)

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.definitions]

    def select(self, *names: str | Sequence[str]) -> "Table":
        """A table of these columns, or with `select("+pvalue")` of these too."""
        flat = [name for item in names for name in ([item] if isinstance(item, str) else item)]
        adding = not flat or flat[0].startswith("+")
        return Table(self.kind, self.source, [*self.columns, *flat] if adding else flat)

    def batches(self) -> Iterator[list[Values]]:
        return self.source.batches(self.definitions)

    def __len__(self) -> int:
        return len(self.source)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> "NDArray[Any]":
        """Any column, shown or not, as a NumPy array. Unknown numbers are NaN."""
        import numpy as np

        if not isinstance(name, str):
            raise TypeError("index a table by one column's name; select() takes several")
        column = all_columns(self.kind).get(name)
        if column is None:
            raise KeyError(name)
        dtype = {"integer": np.int64, "real": np.float64, "boolean": bool}.get(column.type, object)
        parts = [
            np.asarray(values.to_list() if column.type == "text" else values.data, dtype)
            for [values] in self.source.batches([column])
        ]
        return np.concatenate([np.empty(0, dtype), *parts])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dictionary."""
        names = self.columns
        batches = (zip(*map(Values.to_list, batch), strict=True) for batch in self.batches())
        return (dict(zip(names, row, strict=True)) for row in chain.from_iterable(batches))

    def __arrow_c_schema__(self) -> object:
        from tamis.results.arrow import make_schema

        return make_schema(self.definitions).__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        from tamis.results.arrow import make_stream

        return make_stream(self.definitions, self.batches()).__arrow_c_stream__()

    def to_pandas(self) -> Any:
        pandas = import_extra("pandas", "pandas")
        if find_spec("pyarrow"):
            return self.to_arrow().to_pandas()
        return pandas.DataFrame({name: self[name] for name in self.columns})

    def to_polars(self) -> Any:
        return import_extra("polars", "polars").DataFrame(self)

    def to_arrow(self) -> Any:
        return import_extra("pyarrow", "parquet").table(self)

    def write(self, destination: "Destination", format: str | None = None) -> None:
        """Write `tsv`, `csv`, `jsonl`, `parquet`, or for domains `gff3`, `fasta` or `html`.

        Without a format, the destination's suffix names it.
        """
        from tamis.formats.tables import write_table

        write_table(self, destination, format)

    def __repr__(self) -> str:
        return f"<Table of {len(self)} {self.kind}: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        from tamis.plots.notebook import MAX_ROWS, table_html

        return table_html(self.definitions, list(islice(self, MAX_ROWS)), len(self), self.kind)
