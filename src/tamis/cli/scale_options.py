"""The flags that split a search: into shards, over a cluster, or over several attempts."""

import os
import re
import sys
from typing import Any

import click

from tamis.cli.search_options import Command, given, group
from tamis.formats.hits import format_of_suffix
from tamis.formats.streams import format_suffix

_OF_ONE_SHARD = ("output", "shard", "resume", "scheduler")


def _parse_shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"expected I/N with I from 1 to N, got {text!r}")
    return int(match[1]), int(match[2])


def scale_options(command: Command) -> Command:
    return group(
        click.option(
            "--shard",
            metavar="I/N",
            callback=_parse_shard,
            help="Search only part I of N of the sequences, and write a file for tamis merge.",
        ),
        click.option(
            "--scheduler", metavar="ADDRESS", help="Search on the workers of this Dask scheduler."
        ),
        click.option(
            "--resume",
            metavar="DIR",
            help="Keep progress in this folder, and go on from what an earlier run left there.",
        ),
    )(command)


def scale_keywords(flags: dict[str, Any]) -> dict[str, Any]:
    if flags.get("seed") == 0 and (given(flags, "shard") or given(flags, "resume")):
        raise click.UsageError("--seed 0 picks a new seed in each run, so the parts would not fit")
    if given(flags, "scheduler"):
        import logging

        logging.disable()  # Dask logs with tracebacks what we report in one line
    return {"client": flags.get("scheduler"), "resume": flags.get("resume")}


def chosen_shard(flags: dict[str, Any], n_outputs: int) -> tuple[int, int] | None:
    """Which shard to write, if any. An output named .shard is by default the only one."""
    output = flags["output"]
    named = "shard" in flags and format_suffix(output) == "shard" and not flags["format"]
    if not (shard := flags.get("shard") or (named and (1, 1))):
        return None
    if n_outputs > 1 or flags["format"] or format_of_suffix(output):
        raise click.UsageError(
            "a shard has no final E-values: write it with -o NAME.shard, "
            "and ask tamis merge for formats and tables"
        )
    if output == "-" and sys.stdout.isatty():
        raise click.UsageError("a shard is not text: write it with -o NAME.shard")
    return shard


def shard_notes(
    queries: str, targets: str, flags: dict[str, Any], inputs: list[str]
) -> dict[str, Any]:
    """What tamis merge needs to write the unsplit run's reports, and to spare its inputs."""
    kept = {name: flags[name] for name in flags if given(flags, name) and name not in _OF_ONE_SHARD}
    paths = [os.path.abspath(path) for path in inputs if path != "-"]
    return {"queries": queries, "targets": targets, "flags": kept, "inputs": paths}
