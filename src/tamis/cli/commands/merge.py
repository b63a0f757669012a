from typing import Any

import click

from tamis.cli.dna_options import long_target_outputs
from tamis.cli.result_options import result_options
from tamis.cli.search_options import alignment_option, given, output_options
from tamis.cli.searching import open_reports, program_name
from tamis.core.errors import FormatError
from tamis.scale.merging import ShardSet


@click.command("merge")
@click.argument("shards", nargs=-1, required=True)
@output_options
@alignment_option
@long_target_outputs
@result_options
def command(shards: tuple[str, ...], **flags: Any) -> None:
    """Join the shards of a search or a scan.

    The output is that of the unsplit run, E-values included. All shards must be given, in any
    order; the profiles and sequences are not needed. Filters and table options that the shards
    were made with apply here too, unless they are given again.
    """
    whole = ShardSet(shards)
    by_sequence = whole.job.by_sequence
    queries, targets = (whole.job.notes.get(name, "-") for name in ("queries", "targets"))
    inputs = [*shards, *{queries, targets} - {"-"}, *whole.job.notes.get("inputs", ())]
    with open_reports(queries, targets, _with_earlier_flags(flags, whole), inputs) as reports:
        engine = whole.engine(reports.needs_alignments)
        reports.shaping.check(engine.profiles)
        program = program_name(engine.options, by_sequence)
        reports.begin(program, engine.options, by_sequence=by_sequence)
        for hits in whole.batches(engine):
            reports.write(hits)


def _with_earlier_flags(flags: dict[str, Any], whole: ShardSet) -> dict[str, Any]:
    first, *others = whole.shards
    earlier: dict[str, Any] = first.job.notes.get("flags", {})
    unsettled = [name for name in flags if not given(flags, name)]
    for other in others:
        for name in unsettled:
            if other.job.notes.get("flags", {}).get(name) != earlier.get(name):
                flag = "--" + name.replace("_", "-")
                cause = f"not from the same search as {first.name}: the option {flag} differs"
                raise FormatError(other.name, cause)
    return earlier | flags | {name: earlier[name] for name in unsettled if name in earlier}
