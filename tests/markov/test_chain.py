import json
from collections import Counter
from itertools import product
from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tamis import FormatError, InputError, MarkovChain
from tamis.markov import ngrams


def slow_log_likelihood(training, x, order, n_symbols, pseudocount, interpolate, end):
    def grams(sequence):
        padded = ["^"] * order + list(sequence) + ["$"] * end
        return [tuple(padded[at : at + order + 1]) for at in range(len(padded) - order)]

    seen = [gram for sequence in training for gram in grams(sequence)]
    total = 0.0
    for gram in grams(x):
        probability = 1 / (n_symbols + end)
        for cut in range(order, -1, -1) if interpolate else [0]:
            followers = Counter(one[-1] for one in seen if one[cut:-1] == gram[cut:-1])
            is_blended = interpolate and cut < order
            prior = len(followers) if is_blended else pseudocount * (n_symbols + end)
            if followers:
                probability = (followers[gram[-1]] + prior * probability) / (
                    followers.total() + prior
                )
        total += log(probability)
    return total


@pytest.mark.parametrize("order", [0, 1, 2, 5])
@pytest.mark.parametrize("n_symbols", [3, 30_000])
@pytest.mark.parametrize(("interpolate", "end"), list(product([False, True], repeat=2)))
def test_against_counting(order, n_symbols, interpolate, end, monkeypatch):
    monkeypatch.setattr(ngrams, "PIECE", 50)
    rng = np.random.default_rng(order)
    used = [0, 1, n_symbols - 1]
    training = [rng.choice(used, length) for length in (60, 0, 1, 30)]
    tests = [rng.choice([*used, 2], length) for length in (0, 1, 40, 0, 3)]
    options = {"pseudocount": 0.5, "interpolate": interpolate, "end": end}
    chain = MarkovChain.fit(training, order, symbols=n_symbols, **options)
    expected = [slow_log_likelihood(training, x, order, n_symbols, **options) for x in tests]
    assert_allclose(chain.log_likelihoods(tests), expected)
    assert chain.next_probabilities(training[0][:3]).sum() == pytest.approx(1)


def test_given_probabilities():
    chain = MarkovChain([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], "RS")
    assert chain.probability("SRR") == pytest.approx(0.4 * 0.4 * 0.7)
    assert_allclose(chain.transitions, [[0.7, 0.3], [0.4, 0.6]])
    named = MarkovChain({"a": 1}, {"a": {"b": 0.5}, "b": {"a": 1}}, end={"a": 0.5})
    assert named.probability("aba") == pytest.approx(0.25)
    assert named.log_likelihood("ab") == named.log_likelihood("") == -np.inf


def test_given_probabilities_of_second_order():
    rng = np.random.default_rng(0)
    start, rows = rng.dirichlet(np.ones(9)).reshape(3, 3), rng.dirichlet(np.ones(3), (3, 3))
    chain = MarkovChain(start, rows)
    assert chain.probability([2, 0, 1, 1]) == pytest.approx(
        start[2, 0] * rows[2, 0, 1] * rows[0, 1, 1]
    )
    assert chain.probability([2]) == pytest.approx(start[2].sum())


def test_with_an_end_all_lengths_sum_to_one():
    chain = MarkovChain.fit(["ab", "a", "b", ""], 2, pseudocount=0.1, end=True)
    everything = ["".join(x) for length in range(14) for x in product("ab", repeat=length)]
    assert 0.995 < np.exp(chain.log_likelihoods(everything)).sum() < 1


def test_samples_follow_the_chain():
    rows = np.random.default_rng(0).dirichlet(np.ones(3), (2, 2))
    chain = MarkovChain(np.full((2, 2), 0.25), rows[..., :2], "xy", end=rows[..., 2])
    rng = np.random.default_rng(1)
    again = MarkovChain.fit([chain.sample(seed=rng) for _ in range(4000)], 2, end=True)
    assert_allclose(again.transitions, rows[..., :2], atol=0.04)
    assert chain.sample(5, seed=3) == chain.sample(5, seed=3)


def test_log_odds_classify_islands():
    inside = MarkovChain.fit(["CGCGGCGCATCGGCG"], pseudocount=1)
    outside = MarkovChain.fit(["ATGCATTAGGCTATACA"], pseudocount=1)
    assert inside.log_odds("cgcg", outside) == pytest.approx(
        log(2 / 5 * 6 / 10 * 5 / 10 * 6 / 10) - log(1 / 5 * 1 / 7 * 3 / 7 * 1 / 7)
    )
    assert inside.classify("CGCG", outside)
    assert not inside.classify("ATTA", outside)


def test_save_and_load(tmp_path):
    traces = [["ls", "cd", "vi", "ls"], ["cd", "ls"]]
    chain = MarkovChain.fit(traces, 2, pseudocount=1, interpolate=True, end=True)
    chain.save(path := tmp_path / "chain.json")
    assert MarkovChain.load(path).log_likelihood("vi cd ls") == chain.log_likelihood(
        ["vi", "cd", "ls"]
    )
    path.write_text(json.dumps(json.loads(path.read_text()) | {"symbols": ["ls"]}))
    with pytest.raises(FormatError, match="field ngrams"):
        MarkovChain.load(path)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MarkovChain([1, 0], [[1, 0], [0.5, 0.4]], "ab"), "after 'b' .* sum to 0.9"),
        (lambda: MarkovChain([1, 1], np.eye(2)), "start probabilities sum to 2"),
        (lambda: MarkovChain(np.eye(2) / 2, np.eye(2)), "k axes"),
        (lambda: MarkovChain.fit([]), "no symbols"),
        (lambda: MarkovChain.fit(["ab"], -1), "order"),
        (lambda: MarkovChain.fit(["ab"]).log_likelihoods(["a", "ac"]), "2: unknown symbol 'c'"),
        (lambda: MarkovChain.fit(["ab"]).sample(), "needs a length"),
    ],
)
def test_errors(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
