from itertools import pairwise, product

import numpy as np
import pytest

from tamis import InputError
from tamis.multiple.match_columns import DELETE, INSERT, MATCH, map_match_columns, pseudocount_rule


def model_score(occupied, is_match, match_scores, weights, pseudocounts, log_prior):
    """Walk each row through the model that a choice of columns gives."""
    counts = np.zeros((sum(is_match) + 1, 3, 3))
    for row, weight in zip(occupied, weights, strict=True):
        path = [(MATCH, 0)]
        for has_residue, matches in zip(row, is_match, strict=True):
            if matches:
                path.append((MATCH if has_residue else DELETE, path[-1][1] + 1))
            elif has_residue:
                path.append((INSERT, path[-1][1]))
        for (state, node), (following, _) in pairwise([*path, (MATCH, None)]):
            counts[node, state, following] += weight
    estimates = (counts + pseudocounts) / (counts + pseudocounts).sum(axis=2, keepdims=True)
    return (counts * np.log(estimates)).sum() + (match_scores + log_prior)[list(is_match)].sum()


@pytest.mark.parametrize("seed", range(20))
def test_no_other_choice_scores_higher(seed):
    rng = np.random.default_rng(seed)
    occupied = rng.random((6, 7)) < rng.random(7)
    occupied[rng.integers(6, size=7), np.arange(7)] = True
    scores, weights = rng.normal(0, 2, 7), rng.random(6) * 2
    pseudocounts, log_prior = rng.random((3, 3)) + 0.1, rng.normal()
    chosen = map_match_columns(
        occupied, scores, pseudocount_rule(pseudocounts), weights=weights, log_prior=log_prior
    )
    rest = (scores, weights, pseudocounts, log_prior)
    choices = [choice for choice in product([False, True], repeat=7) if any(choice)]
    best = max(model_score(occupied, choice, *rest) for choice in choices)
    assert model_score(occupied, chosen, *rest) == pytest.approx(best)


def test_empty_and_forbidden_columns_are_never_chosen():
    occupied = np.array([[1, 0, 1, 1], [1, 0, 1, 1]], bool)
    chosen = map_match_columns(occupied, np.array([9, 9, -np.inf, 9]), pseudocount_rule())
    assert chosen.tolist() == [True, False, False, True]
    with pytest.raises(InputError, match="no column"):
        map_match_columns(occupied[:, 1:2], np.zeros(1), pseudocount_rule())
