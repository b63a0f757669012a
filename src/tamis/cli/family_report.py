"""How `tamis family` did against the true labels: lines of text, and the files asked for."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

import numpy as np

from tamis.core.errors import InputError, import_extra
from tamis.core.text import to_bytes
from tamis.family.emissions import Floats
from tamis.family.evaluation import Confusion, RocCurve
from tamis.family.model import Prediction
from tamis.family.text_table import text_table
from tamis.formats.streams import format_suffix, open_output
from tamis.plots.family import confusion_plot, roc_plot
from tamis.plots.figure import image_format, save_figure

_MAX_PRINTED_LABELS = 20
_TABLE = "tsv"


class Report:
    """Opens its files at once, so that a bad name is known before the work."""

    def __init__(
        self,
        stack: ExitStack,
        output: str,
        roc: str | None,
        confusion: str | None,
        inputs: Sequence[object],
    ) -> None:
        places = [os.path.realpath(path) for path in (output, roc, confusion) if path]
        if len(set(places)) < len(places):
            raise InputError("-o, --roc and --confusion must name different files")
        self._files = {}
        for name, path in (("roc", roc), ("confusion", confusion)):
            if path:
                is_table = name == "confusion" and format_suffix(path) == _TABLE
                kind = _TABLE if is_table else image_format(path)
                if not is_table:
                    import_extra("matplotlib", "plot")
                self._files[name] = stack.enter_context(open_output(path, inputs=inputs)), kind

    def classification(
        self,
        known: Sequence[str],
        log_odds: Floats,
        predictions: Sequence[Prediction],
        labels: Sequence[str],
    ) -> list[str]:
        if set(known).isdisjoint(labels):
            self._refuse("no trace carries one of the model's labels")
            return []
        rows = [row for row, label in enumerate(labels) if label]
        truths = [labels[row] for row in rows]
        confusion = Confusion.of(truths, [predictions[row].label or "-" for row in rows])
        curves = {}
        for column, label in enumerate(known):
            if 0 < truths.count(label) < len(truths):
                rivals = np.delete(log_odds[rows], column, axis=1).max(axis=1)
                leads = log_odds[rows, column] - rivals
                curves[label] = RocCurve.of(leads, [truth == label for truth in truths])
        summary = f"accuracy: {confusion.accuracy:.4f} ({confusion.counts.trace()} of {len(rows)})"
        lines = [summary]
        if curves:
            mean = np.mean([curve.auc for curve in curves.values()])
            lines.append(f"mean AUC of each label against the rest: {mean:.4f}")
        return lines + self._write(confusion, curves)

    def detection(
        self, scores: Sequence[float], threshold: float, truths: Sequence[bool | None]
    ) -> list[str]:
        alarms = np.array(scores) > threshold
        lines = [f"threshold: {threshold:.6g}; alarms: {alarms.sum()} of {len(alarms)}"]
        rows = [row for row, truth in enumerate(truths) if truth is not None]
        is_anomaly = np.array([truths[row] for row in rows], bool)
        if is_anomaly.all() or not is_anomaly.any():
            cause = "an AUC needs normal and anomalous traces: see --normal and --anomalies"
            self._refuse(cause)
            return [*lines, cause] if rows else lines
        curve = RocCurve.of(np.array(scores)[rows], is_anomaly)
        alarms, names = alarms[rows], np.array(["normal", "anomaly"])
        lines.append(
            f"AUC: {curve.auc:.4f}; detection rate: {alarms[is_anomaly].mean():.4f}; "
            f"false-alarm rate: {alarms[~is_anomaly].mean():.4f}"
        )
        confusion = Confusion.of(
            *(names[side.astype(int)].tolist() for side in (is_anomaly, alarms))
        )
        return lines + self._write(confusion, {"anomalies": curve})

    def _refuse(self, cause: str) -> None:
        for name in self._files:
            raise InputError(f"--{name} needs true labels, and {cause}")

    def _write(self, confusion: Confusion, curves: Mapping[str, RocCurve]) -> list[str]:
        counts = confusion.counts.astype(str).tolist()
        rows = list(zip(confusion.labels, counts, strict=True))
        for name, (file, kind) in self._files.items():
            if kind == _TABLE:
                for label, cells in [("true", confusion.labels), *rows]:
                    file.write(to_bytes("\t".join([label, *cells]) + "\n"))
            elif name == "confusion":
                save_figure(confusion_plot(confusion), file, format=kind)
            elif curves:
                save_figure(roc_plot(curves), file, format=kind)
            else:
                raise InputError("--roc needs traces of at least two true labels")
        if len(rows) > _MAX_PRINTED_LABELS:
            return []
        return ["true labels in rows, predictions in columns:", text_table(confusion.labels, rows)]
