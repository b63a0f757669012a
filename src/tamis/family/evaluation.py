"""Measures of a classifier or a detector against true labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError
from tamis.family.emissions import Floats


@dataclass(frozen=True)
class RocCurve:
    false_alarm_rates: Floats
    detection_rates: Floats

    @classmethod
    def of(cls, scores: ArrayLike, is_positive: ArrayLike) -> "RocCurve":
        """The curve for calling positive what scores high. NaN scores lowest."""
        positive = np.asarray(is_positive, bool)
        if positive.all() or not positive.any():
            raise InputError("an ROC curve needs both positive and negative cases")
        _, ranks = np.unique(-np.asarray(scores, float), return_inverse=True)
        counts = (np.bincount(ranks, side) for side in (~positive, positive))
        return cls(*(np.append(0, side.cumsum()) / side.sum() for side in counts))

    @property
    def auc(self) -> float:
        heights = (self.detection_rates[1:] + self.detection_rates[:-1]) / 2
        return float(np.diff(self.false_alarm_rates) @ heights)


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    counts: NDArray[np.intp]
    """[true label, predicted label]."""

    @classmethod
    def of(cls, truths: Sequence[str], predictions: Sequence[str]) -> "Confusion":
        labels = sorted({*truths, *predictions})
        numbers = {label: number for number, label in enumerate(labels)}
        counts = np.zeros((len(labels), len(labels)), np.intp)
        for truth, prediction in zip(truths, predictions, strict=True):
            counts[numbers[truth], numbers[prediction]] += 1
        return cls(labels, counts)

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())
