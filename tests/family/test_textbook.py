"""The worked values of the textbook examples."""

import math
from itertools import product

import numpy as np
import pytest

from tamis import GaplessProfile, InputError, ProfileHMM

GAPLESS = ["ACTAG", "ACAAG", "ATTTG", "GTTCG"]
ALIGNMENT = ["EC----", "EC-E-G", "-CGEJG", "EG--JG", "EG---G"]


def test_gapless_columns_and_probabilities():
    profile = GaplessProfile(GAPLESS)
    assert profile.tokens == tuple("ACGT")
    assert profile.probabilities.tolist() == [
        [0.75, 0, 0.25, 0],
        [0, 0.5, 0, 0.5],
        [0.25, 0, 0, 0.75],
        [0.5, 0.25, 0, 0.25],
        [0, 0, 1, 0],
    ]
    assert profile.probability("ATATG") == 0.0234375
    assert profile.probability("AAAAA") == 0
    assert profile.log_likelihood("AAAAA") == -math.inf
    assert profile.most_probable() == ["ACTAG", "ATTAG"]
    row = profile.table(fractions=True).splitlines()[1]
    assert row.split() == ["A", "3/4", "0", "1/4", "1/2", "0"]


def test_gapless_ranking_agrees_with_trying_every_sequence():
    profile = GaplessProfile(GAPLESS, pseudocounts=1)
    assert profile.probability("AAAAA") == pytest.approx(4 * 1 * 2 * 3 * 1 / 8**5)
    ranked = profile.most_probable(2000)
    assert sorted(ranked) == ["".join(letters) for letters in product("ACGT", repeat=5)]
    assert np.diff([profile.probability(sequence) for sequence in ranked]).max() < 1e-15


def test_gapless_scan_scores_each_window():
    profile = GaplessProfile(GAPLESS, pseudocounts="background")
    text = "GGACTAGTNT"
    scores = profile.scan(text)
    assert scores == pytest.approx([profile.log_odds(text[at : at + 5]) for at in range(6)])
    assert scores.argmax() == 2
    assert profile.scan(text, log_odds=False)[2] == pytest.approx(profile.log_likelihood("ACTAG"))
    assert len(profile.scan("AC")) == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GaplessProfile(["AC", "A-"]), "cannot take gaps"),
        (lambda: GaplessProfile(["AC", "A"]), "row seq2: 1 columns"),
        (lambda: GaplessProfile(GAPLESS).probability("AC"), "5 columns"),
        (lambda: GaplessProfile(["A" * 12, "C" * 12]).most_probable(), "tie"),
        (lambda: ProfileHMM.from_alignment([]), "no sequences"),
        (lambda: ProfileHMM.from_alignment(["--", "--"]), "no tokens"),
        (lambda: ProfileHMM.from_alignment(ALIGNMENT, alphabet="EGC"), "'J' is not in"),
        (lambda: ProfileHMM.from_alignment(ALIGNMENT, pseudocounts=-1), "pseudocounts"),
        (lambda: ProfileHMM.from_alignment(ALIGNMENT, background={"E": 1}), "background"),
        (lambda: ProfileHMM.from_alignment([[["a"]], [["b"]]]), "hashable"),
        (lambda: ProfileHMM.from_alignment(ALIGNMENT).log_odds("E", mode="glocal"), "mode"),
        (lambda: ProfileHMM.from_alignment(ALIGNMENT).emission("M4", "E"), "no state"),
    ],
)
def test_unusable_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    "rows",
    [
        ALIGNMENT,
        [" ".join(row) for row in ALIGNMENT],
        [[None if letter == "-" else letter for letter in row] for row in ALIGNMENT],
        dict(enumerate(ALIGNMENT)),
    ],
)
def test_add_one_estimates(rows):
    model = ProfileHMM.from_alignment(rows)
    assert model.match_columns.tolist() == [True, True, False, False, False, True]
    emitted = lambda state: [model.emission(state, token) for token in "EGCJ"]  # noqa: E731
    assert emitted("M1") == pytest.approx([5 / 8, 1 / 8, 1 / 8, 1 / 8])
    assert emitted("I2") == pytest.approx([3 / 9, 2 / 9, 1 / 9, 3 / 9])
    assert emitted("I1") == pytest.approx([1 / 4] * 4)
    steps = {
        "Begin": {"M1": 5 / 8, "D1": 2 / 8, "I0": 1 / 8, "M2": 0},
        "D1": {"M2": 2 / 4, "I1": 1 / 4, "D2": 1 / 4},
        "I1": {"M2": 1 / 3, "I1": 1 / 3, "D2": 1 / 3},
        "I2": {"M3": 4 / 8, "I2": 3 / 8, "D3": 1 / 8},
        "M3": {"End": 5 / 6, "I3": 1 / 6},
    }
    for source, targets in steps.items():
        assert {to: model.transition(source, to) for to in targets} == pytest.approx(targets)


def test_a_column_with_half_gaps_is_a_match():
    model = ProfileHMM.from_alignment(["AAA", "AA-", "A--", "A--"])
    assert model.match_columns.tolist() == [True, True, False]


def test_tables_print_as_in_the_textbook():
    model = ProfileHMM.from_alignment(ALIGNMENT, alphabet="EGCJ")
    emissions = [line.split() for line in model.emission_table(fractions=True).splitlines()]
    assert emissions[0] == list("EGCJ")
    assert emissions[2] == ["M1", "5/8", "1/8", "1/8", "1/8"]
    begin = model.transition_table(fractions=True).splitlines()[1]
    assert begin.split() == ["0", "5/8", "1/8", "1/4", "1/3", "1/3", "1/3", "-", "-", "-"]


def test_the_empty_sequence_has_the_all_delete_path():
    model = ProfileHMM.from_alignment(ALIGNMENT)
    assert model.probability("") == pytest.approx(2 / 8 * 1 / 4 * 1 / 3 * 2 / 3)
    assert model.viterbi("").path == ["D1", "D2", "D3"]
    assert model.count_paths("") == 1


def test_log_odds_are_against_the_random_model():
    q = {"E": 0.4, "G": 0.3, "C": 0.2, "J": 0.1}
    model = ProfileHMM.from_alignment(ALIGNMENT, background=q)
    expected = math.log(model.probability("ECJG") / (0.4 * 0.2 * 0.1 * 0.3))
    assert model.log_odds("ECJG") == pytest.approx(expected)
    assert model.log_odds("ECJG", per_symbol=True) == pytest.approx(expected / 4)


def test_map_leaves_out_a_full_column_of_noise_and_keeps_conserved_ones():
    rng = np.random.default_rng(0)
    rows = ["AC" + "".join(rng.permutation([*"ACGT", *"-" * 4])[:3]) + "GT" for _ in range(40)]
    model = ProfileHMM.from_alignment(rows, match_columns="map", max_gap_share=1)
    assert model.match_columns[[0, 1, 5, 6]].all()
    assert model.n_nodes < ProfileHMM.from_alignment(rows, max_gap_share=1).n_nodes
