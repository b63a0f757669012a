"""The most probable choice of an alignment's match columns (Durbin et al., section 5.7).

With S[j] the best score of a model that ends in match column j,

    S[j] = match_scores[j] + log_prior + max over i < j of (S[i] + T[i, j]),

where T[i, j] scores the transitions that the rows take from column i to column j when all columns
between them are inserts. Those counts depend only on where each row has its last residue before j,
so one pass over the rows gives them for every i: time is O(columns × (rows + columns)).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError

MATCH, INSERT, DELETE = range(3)

TransitionRule = Callable[[NDArray[np.float64]], NDArray[np.float64]]
"""Turns weighted counts, indexed [from state, to state, candidate], into a score per candidate."""


def pseudocount_rule(pseudocounts: ArrayLike = 1.0) -> TransitionRule:
    """Score counts by their log-likelihood under the estimate that these pseudocounts give.

    `pseudocounts` is one positive number, or a table indexed [from state, to state].
    """
    added = np.broadcast_to(np.asarray(pseudocounts, np.float64), (3, 3))[:, :, None]

    def score(counts: NDArray[np.float64]) -> NDArray[np.float64]:
        estimates = counts + added
        estimates /= estimates.sum(axis=1, keepdims=True)
        logs = np.log(estimates, out=estimates, where=estimates > 0)
        scores: NDArray[np.float64] = np.einsum("abi,abi->i", counts, logs)
        return scores

    return score


def map_match_columns(
    occupied: NDArray[np.bool_],
    match_scores: NDArray[np.float64],
    score_transitions: TransitionRule,
    *,
    weights: NDArray[np.float64] | None = None,
    log_prior: float = 0.0,
) -> NDArray[np.bool_]:
    """Mark the match columns of the best model that has at least one.

    `occupied` is rows × columns, true at residues. `match_scores` is what each column's residues
    gain by coming from a match state rather than from an insert state, and `log_prior` is added
    for each match column; both are in the unit of `score_transitions`. Begin and End count as
    match states. A column with no residue, or with a score of minus infinity, is never chosen.
    """
    n_rows, n_columns = occupied.shape
    weights = np.ones(n_rows) if weights is None else np.asarray(weights, np.float64)
    # Columns are numbered from 1 here, between Begin and End, which every row occupies.
    columns = np.ones((n_columns + 2, n_rows), bool)
    columns[1:-1] = occupied.T
    gains = np.concatenate([[0.0], match_scores + log_prior, [0.0]])
    gains[1:-1][~occupied.any(axis=0)] = -np.inf
    if not np.isfinite(gains[1:-1]).any():
        raise InputError("the alignment has no column that could be a match state")

    column_weights = np.array([weights[column].sum() for column in columns])
    best = np.full(n_columns + 2, -np.inf)
    best[0] = 0.0
    previous = np.zeros(n_columns + 2, np.intp)
    last_residues = np.zeros(n_rows, np.intp)
    for j in range(1, n_columns + 2):
        if gains[j] > -np.inf:
            counts = _transition_counts(last_residues, columns[j], weights, column_weights[:j])
            candidates = best[:j] + score_transitions(counts)
            if j > n_columns:
                candidates[0] = -np.inf
            previous[j] = candidates.argmax()
            best[j] = candidates[previous[j]] + gains[j]
        last_residues[columns[j]] = j

    is_match = np.zeros(n_columns, bool)
    column = previous[-1]
    while column:
        is_match[column - 1] = True
        column = previous[column]
    return is_match


def _transition_counts(
    last_residues: NDArray[np.intp],
    in_column: NDArray[np.bool_],
    weights: NDArray[np.float64],
    column_weights: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The counts on the way to one column, from each of the earlier ones."""
    n_earlier = len(column_weights)
    counts = np.empty((3, 3, n_earlier))
    for state, rows in ((MATCH, in_column), (DELETE, ~in_column)):
        ending = np.bincount(last_residues[rows], weights[rows], n_earlier)
        so_far = np.cumsum(ending)
        counts[MATCH, state] = ending
        counts[DELETE, state] = so_far - ending
        counts[INSERT, state] = so_far[-1] - so_far
    for state, total in ((MATCH, column_weights), (DELETE, weights.sum() - column_weights)):
        counts[state, INSERT] = total - counts[state, MATCH] - counts[state, DELETE]
    inserted = column_weights.sum() - np.cumsum(column_weights)
    counts[INSERT, INSERT] = inserted - counts[INSERT, MATCH] - counts[INSERT, DELETE]
    return np.maximum(counts, 0.0, out=counts)  # differences of sums can round below zero
