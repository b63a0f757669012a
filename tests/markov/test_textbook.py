"""The worked values of the textbook models."""

from math import exp, log

import pytest
from markov.examples import WORDS, casino, gc_rich, weather, word
from pytest import approx  # noqa: PT013

from tamis import HMM, InputError

ACTIVITIES = ["walk", "shop", "clean"]
WEATHER_PATHS = {
    "SSS": 0.002592,
    "SSR": 0.00864,
    "SRS": 0.001152,
    "SRR": 0.01344,
    "RSS": 0.000324,
    "RSR": 0.00108,
    "RRS": 0.000504,
    "RRR": 0.00588,
}


def test_weather(isa):
    model = weather()
    for path, probability in WEATHER_PATHS.items():
        assert exp(model.joint_log_probability(ACTIVITIES, path)) == approx(probability)
    assert exp(model.log_likelihood(ACTIVITIES)) == approx(0.033612)
    best = model.viterbi(ACTIVITIES)
    assert (best.path.tolist(), best.states) == ([1, 0, 0], ["S", "R", "R"])
    assert exp(best.log_probability) == approx(0.01344)
    assert best.segments() == [("S", 0, 1), ("R", 1, 3)]


def test_weather_paths_in_order():
    ranked = weather().best_paths(ACTIVITIES, 10)
    expected = sorted(WEATHER_PATHS.items(), key=lambda item: -item[1])
    assert [("".join(one.states), approx(exp(one.log_probability))) for one in ranked] == expected


def test_a_beam_of_zero_chooses_greedily():
    assert "".join(weather().viterbi(ACTIVITIES, beam=0).states) == "SSR"


def test_casino(isa):
    model, flips = casino(), "01011101001"
    assert exp(model.joint_log_probability(flips, "FFFBBBBBFFF")) == approx(2.6602053841e-6, 1e-10)
    assert exp(model.log_likelihood(flips)) == approx(3.4577010354e-4, 1e-10)
    assert model.viterbi(flips).states == ["F"] * 11
    assert exp(model.viterbi(flips).log_probability) == approx(8.5126572290e-5, 1e-10)


def test_gc_rich_regions(isa):
    model = gc_rich()
    assert model.joint_log_probability("TGCC", "NNNN") - 3 * log(0.9) == approx(log(0.0024))
    for path, probability in {"NNNN": 0.0017496, "NRRR": 0.0012288, "NNRR": 0.0006912}.items():
        assert exp(model.joint_log_probability("TGCC", path)) == approx(probability)
    assert exp(model.log_likelihood("TGCC")) == approx(0.004404)
    assert "".join(model.viterbi("TGCC").states) == "NNNN"
    first, second = model.best_paths("TGCCG", 2)
    assert ("".join(first.states), exp(first.log_probability)) == ("NRRRR", approx(0.000393216))
    assert ("".join(second.states), exp(second.log_probability)) == ("NNNNN", approx(0.000314928))
    assert model.viterbi("TGCCG").states == first.states


@pytest.mark.parametrize("beam", [None, 8])
def test_the_word_with_the_best_viterbi_score_wins(beam):
    words = {name: word(name) for name in WORDS}
    lexicon = HMM.alternatives(words)
    for name, sounds in WORDS.items():
        heard = [sound for sound in sounds for _ in range(3)]
        heard[1] = "N"
        best = lexicon.viterbi(heard, beam=beam)
        assert {state.split("/")[0] for state in best.states} == {name}
        assert best.log_probability == approx(words[name].viterbi(heard).log_probability - log(3))


def test_a_run_of_words():
    lexicon = HMM.alternatives({name: word(name) for name in WORDS}, repeat=0.5)
    heard = [sound for name in ("TWO", "ONE", "THREE") for sound in WORDS[name] for _ in range(3)]
    found = lexicon.viterbi(heard).segments(lambda state: state.split("/")[0])
    assert found == [("TWO", 0, 6), ("ONE", 6, 15), ("THREE", 15, 24)]


def test_a_beam_that_loses_every_path_is_blamed():
    model = HMM([0.9, 0.1], [[1, 0], [0, 1]], [[1, 0], [0.5, 0.5]])
    with pytest.raises(InputError, match="a beam of 1 prunes every path"):
        model.viterbi([0, 1], beam=1)
