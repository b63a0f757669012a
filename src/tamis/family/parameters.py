"""The numbers of a profile HMM, their estimation from counts, and their layout for the kernels.

Node 0 holds Begin (as its match state) and I0; End is the match state after the last node.
Emitting states are numbered 2k for M_k and 2k + 1 for I_k; number 0, Begin, emits nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError
from tamis.family._tables import Tables
from tamis.family.emissions import Emissions, Floats, Pseudocounts, SparseTable
from tamis.family.tokens import Vocabulary
from tamis.multiple.match_columns import DELETE, INSERT, MATCH

_SAFE_BITS = 450
"""How far a cell of the vector kernels may drift between two rescalings."""
_DENSE_SHARE = 1 / 64
"""A token that this share of the states have seen gets a whole row."""
_TOLERANCE = 1e-6


def permitted_transitions(n_nodes: int) -> NDArray[np.bool_]:
    """All nine at each node, but that there is no delete state in node 0 or after the last."""
    permitted = np.ones((n_nodes + 1, 3, 3), bool)
    permitted[0, DELETE, :] = permitted[-1, :, DELETE] = False
    return permitted


@dataclass(frozen=True)
class Counts:
    transitions: Floats
    emissions: SparseTable


@dataclass(frozen=True)
class Parameters:
    transitions: Floats
    """[node, from M, I or D, to M, I or D]."""
    emissions: Emissions
    background: Floats

    @classmethod
    def estimate(
        cls, counts: Counts, vocabulary: Vocabulary, pseudocounts: Pseudocounts, background: Floats
    ) -> "Parameters":
        n_nodes = len(counts.transitions) - 1
        permitted = permitted_transitions(n_nodes)
        weights = (counts.transitions + pseudocounts.per_transition) * permitted
        weights = np.where(weights.any(axis=2, keepdims=True), weights, permitted)
        totals = weights.sum(axis=2, keepdims=True)
        emissions = Emissions.estimate(vocabulary, counts.emissions, 2 * n_nodes + 2, pseudocounts)
        return cls(weights / np.where(totals > 0, totals, 1), emissions, background)

    def checked(self) -> "Parameters":
        """Refuse numbers from outside that are no profile HMM."""
        transitions, emissions, own = self.transitions, self.emissions, self.emissions.own
        n_states, n_tokens = 2 * len(transitions), len(self.vocabulary)
        if transitions.shape[1:] != (3, 3) or len(transitions) < 2:
            raise InputError("transitions must be 3 × 3 for node 0 and for at least one more")
        if emissions.shares.shape != (n_states,):
            raise InputError(f"{self.n_nodes} nodes need {n_states} pseudocount shares")
        for name, values in (("background", self.background), ("prior", emissions.prior)):
            if values.shape != (n_tokens,) or not (values > 0).all() or _off(values.sum(), 1):
                raise InputError(f"the {name} must be {n_tokens} positive numbers that sum to 1")
        if ((own.states >= n_states) | (own.codes >= n_tokens)).any():
            raise InputError("an emission belongs to a state or a token that the model lacks")
        if not all((values >= 0).all() for values in (transitions, own.values, emissions.shares)):
            raise InputError("probabilities must not be negative")
        permitted = permitted_transitions(self.n_nodes)
        wrong = _off(transitions.sum(axis=2), permitted.any(axis=2))
        for node, state in np.argwhere(wrong | ((transitions > 0) & ~permitted).any(axis=2))[:1]:
            raise InputError(f"the permitted transitions of {'MID'[state]}{node} do not sum to 1")
        sums = np.bincount(own.states, own.values, n_states) + emissions.shares
        for state in np.flatnonzero(_off(sums, 1))[:1]:
            raise InputError(f"the emissions of {'MI'[state % 2]}{state // 2} do not sum to 1")
        return self

    @property
    def n_nodes(self) -> int:
        return len(self.transitions) - 1

    @property
    def vocabulary(self) -> Vocabulary:
        return self.emissions.vocabulary

    @cached_property
    def log_prior(self) -> Floats:
        """By code. The kernels' odds are against the prior, which keeps their rows sparse."""
        return np.log(self.emissions.prior_of_codes)

    @cached_property
    def log_background(self) -> Floats:
        return np.log(self.vocabulary.extend(self.background, self.emissions.prior.min()))

    @cached_property
    def odds(self) -> Tables:
        return self._tables(self.transitions, np.asarray)

    @cached_property
    def log_odds(self) -> Tables:
        with np.errstate(divide="ignore"):
            return self._tables(self.transitions, np.log)

    @cached_property
    def folded_odds(self) -> Tables:
        """For the vector kernels: a transition from M_k is paid for in the state that it enters."""
        from_match = self.transitions[:, MATCH].copy()
        from_match[-1, DELETE] = 1
        weights = self.transitions / from_match[:, None]
        weights[1:, DELETE] *= from_match[:-1, DELETE, None]
        weights[:, MATCH, MATCH] = 1 / from_match[:, MATCH]
        factors = np.column_stack([np.roll(from_match[:, MATCH], 1), from_match[:, INSERT]])
        return self._tables(weights, np.asarray, factors.ravel())

    @cached_property
    def has_zeros(self) -> bool:
        return bool(self._least_transition == 0 or self.emissions.shares.min() == 0)

    @cached_property
    def rescale_period(self) -> int:
        """Rows between rescalings of the vector kernels; 0 where they cannot be trusted."""
        if self.has_zeros:
            return 0
        odds = np.concatenate([self.emissions.shares, self._entry_odds, self._flank_odds, [1.0]])
        bits = np.log2(odds.max()) - np.log2(odds.min()) - 2 * np.log2(self._least_transition)
        room = _SAFE_BITS + 2 * np.log2(self._least_transition)
        return max(int(room / (bits + np.log2(self.n_nodes) + 2)), 0)

    @property
    def _least_transition(self) -> float:
        return float(self.transitions[permitted_transitions(self.n_nodes)].min())

    @property
    def _entry_odds(self) -> Floats:
        own = self.emissions.own_of_codes
        prior = self.emissions.prior_of_codes
        return self.emissions.shares[own.states] + own.values / prior[own.codes]

    @property
    def _flank_odds(self) -> Floats:
        return np.exp(self.log_background - self.log_prior)

    def _tables(
        self,
        transitions: Floats,
        convert: Callable[[Floats], Floats],
        factors: Floats | None = None,
    ) -> Tables:
        own, shares, odds = self.emissions.own_of_codes, self.emissions.shares, self._entry_odds
        if factors is not None:
            shares, odds = shares * factors, odds * factors[own.states]
        n_entries = np.bincount(own.codes, minlength=len(self.log_prior))
        is_dense = n_entries >= _DENSE_SHARE * len(shares)
        row_of_code = (np.cumsum(is_dense) * is_dense).astype(np.int32)
        rows = np.tile(shares, (is_dense.sum() + 1, 1))
        in_rows = is_dense[own.codes]
        rows[row_of_code[own.codes[in_rows]], own.states[in_rows]] = odds[in_rows]
        return Tables(
            convert(np.ascontiguousarray(transitions)),
            convert(rows),
            row_of_code,
            np.concatenate([[0], np.cumsum(n_entries)]),
            own.states.astype(np.int32),
            convert(odds),
            convert(self._flank_odds),
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Leave out the cached tables, so that a model can be sent to another process."""
        return Parameters, (self.transitions, self.emissions, self.background)


def _off(sums: Floats, wanted: ArrayLike) -> NDArray[np.bool_]:
    return ~np.isclose(sums, wanted, rtol=0, atol=_TOLERANCE)
