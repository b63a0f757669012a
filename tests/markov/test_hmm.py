"""What the HMM takes and refuses, and storing, sampling and joining."""

import io
import pickle
from collections import Counter

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from markov.examples import casino, gc_rich, weather, word
from markov.reference import all_paths, random_model
from numpy.testing import assert_allclose

from tamis import HMM, InputError, Record
from tamis.markov import ImpossibleSequenceError

TGCC = np.array([3, 2, 1, 1])


@pytest.mark.parametrize(
    "sequence",
    [
        *("TGCC", "tgcc", "TG CC\n", b"TGCC", list("TGCC"), np.array(list("TGCC"))),
        *(Seq("TGCC"), SeqRecord(Seq("TGCC")), Record("name", "TGCC")),
        *(TGCC.tolist(), tuple(TGCC), TGCC[:, None], TGCC.repeat(2)[::2], TGCC[:, None].tolist()),
        *(TGCC.astype(kind) for kind in ("i1", "u1", "i2", "u4", "u8", ">i4", "f8", object)),
    ],
)
def test_forms_of_a_sequence(sequence):
    assert np.exp(gc_rich().log_likelihood(sequence)) == pytest.approx(0.004404)


def test_forms_of_many_sequences(tmp_path):
    (tmp_path / "x.fa").write_text(">a\nTG\nCC\n>b\nTGCC\n")
    forms = [["TGCC"] * 2, {"a": "TGCC", "b": TGCC}, np.array([TGCC] * 2), iter([TGCC] * 2)]
    for form in [*forms, tmp_path / "x.fa", str(tmp_path / "x.fa"), io.StringIO("TGCC\nTGCC")]:
        assert_allclose(np.exp(gc_rich().log_likelihoods(form)), [0.004404] * 2)
    assert gc_rich().log_likelihoods([]).shape == (0,)
    assert gc_rich().viterbi_all([]) == []


def test_mappings_name_the_states_and_symbols():
    model = HMM(
        {"R": 0.6, "S": 0.4},
        {"R": {"R": 0.7, "S": 0.3}, "S": {"S": 0.6, "R": 0.4}},
        {"R": {"walk": 0.1, "shop": 0.4, "clean": 0.5}, "S": [0.6, 0.3, 0.1]},
    )
    assert_same(model, weather())


def test_whole_numbers_that_are_names_are_not_indices():
    die = HMM([1], [[1]], [[0.5, 0.1, 0.1, 0.1, 0.1, 0.1]], symbols=range(1, 7))
    for rolls in ([1, 6], np.array([1, 6]), "16"):
        assert die.log_likelihood(rolls) == pytest.approx(np.log(0.05))
    with pytest.raises(InputError, match="unknown symbol 0"):
        die.log_likelihood(np.array([0]))


def test_paths_from_a_model_go_back_into_it_when_states_are_named_by_numbers():
    model = HMM.from_paths(["aab"], [np.array([1, 1, 2])], pseudocount=0.1)
    best = model.viterbi("aab")
    assert (best.states, best.path.tolist()) == ([1, 1, 2], [0, 0, 1])
    for path in (best, best.path, best.states):
        assert model.joint_log_probability("aab", path) == pytest.approx(best.log_probability)
        assert model.segments(path) == [(1, 0, 2), (2, 2, 3)]


def test_a_missing_symbol_sums_over_all_symbols():
    model = gc_rich(missing="N")
    total = np.logaddexp.reduce(model.log_likelihoods([f"TG{base}C" for base in "ACGT"]))
    assert model.log_likelihood("TGnC") == pytest.approx(total)


