"""Our own tables of results: TSV, CSV and JSON Lines here, and what the other formats share."""

from collections.abc import Sequence
from typing import BinaryIO, ClassVar

from tamis.core.errors import InputError
from tamis.engine.hits import Hits
from tamis.formats._table_text import format_rows
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.hits import choose_format, writer_class
from tamis.formats.streams import Destination, open_output
from tamis.results.columns import Column, Values
from tamis.results.sources import StoredRows, make_table
from tamis.results.table import Table


class TableWriter(HitWriter):
    """Writes the table and the columns that the `Run` names."""

    only_domains: ClassVar[bool] = False

    def __init__(self, file: BinaryIO, run: Run) -> None:
        super().__init__(file, run)
        if self.only_domains and run.table != "domains":
            raise InputError(f"{run.table} can be written as tsv, csv, jsonl or parquet")
        self._empty = Table(run.table, StoredRows([], 0), run.columns)
        self._started = False

    def write(self, hits: Hits) -> None:
        self.write_table(make_table(hits, self.run.table, self.run.columns))

    def write_table(self, table: Table) -> None:
        if not self._started:
            self._started = True
            self.start(table.definitions)
        self.write_rows(table)

    def finish(self) -> None:
        if not self._started:
            self.write_table(self._empty)

    def start(self, columns: Sequence[Column]) -> None:
        pass

    def write_rows(self, table: Table) -> None:
        raise NotImplementedError


class TextWriter(TableWriter):
    style: ClassVar[str]

    def start(self, columns: Sequence[Column]) -> None:
        if self.style != "jsonl":
            titles = [Column(column.name, "text") for column in columns]
            names = [Values.of(title, [title.name]) for title in titles]
            self.file.write(format_rows(titles, names, self.style))

    def write_rows(self, table: Table) -> None:
        for batch in table.batches():
            # TSV alone passes names on byte for byte, whatever their encoding.
            values = batch if self.style == "tsv" else list(map(Values.as_utf8, batch))
            self.file.write(format_rows(table.definitions, values, self.style))


class TsvWriter(TextWriter):
    style = "tsv"


class CsvWriter(TextWriter):
    style = "csv"


class JsonLinesWriter(TextWriter):
    style = "jsonl"


def write_table(table: Table, destination: Destination, format: str | None = None) -> None:
    format = choose_format(destination, format)
    kind = writer_class(format)
    if not issubclass(kind, TableWriter):
        raise InputError(f"the format {format} is written from hits, not from a table")
    with open_output(destination) as file:
        writer = kind(file, Run(by_sequence=False, table=table.kind))
        writer.write_table(table)
        writer.finish()
