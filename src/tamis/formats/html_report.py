"""Domains as the HTML report."""

from collections.abc import Sequence

from tamis.core.errors import InputError
from tamis.engine.hits import Hits
from tamis.formats._table_text import format_rows
from tamis.formats.tables import TableWriter
from tamis.results.columns import Column, Values
from tamis.results.table import Table

MAX_DOMAINS = 1_000_000
"""A browser cannot hold many more."""
_ROWS_PER_ELEMENT = 8192
_NEEDED = ("sequence", "sequence_length", "profile", "domain_score", "ali_from", "ali_to")


class ReportWriter(TableWriter):
    needs_alignments = True
    only_domains = True
    _n_rows = 0

    def write(self, hits: Hits) -> None:
        self.write_table(hits.table("domains", ["+sequence_index", *self.run.columns]))

    def start(self, columns: Sequence[Column]) -> None:
        from tamis.plots.report import page_halves

        names = [column.name for column in columns]
        if missing := [name for name in _NEEDED if name not in names]:
            raise InputError(f"a report needs a table of domains with {', '.join(missing)}")
        files = [name for name in (self.run.query_file, self.run.target_file) if name != "-"]
        opening, self._closing = page_halves(self.run.title or " in ".join(files), columns)
        self._waiting: list[bytes] = []
        self.emit(opening)

    def write_rows(self, table: Table) -> None:
        self._n_rows += len(table)
        if self._n_rows > MAX_DOMAINS:
            raise InputError(f"a report holds at most {MAX_DOMAINS:,} domains; filter them first")
        for batch in table.batches():
            in_utf8 = list(map(Values.as_utf8, batch))
            self._waiting += format_rows(table.definitions, in_utf8, "tsv").splitlines(True)
            while len(self._waiting) >= _ROWS_PER_ELEMENT:
                self._write_element()

    def _write_element(self) -> None:
        """The page's bytes must not depend on the batches in which its rows came."""
        from tamis.plots.report import data_element

        self.file.write(data_element(b"".join(self._waiting[:_ROWS_PER_ELEMENT])))
        del self._waiting[:_ROWS_PER_ELEMENT]

    def finish(self) -> None:
        super().finish()
        if self._waiting:
            self._write_element()
        self.emit(self._closing)
