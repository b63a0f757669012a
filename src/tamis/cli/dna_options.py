"""The flags of searches in nucleotide targets, with nhmmer's names and meanings."""

from typing import Any

import click

from tamis.cli.search_options import Command, group, switch


def _value(flag: str, kind: Any, help: str) -> Any:
    metavar = {click.INT: "N", click.FLOAT: "X"}.get(kind, "FILE")
    name = flag.lstrip("-").replace("-", "_")
    return click.option(flag, name, type=kind, metavar=metavar, help=help)


def strand_options(command: Command) -> Command:
    return group(
        switch("--watson", "Search only the plus strand of nucleotide sequences."),
        switch("--crick", "Search only the minus strand."),
    )(command)


def long_target_outputs(command: Command) -> Command:
    return group(
        _value("--dfamtblout", str, "Nucleotide profiles: also write Dfam's table of hits."),
        _value("--aliscoresout", str, "Also write the score of each alignment column."),
    )(command)


def long_target_options(command: Command) -> Command:
    return group(
        long_target_outputs,
        _value("--w_length", click.INT, "Greatest expected length of a hit.  [default: MAXL]"),
        _value("--w_beta", click.FLOAT, "Or the share of a profile's sequences that are longer."),
        _value("--block_length", click.INT, "Residues in a chunk.  [default: 262144]"),
        _value("--B1", click.INT, "Residues of bias charged to the MSV filter.  [default: 110]"),
        _value("--B2", click.INT, "The same for Viterbi.  [default: 240]"),
        _value("--B3", click.INT, "The same for Forward.  [default: 1000]"),
        _value("--bgfile", str, "Background frequencies of the four bases."),
    )(command)


def nucleotide_options(command: Command) -> Command:
    return group(
        click.option(
            "--translate",
            type=int,
            metavar="[TABLE]",
            help="Search the six reading frames of nucleotide sequences with protein profiles, "
            "in this genetic code of NCBI's.  [default: 1]",
        ),
        _value("--min-orf", click.INT, "Least length of a reading frame in codons.  [default: 20]"),
        strand_options,
        click.option(
            "--per-sequence",
            is_flag=True,
            help="Treat nucleotide profiles like protein ones: whole sequences, on one strand.",
        ),
        long_target_options,
    )(command)


class TranslatingCommand(click.Command):
    """The word after --translate is its table only if it is a number; click would take a path."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [
            "--translate=1" if word == "--translate" and not following.isdecimal() else word
            for word, following in zip(args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, words)
