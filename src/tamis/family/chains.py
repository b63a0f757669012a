"""Interpolated Markov chains, one for each group of traces, on one shared index of n-grams.

    P(x | context) = (c(context x) + t(context) P(x | shorter context)) / (c(context) + t(context))

is Witten and Bell's rule, with t the number of different tokens seen after the context. With
`repeats`, c counts occurrences, and a chain is a `MarkovChain` with `interpolate`; the shared index
lets hundreds of them score a batch for one look-up of its n-grams.

Without `repeats` a trace is the set of its n-grams, in training and in scoring, so a loop that runs
a million times weighs what it does when it runs twice. Below the highest order c then counts the
different tokens seen before an n-gram, as in Kneser and Ney's method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tamis.core.threads import ordered_map
from tamis.family.emissions import Floats
from tamis.family.grams import START, Grams, distinct_grams, number_grams
from tamis.family.tokens import Codes

Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class GramCounts:
    """One chain: rows of the shared n-gram table, and what each weighs."""

    rows: Numbers
    counts: Numbers


@dataclass(frozen=True)
class _Level:
    """For each n-gram of a table: the numbers of its context and of itself, cut to one order."""

    contexts: Numbers
    grams: Numbers


@dataclass(frozen=True)
class _Terms:
    """One chain at one order: P = own[gram] + backoff[context] × P at the order below."""

    grams: Numbers
    own: Floats
    contexts: Numbers
    backoff: Floats


_Chain = list[_Terms]


class Chains:
    """A chain for each subgroup of each label.

    A subgroup has few traces to learn from, so it is mixed in equal parts with its whole label.
    """

    def __init__(
        self, n_tokens: int, grams: Codes, labels: Sequence[Sequence[GramCounts]], repeats: bool
    ) -> None:
        self.n_tokens, self.grams, self.labels, self.repeats = n_tokens, grams, labels, repeats
        self._keys: list[tuple[Numbers, Numbers]] = []
        estimate = partial(_estimate, levels=self._number(grams, learn=True), repeats=repeats)
        self._chains = [
            (estimate(groups), [estimate([group]) for group in groups if len(groups) > 1])
            for groups in labels
        ]

    @classmethod
    def train(
        cls, labels: Sequence[Sequence[Sequence[Grams]]], n_tokens: int, repeats: bool
    ) -> "Chains":
        """From the n-grams of each trace of each subgroup of each label."""
        groups = [group for groups in labels for group in groups]
        grams, numbers = number_grams([trace.rows for group in groups for trace in group])
        ends = np.cumsum([sum(len(trace.rows) for trace in group) for group in groups])

        def count(group: Sequence[Grams], own_numbers: Numbers) -> GramCounts:
            rows, merged = np.unique(own_numbers, return_inverse=True)
            weights = np.concatenate([trace.weights for trace in group])
            return GramCounts(rows, np.bincount(merged, weights).astype(np.intp))

        counts = map(count, groups, np.split(numbers, ends))
        return cls(n_tokens, grams, [[next(counts) for _ in own] for own in labels], repeats)

    def score(
        self, sequences: Sequence[Codes], threads: int | None, *, tempered: bool = False
    ) -> Floats:
        """With `tempered`, each label is mixed in equal parts with the average of all labels."""
        find = partial(distinct_grams, length=self.grams.shape[1], repeats=self.repeats)
        traces = list(map(find, sequences))
        grams, numbers = number_grams([trace.rows for trace in traces])
        levels = self._number(grams, learn=False)
        starts = np.cumsum([0, *(len(trace.rows) for trace in traces[:-1])])
        shares = np.concatenate([trace.weights / trace.weights.sum() for trace in traces])

        def of_label(chains: tuple[_Chain, list[_Chain]]) -> Floats:
            return self._probabilities(chains[0], levels)

        average = None
        if tempered:
            average = sum(ordered_map(of_label, self._chains, threads)) / len(self._chains)

        def means(probabilities: Floats) -> Floats:
            if average is not None:
                probabilities = (probabilities + average) / 2
            return np.add.reduceat(np.log(probabilities)[numbers] * shares, starts)

        def score_label(chains: tuple[_Chain, list[_Chain]]) -> Floats:
            whole = of_label(chains)
            parts = [means((self._probabilities(part, levels) + whole) / 2) for part in chains[1]]
            return np.max(parts, axis=0) if parts else means(whole)

        return np.column_stack(list(ordered_map(score_label, self._chains, threads)))

    def _probabilities(self, chain: _Chain, levels: list[_Level]) -> Floats:
        # Below order 0, the tokens and one more for all unseen ones are equally likely.
        probabilities = np.full(len(levels[0].grams), 1 / (self.n_tokens + 1))
        for terms, level, keys in zip(chain, levels, self._keys, strict=True):
            # The extra last entry serves what the index lacks.
            backoff, own = np.ones(len(keys[0]) + 1), np.zeros(len(keys[1]) + 1)
            backoff[terms.contexts], own[terms.grams] = terms.backoff, terms.own
            probabilities *= backoff[level.contexts]
            probabilities += own[level.grams]
        return probabilities

    def _number(self, grams: Codes, *, learn: bool) -> list[_Level]:
        """Walk the trie of contexts, from the empty one to the longest."""
        base = self.n_tokens + 2
        columns = grams.astype(np.intp).T - START
        contexts = np.zeros(len(grams), np.intp)
        levels = []
        for order in range(len(columns)):
            context_keys = contexts * base + (columns[-1 - order] if order else 0)
            known_contexts = np.unique(context_keys) if learn else self._keys[order][0]
            contexts = _find(context_keys, known_contexts)
            gram_keys = contexts * base + columns[-1]
            if learn:
                self._keys.append((known_contexts, np.unique(gram_keys)))
            levels.append(_Level(contexts, _find(gram_keys, self._keys[order][1])))
        return levels


def _find(keys: Numbers, known: Numbers) -> Numbers:
    """Each key's place among the sorted known ones, or their count if it is not there."""
    places = np.searchsorted(known, keys)
    places[known[np.minimum(places, len(known) - 1)] != keys] = len(known)
    return places


def _estimate(groups: Sequence[GramCounts], levels: list[_Level], repeats: bool) -> _Chain:
    rows = np.concatenate([group.rows for group in groups])
    counts = np.concatenate([group.counts for group in groups], dtype=np.float64)
    chain = []
    for level in reversed(levels):
        grams, first, merged = np.unique(level.grams[rows], return_index=True, return_inverse=True)
        rows, counts = rows[first], np.bincount(merged, counts).astype(np.float64)
        contexts, context_of = np.unique(level.contexts[rows], return_inverse=True)
        reserved = np.bincount(context_of)
        totals = np.bincount(context_of, counts) + reserved
        chain.append(_Terms(grams, counts / totals[context_of], contexts, reserved / totals))
        if not repeats:
            counts = np.ones(len(rows))
    return chain[::-1]
