from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pairwise.oracle import MODES, best_score, check_path, random_sequence, relative

from tamis import pairwise
from tamis.core._isa import supported_instruction_sets
from tamis.pairwise import SubstitutionMatrix, scoring
from tamis.pairwise._aligner import Aligner
from tamis.pairwise._batch import align_targets

AMINO = "ACDEFGHIKLMNPQRSTVWY"
BLOSUM62 = SubstitutionMatrix.named("BLOSUM62")
_rng = np.random.default_rng(0)


def random_matrix(n, spread, kind=int):
    scores = _rng.normal(-0.3, 1, (n, n)) + 2 * np.eye(n)
    return SubstitutionMatrix(range(n), (spread * scores).astype(kind))


# Between them, these take every kernel, with and without byte tables.
SCORINGS = {
    "blosum": (BLOSUM62, 11, 1),
    "linear": (BLOSUM62, 4, 4),
    "free-gaps": (BLOSUM62, 0, 0),
    "free-extension": (BLOSUM62, 7, 0),
    "halves": (BLOSUM62, 10, 0.5),
    "decimals": (SubstitutionMatrix.named("BENNER74"), 9.3, 0.7),
    "opening-cheaper": (BLOSUM62, 1, 3),
    "dear-gaps": (BLOSUM62, 100, 27),
    "dearer-gaps": (BLOSUM62, 900, 40),
    "forbidden-mismatch": (SubstitutionMatrix.match_mismatch(range(4), 3, -(2**31) + 1), 5, 2),
    "all-negative": (SubstitutionMatrix.match_mismatch(range(3), -1, -2), 3, 1),
    "asymmetric": (random_matrix(31, 20), 40, 9),
    "many-tokens": (random_matrix(600, 4), 6, 1),
    "huge": (random_matrix(5, 1e8), 2e8, 1e7),
    "floats": (random_matrix(40, 1, float), 2**0.5, 1 / 3),
}


def check(a, b, mode, *scheme):
    expected = best_score(a, b, mode, *scheme)
    alignment = pairwise.align(a, b, mode, *scheme)
    assert alignment.score == pytest.approx(expected, rel=1e-12, abs=1e-11)
    assert pairwise.score(a, b, mode, *scheme) == alignment.score
    check_path(alignment, mode, *scheme)
    return alignment


@given(
    st.text("ACW", max_size=12),
    st.text("ACW", max_size=12),
    st.lists(st.integers(-9, 9), min_size=9, max_size=9),
    st.integers(0, 8),
    st.integers(0, 4),
    st.sampled_from([1, 0.5, 0.1, np.pi]),
)
def test_any_small_scoring_equals_biopython(a, b, scores, gap_open, gap_extend, unit):
    matrix = SubstitutionMatrix("ACW", unit * np.reshape(scores, (3, 3)))
    for mode in MODES:
        check(a, b, mode, matrix, unit * gap_open, unit * gap_extend)


@pytest.fixture(params=[False, True], ids=["one-tile", "nested-grids"])
def tiles(request, monkeypatch):
    """Tiles of 32 make pairs of 600 take the route of pairs of 100,000."""
    if request.param:
        for name in ("_WIDEST_TILE", "_NARROWEST_TILE", "_REAL_TILE"):
            monkeypatch.setattr(scoring, name, 32)
        monkeypatch.setattr(scoring.Scoring, "of", scoring.Scoring)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", SCORINGS)
