import numpy as np
import pytest
from markov.examples import casino, gc_rich
from markov.reference import random_model
from numpy.testing import assert_allclose

from tamis import HMM, InputError
from tamis.markov import engine

TRUTH = HMM([1, 0], [[0.95, 0.05], [0.1, 0.9]], [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]])
SEQUENCES = [TRUTH.sample(500, seed=seed).sequence for seed in range(20)]


def test_baum_welch_recovers_the_model_and_never_loses_likelihood():
    fitted = HMM.random(2, 3).fit(SEQUENCES, restarts=2)
    order = np.argsort(fitted.emissions[:, 2])
    assert_allclose(fitted.emissions[order], TRUTH.emissions, atol=0.03)
    assert_allclose(fitted.transitions[order][:, order], TRUTH.transitions, atol=0.03)
    assert (np.diff(fitted.history) > -1e-8).all()
    assert fitted.history[-1] == pytest.approx(fitted.log_likelihoods(SEQUENCES).sum(), abs=1e-3)


def test_iterations_and_tolerance():
    assert len(TRUTH.fit(SEQUENCES, iterations=60).history) == 60
    history = TRUTH.fit(SEQUENCES, iterations=60, tolerance=0.1).history
    assert np.diff(history)[-1] <= 0.1 < np.diff(history)[-2]
    assert history[0] == pytest.approx(TRUTH.log_likelihoods(SEQUENCES).sum())


def test_restarts_escape_a_symmetric_start():
    flat = HMM([0.5] * 2, [[0.5] * 2] * 2, [[1 / 3] * 3] * 2)
    stuck, free = flat.fit(SEQUENCES, 40), flat.fit(SEQUENCES, 40, restarts=3)
    assert free.history[-1] > stuck.history[-1] + 100


@pytest.mark.parametrize("method", ["baum-welch", "viterbi"])
def test_structural_zeros_stay_zero(method):
    model = random_model(np.random.default_rng(0), 6, density=0.4, n_silent=1, end=True)
    fitted = model.fit(SEQUENCES, 3, method=method, pseudocount=1, restarts=1)
    for name in ("start", "transitions", "emissions", "end"):
        assert ((getattr(fitted, name) == 0) == (getattr(model, name) == 0)).all()


def test_an_unvisited_state_keeps_its_rows():
    model = HMM([1, 0], [[1, 0], [0.3, 0.7]], [[0.5, 0.5], [0.2, 0.8]])
    fitted = model.fit([[0, 0, 1]], 2)
    assert fitted.transitions.tolist() == model.transitions.tolist()
    assert_allclose(fitted.emissions, [[2 / 3, 1 / 3], [0.2, 0.8]])


def test_counting_labelled_paths():
    model = HMM.from_paths(["0110", "1"], ["FFBB", "B"], pseudocount={"emissions": 1})
    assert (model.states, model.symbols) == (("B", "F"), ("0", "1"))
    assert_allclose(model.start, [0.5, 0.5])
    assert_allclose(model.transitions, [[1, 0], [0.5, 0.5]])
    assert_allclose(model.emissions, [[2 / 5, 3 / 5], [0.5, 0.5]])
    ended = HMM.from_paths({"a": "0110", "b": "1"}, {"b": "B", "a": "FFBB"}, end=True)
    assert_allclose(ended.end, [2 / 3, 0])


def test_frozen_parameters():
    free = TRUTH.fit(SEQUENCES, 1)
    fitted = TRUTH.fit(SEQUENCES, 1, frozen="transitions")
    assert (fitted.transitions == TRUTH.transitions).all()
    assert (fitted.emissions == free.emissions).all()

    mask = np.array([[True, False, False], [False] * 3])
    fitted = TRUTH.fit(SEQUENCES, 1, frozen={"emissions": mask, "transitions": [1]})
    rest = free.emissions[0, 1:]
    assert_allclose(fitted.emissions, [[0.7, *(0.3 * rest / rest.sum())], free.emissions[1]])
    assert_allclose(fitted.transitions, [free.transitions[0], TRUTH.transitions[1]])
    restarted = HMM.random(2, 3).fit(SEQUENCES, 1, frozen=["emissions"], restarts=3)
    assert (restarted.emissions == HMM.random(2, 3).emissions).all()


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(engine, "GROUP_SYMBOLS", 1000)
    one, three = (TRUTH.fit(SEQUENCES, 3, threads=threads) for threads in (1, 3))
    assert (one.history, one.emissions.tolist()) == (three.history, three.emissions.tolist())
    assert TRUTH.log_likelihoods(SEQUENCES, threads=3).tolist() == list(
        map(TRUTH.log_likelihood, SEQUENCES)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frozen": "emission"}, "unknown parameters 'emission'"),
        ({"frozen": {"start": "X"}}, "unknown state 'X'"),
        ({"frozen": {"emissions": [True] * 3}}, "must have shape"),
        ({"pseudocount": -1}, "pseudocount"),
        ({"method": "em"}, "unknown method"),
        ({"iterations": -1}, "iterations"),
        ({"paths": ["RN"]}, "from the start to 'R'"),
        ({"paths": ["N"]}, "sequence 1: a path of 1"),
        ({"paths": ["NN", "NN"]}, "2 paths for 1"),
    ],
)
def test_errors(options, message):
    with pytest.raises(InputError, match=message):
        gc_rich().fit(["AC"], **options)


def test_nothing_to_train_on():
    with pytest.raises(InputError, match="no symbols"):
        casino().fit([])
