"""Tables of results as Parquet, unrounded."""

import io
from collections.abc import Sequence
from typing import Any, BinaryIO

from tamis.core.errors import import_extra
from tamis.formats.hit_writer import Run
from tamis.formats.tables import TableWriter
from tamis.results.arrow import make_schema, make_stream
from tamis.results.columns import Column
from tamis.results.table import Table

ROW_GROUP_SIZE = 100_000


class ParquetWriter(TableWriter):
    def __init__(self, file: BinaryIO, run: Run) -> None:
        super().__init__(file, run)
        self._arrow = import_extra("pyarrow", "parquet")
        self._parquet = import_extra("pyarrow.parquet", "parquet")
        self._waiting: list[Any] = []
        self._n_waiting = 0
        # PyArrow ends its file even when a run fails, and a partial table must not look whole.
        self._encoded = io.BytesIO()

    def start(self, columns: Sequence[Column]) -> None:
        schema = self._arrow.schema(make_schema(columns))
        self._writer = self._parquet.ParquetWriter(self._encoded, schema, compression="zstd")

    def write_rows(self, table: Table) -> None:
        for batch in table.batches():
            rows = self._arrow.table(make_stream(table.definitions, [batch]))
            self._waiting.append(rows)
            self._n_waiting += len(rows)
            while self._n_waiting >= ROW_GROUP_SIZE:
                self._write_group()

    def finish(self) -> None:
        super().finish()
        if self._n_waiting:
            self._write_group()
        self._writer.close()
        self._pass_on()

    def _write_group(self) -> None:
        """The file's bytes must not depend on the batches in which its rows came."""
        rows = self._arrow.concat_tables(self._waiting)
        self._writer.write_table(rows[:ROW_GROUP_SIZE].combine_chunks())
        rest = rows[ROW_GROUP_SIZE:]
        self._waiting, self._n_waiting = [rest], len(rest)
        self._pass_on()

    def _pass_on(self) -> None:
        self.file.write(self._encoded.getvalue())
        self._encoded.seek(0)
        self._encoded.truncate()
