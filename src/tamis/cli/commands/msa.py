"""`tamis msa`: align many sequences."""

import click

from tamis.cli.options import cpu_option, output_option


@click.command("msa")
@click.argument("sequences")
@output_option
@click.option(
    "--format",
    "--outformat",
    "format",
    metavar="NAME",
    help="afa, stockholm, clustal, a2m, phylip …  [default: by the suffix of -o, else afa]",
)
@click.option("--fast", is_flag=True, help="Trade a little accuracy for speed.")
@click.option("--add", "add_to", metavar="ALIGNMENT", help="Put SEQUENCES into this alignment.")
@click.option("--guide-tree", metavar="FILE", help="Write the guide tree here, as Newick.")
@cpu_option
def command(
    sequences: str,
    output: str,
    format: str | None,
    fast: bool,
    add_to: str | None,
    guide_tree: str | None,
    threads: int | None,
) -> None:
    """Align protein or nucleotide SEQUENCES to each other."""
    from tamis.api.msa import msa
    from tamis.formats.alignments import output_format, write_alignments
    from tamis.formats.detection import format_of_suffix
    from tamis.formats.streams import format_suffix, open_output

    format = output_format(output, format or format_of_suffix(format_suffix(output)) or "afa")
    with open_output(output, inputs=[sequences, add_to]) as file:
        alignment = msa(sequences, fast=fast, add_to=add_to, guide_tree=guide_tree, threads=threads)
        write_alignments(alignment, file, format)
