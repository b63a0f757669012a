"""`tamis convert`: profiles or alignments from one format to another."""

from typing import BinaryIO

import click

from tamis.cli.options import cpu_option, output_option
from tamis.formats import detection, profiles
from tamis.formats.streams import Input, open_input, open_output

_REVISIONS = {f"3/{revision}": revision for revision in profiles.REVISIONS}


@click.command()
@click.argument("source")
@click.option("-a", "text", is_flag=True, help="Write HMMER3 text.  [default]")
@click.option("-b", "binary", is_flag=True, help="Write HMMER3 binary.  [default for .h3m]")
@click.option("-2", "hmmer2", is_flag=True, help="Write HMMER2 text.  [default for .hmm2]")
@click.option(
    "--outfmt",
    "--outformat",
    "--format",
    "out_format",
    metavar="NAME",
    help="For profiles, a HMMER3 revision from 3/a to 3/f. For alignments, one of "
    f"{', '.join(detection.ALIGNMENT_FORMATS)}.  [default: by the suffix of -o, or stockholm]",
)
@click.option("--informat", metavar="NAME", help="An alignment's format.  [default: by content]")
@output_option
@cpu_option
def command(
    source: str,
    text: bool,
    binary: bool,
    hmmer2: bool,
    out_format: str | None,
    informat: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Convert profiles, as hmmconvert does, or alignments."""
    chosen = [name for name, on in zip(profiles.FORMATS, (text, binary, hmmer2), strict=True) if on]
    if len(chosen) > 1 or (hmmer2 and out_format):
        raise click.UsageError("choose one of -a, -b and -2; --outfmt does not go with -2")
    revision = _REVISIONS.get(out_format or "3/f")
    if out_format in profiles.FORMATS and not chosen:
        chosen, revision = [str(out_format)], "f"
    pressed = profiles.current_pressed_file(source)

    with open_input(pressed or source) as stream, open_output(output, inputs=[source]) as file:
        wants_profiles = bool(chosen) or out_format in _REVISIONS
        if not wants_profiles and not profiles.detect(stream.head):
            _convert_alignments(stream, informat, file, output, out_format)
        elif revision is None or informat:
            raise click.UsageError("profiles take no --informat, and an --outfmt from 3/a to 3/f")
        else:
            format = profiles.output_format(output, *chosen)
            read = (
                profiles.read_profiles(source) if pressed else profiles.read_stream(stream, threads)
            )
            profiles.write_profiles(read, file, format, revision=revision)


def _convert_alignments(
    stream: Input, in_format: str | None, file: BinaryIO, output: str, out_format: str | None
) -> None:
    from tamis.formats import alignments  # imports NumPy

    read = alignments.read_stream(stream, in_format)
    alignments.write_alignments(read, file, alignments.output_format(output, out_format))
