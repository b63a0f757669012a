"""`tamis fetch`: profiles out of a library, by name or accession."""

import click

from tamis.cli.options import output_option
from tamis.core.text import to_bytes
from tamis.formats import ssi
from tamis.formats.library import fetch_profiles, write_index
from tamis.formats.profiles import FORMATS, output_format, write_profiles
from tamis.formats.streams import open_output, read_text


@click.command()
@click.argument("library")
@click.argument("key", required=False)
@click.option("-f", "has_key_file", is_flag=True, help="KEY is a file with one key on each line.")
@output_option
@click.option(
    "--format", type=click.Choice(FORMATS), help="[default: by the suffix of -o, else hmmer3]"
)
@click.option("-O", "is_named_by_key", is_flag=True, help="Write to a file named KEY.")
@click.option("--index", is_flag=True, help="Only write LIBRARY.ssi, which speeds up fetching.")
def command(
    library: str,
    key: str | None,
    has_key_file: bool,
    output: str,
    format: str | None,
    is_named_by_key: bool,
    index: bool,
) -> None:
    """Fetch the profile whose name or accession is KEY, as hmmfetch does."""
    if index:
        if key or has_key_file or is_named_by_key or output != "-":
            raise click.UsageError("--index takes a library and nothing else")
        entries = write_index(library, threads=None)
        click.echo(f"Working...    done.\nIndexed {ssi.describe(entries)}.")
        click.echo(to_bytes(f"SSI index written to file {library}.ssi"))
        return
    if key is None:
        raise click.UsageError("Missing argument 'KEY'.")
    if is_named_by_key and (has_key_file or output != "-"):
        raise click.UsageError("-O does not go with -f or -o")
    if has_key_file and library == key == "-":
        raise click.UsageError("only one of LIBRARY and KEY can be standard input")

    keys = [key]
    if has_key_file:
        lines = (line.split() for line in read_text(key).splitlines())
        keys = [words[0] for words in lines if words and not words[0].startswith("#")]
    output = key if is_named_by_key else output
    with open_output(output, inputs=[library, key] if has_key_file else [library]) as file:
        profiles = list(fetch_profiles(library, keys))
        # A HMMER2 profile stays one unless asked, since its cutoffs would not hold after that.
        chosen = output_format(output, format)
        stays = not format and chosen == "hmmer3" and any(profile.hmmer2 for profile in profiles)
        write_profiles(profiles, file, "hmmer2" if stays else chosen)
    if output != "-":
        report = f"{len(profiles)} HMMs" if has_key_file else f"HMM {key}"
        click.echo(to_bytes("\n" * (1 if has_key_file else 2) + f"Retrieved {report}."))
