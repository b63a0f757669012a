"""Emission tables that take room only for the tokens that each state has seen."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError
from tamis.family.tokens import Codes, Vocabulary

Floats = NDArray[np.float64]
BackgroundLike = Literal["uniform"] | Mapping[Hashable, float] | ArrayLike | None
PseudocountsLike = Literal["add-one", "background"] | float

BACKGROUND_PSEUDOCOUNTS = 5.0


@dataclass(frozen=True)
class Pseudocounts:
    """What estimation adds to the counts of every state."""

    per_transition: float
    emission_total: float
    prior: Floats
    """How the emission total is spread over the tokens."""

    @classmethod
    def of(cls, rule: PseudocountsLike, background: Floats) -> "Pseudocounts":
        if rule == "background":
            return cls(1.0, BACKGROUND_PSEUDOCOUNTS, background)
        added = 1.0 if rule == "add-one" else rule
        if not isinstance(added, int | float | np.number) or not 0 <= added < np.inf:
            raise InputError(
                f"pseudocounts must be 'add-one', 'background' or a number from 0, got {rule!r}"
            )
        n_tokens = len(background)
        return cls(float(added), float(added) * n_tokens, np.full(n_tokens, 1 / n_tokens))


@dataclass(frozen=True)
class SparseTable:
    """Values at some pairs of state and token, in order of token."""

    states: NDArray[np.intp]
    codes: NDArray[np.intp]
    values: Floats

    @classmethod
    def summed(cls, states: ArrayLike, codes: ArrayLike, values: ArrayLike = 1.0) -> "SparseTable":
        """Add up the values that fall on the same pair."""
        keys = np.asarray(codes, np.int64) << 32 | np.asarray(states, np.int64)
        distinct, inverse = np.unique(keys, return_inverse=True)
        sums = np.bincount(inverse, np.broadcast_to(values, keys.shape), len(distinct))
        return cls(distinct & 0xFFFFFFFF, distinct >> 32, sums.astype(np.float64))

    @classmethod
    def joined(cls, tables: "list[SparseTable]") -> "SparseTable":
        columns = zip(*((t.states, t.codes, t.values) for t in tables), strict=True)
        return cls.summed(*map(np.concatenate, columns))

    def where(self, kept: NDArray[np.bool_]) -> "SparseTable":
        return SparseTable(self.states[kept], self.codes[kept], self.values[kept])

    def on_tokens(self, vocabulary: Vocabulary) -> "SparseTable":
        """Share the counts of ambiguous residues among their members, and drop the unseen."""
        parts = [self.where(self.codes < vocabulary.unseen)]
        for code, members in enumerate(vocabulary.ambiguous, vocabulary.unseen + 1):
            part = self.where(self.codes == code)
            parts += [
                SparseTable(part.states, np.full_like(part.codes, each), part.values / len(members))
                for each in members
            ]
        return SparseTable.joined(parts) if len(parts) > 1 else parts[0]


@dataclass(frozen=True)
class Emissions:
    """A state emits token x with probability own[state, x] + shares[state] × prior[x].

    A token outside the vocabulary counts as one that no state has seen, with the least prior.
    """

    vocabulary: Vocabulary
    own: SparseTable
    shares: Floats
    prior: Floats

    @classmethod
    def estimate(
        cls, vocabulary: Vocabulary, counts: SparseTable, n_states: int, pseudocounts: Pseudocounts
    ) -> "Emissions":
        counts = counts.on_tokens(vocabulary)
        totals = np.bincount(counts.states, counts.values, n_states) + pseudocounts.emission_total
        shares = np.ones(n_states)
        np.divide(pseudocounts.emission_total, totals, out=shares, where=totals > 0)
        own = SparseTable(counts.states, counts.codes, counts.values / totals[counts.states])
        return cls(vocabulary, own, shares, pseudocounts.prior)

    @cached_property
    def prior_of_codes(self) -> Floats:
        return self.vocabulary.extend(self.prior, self.prior.min())

    @cached_property
    def own_of_codes(self) -> SparseTable:
        """`own`, with entries for the ambiguous residues."""
        parts = [self.own]
        for code, members in enumerate(self.vocabulary.ambiguous, self.vocabulary.unseen + 1):
            part = self.own.where(np.isin(self.own.codes, members))
            parts.append(SparseTable(part.states, np.full_like(part.codes, code), part.values))
        return SparseTable.joined(parts)

    @cached_property
    def _keys(self) -> NDArray[np.int64]:
        own = self.own_of_codes
        return np.append(own.codes << 32 | own.states, np.iinfo(np.int64).max)

    def probabilities(self, states: ArrayLike, codes: Codes) -> Floats:
        """The probability of each code in the state beside it; the two are broadcast."""
        states = np.asarray(states, np.int64)
        keys = codes.astype(np.int64) << 32 | states
        at = np.searchsorted(self._keys, keys)
        found = self._keys[at] == keys
        probabilities: Floats = self.shares[states] * self.prior_of_codes[codes]
        probabilities[found] += self.own_of_codes.values[at[found]]
        return probabilities

    def dense(self, states: ArrayLike) -> Floats:
        """A row over all tokens for each of these states."""
        codes = np.arange(len(self.prior), dtype=np.int32)
        return self.probabilities(np.asarray(states)[:, None], codes)

    def sample(self, states: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
        """A token from each of these states."""
        codes = rng.choice(len(self.prior), len(states), p=self.prior)
        # With the own entries in order of state, a state's draws fall in its stretch of the sums.
        order = np.argsort(self.own.states, kind="stable")
        sums = np.concatenate([[0.0], np.cumsum(self.own.values[order])])
        bounds = np.searchsorted(self.own.states[order], np.arange(len(self.shares) + 1))
        draws = rng.random(len(states)) + sums[bounds[states]]
        at = np.searchsorted(sums, draws, side="right") - 1
        is_own = at < bounds[states + 1]
        codes[is_own] = self.own.codes[order[at[is_own]]]
        return codes


def background_of(given: BackgroundLike, vocabulary: Vocabulary, codes: Codes) -> Floats:
    """The random model. By default: a named alphabet's, else the codes' frequencies plus one."""
    if given is None and vocabulary.alphabet:
        weights = np.array(vocabulary.alphabet.background)
    elif given is None:
        weights = np.bincount(codes, minlength=len(vocabulary)) + 1.0
    elif isinstance(given, str):
        if given != "uniform":
            raise InputError(f"the background must be 'uniform' or frequencies, got {given!r}")
        weights = np.ones(len(vocabulary))
    elif isinstance(given, Mapping):
        weights = np.array([given.get(token, 0) for token in vocabulary.tokens], np.float64)
    else:
        weights = np.asarray(given, np.float64)
    if weights.shape != (len(vocabulary),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"the background needs a positive frequency for all {len(vocabulary)} tokens"
        )
    background: Floats = weights / weights.sum()
    return background
