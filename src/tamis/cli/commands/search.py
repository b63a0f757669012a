from typing import Any

import click

from tamis.cli.dna_options import TranslatingCommand, nucleotide_options
from tamis.cli.mode_options import mode_options
from tamis.cli.options import FileName
from tamis.cli.result_options import profile_threshold_options, result_options
from tamis.cli.scale_options import scale_options
from tamis.cli.search_options import (
    alignment_option,
    cutoff_options,
    format_option,
    output_options,
    pipeline_options,
    threshold_options,
)
from tamis.cli.searching import run_search


@click.command("search", cls=TranslatingCommand)
@click.argument("profiles", nargs=-1, required=True)
@click.argument("sequences", type=FileName)
@output_options
@alignment_option
@mode_options
@threshold_options
@cutoff_options
@profile_threshold_options
@result_options
@pipeline_options
@format_option("--tformat", of="sequences")
@nucleotide_options
@scale_options
def command(profiles: tuple[str, ...], sequences: str, **flags: Any) -> None:
    """Search a sequence database with profiles.

    Hits are reported by profile, with E-values for the number of sequences, as by hmmsearch.
    Nucleotide profiles search both strands, as by nhmmer.
    PROFILES are one or more files or folders. A file may be compressed, or - for standard input.
    """
    run_search(profiles, sequences, False, flags)
