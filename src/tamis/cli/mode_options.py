"""The flags that choose an alignment mode."""

from typing import get_args

import click

from tamis.cli.search_options import Command, group, switch
from tamis.engine.options import Mode


def mode_options(command: Command) -> Command:
    return group(
        click.option(
            "--mode",
            type=click.Choice(get_args(Mode), case_sensitive=False),
            help="Align any part of the profile (local, the default), all of it (glocal), all of "
            "it to the whole sequence (global), or as HMMER2 does.",
        ),
        switch("--unihit", "Find at most one domain in a sequence."),
        switch("--multihit", "Find any number.  [default in searches that are not global]"),
    )(command)
