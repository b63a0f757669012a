from typing import Any

import click

from tamis.cli.dna_options import TranslatingCommand, nucleotide_options
from tamis.cli.mode_options import mode_options
from tamis.cli.options import FileName
from tamis.cli.result_options import profile_threshold_options, result_options
from tamis.cli.scale_options import scale_options
from tamis.cli.search_options import (
    cutoff_options,
    format_option,
    output_options,
    pipeline_options,
    threshold_options,
)
from tamis.cli.searching import run_search


@click.command("scan", cls=TranslatingCommand)
@click.argument("profiles", nargs=-1, required=True)
@click.argument("sequences", type=FileName)
@output_options
@mode_options
@threshold_options
@cutoff_options
@profile_threshold_options
@result_options
@pipeline_options
@format_option("--qformat", "--tformat", "tformat", of="sequences")
@nucleotide_options
@scale_options
def command(profiles: tuple[str, ...], sequences: str, **flags: Any) -> None:
    """Search a profile library with sequences.

    Hits are reported by sequence, with E-values for the number of profiles, as by hmmscan. The
    library need not be pressed. Nucleotide profiles search both strands, as by nhmmscan.
    PROFILES are one or more files or folders. A file may be compressed, or - for standard input.
    """
    run_search(profiles, sequences, True, flags)
