"""`tamis similar`: phmmer and jackhmmer."""

import os
from contextlib import ExitStack
from typing import Any, BinaryIO

import click

from tamis.api.similar import SimilarSearch, joined
from tamis.cli import build_options
from tamis.cli.alphabet_options import alphabet_options
from tamis.cli.build_options import CALIBRATION, MATRIX, GivenFlags
from tamis.cli.dna_options import TranslatingCommand, nucleotide_options
from tamis.cli.options import FileName
from tamis.cli.progress import progress_bar
from tamis.cli.result_options import profile_threshold_options, result_options
from tamis.cli.search_options import (
    alignment_option,
    format_option,
    given,
    output_options,
    pipeline_options,
    threshold_options,
)
from tamis.cli.searching import open_reports
from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError
from tamis.engine.rounds import Round
from tamis.formats import hmmer3
from tamis.formats.hit_writer import Run
from tamis.formats.hits import choose_format
from tamis.formats.streams import open_output

_LATER_ROUNDS = (
    *build_options.FRAGMENTS,
    *(flag for flag in build_options.WEIGHTING if flag.name != "--wgiven"),
    *build_options.EFFECTIVE_NUMBER,
    *build_options.PRIORS,
)


@click.command("similar", cls=TranslatingCommand)
@click.argument("queries", type=FileName)
@click.argument("sequences", type=FileName)
@click.option(
    "-N",
    "--rounds",
    type=click.IntRange(min=1),
    metavar="N",
    help="Search up to N times, each with a profile of the hits that the last one included.",
)
@output_options
@alignment_option
@click.option("--chkhmm", metavar="PREFIX", help="Save each round's profiles as PREFIX-N.hmm.")
@click.option("--chkali", metavar="PREFIX", help="Save each round's alignments as PREFIX-N.sto.")
@threshold_options
@profile_threshold_options
@result_options
@pipeline_options
@format_option("--qformat", of="queries")
@format_option("--tformat", of="sequences")
@alphabet_options
@build_options.build_flags(*MATRIX, *_LATER_ROUNDS, *CALIBRATION)
@nucleotide_options
def command(
    queries: str, sequences: str, alphabet: Alphabet | None, build_flags: GivenFlags, **flags: Any
) -> None:
    """Search a sequence database with sequences.

    As phmmer does, or nhmmer for nucleotides. With -N, as jackhmmer does: hits are then included
    up to an E-value of 0.001, and tables and -A show each query's last round.
    Either file may be compressed, or - for standard input.
    """
    rounds = flags["rounds"]
    needing_rounds = [f"--{name}" for name in ("chkhmm", "chkali") if flags[name]]
    needing_rounds += [flag.name for flag in _LATER_ROUNDS if flag in build_flags]
    if needing_rounds and not rounds:
        raise click.UsageError(f"{needing_rounds[0]} works only with -N")
    flags |= build_flags.by_name()

    with open_reports(queries, sequences, flags) as reports:
        search = SimilarSearch(
            queries,
            rounds=rounds,
            build=build_flags.options(),
            alphabet=alphabet,
            format=flags["qformat"],
            threads=flags["threads"],
            **reports.keywords,
        )
        program = "jackhmmer" if rounds else "nhmmer" if search.options.long_targets else "phmmer"
        run = reports.begin(program, search.options)
        checkpoints = _Checkpoints(flags["chkhmm"], flags["chkali"], run, reports.inputs)
        with progress_bar("sequences") as progress:
            batches = search.batches(
                sequences,
                format=flags["tformat"],
                block_bytes=flags["block_size"],
                progress=progress,
                on_round=checkpoints.save,
            )
            for hits in [joined(list(batches))] if _needs_all_queries(flags) else batches:
                reports.write(hits)


def _needs_all_queries(flags: dict[str, Any]) -> bool:
    """Whether the output may set one query against another, or number them."""
    names = ("resolve_overlaps", "clans", "best_hit", "table", "columns")
    is_page = choose_format(flags["output"], flags["format"]) == "html"
    return is_page or any(given(flags, name) for name in names)


class _Checkpoints:
    """Unlike other outputs, these are saved as the work goes on, and outlast a failure."""

    def __init__(
        self, for_profiles: str | None, for_alignments: str | None, run: Run, inputs: list[str]
    ) -> None:
        self._for_profiles, self._for_alignments = for_profiles, for_alignments
        self._run, self._inputs = run, inputs
        self._begun: set[str] = set()
        for prefix in filter(None, (for_profiles, for_alignments)):
            if not os.access(os.path.join(os.path.dirname(prefix), os.curdir), os.W_OK):
                raise InputError(f"{prefix}: not in a folder where checkpoints can be written")

    def save(self, rounds: list[Round]) -> None:
        number = rounds[0].number
        with ExitStack() as stack:
            if self._for_profiles:
                file = self._open(stack, f"{self._for_profiles}-{number}.hmm")
                hmmer3.write((each.profile for each in rounds), file)
            if self._for_alignments:
                from tamis.formats.hit_stockholm import write_signed  # imports NumPy

                file = self._open(stack, f"{self._for_alignments}-{number}.sto")
                for each in rounds:
                    write_signed(each.alignment(), file, self._run)

    def _open(self, stack: ExitStack, path: str) -> BinaryIO:
        if path in self._begun:  # by an earlier batch of queries
            return stack.enter_context(open(path, "ab"))
        self._begun.add(path)
        return stack.enter_context(open_output(path, inputs=self._inputs))
