"""The HMMER2 programs that HMMER3 has no counterpart of, with the flags of version 2.3.2."""

import os
from collections.abc import Callable
from typing import Any

import click

from tamis.api.calibrate import Calibrated
from tamis.api.search import Searcher
from tamis.cli.commands.calibrate import calibrate_file
from tamis.cli.options import FileName, cpu_option
from tamis.cli.search_options import Command, switch
from tamis.core.errors import FormatError, InputError
from tamis.core.text import to_bytes
from tamis.engine._library import Targets
from tamis.engine.modes.hmmer2_calibration import Hmmer2Samples, sample_scores
from tamis.formats.hit_writer import Run
from tamis.formats.hmmer2_report import SETTINGS_END, PfamReport, banner
from tamis.formats.library import write_index
from tamis.formats.profiles import read_profiles
from tamis.formats.streams import open_output
from tamis.plan7.options import DEFAULT_SEED
from tamis.plan7.profile import CUTOFF_KINDS


class _Program(click.Command):
    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["-h", "--help"]

    def get_help(self, ctx: click.Context) -> str:
        return banner(self.short_help or "") + super().get_help(ctx)


def _refused(flag: str, reason: str) -> Callable[[Command], Command]:
    def refuse(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
        if is_given:
            raise click.UsageError(f"{flag} is not supported: {reason}", ctx)

    return click.option(
        flag,
        is_flag=True,
        expose_value=False,
        is_eager=True,
        callback=refuse,
        help="Not supported.",
    )


_NO_PVM = "tamis has no PVM mode; use --cpu"


def _print(text: str) -> None:
    click.echo(to_bytes(text), nl=False)


@click.command(cls=_Program, short_help=PfamReport.TITLE)
@click.argument("library", metavar="HMMFILE")
@click.argument("sequences", metavar="SEQFILE", type=FileName)
@click.option("-n", "nucleic", is_flag=True, help="Insist that the profiles are nucleic.")
@click.option(
    "-A", "max_alignments", type=click.IntRange(0), metavar="N", help="Show N alignments."
)
@click.option("-E", "E", type=float, metavar="X", help="Greatest E-value of a hit.  [default: 10]")
@click.option("-T", "T", type=float, metavar="X", help="Least score of a hit.")
@click.option("-Z", "Z", type=float, metavar="N", help="Number of profiles, for E-values.")
@switch("--acc", "Show profiles' accessions in place of their names.")
@switch("--compat", "Name each query as HMMER 2.1 did.")
@cpu_option
@switch("--cut_ga", "Use each profile's gathering cutoffs.")
@switch("--cut_nc", "Use each profile's noise cutoffs.")
@switch("--cut_tc", "Use each profile's trusted cutoffs.")
@click.option("--domE", "domE", type=float, metavar="X", help="Greatest E-value of a domain.")
@click.option("--domT", "domT", type=float, metavar="X", help="Least score of a domain.")
@_refused("--forward", "whole-model scores are Viterbi's")
@click.option("--informat", metavar="NAME", help="Format of SEQFILE.  [default: by content]")
@switch("--null2", "Do not correct scores for biased composition.")
@_refused("--pvm", _NO_PVM)
@_refused("--xnu", "tamis does not mask repeats; mask the sequences with X beforehand")
def hmmpfam(library: str, sequences: str, **flags: Any) -> None:
    cutoffs = [kind for kind in CUTOFF_KINDS if flags[f"cut_{kind}"]]
    limits = {name: flags[name] for name in ("E", "T", "domE", "domT") if flags[name] is not None}
    if len(cutoffs) + bool(limits) > 1:
        raise click.UsageError("a cutoff flag does not go with another, or with other thresholds")
    if library == sequences == "-":
        raise click.UsageError("only one of the two inputs can be standard input")
    profiles = list(read_profiles(library, calibrated=False))
    if flags["nucleic"] and not profiles[0].alphabet.is_nucleic:
        raise FormatError(library, "-n is for nucleic profiles, but these are amino")
    keywords: dict[str, Any] = {"cutoff": cutoffs[0]} if cutoffs else {"E": 10, **limits}
    searcher = Searcher(
        profiles,
        mode="hmmer2",
        Z=flags["Z"],
        null2=not flags["null2"],
        alignments=flags["max_alignments"] != 0,
        threads=flags["threads"],
        **keywords,
    )
    run = Run(
        by_sequence=True, query_file=sequences, target_file=library, prefer_accessions=flags["acc"]
    )
    with open_output("-") as file:
        report = PfamReport(
            file, run, max_alignments=flags["max_alignments"], compact=flags["compat"]
        )
        for hits in searcher.scan_batches(sequences, format=flags["informat"]):
            report.write(hits)
        report.finish()


_CALIBRATE_TITLE = "hmmcalibrate -- calibrate HMM search statistics"


@click.command(cls=_Program, short_help=_CALIBRATE_TITLE)
@click.argument("library", metavar="HMMFILE")
@cpu_option
@click.option("--fixed", type=int, metavar="N", help="Give all random sequences this length.")
@click.option("--histfile", "histogram", metavar="FILE", help="Write the histograms here.")
@click.option("--mean", "length", type=float, metavar="X", help="Mean length.  [default: 325]")
@click.option("--num", "count", type=int, metavar="N", help="Random sequences.  [default: 5000]")
@_refused("--pvm", _NO_PVM)
@click.option("--sd", "length_sd", type=float, metavar="X", help="Its deviation.  [default: 200]")
@click.option("--seed", type=int, default=DEFAULT_SEED, metavar="N", help="[default: 42]")
def hmmcalibrate(library: str, **flags: Any) -> None:
    if library == "-":
        raise click.UsageError("the profiles are rewritten, so they must be in a file")

    def shown(name: str) -> float:
        return float(getattr(Hmmer2Samples, name) if flags[name] is None else flags[name])

    settings: dict[str, object] = {"HMM file": library}
    if flags["fixed"] is None:
        settings["Length distribution mean"] = f"{shown('length'):.0f}"
        settings["Length distribution s.d."] = f"{shown('length_sd'):.0f}"
    else:
        settings["Length fixed to"] = flags["fixed"]
    settings["Number of samples"] = int(shown("count"))
    settings["random seed"] = flags["seed"]
    settings["histogram(s) saved to"] = flags["histogram"] or "[not saved]"
    _print(_heading(_CALIBRATE_TITLE, settings))

    def report(result: Calibrated) -> None:
        model = result.profile.hmmer2
        assert model
        assert model.gumbel
        location, slope = model.gumbel
        greatest = max(sample_scores(result.profile, Targets(result.sample)))
        _print(
            f"HMM    : {result.profile.name}\nmu     : {location:12f}\n"
            f"lambda : {slope:12f}\nmax    : {greatest:12f}\n//\n"
        )

    calibrate_file(library, None, on_each=report, mode="hmmer2", **flags)


_INDEX_TITLE = "hmmindex -- create SSI index for an HMM database"


@click.command(cls=_Program, short_help=_INDEX_TITLE)
@click.argument("library", metavar="HMMFILE")
def hmmindex(library: str) -> None:
    if os.path.lexists(index := f"{library}.ssi"):
        raise InputError(f"{index} exists; delete it first")
    entries = write_index(library, for_hmmer2=True)
    _print(
        f"{_heading(_INDEX_TITLE, {'HMM file': library})}Complete.\n"
        f"HMM file:       {library}\nSSI index:      {index}\n"
        f"# of HMMS:      {len(entries)}\nHMM names:      {len(entries)}\n"
        f"HMM accessions: {sum(entry.accession is not None for entry in entries)}\n"
    )


def _heading(title: str, settings: dict[str, object]) -> str:
    lines = "".join(f"{label + ':':26}{value}\n" for label, value in settings.items())
    return f"{banner(title)}{lines}{SETTINGS_END}\n"
