"""`tamis align`: hmmalign."""

import click

from tamis.cli.alphabet_options import alphabet_options
from tamis.cli.mode_options import mode_option
from tamis.cli.options import FileName, cpu_option, output_option
from tamis.cli.progress import progress_bar
from tamis.core.alphabet import Alphabet
from tamis.core.errors import FormatError
from tamis.engine.options import Mode
from tamis.formats.profiles import read_profile
from tamis.formats.streams import open_output, source_name


@click.command()
@click.argument("profile_path", metavar="PROFILE")
@click.argument("sequences_path", metavar="SEQUENCES", type=FileName)
@output_option
@mode_option
@click.option(
    "--multihit/--unihit", help="A row for each domain, or for each sequence.  [default: --unihit]"
)
@click.option("--mapali", metavar="FILE", help="Include the alignment that PROFILE was built from.")
@click.option("--trim", is_flag=True, help="Drop the residues before and after the aligned domain.")
@alphabet_options
@click.option("--informat", metavar="FORMAT", help="The sequences' format.  [default: by content]")
@click.option(
    "--outformat",
    metavar="FORMAT",
    help="stockholm, pfam, afa, a2m, a3m, psiblast, clustal, phylip, selex or msf.  "
    "[default: by the suffix of -o, else stockholm]",
)
@cpu_option
def command(
    profile_path: str,
    sequences_path: str,
    output: str,
    mode: Mode | None,
    multihit: bool,
    mapali: str | None,
    trim: bool,
    alphabet: Alphabet | None,
    informat: str | None,
    outformat: str | None,
    threads: int | None,
) -> None:
    """Align sequences to a profile, each by its best domain."""
    from tamis.api.align import align
    from tamis.formats.alignments import output_format, write_alignments

    inputs = [profile_path, sequences_path, mapali]
    if inputs.count("-") > 1:
        raise click.UsageError("only one input can be standard input")
    outformat = output_format(output, outformat)
    with open_output(output, inputs=inputs) as file:
        profile = read_profile(profile_path)
        if alphabet and alphabet.is_nucleic != profile.alphabet.is_nucleic:
            cause = f"the profile is {profile.alphabet.name}, not {alphabet.name}"
            raise FormatError(source_name(profile_path), cause)
        with progress_bar("sequences") as progress:
            alignment = align(
                profile,
                sequences_path,
                mode=mode or "local",
                multihit=multihit,
                trim=trim,
                mapali=mapali,
                format=informat,
                threads=threads,
                progress=progress,
            )
        write_alignments(alignment, file, outformat)
