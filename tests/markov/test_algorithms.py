"""The algorithms against enumerated paths, a float64 reference in logarithms, and hmmlearn."""

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from markov.reference import all_paths, counts_of, emitting, log_tables, random_model
from numpy.testing import assert_allclose
from scipy import sparse

from tamis import HMM
from tamis.markov import ImpossibleSequenceError


def small_case(seed):
    rng = np.random.default_rng(seed)
    n_silent, end, density = seed % 3, bool(seed % 2), rng.choice([0.5, 1.0])
    model = random_model(
        rng, 1 + seed % 4 // 2 + n_silent + (seed > 8), density=density, n_silent=n_silent, end=end
    )
    x = rng.integers(3, size=rng.integers(1, 5))
    return model, x, all_paths(model, x)


def normalised(counts, fallback):
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), fallback)


def rows_of(model):
    end = np.zeros(model.n_states) if model.end is None else model.end
    return np.column_stack([model.transitions, end])


@pytest.mark.parametrize("seed", range(36))
def test_against_every_path(seed):
    model, x, paths = small_case(seed)
    total = sum(paths.values())
    assert model.log_likelihood(x) == pytest.approx(np.log(total))

    ranked = model.best_paths(x, 30)
    assert_allclose(
        [np.exp(one.log_probability) for one in ranked], sorted(paths.values())[::-1][:30]
    )
    assert len({tuple(one.full_path) for one in ranked}) == len(ranked)
    best = model.viterbi(x)
    assert best.log_probability == pytest.approx(ranked[0].log_probability)
    for one in [best, *ranked]:
        assert np.log(paths[tuple(one.full_path)]) == pytest.approx(one.log_probability)
        assert model.joint_log_probability(x, one.full_path) == pytest.approx(one.log_probability)
        assert one.path.tolist() == emitting(model, one.full_path)

    posteriors = np.zeros((len(x), model.n_states))
    for path, probability in paths.items():
        posteriors[range(len(x)), emitting(model, path)] += probability / total
    assert_allclose(model.posteriors(x), posteriors, atol=1e-14)
    assert (model.posterior_decoding(x).path == posteriors.argmax(axis=1)).all()
    emits = emitting(model, range(model.n_states))
    from_tables = np.exp(model.forward(x) + model.backward(x)) / total
    assert_allclose(from_tables[:, emits], posteriors[:, emits], atol=1e-14)


@pytest.mark.parametrize("seed", range(36))
@pytest.mark.parametrize("method", ["baum-welch", "viterbi", "labelled"])
def test_one_training_step_against_every_path(seed, method):
    model, x, paths = small_case(seed)
    best = tuple(model.viterbi(x).full_path.tolist())
    start, rows, emissions = counts_of(model, x, paths if method == "baum-welch" else {best: 1})
    options = {"paths": [best]} if method == "labelled" else {"method": method}
    fitted = model.fit([x], iterations=1, **options)
    assert_allclose(fitted.start, normalised(start, model.start), atol=1e-13)
    assert_allclose(rows_of(fitted), normalised(rows, rows_of(model)), atol=1e-13)
    assert_allclose(fitted.emissions, normalised(emissions, model.emissions), atol=1e-13)


@pytest.mark.parametrize("seed", range(12))
def test_the_empty_sequence(seed):
    model = small_case(seed)[0]
    paths = all_paths(model, [])
    assert np.exp(model.log_likelihood([])) == pytest.approx(sum(paths.values()))
    if paths:
        assert tuple(model.viterbi_all([[], []])[1].full_path) == max(paths, key=paths.get)
        assert model.posteriors([]).shape == (0, model.n_states)
    else:
        with pytest.raises(ImpossibleSequenceError, match="end state"):
            model.viterbi([])


def peer_of(model):
    peer = CategoricalHMM(
        model.n_states,
        n_features=model.n_symbols,
        n_iter=1,
        init_params="",
        implementation="scaling",
    )
    peer.startprob_, peer.transmat_ = model.start, model.transitions
    peer.emissionprob_ = model.emissions
    return peer


