"""`tamis stat`: one line of figures for each profile."""

import click

from tamis.cli.options import cpu_option, output_option
from tamis.core.text import to_bytes
from tamis.formats.hmmer_banner import title_block
from tamis.formats.profiles import read_profiles
from tamis.formats.streams import open_output
from tamis.plan7.summary import summarise

_TITLES = """\
#
# idx  name                 accession        nseq eff_nseq      M relent   info p relE compKL
# ---- -------------------- ------------ -------- -------- ------ ------ ------ ------ ------
"""
_LINE = "%-6d %-20s %-12s %8d %8.2f %6d %6.2f %6.2f %6.2f %6.2f\n"


@click.command()
@click.argument("profiles")
@output_option
@cpu_option
def command(profiles: str, output: str, threads: int | None) -> None:
    """Summarise each profile in a line, as hmmstat does.

    \b
    nseq, eff_nseq  sequences in the training alignment, and their effective number (-1: unknown)
    M               nodes
    relent          mean relative entropy of a match state, in bits
    info            mean information content of a match state
    p relE          relative entropy per node, weighted by occupancy and with transitions
    compKL          divergence of the profile's composition from the background
    """
    program = click.get_current_context().command_path
    heading = title_block(f"{program} :: display summary statistics for a profile file") + _TITLES
    with open_output(output, inputs=[profiles]) as file:
        for number, profile in enumerate(read_profiles(profiles, threads=threads), 1):
            labels = number, profile.name, profile.accession or "-", profile.n_sequences or -1
            n_effective = -1 if profile.n_effective is None else profile.n_effective
            line = _LINE % (*labels, n_effective, profile.n_nodes, *summarise(profile))
            file.write(to_bytes(heading + line if number == 1 else line))
