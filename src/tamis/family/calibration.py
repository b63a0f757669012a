"""Cross-validation on the training traces: it chooses a chain, and sets thresholds for alarms."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError, TamisWarning
from tamis.family.emissions import Floats
from tamis.family.grams import distinct_grams, number_grams
from tamis.family.methods import USUAL_ORDER, Settings
from tamis.family.pieces import claimed_scores, cut, score_pieces, train_on_pieces
from tamis.family.tokens import Codes

_CHAINS = ((USUAL_ORDER, False), (USUAL_ORDER, True), (1, True))
"""Orders, and whether repeats count. The first is the usual one."""
_TOLERATED_ERRORS = 0.02
_SATURATED = 0.25
_FOLDS = 4
_CALIBRATED_BLOCKS = (10, 30, 100, 300, 1000)
_MAX_BLOCKS_PER_FOLD = 500


@dataclass(frozen=True)
class HeldOut:
    """Anomaly scores of training traces under models that had not seen them."""

    block: int | None
    closest: Floats
    claimed: Floats


def threshold_of(normal_scores: ArrayLike, false_alarm_rate: float) -> float:
    """The score that a new trace like these exceeds with at most the given probability."""
    if not 0 < false_alarm_rate < 1:
        raise InputError(f"a false-alarm rate is between 0 and 1, got {false_alarm_rate}")
    scores = np.sort(np.asarray(normal_scores, float))
    scores = scores[~np.isnan(scores)]
    if not len(scores):
        raise InputError("there are no normal traces to set a threshold by")
    n_above = int(false_alarm_rate * (len(scores) + 1) + 1e-9)
    if not n_above:
        message = (
            f"{len(scores)} normal scores can only promise a false-alarm rate of "
            f"{1 / (len(scores) + 1):.2g}"
        )
        warnings.warn(message, TamisWarning, stacklevel=2)
    # The allowance keeps rounding from turning a tie with the threshold into an alarm.
    return float(scores[-max(n_above, 1)]) + 1e-6


def held_out_threshold(
    held_out: Sequence[HeldOut], false_alarm_rate: float, claimed: bool, block: int | None
) -> float:
    """For a block size that was not held out, between the thresholds of its neighbours."""
    ladder = sorted((part for part in held_out if part.block), key=lambda p: p.block or 0)
    parts = [part for part in held_out if part.block == block]
    if block and not parts:
        below = [part for part in ladder if (part.block or 0) < block]
        parts = below[-1:] + ladder[len(below) :][:1]
    if not parts:
        raise InputError("the training traces were too few or too short to set a threshold")
    thresholds = [
        threshold_of(part.claimed if claimed else part.closest, false_alarm_rate) for part in parts
    ]
    sizes = [part.block or 1 for part in parts]
    return float(np.interp(np.log(block or 1), np.log(sizes), thresholds))


class Folds:
    """The training traces in quarters, each to be scored by a model of the rest."""

    def __init__(self, labels: Sequence[Sequence[Codes]], n_tokens: int, threads: int | None):
        self._units = [_fold_units(traces) for traces in labels]
        self._n_tokens, self._threads = n_tokens, threads

    def choose(self, settings: Settings) -> tuple[Settings, list[HeldOut]]:
        """Fill in what the settings leave open, and give the held-out scores under them.

        The usual chain stands unless another gets more traces right than chance would explain.
        """
        if settings.method != "chain":
            return settings, self._run(settings)[0]
        if len(self._units) == 1 and settings.repeats is None:
            settings = replace(settings, repeats=self._is_saturated())
        usual, *others = dict.fromkeys(
            replace(
                settings,
                order=order if settings.order is None else settings.order,
                repeats=repeats if settings.repeats is None else settings.repeats,
            )
            for order, repeats in _CHAINS
        )
        held_out, usual_right = self._run(usual)
        best, best_lead = usual, 0
        for other in others if (~usual_right).sum() > _TOLERATED_ERRORS * len(usual_right) else []:
            right = self._run(other, ladder=())[1]
            wins, losses = (right & ~usual_right).sum(), (usual_right & ~right).sum()
            if wins - losses > max(best_lead, np.sqrt(wins + losses)):
                best, best_lead = other, wins - losses
        return best, held_out if best is usual else self._run(best)[0]

    def _is_saturated(self) -> bool:
        """Whether each trace holds so many of the n-grams that only their counts can differ."""
        tables = [distinct_grams(codes, USUAL_ORDER + 1).rows for codes in self._units[0]]
        share = np.mean(list(map(len, tables))) / len(number_grams(tables)[0])
        return bool(share > _SATURATED + 1 / len(tables))

    def _run(
        self, settings: Settings, ladder: Sequence[int] = _CALIBRATED_BLOCKS
    ) -> tuple[list[HeldOut], NDArray[np.bool_]]:
        """Held-out scores by block size, and which traces were classified right."""
        blocks = dict.fromkeys([settings.block, *ladder])
        found: dict[int | None, list[Floats]] = {block: [] for block in blocks}
        right = []
        for fold in range(_FOLDS if settings.method == "chain" else 1):
            held = [own[fold::_FOLDS] if len(own) > 1 else [] for own in self._units]
            kept = [
                [codes for at, codes in enumerate(own) if at % _FOLDS != fold] or own
                for own in self._units
            ]
            scorer = train_on_pieces(kept, self._n_tokens, settings, self._threads)
            for block in blocks:
                pieces = [
                    (label, piece)
                    for label, own in enumerate(held)
                    for piece in _held_out_pieces(own, block, settings)
                ]
                if block != settings.block:
                    pieces = pieces[:: len(pieces) // _MAX_BLOCKS_PER_FOLD + 1]
                by_label = score_pieces(scorer, (piece for _, piece in pieces), self._threads)
                claims = np.array([label for label, _ in pieces], np.intp)
                found[block].append(np.array([-by_label.max(1), claimed_scores(by_label, claims)]))
                if block == settings.block:
                    right.append(by_label.argmax(axis=1) == claims)
        held_out = [HeldOut(block, *np.hstack(parts).round(6)) for block, parts in found.items()]
        return [part for part in held_out if len(part.closest)], np.concatenate(right)


def _held_out_pieces(traces: Sequence[Codes], block: int | None, settings: Settings) -> list[Codes]:
    """Of the sizes that only the threshold needs, a few evenly spread blocks of each trace."""
    if block is None or block == settings.block:
        return cut(traces, block, settings)
    pieces = []
    for codes in traces:
        step = block * (len(codes) // (block * _MAX_BLOCKS_PER_FOLD) + 1)
        starts = range(0, max(len(codes) - block // 2, 1), step)
        pieces += [codes[start : start + block][: settings.tokens_read] for start in starts]
    return pieces


def _fold_units(traces: Sequence[Codes]) -> Sequence[Codes]:
    """A label's traces, or their quarters if they are too few to be held out whole."""
    if len(traces) >= _FOLDS:
        return traces
    return [part for codes in traces for part in np.array_split(codes, _FOLDS) if len(part)]
