"""`tamis stat`: one line of figures for each profile."""

import click

from tamis.cli.options import cpu_option, output_option
from tamis.core.text import to_bytes
from tamis.formats.profiles import read_profiles
from tamis.formats.streams import open_output
from tamis.plan7.summary import summarise

_TITLES = b"""\
#
# idx  name                 accession        nseq eff_nseq      M relent   info p relE compKL
# ---- -------------------- ------------ -------- -------- ------ ------ ------ ------ ------
"""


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
    with open_output(output, inputs=[profiles]) as file:
        for number, profile in enumerate(read_profiles(profiles, threads=threads), 1):
            n_effective = -1 if profile.n_effective is None else profile.n_effective
            line = (
                f"{number:<6} {profile.name:20} {profile.accession or '-':12} "
                f"{profile.n_sequences or -1:8} {n_effective:8.2f} {profile.n_nodes:6} "
                + " ".join(f"{bits:6.2f}" for bits in summarise(profile))
            )
            file.write(_TITLES * (number == 1) + to_bytes(line) + b"\n")
