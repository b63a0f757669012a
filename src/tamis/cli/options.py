"""Options that many commands share."""

import click

HMMER_THREADS = 2
"""The default of HMMER's --cpu, and so of the launchers'."""


class FileName(str):
    """An argument that names a file, even if it could be read as residues."""

    def __fspath__(self) -> str:
        return str(self)


cpu_option = click.option(
    "--cpu",
    "threads",
    type=click.IntRange(min=0),
    metavar="N",
    help="Threads; 0 and 1 both mean one.  [default: all available CPUs]",
)
output_option = click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="Write here instead of standard output; .gz, .bz2, .xz and .zst compress.",
)
