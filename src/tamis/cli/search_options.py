"""The flags of the search commands, with HMMER's names and meanings."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import click

from tamis.cli.options import cpu_option, output_option
from tamis.engine.options import SearchKeywords
from tamis.formats.hits import FORMATS, format_named

Command = TypeVar("Command", bound=Callable[..., Any])
_POSITIVE = click.FloatRange(min=0, min_open=True)


def _number(flag: str, help: str, kind: Any = _POSITIVE) -> Callable[[Command], Command]:
    return click.option(flag, flag.lstrip("-"), type=kind, metavar="X", help=help)


def switch(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, flag.lstrip("-"), is_flag=True, help=help)


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def format_option(*flags: str, of: str) -> Callable[[Command], Command]:
    help = f"Format of the {of}.  [default: by content]"
    return click.option(*flags, metavar="NAME", help=help)


alignment_option = click.option(
    "-A", "A", metavar="FILE", help="Also write the included domains as a Stockholm alignment."
)


class _FormatChoice(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(format_named(value) or value, param, ctx)


def output_options(command: Command) -> Command:
    return group(
        output_option,
        click.option(
            "--format",
            type=_FormatChoice(list(FORMATS)),
            help="Format of the main output.  [default: by the suffix of -o, or tsv]",
        ),
        click.option("--tblout", metavar="FILE", help="Also write HMMER's table of hits."),
        click.option("--domtblout", metavar="FILE", help="Also write HMMER's table of domains."),
        click.option("--pfamtblout", metavar="FILE", help="Also write both in Pfam's format."),
        switch("--acc", "Show accessions in place of names in the text report."),
        switch("--noali", "Leave alignments out of the text report."),
        switch("--notextw", "Do not limit the width of the text report."),
        click.option(
            "--textw", type=click.IntRange(min=120), metavar="N", help="Its width.  [default: 120]"
        ),
    )(command)


def threshold_options(command: Command) -> Command:
    return group(
        _number("-E", "Report hits up to this E-value.  [default: 10]"),
        _number("-T", "Report hits from this bit score instead.", click.FLOAT),
        _number("--domE", "Report domains up to this conditional E-value.  [default: 10]"),
        _number("--domT", "Report domains from this bit score instead.", click.FLOAT),
        _number("--incE", "Count hits as significant up to this E-value.  [default: 0.01]"),
        _number("--incT", "Count hits as significant from this bit score instead.", click.FLOAT),
        _number("--incdomE", "The same for domains.  [default: 0.01]"),
        _number("--incdomT", "The same for domains, by bit score.", click.FLOAT),
        _number("-Z", "Number of comparisons for E-values.  [default: the number of targets]"),
        _number("--domZ", "The same for conditional E-values.  [default: the hits reported]"),
    )(command)


def cutoff_options(command: Command) -> Command:
    return group(
        switch("--cut_ga", "Use each profile's gathering cutoffs for all thresholds."),
        switch("--cut_nc", "Use each profile's noise cutoffs."),
        switch("--cut_tc", "Use each profile's trusted cutoffs."),
    )(command)


def pipeline_options(command: Command) -> Command:
    p_value = click.FloatRange(min=0)
    return group(
        switch("--max", "Turn all filters off: slower, and a little more sensitive."),
        _number("--F1", "P-value threshold of the MSV filter.  [default: 0.02]", p_value),
        _number("--F2", "P-value threshold of the Viterbi filter.  [default: 1e-3]", p_value),
        _number("--F3", "P-value threshold of the Forward filter.  [default: 1e-5]", p_value),
        switch("--nobias", "Turn the composition filter off."),
        switch("--nonull2", "Do not correct scores for biased composition."),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**32 - 1),
            metavar="N",
            help="Seed for sampling envelopes; 0 picks one at random.  [default: 42]",
        ),
        cpu_option,
        click.option(
            "--block-size",
            type=click.IntRange(min=1),
            metavar="BYTES",
            help="Sequence text to read at a time; results do not depend on it.",
        ),
    )(command)


_CUTOFFS = ["cut_ga", "cut_nc", "cut_tc"]
_STRANDS = {"watson": "plus", "crick": "minus"}
_PAIRS = [("E", "T"), ("domE", "domT"), ("incE", "incT"), ("incdomE", "incdomT")]
_EXCLUSIVE = [
    *([*pair, *_CUTOFFS] for pair in _PAIRS),
    *(["max", other] for other in ("F1", "F2", "F3", "nobias")),
    *(["thresholds", other] for other in ("E", "T", "incE", "incT")),
    ["textw", "notextw"],
    ["watson", "crick"],
    ["unihit", "multihit"],
    ["dna", "rna"],
    *([name, "nobias", "max"] for name in ("B1", "B2", "B3")),
]


def given(flags: dict[str, Any], name: str) -> bool:
    return flags.get(name) is not None and flags[name] is not False


def search_keywords(flags: dict[str, Any]) -> SearchKeywords:
    for names in _EXCLUSIVE:
        clash = [("-" if len(name) == 1 else "--") + name for name in names if given(flags, name)]
        if len(clash) > 1:
            raise click.UsageError(f"{clash[0]} and {clash[1]} cannot be used together")
    keywords = {name: flags[name] for name in SearchKeywords.__annotations__ if given(flags, name)}
    keywords.update(bias_filter=not flags["nobias"], null2=not flags["nonull2"])
    keywords.update(("cutoff", name[4:]) for name in _CUTOFFS if given(flags, name))
    keywords.update(("strand", strand) for name, strand in _STRANDS.items() if given(flags, name))
    if given(flags, "unihit"):
        keywords["multihit"] = False
    if given(flags, "bgfile"):
        from tamis.formats.background import read_background

        keywords["background"] = read_background(flags["bgfile"])
    return cast(SearchKeywords, keywords)
