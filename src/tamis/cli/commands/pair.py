"""`tamis pair`: align sequences two by two."""

from typing import Any

import click

from tamis.cli.options import cpu_option, output_option

_FORMAT_OF_SUFFIX = {"tsv": "tsv", "afa": "fasta", "fa": "fasta", "fasta": "fasta"}


@click.command("pair")
@click.argument("a")
@click.argument("b", required=False)
@click.option(
    "--mode",
    default="local",
    metavar="NAME",
    help="local, global, or semi-global (gaps at the ends are free).  [default: local]",
)
@click.option(
    "--matrix",
    metavar="NAME|FILE",
    help="BLOSUM45, PAM250 … or a file.  [default: BLOSUM62; NUC.4.4 for nucleotides]",
)
@click.option("--match", type=float, help="With --mismatch, in place of a matrix.")
@click.option("--mismatch", type=float, help="The score of unequal letters, such as -3.")
@click.option(
    "--gap-open",
    type=float,
    help="The cost of a gap's first position.  [default: 11; nucleotides 16; tokens 3]",
)
@click.option(
    "--gap-extend",
    type=float,
    help="The cost of each further position.  [default: 1; nucleotides 4; at most --gap-open]",
)
@click.option(
    "--tokens",
    is_flag=True,
    help="Sequences are of words, as FASTA or one a line.  [default scores: 2 and -1]",
)
@click.option("--min-score", type=float, help="Report only the pairs that score at least this.")
@output_option
@click.option(
    "--format",
    type=click.Choice(["text", "tsv", "fasta", "scores"]),
    help="scores is a table without alignments, and fastest.  [default: by suffix of -o, or text]",
)
@cpu_option
def command(
    a: str,
    b: str | None,
    matrix: str | None,
    match: float | None,
    mismatch: float | None,
    output: str,
    format: str | None,
    **options: Any,
) -> None:
    """Align each sequence of A with each of B or, without B, those of A with each other.

    A and B are sequence files, or sequences in capital letters.
    """
    from tamis.api.pair import Comparison
    from tamis.formats.pairs import write_pairs, write_scores
    from tamis.formats.streams import format_suffix, open_output

    if (match is None) != (mismatch is None) or (matrix and match is not None):
        raise click.UsageError("give either --matrix, or both --match and --mismatch")
    if [a, b].count("-") > 1:
        raise click.UsageError("only one of A and B can be standard input")
    format = format or _FORMAT_OF_SUFFIX.get(format_suffix(output), "text")
    with open_output(output, inputs=[a, b, matrix]) as file:
        comparison = Comparison(
            a, b, matrix=matrix if match is None else (match, mismatch), **options
        )
        if format == "scores":
            write_scores(comparison.scores(), file)
        else:
            write_pairs(comparison.alignments(), file, format)
