"""`tamis index`: press a library."""

import os

import click

from tamis.cli.options import cpu_option
from tamis.core.errors import InputError
from tamis.core.text import to_bytes
from tamis.formats import ssi

_REPORT = """\
Working...    done.
Pressed and indexed {contents}.
Models pressed into binary file:   {library}.h3m
SSI index for binary model file:   {library}.h3i
Profiles (MSV part) pressed into:  {library}.h3f
Profiles (remainder) pressed into: {library}.h3p"""


@click.command()
@click.argument("library")
@click.option("-f", "--force", is_flag=True, help="Replace pressed files that exist.")
@cpu_option
def command(library: str, force: bool, threads: int | None) -> None:
    """Write LIBRARY.h3m, .h3i, .h3f and .h3p, as hmmpress does.

    tamis never needs them, but loads a pressed library faster. It ignores files that are older
    than LIBRARY.
    """
    from tamis.formats.pressed import SUFFIXES, press  # imports NumPy

    for suffix in SUFFIXES:
        if not force and os.path.lexists(library + suffix):
            raise InputError(f"{library}{suffix} exists; -f replaces the pressed files")
    contents = ssi.describe(press(library, threads=threads))
    click.echo(to_bytes(_REPORT.format(contents=contents, library=library)))
