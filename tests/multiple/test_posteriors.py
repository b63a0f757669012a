"""The Forward-Backward kernel against its model in float64; sparse matrices against dense."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from multiple.families import evolve, random_text

from tamis.core.alphabet import AMINO
from tamis.multiple._posterior import PairModel
from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.scoring import Ends, Scoring, protein_scoring

BIAS, HALF_OPEN, EXTEND, SITE = -0.5, 2.5, 0.5, -0.5
ENDS = Ends(jump=12, local_end=5, open=2, extend=0.25)
N_SYMBOLS = len(AMINO.symbols)


def plain_scoring():
    """Constant terms, and odds that are powers of two, for which the kernel's casts are exact."""
    weights = np.zeros_like(protein_scoring().weights)
    weights[0] = 1, BIAS, HALF_OPEN, EXTEND, SITE
    odds = np.exp2(np.rint(np.log2(protein_scoring().odds)))
    return Scoring(odds, np.zeros((N_SYMBOLS, 2)), weights, ENDS)


def codes_of(text):
    return np.frombuffer(text.encode().translate(AMINO.sequence_table), np.uint8).astype(np.int32)


def profile_of(text):
    return ColumnProfile.of_sequence(codes_of(text), N_SYMBOLS)


def match_odds(a, b):
    """With begin and end marks as the first and last row and column."""
    odds = np.zeros((len(a) + 2, len(b) + 2))
    odds[1:-1, 1:-1] = plain_scoring().odds[np.ix_(codes_of(a), codes_of(b))] * 2 ** (2 * BIAS)
    for view in (odds, odds.T):
        skipped = np.arange(view.shape[1] - 1)
        terminal = np.exp2(ENDS.local_end - (skipped > 0) * ENDS.open - skipped * ENDS.extend)
        view[0, :-1], view[-1, 1:] = terminal * 2**ENDS.jump, terminal[::-1]
    return odds


def expected_posteriors(a, b):
    """Sums over chains of matches, with the weight of all ways from one match to the next."""
    odds = match_odds(a, b)
    gaps = [
        np.exp2(np.where(x, SITE - 2 * HALF_OPEN - x * EXTEND, 0))
        for x in map(np.arange, odds.shape)
    ]
    links = np.outer(*gaps) + 2.0**-ENDS.jump

    def chains(odds, from_outside):
        sums = np.zeros_like(odds)
        for i, j in np.ndindex(odds.shape):
            before = (sums * odds)[:i, :j] * links[:i, :j][::-1, ::-1]
            sums[i, j] = from_outside + before.sum()
        return sums

    into, out_of = chains(odds, 2.0**-ENDS.jump), chains(odds[::-1, ::-1], 1)[::-1, ::-1]
    return (into * odds * out_of / (1 + (into * odds).sum()))[1:-1, 1:-1]


def pairs_of_sequences():
    random = np.random.default_rng(1)
    a, b = evolve(2, 70, change=0.35, indel=0.03)[0]
    c, d = evolve(2, 40, change=0.2, seed=1)[0]
    yield from [("M", "M"), ("W", "ACDEFWGH"), (a[:13], b[:29]), (a[:14], b[:61]), (a, b)]
    yield random_text(random, 40), random_text(random, 50)
    yield c, d[:20] + random_text(random, 150) + d[20:]
    yield c, random_text(random, 70) + d + d


@pytest.fixture(
    scope="module", params=list(pairs_of_sequences()), ids=lambda p: f"{len(p[0])}x{len(p[1])}"
)
def case(request):
    return *request.param, expected_posteriors(*request.param)


def test_posteriors_are_those_of_the_model(isa, case):
    a, b, expected = case
    model = PairModel(plain_scoring(), min_posterior=1e-4)
    found = model.posteriors(profile_of(a), profile_of(b)).dense()
    turned = model.posteriors(profile_of(b), profile_of(a)).dense()
    np.testing.assert_allclose(found, expected, atol=0.01)
    np.testing.assert_allclose(turned.T, expected, atol=0.01)


def test_a_small_memory_budget_changes_nothing(isa):
    a, b = map(profile_of, evolve(2, 700, change=0.4)[0])
    whole = PairModel(protein_scoring()).posteriors(a, b).dense()
    in_runs = PairModel(protein_scoring(), checkpoint_bytes=1).posteriors(a, b).dense()
    assert whole.sum() > 500
    np.testing.assert_array_equal(in_runs, whole)


def test_a_match_is_found_though_another_leads_by_more_than_a_float_spans(isa):
    random = np.random.default_rng(2)
    short, long = random_text(random, 600), random_text(random, 900)
    found = PairModel(protein_scoring()).posteriors(
        profile_of(short + long), profile_of(long + short)
    )
    assert found.dense()[600 + np.arange(900), np.arange(900)].mean() > 0.99


def test_the_highest_odds_do_not_overflow(isa):
    scoring = replace(protein_scoring(), odds=np.eye(N_SYMBOLS) * 1e6 + 0.01)
    profile = profile_of(random_text(np.random.default_rng(0), 1500))
    assert PairModel(scoring).posteriors(profile, profile).dense().diagonal().min() > 0.99


@pytest.fixture
def fuzzy():
    """Posteriors of unrelated sequences, which have many entries a row."""
    random, model = np.random.default_rng(3), PairModel(protein_scoring())
    return lambda m, n: model.posteriors(*(profile_of(random_text(random, k)) for k in (m, n)))


def test_sparse_algebra(fuzzy):
    a, b, c = fuzzy(20, 30), fuzzy(30, 25), fuzzy(20, 9)
    np.testing.assert_array_equal(a.transposed().dense(), a.dense().T)
    np.testing.assert_allclose(a.times(b, 1e-9).dense(), a.dense() @ b.dense(), rtol=1e-5)
    joined = Sparse.side_by_side([a, c], [2, 0.5])
    np.testing.assert_array_equal(joined.dense(), np.hstack([2 * a.dense(), c.dense() / 2]))
    d, path = fuzzy(9, 30), c.best_path()
    first, second = (np.vstack([x.dense(), np.zeros(30)]) for x in (a, d))
    expected = 0.25 * first[path[:, 0]] + 0.75 * second[path[:, 1]]
    np.testing.assert_allclose(a.mixed(d, 0.25, path).dense(), expected, rtol=1e-5)


def test_the_best_path_is_the_best_of_all(fuzzy):
    for m, n in [(1, 1), (1, 6), (5, 7), (7, 7), (8, 4)] * 4:
        values = fuzzy(m, n)
        path, dense = values.best_path(), values.dense()
        assert [side[side >= 0].tolist() for side in path.T] == [[*range(m)], [*range(n)]]
        best = max(
            dense[rows, columns].sum()
            for size in range(1, min(m, n) + 1)
            for rows in combinations(range(m), size)
            for columns in combinations(range(n), size)
        )
        assert dense[tuple(path[(path >= 0).all(axis=1)].T)].sum() == pytest.approx(best)
