"""`tamis family`: classify traces of tokens, and find the anomalous ones."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase
from itertools import tee
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tamis.cli.options import cpu_option, output_option
from tamis.cli.progress import progress_bar
from tamis.core.errors import InputError, TamisWarning
from tamis.core.text import to_bytes
from tamis.formats.streams import open_output, source_name
from tamis.formats.traces import Trace, read_places, read_traces, trace_files

if TYPE_CHECKING:
    from tamis.family.model import Anomaly, FamilyModel

Function = TypeVar("Function", bound=Callable[..., Any])
_POSITIVE = click.IntRange(min=1)


def _evaluation_options(function: Function) -> Function:
    roc = click.option("--roc", metavar="FILE", help="Draw the ROC curve: .svg, .png or .pdf.")
    help_text = "Write the confusion matrix: .svg, .png, .pdf or .tsv."
    return roc(click.option("--confusion", metavar="FILE", help=help_text)(function))


@click.group()
def command() -> None:
    """Learn families of token traces; classify and detect anomalies.

    TRACES is a table of id, label and tokens with blanks between them, or a folder with a
    subfolder of traces, or one file, for each label.
    """


@command.command()
@click.argument("traces")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The JSON file to write.")
@click.option(
    "--method",
    type=click.Choice(["chain", "hmm", "profile"]),
    default="chain",
    show_default=True,
    help="Interpolated Markov chains, general HMMs or profile HMMs.",
)
@click.option("--only", multiple=True, metavar="LABEL", help="Use only this label; * matches.")
@click.option("--label", metavar="NAME", help="Give all traces this one label.")
@click.option("--order", type=int, metavar="N", help="A chain's memory.  [default: 3, or else 1]")
@click.option(
    "--repeats/--no-repeats",
    default=None,
    help="Count an n-gram each time, or once in a trace.  [default: once, unless that does worse]",
)
@click.option("--states", type=int, metavar="N", help="An HMM's states.  [default: 16]")
@click.option(
    "--max-subgroups",
    type=_POSITIVE,
    metavar="N",
    help="Models for each label, at most.  [default: 16 chains, 4 HMMs, 8 profiles]",
)
@click.option("--block", type=_POSITIVE, metavar="N", help="Learn from blocks of N tokens.")
@click.option(
    "--max-tokens",
    type=_POSITIVE,
    metavar="N",
    help="Read only the first N tokens of a trace or block.  [default: all]",
)
@cpu_option
def train(
    traces: str,
    output: str,
    only: tuple[str, ...],
    label: str | None,
    threads: int | None,
    **settings: Any,
) -> None:
    """Make a model for each label, or several where it has distinct subgroups."""
    from tamis.family.model import FamilyModel

    settings = {name: value for name, value in settings.items() if value is not None}
    for name, method in (("order", "chain"), ("repeats", "chain"), ("states", "hmm")):
        if name in settings and settings["method"] != method:
            raise click.UsageError(f"--{name} is for --method {method}")

    def labelled() -> Iterator[tuple[str, str]]:
        unused = set(only)
        for trace in _counted(read_traces(traces)):
            if only and not _matches(trace.label, only):
                continue
            unused = {pattern for pattern in unused if not _matches(trace.label, [pattern])}
            if not (label or trace.label):
                raise InputError(f"{source_name(traces)}: {trace.id} has no label; see --label")
            yield label or trace.label, trace.text
        if unused:
            raise InputError(f"no trace has the label {min(unused)!r} of --only")

    with open_output(output, inputs=trace_files(traces)) as file:
        model = FamilyModel.train(labelled(), threads=threads, **settings)
        model.save(file)
    chosen, n_models = model.settings, sum(map(len, model.scorer.labels))
    notes = [f"labels: {len(model.labels)}", f"models: {n_models}"]
    if chosen.method == "chain":
        notes += [f"order: {chosen.order}", f"repeats count: {'yes' if chosen.repeats else 'no'}"]
    _say("; ".join(notes))


@command.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("traces")
@output_option
@_evaluation_options
@cpu_option
def classify(
    model_file: str,
    traces: str,
    output: str,
    roc: str | None,
    confusion: str | None,
    threads: int | None,
) -> None:
    """Predict each trace's label. With true labels, also report the accuracy.

    The score is in bits per token against the average label, and the margin against the
    runner-up.
    """
    from tamis.cli.family_report import Report
    from tamis.family.model import FamilyModel

    model = FamilyModel.load(model_file)
    model.require_choice()
    with ExitStack() as stack:
        inputs = [model_file, *trace_files(traces)]
        file = stack.enter_context(open_output(output, inputs=inputs))
        report = Report(stack, output, roc, confusion, inputs)
        ids, labels, texts = _streamed(read_traces(traces))
        log_odds = model.log_odds(texts, threads=threads)
        predictions = model.predictions(log_odds)
        rows = [(name, *p, label) for name, p, label in zip(ids, predictions, labels, strict=True)]
        lines = report.classification(model.labels, log_odds, predictions, labels)
        file.writelines(_table(["id", "predicted", "score", "margin", "runner_up", "label"], rows))
    _say(*lines)


@command.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("traces")
@output_option
@click.option("--block", type=_POSITIVE, metavar="N", help="Score blocks of N tokens.")
@click.option(
    "--claimed/--no-claimed",
    default=None,
    help="Test each trace against its own label.  [default: if all have one of the model's]",
)
@click.option("--against", metavar="LABEL", help="Test every trace against this label.")
@click.option(
    "--false-alarm-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    show_default=True,
    metavar="RATE",
    help="Sets the threshold, on held-out training traces.",
)
@click.option("--calibrate", metavar="TRACES", help="Set it on these normal traces instead.")
@click.option("--threshold", type=float, metavar="BITS", help="Set it outright.")
@click.option(
    "--normal",
    multiple=True,
    metavar="LABEL",
    help="A true label that is no anomaly; * matches.  [default: those tested against]",
)
@click.option("--anomalies", metavar="FILE", help="The true anomalies: id, or id and block.")
@_evaluation_options
@cpu_option
def score(model_file: str, traces: str, output: str, **options: Any) -> None:
    """Give each trace or block an anomaly score. With true labels, also report the AUC.

    Traces that all carry labels of the model are tested for masquerades: the score is the log-odds
    of the average label against their own. Otherwise it is the surprise under the label that fits
    best. Both are in bits per token, and higher is stranger.
    """
    from tamis.cli.family_report import Report
    from tamis.family.model import FamilyModel

    for pair in (("claimed", "against"), ("calibrate", "threshold"), ("normal", "anomalies")):
        if all(options[name] or type(options[name]) is float for name in pair):
            raise click.UsageError("--{} and --{} exclude each other".format(*pair))
    if math.isnan(options["threshold"] or 0):
        raise click.UsageError("--threshold must be a number")
    model = FamilyModel.load(model_file)
    if options["against"]:
        model.label_number(options["against"])
    with ExitStack() as stack:
        inputs = [model_file, options["anomalies"], *trace_files(traces)]
        inputs += trace_files(options["calibrate"]) if options["calibrate"] else []
        file = stack.enter_context(open_output(output, inputs=inputs))
        report = Report(stack, output, options["roc"], options["confusion"], inputs)
        scored = _Rereadable(traces)
        normal = _Rereadable(options["calibrate"]) if options["calibrate"] else None
        if options["claimed"] is None and not options["against"] and not options["normal"]:
            options["claimed"] = len(model.labels) > 1 and all(
                given.has_only(model.labels) for given in (scored, normal) if given
            )
        threshold = _threshold(model, normal, options)
        ids, labels, found = _anomalies(model, scored, options)
        rows = [
            (ids[a.trace], a.score, int(a.score > threshold), *a[3:], a.against, labels[a.trace])
            for a in found
        ]
        truths = _truths(model, ids, labels, found, options)
        lines = report.detection([anomaly.score for anomaly in found], threshold, truths)
        is_assumed = not (options["normal"] or options["anomalies"] or options["against"])
        if is_assumed and {True, False} <= set(truths):
            lines.append("every label that the model lacks counted as an anomaly: see --normal")
        heads = ["id", "score", "alarm", "block", "start", "end", "against", "label"]
        file.writelines(_table(heads, rows))
    if len(model.labels) > 1 and not options["against"]:
        claim = "its own label (see --no-claimed)" if options["claimed"] else "the closest label"
        _say(f"each trace was tested against {claim}")
    _say(*lines)


class _Rereadable:
    """Traces whose labels can be looked at first. Only those of a pipe are then kept in memory."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._stream: Iterator[Trace] = read_traces(source)

    def __iter__(self) -> Iterator[Trace]:
        return self._stream

    def has_only(self, labels: Sequence[str]) -> bool:
        known = set(labels)
        if os.path.isfile(self.source) or os.path.isdir(self.source):
            with warnings.catch_warnings(action="ignore", category=TamisWarning):
                return all(trace.label in known for trace in read_traces(self.source))
        self._stream, ahead = tee(self._stream)
        return all(trace.label in known for trace in ahead)


