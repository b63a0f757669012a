"""`tamis calibrate`: fit the statistics of an alignment mode."""

import os
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import click

from tamis.api.calibrate import Calibrated, Calibrator
from tamis.cli.histograms import histogram_output
from tamis.cli.mode_options import MODES, histogram_option
from tamis.cli.options import cpu_option
from tamis.cli.progress import progress_bar
from tamis.core.errors import InputError, TamisWarning
from tamis.core.threads import ordered_map
from tamis.formats import profile_statistics, profiles
from tamis.formats.spool import rereadable
from tamis.formats.streams import open_input, open_output
from tamis.plan7.options import DEFAULT_SEED


@click.command()
@click.argument("library", metavar="PROFILES")
@click.option("-o", "--output", metavar="FILE", help="Write here, and leave PROFILES as it is.")
@click.option(
    "--mode", type=MODES, help="The mode to fit.  [default: glocal, or hmmer2 for a HMMER2 file]"
)
@click.option(
    "--multihit/--unihit",
    default=None,
    help="As the search will be.  [default: --multihit, unless the mode is global]",
)
@click.option(
    "-N",
    "--num",
    "count",
    type=int,
    metavar="N",
    help="Random sequences at each length.  [default: 200; 5000 in all in hmmer2 mode]",
)
@click.option(
    "-L",
    "--length",
    "--mean",
    type=int,
    metavar="N",
    help="Their greatest length.  [default: three times the profile's, and at least 400; in hmmer2 "
    "mode the mean, 325]",
)
@click.option(
    "--sd",
    "length_sd",
    type=float,
    metavar="X",
    help="Its deviation in hmmer2 mode.  [default: 200]",
)
@click.option("--fixed", type=int, metavar="N", help="The same as --length, with no deviation.")
@click.option(
    "--seed", type=int, default=DEFAULT_SEED, metavar="N", help="0 picks one.  [default: 42]"
)
@histogram_option
@cpu_option
def command(**flags: Any) -> None:
    """Fit profiles' score statistics on random sequences, and store them in the file.

    A glocal or global search calibrates any profile that needs it, so this only saves it the time.
    Profiles that lack the STATS lines of a local search get those too.
    """
    calibrate_file(**flags)


def calibrate_file(
    library: str,
    output: str | None,
    histogram: str | None,
    threads: int | None,
    fixed: int | None,
    on_each: Callable[[Calibrated], None] | None = None,
    **options: Any,
) -> None:
    if fixed is not None and (options["length"], options["length_sd"]) != (None, None):
        raise click.UsageError("--fixed does not go with another length or a deviation")
    with ExitStack() as stack:
        output = output or _in_place(library)
        source = stack.enter_context(rereadable(library))
        if histogram and os.path.realpath(histogram) == os.path.realpath(output):
            raise click.UsageError("two outputs name the same file")
        file = stack.enter_context(open_output(output))
        with open_input(source()) as stream:
            format = profiles.detect(stream.head)
            read = list(profiles.read_stream(stream, threads, calibrated=False))
        if format == "hmmer2" and options["mode"] == "local":
            raise InputError(f"{stream.name}: a HMMER2 file has no place for local statistics")
        if fixed is not None:
            is_varied = options["mode"] == "hmmer2" or (format == "hmmer2" and not options["mode"])
            options.update(length=fixed, length_sd=0 if is_varied else None)
        calibrator = Calibrator(**options)
        if histogram:
            write = stack.enter_context(histogram_output(histogram, len(read), [library]))

        progress = stack.enter_context(progress_bar("profiles", len(read)))
        calibrated, histograms = [], []
        for result in ordered_map(calibrator, read, threads):
            calibrated.append(result.profile)
            if histogram:
                histograms.append(result.histogram())
            if on_each:
                on_each(result)
            if progress:
                progress(1)
        if format == "binary":
            profiles.write_profiles(calibrated, file, format)
        else:
            with open_input(source()) as stream:
                profile_statistics.rewrite(stream, zip(read, calibrated, strict=True), file)
        if histogram:
            write(histograms)
    if os.path.exists(index := f"{output}.ssi"):
        warnings.warn(f"{index} is now out of date; make it again", TamisWarning, stacklevel=1)


def _in_place(library: str) -> str:
    if library != "-" and os.path.exists(library) and not os.path.isfile(library):
        raise click.UsageError(f"{library} cannot be rewritten; name an output with -o")
    if library.endswith(".h3m") and os.path.exists(library.removesuffix("h3m") + "h3i"):
        raise InputError(
            f"{library} is part of a pressed library, whose other files would no longer fit it; "
            "calibrate the text and press it again, or name an output with -o"
        )
    return library
