"""`tamis emit`: hmmemit."""

import click
from click.core import ParameterSource

from tamis.cli.options import output_option
from tamis.formats import fasta
from tamis.formats.profiles import read_profiles
from tamis.formats.streams import open_output
from tamis.plan7 import sampling
from tamis.plan7.options import MAX_SEED

_MODES: dict[sampling.Mode, str] = {
    "local": "any part of the profile, any number of times (default)",
    "unilocal": "any part of the profile, once",
    "glocal": "the whole profile, any number of times",
    "uniglocal": "the whole profile, once",
}
_KINDS = ("aligned", "plain_consensus", "cased_consensus", "flanked")
_NEEDS = dict.fromkeys(["length", *_MODES], "flanked") | dict.fromkeys(
    ["minl", "minu"], "cased_consensus"
)
_FRACTION = click.FloatRange(0, 1)


@click.command()
@click.argument("profiles_path", metavar="PROFILES")
@output_option
@click.option("-N", "count", type=click.IntRange(min=1), default=1, help="Samples per profile.")
@click.option("-a", "aligned", is_flag=True, help="Write the samples as a Stockholm alignment.")
@click.option("-c", "plain_consensus", is_flag=True, help="Write the consensus instead.")
@click.option("-C", "cased_consensus", is_flag=True, help="The same, with --minl and --minu.")
@click.option("-p", "flanked", is_flag=True, help="Sample domains within background sequence.")
@click.option(
    "-L",
    "length",
    type=click.IntRange(0, sampling.MAX_MEAN_LENGTH),
    default=sampling.DEFAULT_FLANK_LENGTH,
    show_default=True,
    help="With -p: the expected number of background residues.",
)
@click.option("--local", is_flag=True, help=f"With -p: {_MODES['local']}.")
@click.option("--unilocal", is_flag=True, help=f"With -p: {_MODES['unilocal']}.")
@click.option("--glocal", is_flag=True, help=f"With -p: {_MODES['glocal']}.")
@click.option("--uniglocal", is_flag=True, help=f"With -p: {_MODES['uniglocal']}.")
@click.option("--minl", type=_FRACTION, default=0.0, help="With -C: x or n below this probability.")
@click.option("--minu", type=_FRACTION, default=0.0, help="With -C: lower case below this one.")
@click.option(
    "--seed",
    type=click.IntRange(0, MAX_SEED),
    default=0,
    help="The same seed gives the same samples.  [default: 0, an arbitrary one]",
)
def command(
    profiles_path: str,
    output: str,
    count: int,
    length: int,
    minl: float,
    minu: float,
    seed: int,
    **switches: bool,
) -> None:
    """Sample sequences from each profile, or write its consensus."""
    _check_combination(click.get_current_context())
    mode: sampling.Mode = "core"
    if switches["flanked"]:
        mode = next((name for name in _MODES if switches[name]), "local")
    generator = sampling.new_generator(seed)
    with open_output(output, inputs=[profiles_path]) as file:
        for profile in read_profiles(profiles_path):
            if switches["aligned"]:
                from tamis.formats import stockholm  # imports NumPy

                stockholm.write(sampling.sample_alignment(profile, count, generator), file)
            elif switches["cased_consensus"]:
                fasta.write([sampling.consensus_sequence(profile, minl, minu)], file)
            elif switches["plain_consensus"]:
                record = sampling.consensus_sequence(profile)
                fasta.write([record._replace(sequence=record.sequence.upper())], file)
            else:
                fasta.write(
                    sampling.sample_sequences(profile, count, generator, mode, length), file
                )


def _check_combination(context: click.Context) -> None:
    flags = {option.name: option.opts[0] for option in context.command.params if option.name}
    given = [
        name for name in flags if context.get_parameter_source(name) != ParameterSource.DEFAULT
    ]
    for group in (_KINDS, _MODES, ("count", "plain_consensus"), ("count", "cased_consensus")):
        if len(rivals := [flags[name] for name in given if name in group]) > 1:
            raise click.UsageError(f"{rivals[0]} and {rivals[1]} cannot be used together")
    for name, needed in _NEEDS.items():
        if name in given and needed not in given:
            raise click.UsageError(f"{flags[name]} works only with {flags[needed]}")
