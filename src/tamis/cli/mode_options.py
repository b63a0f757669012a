"""The flags that choose an alignment mode, and the one that shows its scores."""

from typing import get_args

import click

from tamis.cli.search_options import Command, group, switch
from tamis.engine.options import Mode

MODES = click.Choice(get_args(Mode), case_sensitive=False)

mode_option = click.option(
    "--mode",
    type=MODES,
    help="Align any part of the profile (local, the default), all of it (glocal), all of it to the "
    "whole sequence (global), or as HMMER2 does.",
)
histogram_option = click.option(
    "--histogram",
    "--histfile",
    metavar="FILE",
    help="Write observed and expected scores, as text or as .svg, .png or .pdf.",
)


def mode_options(command: Command) -> Command:
    return group(
        mode_option,
        switch("--unihit", "Find at most one domain in a sequence."),
        switch("--multihit", "Find any number.  [default, unless the mode is global]"),
        histogram_option,
    )(command)
