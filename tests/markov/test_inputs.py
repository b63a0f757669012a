"""Forms of input that could be taken for something else."""

import io

import numpy as np
import pandas as pd
import pytest
from markov.examples import casino, gc_rich, weather
from numpy.testing import assert_allclose, assert_array_equal

from tamis import HMM, InputError, MarkovChain


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series])
def test_a_flat_list_of_symbols_is_trained_on_as_one_sequence(form):
    model = weather()
    days, path = model.sample(300, seed=1)
    states = [model.states[state] for state in path]
    assert model.fit(form(days), 3).history == model.fit([days], 3).history

    counted = model.fit([days], paths=[path]).transitions
    assert_allclose(model.fit(form(days), paths=form(states)).transitions, counted)
    anew = HMM.from_paths(form(days), form(states), symbols=model.symbols)
    assert_allclose(anew.transitions, counted)
    assert_array_equal(MarkovChain.fit(form(list("ABAB"))).transitions, [[0, 1], [1, 0]])


def test_sequences_of_one_symbol_stay_apart_if_nested_or_scored():
    model = casino()
    assert_allclose(model.fit([[0], [1]], 2).transitions, model.transitions)
    assert_allclose(model.fit([[0], [1]], paths=["F", "B"]).emissions, np.eye(2))
    assert_allclose(np.exp(model.log_likelihoods(["0", "1"])), [0.375, 0.625])


def test_the_name_of_a_file_is_never_trained_on(tmp_path):
    with pytest.raises(FileNotFoundError):
        MarkovChain.fit("missing.fa")
    with pytest.raises(FileNotFoundError):
        HMM.from_paths("flips.txt", "coins.txt")
    with pytest.raises(InputError, match="a file is given alone"):
        MarkovChain.fit([tmp_path / "a.fa", tmp_path / "b.fa"])


def test_one_sequence_may_be_in_a_file_or_a_mapping(tmp_path):
    (path := tmp_path / "one").write_bytes(b"\xef\xbb\xbf>a\r\nTG\r\ncc\r\n")
    for given in (path, str(path), io.StringIO("TGCC\n"), {"A": "TGCC"}, np.array([[3, 2, 1, 1]])):
        assert_allclose(np.exp(gc_rich().log_likelihood(given)), 0.004404)
    inside, outside = (MarkovChain.fit([text], pseudocount=1) for text in ("ACGCGT", "ACATG"))
    assert inside.log_odds(io.StringIO("CGC"), outside) == inside.log_odds("CGC", outside)
    with pytest.raises(InputError, match="one sequence, and there are more"):
        gc_rich().viterbi({"A": "TG", "C": "CC"})


def test_pandas_tables_are_read_by_their_labels():
    expected = weather()
    model = HMM(
        pd.Series({"S": 0.4, "R": 0.6}),
        pd.DataFrame(expected.transitions, list("RS"), list("RS"))[["S", "R"]],
        pd.DataFrame(expected.emissions, list("RS"), expected.symbols)[::-1],
    )
    assert (model.states, model.symbols) == (expected.states, expected.symbols)
    assert_allclose(np.exp(model.log_likelihood("walk shop clean")), 0.033612)


def test_silent_states_by_flags_and_names_by_their_number():
    model = HMM([1, 0, 0], np.roll(np.eye(3), 1, axis=1), states=3, silent=[False, True, False])
    assert model.silent == (1,)
    assert MarkovChain.fit([0, 1], symbols=np.int64(3)).symbols == (0, 1, 2)
