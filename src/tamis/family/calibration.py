"""Cross-validation on the training traces: it chooses a chain, and sets thresholds for alarms."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError, TamisWarning
from tamis.family.emissions import Floats
from tamis.family.grams import distinct_grams, number_grams
from tamis.family.methods import USUAL_ORDER, Settings
from tamis.family.pieces import claimed_scores, cut, score_pieces, train_on_pieces
from tamis.family.subgroups import GRAM_LENGTH, find_subgroups
from tamis.family.tokens import Codes

Labels = Sequence[Sequence[Codes]]
Numbers = NDArray[np.intp]

_CHAINS = ((USUAL_ORDER, False), (USUAL_ORDER, True), (1, True))
"""Orders, and whether repeats count. The first is the usual one."""
_TOLERATED_ERRORS = 0.02
_SATURATED = 0.25
_FOLDS = 4
_CALIBRATED_BLOCKS = (10, 30, 100, 300, 1000)
_MAX_BLOCKS_PER_FOLD = 500
_MAX_SORTED_SUBGROUPS = 32
_SOLID = 0.9
"""A subgroup that fills this share of its stretch of the traces was sorted there."""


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


def choose_chain(
    labels: Labels, n_tokens: int, settings: Settings, threads: int | None
) -> Settings:
    """Fill in what the settings leave open.

    The usual chain stands unless another gets more traces right than chance would explain.
    """
    units = [_fold_units(traces, _FOLDS) for traces in labels]
    if len(units) == 1 and settings.repeats is None:
        settings = replace(settings, repeats=_is_saturated(units[0]))
    usual, *others = dict.fromkeys(
        replace(
            settings,
            order=order if settings.order is None else settings.order,
            repeats=repeats if settings.repeats is None else settings.repeats,
        )
        for order, repeats in _CHAINS
    )
    if len(units) == 1 or not others:
        return usual
    folds = [np.arange(len(own)) % _FOLDS for own in units]

    def is_right(tried: Settings) -> NDArray[np.bool_]:
        found = []
        for kept, held in _splits(units, folds, range(_FOLDS)):
            pieces, truths = _pieces(held, tried.block, tried)
            scorer = train_on_pieces(kept, n_tokens, tried, threads)
            found.append(score_pieces(scorer, pieces, threads).argmax(axis=1) == truths)
        return np.concatenate(found)

    best, best_lead, usual_right = usual, 0, is_right(usual)
    for other in others if (~usual_right).sum() > _TOLERATED_ERRORS * len(usual_right) else []:
        right = is_right(other)
        wins, losses = (right & ~usual_right).sum(), (usual_right & ~right).sum()
        if wins - losses > max(best_lead, np.sqrt(wins + losses)):
            best, best_lead = other, wins - losses
    return best


def hold_out(
    labels: Labels, n_tokens: int, settings: Settings, threads: int | None
) -> list[HeldOut]:
    """Score stretches of each label's traces by models of the rest, for each size of block.

    Neighbours in time are more alike than the future will be, so a fold is unbroken: a quarter of
    the traces, or a half where labels are a few long recordings. Slow models get only the last.
    """
    n_folds = _FOLDS if np.median(list(map(len, labels))) >= _FOLDS else 2
    units = [_fold_units(traces, n_folds) for traces in labels]
    folds = [_stretches(own, n_folds) for own in units]
    found: dict[int | None, list[Floats]] = {
        block: [] for block in (settings.block, *_CALIBRATED_BLOCKS)
    }
    first = 0 if settings.method == "chain" else n_folds - 1
    for kept, held in _splits(units, folds, range(first, n_folds)):
        scorer = train_on_pieces(kept, n_tokens, settings, threads)
        for block, parts in found.items():
            pieces, claims = _pieces(held, block, settings)
            closest = by_label = score_pieces(scorer, pieces, threads)
            if settings.method == "chain" and len(labels) > 1:
                by_label = score_pieces(scorer, pieces, threads, for_claims=True)
            parts.append(np.array([-closest.max(axis=1), claimed_scores(by_label, claims)]))
    held_out = [HeldOut(block, *np.hstack(parts).round(6)) for block, parts in found.items()]
    return [part for part in held_out if len(part.closest)]


def _is_saturated(traces: Sequence[Codes]) -> bool:
    """Whether each trace holds so many of the n-grams that only their counts can differ."""
    tables = [distinct_grams(codes, USUAL_ORDER + 1).rows for codes in traces]
    share = np.mean(list(map(len, tables))) / len(number_grams(tables)[0])
    return bool(share > _SATURATED + 1 / len(tables))


def _stretches(traces: Sequence[Codes], n_folds: int) -> Numbers:
    """Each trace's fold, in order; the last fold is never empty.

    Traces that were sorted by subgroup are in no order of time, and a subgroup held out whole
    would raise the threshold to that of a stranger. Each of those is divided by itself.
    """

    def in_order(n: int) -> Numbers:
        return (np.arange(1, n + 1) * n_folds - 1) // n

    folds = in_order(len(traces))
    grams = [distinct_grams(codes, GRAM_LENGTH).rows for codes in traces]
    for group in find_subgroups(grams, _MAX_SORTED_SUBGROUPS):
        if len(group) >= max(n_folds, _SOLID * (group[-1] - group[0] + 1)):
            folds[group] = in_order(len(group))
    return folds


def _splits(
    labels: Labels, folds: Sequence[Numbers], wanted: range
) -> Iterator[tuple[Labels, Labels]]:
    """For each fold, the traces to learn from and those held out. A lone trace is never held."""
    for fold in wanted:
        kept, held = [], []
        for traces, own in zip(labels, folds, strict=True):
            is_held = (own == fold) & (own != fold).any()
            kept.append(list(compress(traces, ~is_held)))
            held.append(list(compress(traces, is_held)))
        yield kept, held


def _pieces(held: Labels, block: int | None, settings: Settings) -> tuple[list[Codes], Numbers]:
    """What to score of held-out traces, and the label of each piece."""
    by_label = [_held_out_pieces(traces, block, settings) for traces in held]
    pieces = [piece for own in by_label for piece in own]
    labels = np.repeat(np.arange(len(held)), list(map(len, by_label)))
    step = 1 if block == settings.block else len(pieces) // _MAX_BLOCKS_PER_FOLD + 1
    return pieces[::step], labels[::step]


def _held_out_pieces(traces: Sequence[Codes], block: int | None, settings: Settings) -> list[Codes]:
    """Of the sizes that only the threshold needs, a few evenly spread blocks of each trace."""
    if block is None or block == settings.block:
        return cut(traces, block, settings)
    pieces = []
    for codes in traces:
        step = block * (len(codes) // (block * _MAX_BLOCKS_PER_FOLD) + 1)
        starts = range(0, max(len(codes) - block // 2, 1), step)
        pieces += [codes[start : start + block][: settings.max_tokens] for start in starts]
    return pieces


def _fold_units(traces: Sequence[Codes], n_folds: int) -> Sequence[Codes]:
    """A label's traces, or a part of each for every fold if they are too few to be held whole."""
    if len(traces) >= _FOLDS:
        return traces
    parts = zip(*(np.array_split(codes, n_folds) for codes in traces), strict=True)
    return [codes for part in parts for codes in part if len(codes)]
