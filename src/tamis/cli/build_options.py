"""hmmbuild's flags in groups, for every command that builds profiles.

@click.command()
@build_flags(*MATRIX, *CALIBRATION)
def command(build_flags: GivenFlags) -> None:
    options = build_flags.options()
"""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any, NamedTuple

import click

from tamis.core.errors import InputError
from tamis.plan7.options import BuildOptions, CalibrationSamples

_SAMPLE_FIELDS = {field.name for field in fields(CalibrationSamples)}
_METAVARS = {int: "N", float: "X", str: "NAME"}


class Flag(NamedTuple):
    name: str
    field: str
    """Of `BuildOptions`, or of its `CalibrationSamples`."""
    sets: Any
    """The field's value, or else the type of the flag's argument."""
    help: str
    header: str
    """HMMER's line about it in a report: a label, a colon, and a format for the value."""
    needs: tuple[str, str, str] | None = None
    """The flag without which this one would do nothing: its name, field and value."""

    @property
    def parameter(self) -> str:
        return f"flag_{self.name.lstrip('-').lower()}"


# fmt: off
ARCHITECTURE = (
    Flag("--fast", "architecture", "fast", "Match columns by their share of residues (default).",
         "model architecture construction: fast/heuristic"),
    Flag("--hand", "architecture", "hand", "Match columns from the alignment's RF line.",
         "model architecture construction: hand-specified by RF annotation"),
    Flag("--map", "architecture", "map",
         "Match columns by maximum a posteriori, with --wgsc and no fragments by default.",
         "model architecture construction: maximum a posteriori"),
    Flag("--symfrac", "symfrac", float, "With --fast: the least share of residues.",
         "sym fraction for model structure: {:.3f}", ("--fast", "architecture", "fast")),
    Flag("--archpri", "archpri", float, "With --map: prior odds of each further match column.",
         "architecture prior: {:.3f}", ("--map", "architecture", "map")),
)
FRAGMENTS = (
    Flag("--fragthresh", "fragthresh", float,
         "A row with at most this share of residues is a fragment.  [default: 0.5]",
         "seq called frag if L <= x*alen: {:.3f}"),
)
WEIGHTING = (
    Flag("--wpb", "weighting", "pb", "Position-based row weights (default).",
         "relative weighting scheme: Henikoff PB"),
    Flag("--wgsc", "weighting", "gsc", "Gerstein-Sonnhammer-Chothia tree weights.",
         "relative weighting scheme: G/S/C"),
    Flag("--wblosum", "weighting", "blosum", "One weight for each cluster of similar rows.",
         "relative weighting scheme: BLOSUM filter"),
    Flag("--wnone", "weighting", "none", "Equal weights.", "relative weighting scheme: none"),
    Flag("--wgiven", "weighting", "given", "The weights in the alignment file.",
         "relative weighting scheme: as given"),
    Flag("--wid", "wid", float, "With --wblosum: the identity that links two rows.",
         "frac id cutoff for BLOSUM wgts: {:f}", ("--wblosum", "weighting", "blosum")),
)
EFFECTIVE_NUMBER = (
    Flag("--eent", "effective_number", "entropy",
         "Scale the counts to a target relative entropy (default).",
         "effective seq number scheme: entropy weighting"),
    Flag("--eentexp", "effective_number", "exponent",
         "The same by an exponent, which spares thinly covered columns.",
         "effective seq number scheme: entropy weighting using exponent-based scaling"),
    Flag("--eclust", "effective_number", "clusters", "Scale them to the number of clusters.",
         "effective seq number scheme: single linkage clusters"),
    Flag("--enone", "effective_number", "none", "Do not scale them.",
         "effective seq number scheme: none"),
    Flag("--eset", "effective_number", float, "Scale them to this number of sequences.",
         "effective seq number: set to {:f}"),
    Flag("--ere", "ere", float, "Least target in bits per node.  [default: 0.59; nucleic 0.62]",
         "minimum rel entropy target: {:f} bits"),
    Flag("--esigma", "esigma", float, "Least target in bits for a whole hit.",
         "entropy target sigma parameter: {:f} bits"),
    Flag("--eid", "eid", float, "With --eclust: the identity that links two rows.",
         "frac id cutoff for --eclust: {:f}", ("--eclust", "effective_number", "clusters")),
)
PRIORS = (
    Flag("--pnone", "prior", "none", "No prior: plain frequencies.", "prior scheme: none"),
    Flag("--plaplace", "prior", "laplace", "Add one to every count.", "prior scheme: Laplace +1"),
)
CALIBRATION = (
    Flag("--EmL", "msv_length", int, "Length of the random sequences for MSV scores.",
         "seq length for MSV Gumbel mu fit: {}"),
    Flag("--EmN", "msv_count", int, "Their number.", "seq number for MSV Gumbel mu fit: {}"),
    Flag("--EvL", "viterbi_length", int, "Length of those for Viterbi scores.",
         "seq length for Vit Gumbel mu fit: {}"),
    Flag("--EvN", "viterbi_count", int, "Their number.", "seq number for Vit Gumbel mu fit: {}"),
    Flag("--EfL", "forward_length", int, "Length of those for Forward scores.",
         "seq length for Fwd exp tau fit: {}"),
    Flag("--EfN", "forward_count", int, "Their number.", "seq number for Fwd exp tau fit: {}"),
    Flag("--Eft", "forward_tail", float, "Share of Forward scores in the fitted tail.",
         "tail mass for Fwd exp tau fit: {:f}"),
)
ONE_ROW = (
    Flag("--singlemx", "singlemx", True, "Use a substitution matrix if there is only one row.",
         "use score matrix for 1-seq MSAs: on"),
)
MATRIX = (
    Flag("--popen", "popen", float,
         "Gap open probability.  [with a matrix: 0.02; nucleic 0.03125]",
         "gap open probability: {:f}"),
    Flag("--pextend", "pextend", float,
         "Gap extension probability.  [with a matrix: 0.4; nucleic 0.75]",
         "gap extend probability: {:f}"),
    Flag("--mx", "matrix", str, "A built-in matrix.  [default: BLOSUM62; nucleic DNA1]",
         "subst score matrix (built-in): {}"),
    Flag("--mxfile", "matrix", click.Path(), "A matrix file.", "subst score matrix (file): {}"),
)
INSERTS = (
    Flag("--maxinsertlen", "maxinsertlen", int, "Count insertions as at most this long.",
         "max insert length: {}"),
)
SEED = (
    Flag("--seed", "seed", int, "Seed for calibration; 0 asks for an arbitrary one.",
         "random number seed set to: {}"),
)
WINDOW = (
    Flag("--w_beta", "w_beta", float, "Share of a nucleotide profile's hits that may exceed MAXL.",
         "window length tail mass: {:g} bits"),
    Flag("--w_length", "w_length", int, "MAXL itself.", "window length : {}"),
)
# fmt: on


