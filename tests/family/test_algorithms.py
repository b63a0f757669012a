"""Forward, Backward, Viterbi and posteriors against enumerated paths and a reference in logs."""

import math
import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from family.reference import global_paths, local_paths, log_forward, random_model

from tamis import InputError, ProfileHMM
from tamis.family import scoring

PATHS = {"global": global_paths, "local": local_paths}


def random_text(rng, length, letters="ACGT"):
    return "".join(rng.choice(list(letters), length))


@pytest.mark.parametrize("mode", PATHS)
@pytest.mark.parametrize("zeros", [0, 0.25])
@pytest.mark.parametrize("seed", range(10))
def test_all_agree_with_enumerated_paths(seed, zeros, mode, monkeypatch):
    monkeypatch.setattr(scoring, "_BLOCK_CELLS", 1 + 100 * (seed % 2))
    rng = np.random.default_rng(seed)
    model = random_model(rng, 1 + seed % 3, zeros=zeros)
    sequence = random_text(rng, seed % 5)
    paths = [(path, p) for path, p in PATHS[mode](model, sequence) if p > 0]
    total = sum(p for _, p in paths)
    assert model.probability(sequence, mode=mode) == pytest.approx(total, rel=1e-12)
    for table in (model.forward, model.backward):
        assert math.exp(table(sequence, mode=mode).log_likelihood) == pytest.approx(total, 1e-12)
    if mode == "global":
        assert model.count_paths(sequence) == len(paths)
    if not paths:
        for decode in (model.viterbi, model.posteriors):
            with pytest.raises(InputError, match="cannot emit"):
                decode(sequence, mode=mode)
        return

    best_path, best = max(paths, key=lambda item: item[1])
    decoded = model.viterbi(sequence, mode=mode)
    assert decoded.path == best_path
    assert decoded.log_probability == pytest.approx(math.log(best))
    expected = np.zeros((2, len(sequence), model.n_nodes + 1))
    for path, p in paths:
        emitting = ["I0" if state == "flank" else state for state in path if state[0] != "D"]
        for position, state in enumerate(emitting):
            expected["MI".index(state[0]), position, int(state[1:])] += p / total
    np.testing.assert_allclose(model.posteriors(sequence, mode=mode), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_a_baum_welch_step_counts_enumerated_paths(seed, monkeypatch):
    monkeypatch.setattr(scoring, "_BLOCK_CELLS", 1 + 100 * (seed % 2))
    rng = np.random.default_rng(seed)
    model = random_model(rng, 2)
    sequences = ["", random_text(rng, 2), random_text(rng, 4)]
    steps, emissions = Counter(), Counter()
    for sequence in sequences:
        for path, p in global_paths(model, sequence):
            share = p / model.probability(sequence)
            for step in zip(["Begin", *path], [*path, "End"], strict=True):
                steps[step] += share
            for pair in zip([state for state in path if state[0] != "D"], sequence, strict=True):
                emissions[pair] += share
    trained = model.fit(sequences, 1, pseudocounts=0)
    for counts, estimate in ((steps, trained.transition), (emissions, trained.emission)):
        for (state, outcome), count in counts.items():
            total = sum(value for (other, _), value in counts.items() if other == state)
            assert estimate(state, outcome) == pytest.approx(count / total, abs=1e-4)


@pytest.mark.parametrize("mode", PATHS)
def test_batches_agree_with_single_cells_whatever_their_company(isa, mode, monkeypatch):
    monkeypatch.setattr(scoring, "_STEP_CELLS", 20_000)
    rng = np.random.default_rng(1)
    model = random_model(rng, 70, concentration=0.3)
    sequences = [random_text(rng, length) for length in [0, 0, 1, 900, *rng.integers(200, size=33)]]
    scores = model.scores(sequences, mode=mode, log_odds=False, threads=2)
    expected = [model.backward(sequence, mode=mode).log_likelihood for sequence in sequences]
    np.testing.assert_allclose(scores, expected, rtol=1e-11, atol=1e-11)
    assert scores.tolist() == [model.log_likelihood(sequence, mode=mode) for sequence in sequences]
    assert model.scores([]).shape == (0,)


@pytest.mark.parametrize(("n_nodes", "length"), [(3000, 2), (3, 6000), (400, 400)])
def test_nothing_underflows(isa, n_nodes, length):
    rng = np.random.default_rng(2)
    model = random_model(rng, n_nodes, concentration=0.3)
    sequence = random_text(rng, length)
    assert model.log_likelihood(sequence) == pytest.approx(
        model.forward(sequence).log_likelihood, rel=1e-11
    )
    if isa == "portable":
        assert model.log_likelihood(sequence) == pytest.approx(log_forward(model, [sequence])[0])


@pytest.mark.parametrize("mode", PATHS)
def test_a_path_that_falls_far_behind_can_still_win(isa, mode):
    """I1 leads I0 by thousands of bits after the As, and loses on the Cs."""
    transitions = np.full((3, 3, 3), 1 / 3)
    transitions[0, 2], transitions[2] = 0, [0.5, 0.5, 0]
    inserts = [[0.01, 0.99], [0.99, 0.01], [0.99, 0.01]]
    model = ProfileHMM.from_probabilities("AC", transitions, [[0.5, 0.5]] * 2, inserts)
    sequence = "A" * 1000 + "C" * 3000
    expected = model.backward(sequence, mode=mode).log_likelihood
    assert model.log_likelihood(sequence, mode=mode) == pytest.approx(expected, rel=1e-11)
    assert model.viterbi(sequence).path[3000] == "I0"


def test_fifty_thousand_tokens_stay_sparse(isa):
    rng = np.random.default_rng(3)
    rows = np.arange(50_000).reshape(100, 500)
    model = ProfileHMM.from_alignment(rows, pseudocounts="background")
    assert len(model.tokens) == len(model.parameters.emissions.own.values) == 50_000
    member, stranger = rows[rng.integers(100, size=500), range(500)], rng.permutation(rows[0])
    scores = model.scores([member, stranger], log_odds=False)
    assert scores[0] > scores[1] + 1000
    assert scores[0] == pytest.approx(model.backward(member).log_likelihood)


@pytest.mark.parametrize("pseudocounts", ["add-one", "background"])
def test_an_unseen_token_comes_from_the_pseudocounts(pseudocounts):
    model = ProfileHMM.from_alignment(
        ["ls cd vi", "ls cd cc", "ls rm vi"], pseudocounts=pseudocounts
    )
    assert model.emission("M1", "ssh") == pytest.approx(model.emission("M1", "rm"))
    assert -math.inf < model.log_odds("ssh cd vi") < model.log_odds(["ls", "cd", "vi"])
    assert model.log_odds("ssh ssh ssh") < 0


def test_an_ambiguous_residue_is_the_sum_of_its_members():
    model = ProfileHMM.from_alignment(["ACGT", "ARG-", "acnt"], alphabet="dna")
    assert model.emission("M2", "A") == pytest.approx(1.5 / 7)
    expected = sum(model.probability(f"A{x}{y}T") for x, y in product("CT", "ACGT"))
    assert model.probability("aYNu") == pytest.approx(expected)


def test_samples_follow_the_model():
    rng = np.random.default_rng(4)
    model = ProfileHMM.from_alignment(["AC-", "ACC", "-C-", "CA-"] * 3, pseudocounts="background")
    samples = [model.sample(seed=rng) for _ in range(3000)]
    for sequence, count in Counter(sample.sequence for sample in samples).most_common(6):
        expected = 3000 * model.probability(sequence)
        assert abs(count - expected) < 4 * math.sqrt(expected)
    for sequence, path in samples[:20]:
        assert path in [known for known, _ in global_paths(model, sequence)]


def test_oversized_tables_are_refused(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_TABLE_CELLS", 10)
    with pytest.raises(InputError, match="too large"):
        ProfileHMM.from_alignment(["ACGT"]).posteriors("ACGT")


def test_a_used_model_can_be_sent_to_another_process():
    model = ProfileHMM.from_alignment(["ACGT", "AC-T"], alphabet="dna")
    score = model.log_odds("ACT")
    assert pickle.loads(pickle.dumps(model)).log_odds("ACT") == score