EYE, HALVES = np.eye(2), [0.5, 0.5]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: HMM([0.5, 0.4], EYE, EYE), "start probabilities sum to 0.9, not 1"),
        (
            lambda: HMM(HALVES, [[1, 0], [0.5, 0.6]], EYE, "ab"),
            r"of state 'b' \(row 1\) sum to 1.1",
        ),
        (lambda: HMM(HALVES, EYE, [[1, 0], [0, 0]], "ab"), "emissions of state 'b' .* sum to 0"),
        (lambda: HMM(HALVES, EYE, EYE, end=HALVES), "transitions and end of state 0"),
        (lambda: HMM(HALVES, [[1, 0], [1, 0]], EYE, silent=[1]), "silent state 1 .* not 0"),
        (lambda: HMM(HALVES, [[1.5, -0.5], [0, 1]], EYE), "hold 1.5, not a probability"),
        (lambda: HMM(HALVES, EYE, [[np.nan, 1], [0, 1]]), "hold nan"),
        (lambda: HMM(HALVES, np.eye(3), EYE), r"transitions must have shape \(2, 2\)"),
        (lambda: HMM(HALVES, [[1], [0, 1]], EYE), "rows of equal length"),
        (lambda: HMM(HALVES, EYE, EYE, "aa"), "state 'a' is named twice"),
        (lambda: HMM({"a": 1}, {"a": {"b": 1}}), "transitions of state 'a': unknown state 'b'"),
        (lambda: HMM([], [], []), "must have"),
        (lambda: HMM(HALVES, EYE, silent=[1]), "cycle: 1 -> 1"),
        (lambda: gc_rich().log_likelihood("ACNT"), "unknown symbol 'N' at position 3"),
        (lambda: gc_rich().log_likelihood("ACéT"), "unknown symbol 'é' at position 3"),
        (lambda: gc_rich().viterbi(np.array([0, 4])), "unknown symbol 4 at position 2"),
        (lambda: gc_rich().viterbi(np.array([0, -1])), "unknown symbol -1"),
        (lambda: gc_rich().viterbi([0.5]), "unknown symbol 0.5"),
        (lambda: HMM.random(2, 256).viterbi(np.array([-1], "i1")), "unknown symbol -1"),
        (lambda: gc_rich().log_likelihood([[0, 1], [1]]), "a sequence of sequences"),
        (lambda: gc_rich().log_likelihoods({"a": "A", "b": "X"}), "sequence b: unknown symbol"),
        (lambda: gc_rich().viterbi(np.zeros((2, 3))), "3 columns for 2 emitting states"),
        (lambda: gc_rich().viterbi(np.array([[0, 0], [0, np.nan]])), "frame 2 holds nan"),
        (lambda: gc_rich().joint_log_probability("AC", "N"), "1 emitting states for 2 symbols"),
        (lambda: gc_rich().viterbi("A", beam=-1), "beam"),
        (lambda: gc_rich().sample(2.5), "whole number"),
        (lambda: HMM(HALVES, EYE, states=["in", "out"], silent="out"), "cycle: out -> out"),
        (lambda: gc_rich().sample(), "needs a length"),
        (lambda: HMM(HALVES, [[0, 0], [0, 1]], EYE, end=[1, 0]).sample(), "1 never leads to"),
        (lambda: HMM.concatenate([casino(), casino()]), "needs an end state"),
    ],
)
def test_errors_name_the_fault(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


@pytest.mark.parametrize("length", [2, 30_000])
def test_an_impossible_sequence(isa, length):
    model = HMM([1, 0], [HALVES, [0, 1]], EYE)
    x = np.repeat([0, 1, 0, 1], [length, 1, 1, length])
    assert model.log_likelihood(x) == model.joint_log_probability(x, x) == -np.inf
    assert model.log_likelihoods([x[:2], x, x[:1]]).tolist() == [np.log(0.5), -np.inf, 0]
    attempts = [model.viterbi, model.posteriors, model.posterior_decoding, model.viterbi_all]
    for attempt in [*attempts, model.fit, lambda x: model.best_paths(x, 2)]:
        with pytest.raises(ImpossibleSequenceError, match=f"emits position {length + 2}$"):
            attempt(x)


def assert_same(one, other):
    assert (one.states, one.symbols, one.silent) == (other.states, other.symbols, other.silent)
    for name in ("start", "transitions", "emissions", "end", "history"):
        assert np.array_equal(getattr(one, name), getattr(other, name))
    assert one.symbol_names.missing == other.symbol_names.missing


@pytest.mark.parametrize(
    "model",
    [
        weather().fit([[0, 1, 2]], 2),
        gc_rich(missing="N"),
        HMM(HALVES, EYE),
        HMM.concatenate([word("ONE"), word("THREE")]),
        random_model(np.random.default_rng(0), 30, density=0.1, n_silent=3, end=True),
    ],
)
def test_saving_and_pickling_keep_everything(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert_same(HMM.load(tmp_path / "model.json"), model)
    assert_same(pickle.loads(pickle.dumps(model)), model)


def test_samples_follow_the_joint_distribution():
    rng = np.random.default_rng(2)
    model = random_model(rng, 3, 2, n_silent=1, end=True)
    drawn = Counter(tuple(map(tuple, model.sample(seed=rng))) for _ in range(8000))
    for x in [(), (0,), (1,), (0, 1)]:
        for path, probability in all_paths(model, x).items():
            assert abs(drawn[x, path] - 8000 * probability) < 4 * (8000 * probability) ** 0.5 + 1


def test_a_long_sample_gives_the_model_back():
    sequence, path = weather().sample(200_000, seed=0)
    again = HMM.from_paths([sequence], [path], symbols=weather().symbols)
    assert_allclose(again.transitions, weather().transitions, atol=0.01)
    assert_allclose(again.emissions, weather().emissions, atol=0.01)
    assert weather().sample(9, seed=1).sequence == weather().sample(9, seed=1).sequence
    assert len(weather().sample(0).path) == 0


@pytest.mark.parametrize("n_states", [1, 4])
def test_joined_models_multiply_and_add(n_states):
    rng = np.random.default_rng(n_states)
    a, b = (random_model(rng, n_states, n_silent=n_states // 4, end=True) for _ in "ab")
    x = rng.integers(3, size=6)

    def p(model, part):
        return np.exp(model.log_likelihood(part))

    in_a_row = sum(p(a, x[:cut]) * p(b, x[cut:]) for cut in range(7))
    assert p(HMM.concatenate([a, b]), x) == pytest.approx(in_a_row)
    either = HMM.alternatives({"a": a, "b": b}, {"a": 3, "b": 1})
    assert p(either, x) == pytest.approx(0.75 * p(a, x) + 0.25 * p(b, x))

    c, x = random_model(rng, n_states, end=True), x[:2]
    twice = 0.7 * p(c, x) + 0.3 * 0.7 * p(c, x[:1]) * p(c, x[1:])
    assert p(HMM.alternatives([c], repeat=0.3), x) == pytest.approx(twice)


def test_joining_unites_the_symbols():
    a, b = (HMM([1], [[0]], [[1]], ["s"], symbol, end=[1]) for symbol in "ab")
    model = HMM.concatenate([("a", a), ("b", b), ("a", a)])
    assert model.viterbi("aba").states == ["a/s", "b/s", "a#2/s"]
    assert model.log_likelihood("abb") == -np.inf
