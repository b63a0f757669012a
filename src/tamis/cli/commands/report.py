import os

import click

from tamis.cli.options import output_option
from tamis.core.errors import FormatError, InputError
from tamis.formats.hit_writer import Run
from tamis.formats.html_report import ReportWriter
from tamis.formats.streams import open_output, source_name
from tamis.formats.table_reader import read_table


@click.command("report")
@click.argument("table")
@output_option
@click.option("--title", metavar="TEXT", help="The page's heading.  [default: the table's name]")
def command(table: str, output: str, title: str | None) -> None:
    """Make one self-contained HTML page of a search's results.

    TABLE is a table of domains from search or scan: TSV, CSV, JSON Lines or Parquet, or HMMER's
    --domtblout. The page has a sortable table, domain diagrams, the score histogram, and the
    alignments if the search was run with --alignments.
    """
    name = source_name(table)
    with open_output(output, inputs=[table]) as file:
        domains = read_table(table)
        writer = ReportWriter(file, Run(by_sequence=False, title=title or os.path.basename(name)))
        try:
            writer.write_table(domains)
        except InputError as error:
            raise FormatError(name, str(error)) from None
        writer.finish()
