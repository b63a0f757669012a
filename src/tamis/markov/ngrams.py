"""Weighted n-grams, and the conditional probabilities that they give.

An array of n-grams has one in each column, oldest symbol first. The code after the last symbol
is the boundary: in a context it pads the start of a sequence, and as an outcome it is the end.
Memory follows the number of distinct n-grams, whatever the alphabet and the order.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from tamis.core.errors import InputError
from tamis.markov.names import Codes
from tamis.markov.parameters import Floats, Indices, logarithm, require_at_least, sums_by
from tamis.markov.topology import PIECE

_LARGEST_TABLE = 1 << 20
_LONGEST_OPEN_SAMPLE = 10_000_000


class _Numbering:
    """Numbers the distinct keys below `limit` in order; any other key gets the next number."""

    def __init__(self, keys: Indices, limit: int) -> None:
        self._table: Indices | None = None
        if limit <= min(_LARGEST_TABLE, 64 * len(keys)):
            self.keys = np.flatnonzero(np.bincount(keys, minlength=limit))
            self._table = np.full(limit, len(self.keys))
            self._table[self.keys] = np.arange(len(self.keys))
        else:
            ordered = np.sort(keys)
            self.keys = ordered[np.append(True, ordered[1:] != ordered[:-1])]

    def __len__(self) -> int:
        return len(self.keys) + 1

    def __getitem__(self, keys: Indices) -> Indices:
        if self._table is not None:
            return self._table[keys]
        found = np.searchsorted(self.keys, keys)
        return np.where(self.keys.take(found, mode="clip") == keys, found, len(self.keys))


class _Level(NamedTuple):
    """The contexts of one length, each found from the context that lacks its oldest symbol."""

    contexts: _Numbering
    grams: _Numbering
    gram_weights: Floats
    context_weights: Floats
    n_followers: Floats


class Ngrams:
    def __init__(
        self,
        grams: Indices,
        weights: Floats,
        n_symbols: int,
        has_end: bool,
        pseudocount: float = 0.0,
        interpolate: bool = False,
    ) -> None:
        require_at_least("pseudocount", pseudocount, 0)
        self.grams, self.weights, self.n_symbols, self.has_end = grams, weights, n_symbols, has_end
        self.pseudocount, self.interpolate = pseudocount, interpolate
        self.order, self._base = len(grams) - 1, n_symbols + 1

    @classmethod
    def count(
        cls,
        sequences: list[Codes],
        n_symbols: int,
        order: int,
        has_end: bool,
        pseudocount: float,
        interpolate: bool,
    ) -> "Ngrams":
        pieces = [
            _merged(grams, np.ones(grams.shape[1]), n_symbols + 1)
            for grams, _ in _windows(sequences, order, n_symbols, has_end)
            if grams.size
        ]
        grams, weights = map(np.hstack, zip(*pieces, strict=True))
        grams, weights = _merged(grams, weights, n_symbols + 1)
        return cls(grams, weights, n_symbols, has_end, pseudocount, interpolate)

    @cached_property
    def _levels(self) -> list[_Level]:
        levels, numbers, n_contexts = [], np.zeros(len(self.weights), np.intp), 1
        for length in range(self.order + 1):
            keys = self._longer(numbers, self.grams, length)
            contexts = _Numbering(keys, n_contexts * self._base)
            numbers, n_contexts = contexts[keys], len(contexts)
            keys = numbers * self._base + self.grams[-1]
            grams = _Numbering(keys, n_contexts * self._base)
            gram_weights = sums_by(grams[keys], self.weights, len(grams))
            context_weights = sums_by(numbers, self.weights, n_contexts)
            n_followers = np.bincount(grams.keys // self._base, minlength=n_contexts).astype(float)
            levels.append(_Level(contexts, grams, gram_weights, context_weights, n_followers))
        return levels

    def _longer(self, numbers: Indices, grams: Indices, length: int) -> Indices:
        return numbers * self._base + grams[-1 - length] if length else numbers

    def probabilities(self, grams: Indices) -> Floats:
        """P(outcome | context) for each n-gram. A context never seen has the prior's."""
        n_outcomes = self.n_symbols + self.has_end
        result = np.full(grams.shape[1], 1 / n_outcomes)
        numbers = np.zeros(grams.shape[1], np.intp)
        for length, level in enumerate(self._levels):
            numbers = level.contexts[self._longer(numbers, grams, length)]
            if self.interpolate or length == self.order:
                is_blended = self.interpolate and length > 0
                prior = level.n_followers[numbers] if is_blended else self.pseudocount * n_outcomes
                weights = level.gram_weights[level.grams[numbers * self._base + grams[-1]]]
                totals = level.context_weights[numbers] + prior
                np.divide(weights + prior * result, totals, out=result, where=totals > 0)
        return result

    def following(self, prefix: list[int]) -> Floats:
        """The distribution of what follows the first symbols of a sequence."""
        context = ([self.n_symbols] * self.order + prefix)[len(prefix) :]
        outcomes = np.arange(self.n_symbols + self.has_end)
        return self.probabilities(np.array(np.broadcast_arrays(*context, outcomes)))

    @cached_property
    def _log_table(self) -> Floats | None:
        """Every n-gram's log-probability, where that takes little room."""
        if self._base ** (self.order + 1) > _LARGEST_TABLE // 4:
            return None
        grams = np.indices((self._base,) * (self.order + 1)).reshape(self.order + 1, -1)
        return logarithm(self.probabilities(grams))

    def log_likelihoods(self, sequences: list[Codes]) -> Floats:
        totals = np.zeros(len(sequences))
        for grams, owners in _windows(sequences, self.order, self.n_symbols, self.has_end):
            if self._log_table is None:
                logs = logarithm(self.probabilities(grams))
            else:
                logs = self._log_table[
                    np.ravel_multi_index(tuple(grams), (self._base,) * len(grams))
                ]
            totals += sums_by(owners, logs, len(totals))
        return totals

    def sample(self, length: int | None, rng: np.random.Generator) -> Codes:
        @lru_cache(max(1, (1 << 22) // self._base))
        def cumulative(context: tuple[int, ...]) -> list[float]:
            running = self.following(list(context)).cumsum()
            return list((running / running[-1]).tolist())

        drawn: list[int] = []
        limit = _LONGEST_OPEN_SAMPLE if length is None else length
        while len(drawn) < limit:
            for uniform in rng.random(min(limit - len(drawn), len(drawn) + 64, PIECE)).tolist():
                context = tuple(drawn[-self.order :]) if self.order else ()
                if (code := bisect_right(cumulative(context), uniform)) == self.n_symbols:
                    return np.array(drawn, np.int32)
                drawn.append(code)
        if length is None:
            raise InputError(f"the chain did not end within {limit:,} symbols: give a length")
        return np.array(drawn, np.int32)


def _windows(
    sequences: list[Codes], order: int, boundary: int, has_end: bool
) -> Iterator[tuple[Indices, Indices]]:
    """The n-grams of sequences in pieces, with the index of the sequence that each is from."""
    kind = np.min_scalar_type(boundary)
    padding, closing = np.full(order, boundary, kind), np.full(int(has_end), boundary, kind)
    parts = [part for codes in sequences for part in (padding, codes, closing)]
    text = np.concatenate([*parts, padding[:0]], dtype=kind, casting="unsafe")
    starts = np.cumsum([0, *(order + len(codes) + has_end for codes in sequences)])
    size = PIECE // (order + 1) + 1
    for at in range(order, len(text), size):
        stop = min(at + size, len(text))
        owners = np.arange(len(sequences)).repeat(np.diff(starts.clip(at, stop)))
        is_outcome = np.arange(at, stop) - starts[owners] >= order
        lagged = [text[at - lag : stop - lag][is_outcome] for lag in range(order, -1, -1)]
        yield np.array(lagged, np.intp), owners[is_outcome]


def _merged(grams: Indices, weights: Floats, base: int) -> tuple[Indices, Floats]:
    """The distinct n-grams in order, with their total weights."""
    numbers, n_distinct = np.zeros(len(weights), np.intp), 1
    for symbols in grams:
        keys = numbers * base + symbols
        numbering = _Numbering(keys, n_distinct * base)
        numbers, n_distinct = numbering[keys], len(numbering.keys)
    example = np.empty(n_distinct, np.intp)
    example[numbers] = np.arange(len(numbers))
    return grams[:, example], sums_by(numbers, weights)
