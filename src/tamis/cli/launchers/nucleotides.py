"""nhmmer and nhmmscan: `search` and `scan` for nucleotides only, with nhmmer's kinds of query."""

import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from tamis.cli.commands import scan, search
from tamis.cli.launchers.programs import DOMAIN_THRESHOLDS, NO_FM_INDEX
from tamis.cli.search_options import format_option, given, group, switch
from tamis.cli.searching import run_search
from tamis.core.alphabet import DNA, RNA, Alphabet
from tamis.core.errors import FormatError, TamisWarning
from tamis.formats import profiles
from tamis.formats.streams import open_input, open_output, source_name
from tamis.plan7.profile import Profile

if TYPE_CHECKING:
    from tamis.plan7.options import BuildOptions

_FOR_SEQUENCES = "--singlemx --popen --pextend --mx --mxfile --qsingle_seqs"

_query_options = group(
    click.option("--hmmout", metavar="FILE", help="Save the profiles made from the queries."),
    switch("--singlemx", "Treat an alignment of one row as a sequence."),
    click.option(
        "--popen", type=float, metavar="X", help="Gap open probability.  [default: 0.03125]"
    ),
    click.option(
        "--pextend", type=float, metavar="X", help="Gap extension probability.  [default: 0.75]"
    ),
    click.option("--mx", metavar="NAME", help="A built-in matrix.  [default: DNA1]"),
    click.option("--mxfile", metavar="FILE", help="A matrix file."),
    switch("--dna", "The queries are DNA."),
    switch("--rna", "The queries are RNA."),
    format_option("--qformat", of="queries"),
    switch("--qsingle_seqs", "Each row of an alignment is a query."),
)


@click.command(params=list(search.command.params))
@_query_options
def nhmmer(sequences: str, **flags: Any) -> None:
    [queries] = flags.pop("profiles")
    if (flags["tformat"] or "").lower() == "hmmerdb":
        raise click.UsageError(f"--tformat hmmerdb is not supported: {NO_FM_INDEX}")
    if queries == sequences == "-":
        raise click.UsageError("queries and sequences cannot both come from standard input")
    _drop(flags, DOMAIN_THRESHOLDS, "each hit is one domain")
    inputs = [queries, sequences, flags["mxfile"], flags["bgfile"]]
    with open_output(flags["hmmout"] or os.devnull, inputs=inputs) as saved:
        library = _nucleotide_library(_read_queries(queries, flags), queries)
        if flags["hmmout"]:
            profiles.write_profiles(library, saved, "hmmer3")
        run_search([queries], sequences, False, flags, library)


@click.command(params=scan.command.params)
def nhmmscan(sequences: str, **flags: Any) -> None:
    [path] = flags.pop("profiles")
    _drop(flags, DOMAIN_THRESHOLDS, "each hit is one domain")
    _drop(flags, "-Z", "E-values count the profiles and the query's length")
    library = _nucleotide_library(profiles.read_profiles(path, threads=flags["threads"]), path)
    run_search([path], sequences, True, flags, library)


def _read_queries(path: str, flags: dict[str, Any]) -> list[Profile]:
    pressed = profiles.current_pressed_file(path)
    with open_input(pressed or path) as stream:
        if profiles.detect(stream.head) and not flags["qformat"]:
            _drop(flags, _FOR_SEQUENCES, "the queries are profiles")
            return list(profiles.read_profiles(path) if pressed else profiles.read_stream(stream))

        from tamis.api.nucleotide_queries import build_queries

        return build_queries(
            stream,
            _build_options(flags),
            alphabet=_alphabet(flags),
            format=flags["qformat"],
            by_row=flags["qsingle_seqs"],
            threads=flags["threads"],
        )


def _build_options(flags: dict[str, Any]) -> "BuildOptions":
    from tamis.cli import build_options as known

    wanted = (*known.ONE_ROW, *known.MATRIX, *known.SEED, *known.WINDOW)
    named = {flag: flag.name.lstrip("-") for flag in wanted}
    return known.GivenFlags({f: flags[n] for f, n in named.items() if given(flags, n)}).options()


def _alphabet(flags: dict[str, Any]) -> Alphabet | None:
    return DNA if flags["dna"] else RNA if flags["rna"] else None


def _nucleotide_library(library: Iterable[Profile], path: str) -> list[Profile]:
    library = list(library)
    if not library[0].alphabet.is_nucleic:
        cause = f"{library[0].name} is a protein profile, but DNA or RNA is needed"
        raise FormatError(source_name(path), cause)
    return library


def _drop(flags: dict[str, Any], unused: str, reason: str) -> None:
    """HMMER takes these flags and ignores them, so pipelines may pass them."""
    for flag in unused.split():
        if given(flags, name := flag.lstrip("-")):
            warnings.warn(f"{flag} has no effect, since {reason}", TamisWarning, stacklevel=1)
            flags[name] = None