class GivenFlags(dict[Flag, Any]):
    """The flags on a command line, and the values that they set."""

    def options(self, **defaults: Any) -> BuildOptions:
        """The options asked for. `defaults` are the command's own values for fields."""
        by_field: dict[str, Flag] = {}
        for flag in self:
            if (other := by_field.setdefault(flag.field, flag)) is not flag:
                raise click.UsageError(f"{other.name} and {flag.name} cannot be used together")
        values = defaults | {flag.field: value for flag, value in self.items()}
        if self.matrix_file:
            from tamis.formats.matrix import read_matrix  # imports NumPy

            values["matrix"] = read_matrix(self.matrix_file)
        sizes = {field: values.pop(field) for field in _SAMPLE_FIELDS & values.keys()}
        try:
            options = BuildOptions(samples=CalibrationSamples(**sizes), **values)
        except InputError as error:
            raise click.UsageError(str(error)) from None
        for flag in self:
            if flag.needs and getattr(options, flag.needs[1]) != flag.needs[2]:
                raise click.UsageError(f"{flag.name} works only with {flag.needs[0]}")
        return options

    @property
    def matrix_file(self) -> str | None:
        return next((value for flag, value in self.items() if flag.name == "--mxfile"), None)

    def by_name(self) -> dict[str, Any]:
        return {flag.name.lstrip("-"): value for flag, value in self.items()}

    def settings(self, *flags: Flag) -> list[tuple[str, str]]:
        """For those of these flags that were given: labels and values for a report's header."""
        parts = [(flag.header.partition(": "), self[flag]) for flag in flags if flag in self]
        return [(label, layout.format(value)) for (label, _, layout), value in parts]


def build_flags(*flags: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these flags to a command, which gets those given as its `build_flags` argument."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def command(*arguments: Any, **keywords: Any) -> None:
            values = {flag: keywords.pop(flag.parameter) for flag in flags}
            given = GivenFlags({flag: value for flag, value in values.items() if value is not None})
            function(*arguments, build_flags=given, **keywords)

        for flag in reversed(flags):
            _option(flag)(command)
        return command

    return decorate


def _option(flag: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    if isinstance(flag.sets, str | bool):
        return click.option(
            flag.name, flag.parameter, flag_value=flag.sets, default=None, help=flag.help
        )
    owner = CalibrationSamples if flag.field in _SAMPLE_FIELDS else BuildOptions
    default = getattr(owner, flag.field)
    note = f"  [default: {default:g}]" if isinstance(default, int | float) else ""
    metavar = _METAVARS.get(flag.sets, "FILE")
    return click.option(
        flag.name, flag.parameter, type=flag.sets, metavar=metavar, help=flag.help + note
    )