def _anomalies(
    model: "FamilyModel", traces: _Rereadable, options: dict[str, Any]
) -> tuple[list[str], list[str], list["Anomaly"]]:
    def claiming() -> Iterator[Trace]:
        for trace in traces:
            if trace.label not in model.labels:
                where = f"{source_name(traces.source)}: {trace.id}"
                raise InputError(f"{where} has none of the model's labels, which --claimed needs")
            yield trace

    ids, labels, texts = _streamed(claiming() if options["claimed"] else traces)
    claims = labels if options["claimed"] else options["against"]
    found = model.anomalies(texts, claims, block=options["block"], threads=options["threads"])
    return ids, labels, found


def _threshold(model: "FamilyModel", normal: _Rereadable | None, options: dict[str, Any]) -> float:
    from tamis.family.calibration import threshold_of

    if options["threshold"] is not None:
        return float(options["threshold"])
    if normal:
        _, _, found = _anomalies(model, normal, options)
        return threshold_of([anomaly.score for anomaly in found], options["false_alarm_rate"])
    claimed = bool(options["claimed"] or options["against"])
    return model.threshold(options["false_alarm_rate"], claimed=claimed, block=options["block"])


def _truths(
    model: "FamilyModel",
    ids: list[str],
    labels: list[str],
    found: list["Anomaly"],
    options: dict[str, Any],
) -> list[bool | None]:
    """Whether each trace or block really is an anomaly, where that is known."""
    if options["anomalies"]:
        listed = read_places(options["anomalies"])
        places = [{(ids[a.trace], None), (ids[a.trace], a.block)} for a in found]
        for name, block in sorted(listed.difference(*places), key=str)[:1]:
            where = name if block is None else f"block {block} of {name}"
            raise InputError(f"{source_name(options['anomalies'])}: {where} was not scored")
        return [not listed.isdisjoint(place) for place in places]
    if options["normal"]:
        normal = {label for label in set(labels) if _matches(label, options["normal"])}
        if not normal:
            raise InputError(f"no trace has the label {options['normal'][0]!r} of --normal")
    else:
        normal = {options["against"]} if options["against"] else set(model.labels)
    return [labels[a.trace] not in normal if labels[a.trace] else None for a in found]


def _streamed(traces: Iterable[Trace]) -> tuple[list[str], list[str], Iterator[str]]:
    """The texts of traces one by one, and lists that collect their ids and labels meanwhile."""
    ids: list[str] = []
    labels: list[str] = []

    def texts() -> Iterator[str]:
        for trace in _counted(traces):
            ids.append(trace.id)
            labels.append(trace.label)
            yield trace.text

    return ids, labels, texts()


def _counted(traces: Iterable[Trace]) -> Iterator[Trace]:
    with progress_bar("traces") as advance:
        for trace in traces:
            yield trace
            if advance:
                advance(1)


def _matches(label: str, patterns: Iterable[str]) -> bool:
    return any(label == pattern or fnmatchcase(label, pattern) for pattern in patterns)


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    for row in (heads, *rows):
        cells = (f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row)
        yield to_bytes("\t".join(cells) + "\n")


def _say(*lines: str) -> None:
    for line in lines:
        click.echo(to_bytes(line), err=True)