def test_pairs_equal_biopython_on_every_instruction_set(name, mode, tiles, monkeypatch):
    rng, scheme = np.random.default_rng(1), SCORINGS[name]
    tokens = scheme[0].tokens
    for length in [0, 1, 15, 32, 33, 64, 150, 640]:
        a = random_sequence(rng, tokens, length)
        for b in (relative(rng, a, tokens, 1 + length // 5), random_sequence(rng, tokens, 40)):
            monkeypatch.delenv("TAMIS_ISA", raising=False)
            expected = check(a, b, mode, *scheme)
            for isa in supported_instruction_sets()[1:]:
                monkeypatch.setenv("TAMIS_ISA", isa)
                assert pairwise.align(a, b, mode, *scheme) == expected


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", SCORINGS)
def test_many_targets_score_as_single_pairs_do(name, mode, isa):
    rng, scheme = np.random.default_rng(2), SCORINGS[name]
    tokens = scheme[0].tokens
    query = random_sequence(rng, tokens, 51)
    targets = [random_sequence(rng, tokens, n) for n in [*range(100), 700]]
    targets += [relative(rng, query, tokens, n_edits=k % 12) for k in range(40)]
    expected = [pairwise.score(query, target, mode, *scheme) for target in targets]
    assert pairwise.scores(query, targets, mode, *scheme).tolist() == expected


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("limit", [127, 32767])
def test_scores_around_the_limits_of_lanes_are_exact(mode, limit, isa):
    match = 1 if limit == 127 else 120
    lengths = range(limit // match - 40, limit // match + 30)
    scores = pairwise.scores("A" * 320, ["A" * n for n in lengths], mode, (match, -1), 2, 1)
    assert scores.tolist() == [match * n - (321 - n) * (mode == "global") for n in lengths]


@pytest.mark.parametrize("mode", MODES)
def test_scores_far_past_16_bits_are_exact(mode):
    rng = np.random.default_rng(3)
    a = random_sequence(rng, "WWWC", 4500)
    assert check(a, relative(rng, a, AMINO, 150), mode, BLOSUM62, 11, 1).score > 2**15
    check(a[:50], random_sequence(rng, AMINO, 70_000), mode, BLOSUM62, 11, 1)


def test_semi_global_lanes_hand_over_long_targets():
    targets = ["A" * n + "WW" for n in range(1500, 3600, 32)]
    assert set(pairwise.scores("WW", targets, "semi-global", "BLOSUM62", 11, 10)) == {22}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["blosum", "asymmetric", "floats"])
def test_batches_equal_single_pairs(name, threads, monkeypatch):
    monkeypatch.setattr(pairwise.batch, "_SCORE_CELLS_PER_JOB", 50_000)
    monkeypatch.setattr(pairwise.batch, "_ALIGN_CELLS_PER_JOB", 20_000)
    rng, scheme = np.random.default_rng(4), ("global", *SCORINGS[name])
    sequences = [random_sequence(rng, scheme[1].tokens, n) for n in rng.integers(40, size=70)]
    expected = [[pairwise.score(a, b, *scheme) for b in sequences] for a in sequences]
    assert pairwise.all_scores(sequences, None, *scheme, threads).tolist() == expected
    assert pairwise.all_scores(sequences[:3], sequences, *scheme, threads).tolist() == expected[:3]
    assert pairwise.align_many(sequences[0], sequences, *scheme, threads) == [
        pairwise.align(sequences[0], b, *scheme) for b in sequences
    ]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("costs", [(11, 1), (100, 27), (4000, 2), (60, 60)])
def test_full_tiles_hold_the_steepest_scores(mode, costs):
    """Perfect matches climb fastest across a tile, and mismatches fall fastest."""
    matrix = SubstitutionMatrix.match_mismatch("AC", 100, -30_000)
    check("A" * 700, "C" * 300 + "A" * 650, mode, matrix, *costs)
    check("A" * 400 + "C" * 600, "A" * 1100, mode, matrix, *costs)


def test_a_cancelled_aligner_stops_within_a_long_pair():
    scheme, cancelled = scoring.Scoring(BLOSUM62, "global", 11, 1), Event()
    cancelled.set()
    codes, offsets = np.zeros(10**6, np.uint8), np.array([0, 10**6])
    with pytest.raises(KeyboardInterrupt):
        align_targets(Aligner(scheme.tables, cancelled), bytes(codes), codes, offsets, offsets[:1])
