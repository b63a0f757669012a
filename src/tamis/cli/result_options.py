"""The flags that say which hits of a search to keep, and which table to make of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from tamis.cli.search_options import Command, given, group
from tamis.engine.hits import Hits
from tamis.formats.hits import choose_format
from tamis.plan7.profile import Profile
from tamis.results.columns import ALIGNMENT_COLUMNS, KINDS, choose_columns, need_alignments

if TYPE_CHECKING:
    from tamis.results.selection import Clans

_TABLES = ("tsv", "csv", "jsonl", "parquet", "gff3", "html")
_LIMITS = ("min_profile_coverage", "min_sequence_coverage", "min_identity")
_OF_OVERLAPS = ("max_overlap", "overlap_envelopes", "overlap_by_strand")


def _fraction(flag: str, help: str) -> Any:
    return click.option(flag, type=click.FloatRange(0, 1), metavar="X", help=help)


def _switch(flag: str, help: str) -> Any:
    return click.option(flag, is_flag=True, help=help)


def profile_threshold_options(command: Command) -> Command:
    return group(
        click.option(
            "--thresholds",
            metavar="FILE",
            help="Bit scores by profile: KOfam's ko_list, or rows of a name and a score.",
        ),
        click.option(
            "--fallback-E",
            "fallback_E",
            type=click.FloatRange(min=0, min_open=True),
            metavar="X",
            help="The E-value for profiles that lack the cutoff or threshold.  [default: refuse]",
        ),
        click.option(
            "--fallback-T",
            "fallback_T",
            type=float,
            metavar="X",
            help="Or the bit score for them; inf reports nothing for them.",
        ),
    )(command)


def result_options(command: Command) -> Command:
    return group(
        _switch("--significant", "Keep only what passes the inclusion thresholds."),
        _fraction("--min-profile-coverage", "Keep domains that span this share of the profile."),
        _fraction("--min-sequence-coverage", "Keep domains that span this share of the sequence."),
        _fraction("--min-identity", "Keep domains with this identity to the consensus."),
        _switch("--resolve-overlaps", "Keep the non-overlapping domains of best total score."),
        click.option(
            "--clans",
            metavar="FILE",
            help="Instead resolve overlaps within the clans of this Pfam-A.hmm.dat.",
        ),
        click.option(
            "--max-overlap",
            type=click.IntRange(min=0),
            metavar="N",
            help="Positions that neighbouring domains may share.  [default: 0]",
        ),
        _switch("--overlap-envelopes", "Judge overlaps by envelopes, not by alignments."),
        _switch("--overlap-by-strand", "Let domains on opposite strands overlap."),
        _switch("--best-hit", "Keep only the best-scoring hit of each sequence."),
        click.option(
            "--table",
            type=click.Choice(KINDS),
            help="What a row of the main output is.  [default: domains]",
        ),
        click.option(
            "--columns",
            metavar="A,B",
            help="Its columns; +A,B adds to the usual ones.",
        ),
        _switch("--alignments", "Add each domain's alignment to the table."),
        click.option(
            "--domain-sequences", metavar="FILE", help="Also write the domains' residues as FASTA."
        ),
        click.option(
            "--hit-sequences", metavar="FILE", help="Also write the whole sequences that have hits."
        ),
    )(command)


class Shaping:
    """The result flags, checked before the search and then applied to each batch of hits."""

    def __init__(self, flags: dict[str, Any]) -> None:
        self._flags = flags
        self._resolves = given(flags, "resolve_overlaps") or given(flags, "clans")
        for name in _OF_OVERLAPS:
            if given(flags, name) and not self._resolves:
                flag = "--" + name.replace("_", "-")
                raise click.UsageError(f"{flag} needs --resolve-overlaps or --clans")
        for name in ("table", "columns"):
            if (
                given(flags, name)
                and choose_format(flags["output"], flags["format"]) not in _TABLES
            ):
                raise click.UsageError(f"--{name} is for the formats {', '.join(_TABLES)}")

        self.table: str = flags.get("table") or "domains"
        names = (flags.get("columns") or "").replace(",", " ").split()
        if given(flags, "alignments"):
            names += [f"+{name}" for name in ALIGNMENT_COLUMNS]
        self.columns = tuple(column.name for column in choose_columns(self.table, names))
        self.needs_alignments = need_alignments(self.columns)
        self._clans: Clans | None = None
        if given(flags, "clans"):
            from tamis.formats.clans import read_clans

            self._clans = read_clans(flags["clans"])

    def check(self, profiles: Sequence[Profile]) -> None:
        if self._clans:
            self._clans.of_profiles(profiles)

    def __call__(self, hits: Hits) -> Hits:
        flags = self._flags
        limits = {name: flags[name] for name in (*_LIMITS, "significant") if given(flags, name)}
        if limits:
            hits = hits.filter(**limits)
        if self._resolves:
            hits = hits.resolve_overlaps(
                self._clans,
                max_overlap=flags["max_overlap"] or 0,
                envelopes=flags["overlap_envelopes"],
                by_strand=flags["overlap_by_strand"],
            )
        return hits.best_hits() if given(flags, "best_hit") else hits
