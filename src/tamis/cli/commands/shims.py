"""`tamis shims`: launchers that bear the names of HMMER's programs."""

import os
import shlex
import sys

import click

from tamis.cli.launchers.programs import HMMER2_PROGRAMS, PROGRAMS
from tamis.core.errors import InputError
from tamis.formats.streams import open_output

_START = b"#!/bin/sh\n# Written by `tamis shims`.\n"


@click.command()
@click.argument("folder", metavar="DIR")
def command(folder: str) -> None:
    """Write launchers named hmmsearch, hmmscan and so on into DIR.

    With DIR first on PATH, a pipeline that calls HMMER runs tamis. Only earlier launchers are
    replaced: if DIR has any other file of such a name, nothing is written.
    """
    paths = {name: os.path.join(folder, name) for name in [*PROGRAMS, *HMMER2_PROGRAMS]}
    for path in paths.values():
        if os.path.lexists(path) and not _is_launcher(path):
            raise InputError(f"{path} exists and is not a tamis launcher; choose another folder")
    os.makedirs(folder, exist_ok=True)
    for name, path in paths.items():
        with open_output(path) as file:
            file.write(_script(name))
        mode = os.stat(path).st_mode
        os.chmod(path, mode | (mode & 0o444) >> 2)
    setting = f'export PATH={shlex.quote(os.path.abspath(folder))}:"$PATH"'
    click.echo(f"Wrote {len(paths)} launchers. To use them: {setting}", err=True)


def _script(name: str) -> bytes:
    # A shell, since an interpreter line cannot hold a long path or one with spaces.
    # -P keeps the modules of the working directory out.
    code = f'from tamis.cli.launchers import launch; launch("{name}")'
    return _START + os.fsencode(f'exec {shlex.join([sys.executable, "-P", "-c", code])} "$@"\n')


def _is_launcher(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_START)) == _START
