"""`tamis msa`: align many sequences."""

import os
from contextlib import ExitStack
from typing import Any, BinaryIO

import click

from tamis.cli.alphabet_options import alphabet_options
from tamis.cli.options import FileName, cpu_option, output_option


@click.command("msa")
@click.argument("sequences", type=FileName)
@output_option
@click.option(
    "--format",
    "--outformat",
    "format",
    metavar="NAME",
    help="afa, stockholm, clustal, phylip, msf …  [default: by suffix of -o, or afa]",
)
@click.option("--fast", is_flag=True, help="Trade a little accuracy for speed.")
@click.option(
    "--add", "add_to", metavar="ALIGNMENT", help="Put SEQUENCES into this existing alignment."
)
@click.option("--guide-tree", metavar="FILE", help="Write the guide tree here, as Newick.")
@click.option(
    "--method",
    type=click.Choice(["progressive", "spanning-tree"]),
    default="progressive",
    show_default=True,
    help="spanning-tree is the textbook construction of Feng and Doolittle.",
)
@click.option(
    "--mode",
    default="global",
    metavar="NAME",
    help="Spanning tree: align pairs in global, local or semi-global mode.  [default: global]",
)
@click.option("--scores", metavar="FILE", help="Spanning tree: write all pair scores here.")
@click.option("--order", metavar="FILE", help="Spanning tree: write the order of joining here.")
@click.option("--matrix", metavar="NAME|FILE", help="BLOSUM45, PAM250 … or a file.")
@click.option("--match", type=float, help="With --mismatch, in place of a matrix.")
@click.option("--mismatch", type=float, help="The score of unequal symbols, such as -3.")
@click.option("--gap-open", type=float, help="The cost of a gap's first position.")
@click.option("--gap-extend", type=float, help="The cost of each further position.")
@alphabet_options
@click.option("--tokens", is_flag=True, help="Sequences are of words, as FASTA or one a line.")
@click.option("--gap-token", default="-", metavar="WORD", help="A gap among tokens.  [default: -]")
@cpu_option
def command(
    sequences: str,
    output: str,
    format: str | None,
    add_to: str | None,
    guide_tree: str | None,
    scores: str | None,
    order: str | None,
    matrix: str | None,
    match: float | None,
    mismatch: float | None,
    tokens: bool,
    gap_token: str,
    **options: Any,
) -> None:
    """Align protein, nucleotide or token SEQUENCES to each other.

    Rows come out in input order, after those of the alignment given to --add.
    """
    from tamis.api.msa import msa
    from tamis.core.alignment import TokenAlignment
    from tamis.core.text import to_bytes
    from tamis.formats import spanning_tree_tables, token_rows
    from tamis.formats.alignments import output_format, write_alignments
    from tamis.formats.detection import format_of_suffix
    from tamis.formats.streams import format_suffix, open_output

    format = output_format(output, format or format_of_suffix(format_suffix(output)) or "afa")
    paths = [os.path.realpath(path) for path in (output, guide_tree, scores, order) if path]
    if len(set(paths)) < len(paths):
        raise click.UsageError("two outputs would go to the same place")
    if (match is None) != (mismatch is None) or (matrix and match is not None):
        raise click.UsageError("give either --matrix, or both --match and --mismatch")
    if (scores or order) and options["method"] != "spanning-tree":
        raise click.UsageError("--scores and --order need --method spanning-tree")
    if guide_tree and add_to:
        raise click.UsageError("--add uses no guide tree")
    if tokens and format != "afa":
        raise click.UsageError(f"tokens are written as FASTA, not as {format}")
    options["matrix"] = matrix if match is None else (match, mismatch)

    with ExitStack() as stack:

        def opened(path: str) -> BinaryIO:
            return stack.enter_context(open_output(path, inputs=[sequences, add_to, matrix]))

        file = opened(output)
        tree_file, scores_file, order_file = (p and opened(p) for p in (guide_tree, scores, order))
        if tokens:
            rows = token_rows.read_token_rows(sequences)
            token_rows.check_gap(gap_token, rows)
            existing = token_rows.read_token_alignment(add_to, gap_token) if add_to else None
            found = msa(rows, add_to=existing, details=True, **options)
        else:
            found = msa(sequences, add_to=add_to, details=True, **options)
        if isinstance(found.alignment, TokenAlignment):
            token_rows.write_token_alignment(found.alignment, file, gap_token)
        else:
            write_alignments(found.alignment, file, format)
        names = found.alignment.names
        if tree_file:
            tree_file.write(to_bytes(found.newick()))
        if scores_file and found.scores is not None:
            spanning_tree_tables.write_scores(names, found.scores, scores_file)
        if order_file and found.scores is not None and found.edges is not None:
            spanning_tree_tables.write_order(names, found.scores, found.edges, order_file)
