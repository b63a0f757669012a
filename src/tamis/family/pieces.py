"""Cutting traces into the pieces that models read, and scoring those in bounded memory."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tamis.family.chains import Chains
from tamis.family.emissions import Floats
from tamis.family.methods import Scorer, Settings, train_scorer
from tamis.family.tokens import Codes

_BATCH_TOKENS = 1 << 20
_TOKENS_PER_TRACE = 50
"""What a trace weighs in a batch besides its tokens."""


def block_spans(length: int, block: int | None, settings: Settings) -> list[tuple[int, int]]:
    """What is read of each block. A remainder of under half a block joins the last one."""
    starts = list(range(0, max(length - (block - 1) // 2, 1), block)) if block else [0]
    limit = settings.max_tokens or length
    ends = [*starts[1:], length]
    return [(start, min(end, start + limit)) for start, end in zip(starts, ends, strict=True)]


def cut(traces: Iterable[Codes], block: int | None, settings: Settings) -> list[Codes]:
    return [
        codes[slice(*span)] for codes in traces for span in block_spans(len(codes), block, settings)
    ]


def train_on_pieces(
    labels: Sequence[Sequence[Codes]], n_tokens: int, settings: Settings, threads: int | None
) -> Scorer:
    pieces = [cut(traces, settings.block, settings) for traces in labels]
    return train_scorer(pieces, n_tokens, settings, threads)


def score_pieces(
    scorer: Scorer, pieces: Iterable[Codes], threads: int | None, *, for_claims: bool = False
) -> Floats:
    """`Scorer.score` in bits, a batch at a time, with NaN for empty pieces.

    For claims, chains are tempered: what is new to a label but usual for others then costs a
    bounded amount, so one new habit does not make a stranger.
    """
    score = scorer.score
    if for_claims and isinstance(scorer, Chains) and len(scorer.labels) > 1:
        score = partial(scorer.score, tempered=True)
    tables = []
    for batch in _batches(pieces):
        tables.append(np.full((len(batch), len(scorer.labels)), np.nan))
        if filled := [number for number, codes in enumerate(batch) if len(codes)]:
            tables[-1][filled] = score([batch[at] for at in filled], threads)
    bits: Floats = np.concatenate(tables) / math.log(2)
    return bits


def _batches(pieces: Iterable[Codes]) -> Iterator[list[Codes]]:
    batch, weight = [], 0
    for codes in pieces:
        batch.append(codes.copy())  # a view would keep its whole trace in memory
        weight += len(codes) + _TOKENS_PER_TRACE
        if weight >= _BATCH_TOKENS:
            yield batch
            batch, weight = [], 0
    yield batch


def claimed_scores(by_label: Floats, claims: NDArray[np.intp]) -> Floats:
    """How far the claimed label lags the average label; or the surprise, if it is the only one.

    One model of all labels would be the wrong reference. Having seen more, it is more surprised by
    what is new, so a stranger's novelty would count in favour of the claim.
    """
    own: Floats = by_label[np.arange(len(by_label)), claims]
    return by_label.mean(axis=1) - own if by_label.shape[1] > 1 else -own