@pytest.mark.parametrize("n_states", [1, 2, 3, 4, 5, 8, 9, 14, 19, 24, 27, 33, 52, 67])
def test_every_row_width_against_hmmlearn(isa, n_states):
    rng = np.random.default_rng(n_states)
    model = random_model(rng, n_states, 5)
    lengths = [40_000 // (n_states + 3), 1, 7, 8, 9, 100]
    sequences = [rng.integers(5, size=length) for length in lengths]
    column, peer = np.concatenate(sequences)[:, None], peer_of(model)

    assert model.log_likelihoods(sequences).sum() == pytest.approx(
        peer.score(column, lengths), 1e-12
    )
    paths = np.concatenate([one.path for one in model.viterbi_all(sequences)])
    assert (paths == peer.decode(column, lengths)[1]).all()
    posteriors = np.vstack([model.posteriors(x) for x in sequences])
    assert_allclose(posteriors, peer.predict_proba(column, lengths), atol=1e-12)
    fitted, peer = model.fit(sequences, iterations=1), peer.fit(column, lengths)
    assert_allclose(fitted.start, peer.startprob_, atol=1e-12)
    assert_allclose(fitted.transitions, peer.transmat_, atol=1e-12)
    assert_allclose(fitted.emissions, peer.emissionprob_, atol=1e-12)


def assert_matches_reference(model, x):
    forward, backward, viterbi = log_tables(model, x)
    total = np.logaddexp.reduce(forward[-1] + backward[-1])
    assert model.log_likelihood(x) == pytest.approx(total, 1e-11)
    assert_allclose(model.posteriors(x), np.exp(forward + backward - total), atol=1e-7)
    assert_allclose(model.forward(x), forward, rtol=1e-11)
    assert_allclose(model.backward(x), backward, rtol=1e-11, atol=1e-12)
    assert_allclose(model.viterbi_table(x), viterbi, rtol=1e-11)
    best = model.viterbi(x)
    assert best.log_probability == pytest.approx((viterbi[-1] + backward[-1]).max(), 1e-11)
    assert model.joint_log_probability(x, best.path) == pytest.approx(best.log_probability, 1e-11)

    counts = np.zeros((model.n_symbols, model.n_states))
    np.add.at(counts, x, np.exp(forward + backward - total))
    is_visited = counts.sum(axis=0) > 1e-3
    fitted = model.fit([x], iterations=1).emissions[is_visited]
    assert_allclose(fitted, normalised(counts.T, 0)[is_visited], atol=1e-6)


def test_a_long_sequence_on_a_sparse_topology():
    rng = np.random.default_rng(0)
    model = random_model(rng, 120, density=0.01, end=True)
    assert type(model.parameters.topology.lattice).__name__ == "Graph"
    assert_matches_reference(model, rng.integers(3, size=500))


@pytest.mark.parametrize("n_states", [45, 130])
@pytest.mark.parametrize("kind", ["sticky", "holes", "left to right", "ties"])
def test_pruning_sources_changes_no_bit(isa, n_states, kind):
    rng = np.random.default_rng(n_states)
    rows, emissions = rng.random((n_states, n_states)) ** 4, rng.random((n_states, 3))
    rows = {
        "sticky": rows + 100 * np.eye(n_states),
        "holes": rows * (rows > 0.3) * (rng.random(n_states) < 0.7) + np.eye(n_states)[0],
        "left to right": np.triu(rows),
        "ties": np.ones_like(rows),
    }[kind]
    emissions[1:] *= emissions[1:] > 0.3
    emissions = normalised(emissions.round(1) + np.eye(3)[0], 0)
    emissions[[0, -1]] = 1 / 3
    model = HMM(np.eye(n_states)[0], normalised(rows, 0), emissions)
    x = rng.integers(3, size=600)
    pruned, unpruned = model.viterbi(x), model.viterbi(x, beam=1e9)  # a beam runs on the edge list
    assert pruned.log_probability == unpruned.log_probability
    assert (pruned.path == unpruned.path).all()


def test_a_state_far_behind_may_still_win(isa):
    """Scaling alone loses the first state during the 1s, and then has to explain 0s without it."""
    model = HMM([1, 0], [[0.999, 0.001], [0, 1]], [[0.99, 0.01], [0.01, 0.99]])
    assert_matches_reference(model, np.repeat([1, 0], [400, 2000]))


def test_harmless_underflow_changes_nothing(isa):
    model = HMM([1, 0], [[0.999, 0.001], [0, 1]], [[0.99, 0.01], [0.01, 0.99]])
    assert_matches_reference(model, np.repeat([0, 1], [100, 4200]))


def test_the_last_symbols_can_change_the_whole_path(isa):
    model = HMM([0.5, 0.5], np.eye(2), [[0.5, 0.5, 0], [0.49, 0.49, 0.02]])
    x = np.append(np.arange(50_000) % 2, 2)
    assert model.viterbi(x[:-1]).segments() == [(0, 0, 50_000)]
    assert model.viterbi(x).segments() == [(1, 0, 50_001)]
    assert model.log_likelihood(x) == pytest.approx(np.log(0.01) + 50_000 * np.log(0.49))


@pytest.mark.parametrize("tiny", [1e-200, 1e-305, 1e-320])
def test_tiny_probabilities(isa, tiny):
    model = HMM([1, 0], [[1, tiny], [tiny, 1]], [[1, 0], [0, 1]])
    x = np.arange(300) % 2
    assert model.log_likelihood(x) == pytest.approx(299 * np.log(tiny))
    assert model.fit([x], iterations=1).transitions.tolist() == [[0, 1], [1, 0]]


def test_a_sparse_matrix_of_more_states_than_16_bits_hold():
    n = 40_000
    ring = sparse.coo_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
    model = HMM({n - 2: 1}, ring, np.full((n, 2), 0.5), states=range(n))
    assert model.viterbi([0, 1, 1]).path.tolist() == [n - 2, n - 1, 0]
    assert model.log_likelihood([0, 1, 1]) == pytest.approx(3 * np.log(0.5))


@pytest.mark.parametrize("n_silent", [0, 2])
def test_frames_stand_in_for_symbols(n_silent):
    rng = np.random.default_rng(1)
    model, x = random_model(rng, 5, n_silent=n_silent, end=True), rng.integers(3, size=40)
    shifts = rng.normal(0, 1000, (40, 1))
    frames = np.log(model.emissions[emitting(model, range(5))].T[x]) + shifts
    bare = HMM(model.start, model.transitions, end=model.end, silent=model.silent)
    assert bare.log_likelihood(frames) == pytest.approx(model.log_likelihood(x) + shifts.sum())
    assert bare.viterbi(frames).log_probability == pytest.approx(
        model.viterbi(x).log_probability + shifts.sum()
    )
    assert_allclose(bare.posteriors(frames.tolist()), model.posteriors(x), atol=1e-10)
    assert_allclose(bare.forward(frames), model.forward(x) + shifts.cumsum(axis=0))
    assert_allclose(bare.backward(frames), model.backward(x) + shifts.sum() - shifts.cumsum(axis=0))
    assert_allclose(bare.fit([frames], 1).transitions, model.fit([x], 1).transitions, atol=1e-10)


def test_frames_too_far_apart_for_a_double(isa):
    model = HMM([0.5, 0.5], np.eye(2))
    frames = np.array([[0.0, -2000], [-3000, 0]])
    assert model.log_likelihood(frames) == pytest.approx(np.log(0.5) - 2000)
    assert_allclose(model.posteriors(frames), [[0, 1], [0, 1]], atol=1e-12)
