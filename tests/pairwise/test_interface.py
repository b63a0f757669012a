import io
import pickle

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from pairwise.oracle import best_score
from scoring_matrices import ScoringMatrix

from tamis import InputError, Record, pairwise

A, B = "HEAGAWGHEE", "PAWHEAE"
DURBIN = {"matrix": "BLOSUM50", "gap_open": 8, "gap_extend": 8}


def test_the_worked_examples_of_durbin_et_al():
    local = pairwise.align(A, B, **DURBIN)
    assert (local.score, local.rows, local.cigar) == (28, ("AWGHE", "AW-HE"), "2=1I2=")
    assert (local.a_start, local.a_end, local.b_start, local.b_end) == (4, 9, 1, 5)
    assert (local.identity, local.n_matches, local.n_mismatches, local.n_gaps) == (0.8, 4, 0, 1)
    assert local.positions.tolist() == [[4, 5, 6, 7, 8], [1, 2, -1, 3, 4]]
    assert pairwise.score(A, B, "global", **DURBIN) == 1
    overlap = pairwise.align(A, B, "overlap", **DURBIN)
    assert (overlap.score, overlap.rows) == (25, ("GAWGHEE", "PAW-HEA"))


def test_the_display_marks_pairs_gaps_and_ends_left_out():
    assert str(pairwise.align(A, B, **DURBIN)).split("\n") == [
        "***AWGHE*",
        "   || ||",
        "  *AW-HE**",
    ]
    assert pairwise.align(A, B, "semi-global", **DURBIN).format(6).split("\n") == [
        " 4 ***GAW 6",
        "      .||",
        " 1    PAW 3",
        "",
        " 7 GHEE  10",
        "    ||.",
        " 4 -HEA* 6",
    ]


def test_tokens_are_shown_in_columns():
    pair = pairwise.align(["ls", "grep", "vi", 7], ("ls", "vi", 7), "global", (2, -1), 1, 1)
    assert pair.rows == (["ls", "grep", "vi", 7], ["ls", None, "vi", 7])
    assert str(pair).split("\n") == ["ls grep vi 7", "|       |  |", "ls -    vi 7"]
    assert pickle.loads(pickle.dumps(pair)) == pair


def test_nothing_in_common_is_an_empty_alignment():
    pair = pairwise.align("WW", "PP")
    assert (pair.score, pair.cigar, pair.rows, pair.identity) == (0, "", ("", ""), 0)


def test_scores_are_integers_when_everything_is_whole():
    assert type(pairwise.score(A, B, gap_open=11.0)) is int
    assert type(pairwise.score(A, B, gap_extend=0.5)) is float
    for n in (0, 1, 20):
        assert pairwise.scores(A, [B] * n).dtype == np.int64
        assert pairwise.scores(A, [B] * n, gap_extend=0.5).dtype == np.float64


def test_a_sequence_in_any_form(tmp_path):
    path = tmp_path / "b.fa"
    path.write_text(f">b\n{B}\n")
    forms = [B.lower(), B.encode(), list(B), np.array(list(B)), Seq(B), SeqRecord(Seq(B))]
    forms += [Record("b", B), {"b": B}, "PAW-HE\nAE ", path, str(path), io.StringIO(f">b\n{B}")]
    assert {pairwise.align(A, form, "global").cigar for form in forms} == {
        pairwise.align(A, B, "global").cigar
    }


def test_targets_in_any_form(tmp_path):
    path = tmp_path / "targets"
    path.write_text(f">a first\n{A.lower()}\n>b\n{B}\n")
    forms = [path, str(path), {"a": A, "b": Seq(B)}, [("a", A), ("b", B)], iter([A, B])]
    forms += [np.array([A, B]), [SeqRecord(Seq(A)), Record("b", B)], [list(A), "PAW-HEAE"]]
    for form in forms:
        assert pairwise.scores(A, form).tolist() == [62, 17]
    assert pairwise.scores(A, B).tolist() == [17]
    assert [pair.b for pair in pairwise.align_many(A, path)] == [A.lower(), B]


def test_tuples_of_two_tokens_are_not_taken_for_names():
    assert pairwise.scores(("ls", "cd"), [("ls", "cd")], matrix=(1, -1)).tolist() == [2]


def test_a_matrix_in_any_form():
    theirs = substitution_matrices.load("PAM250")
    half = {(x, y): theirs[x, y] for x in theirs.alphabet for y in theirs.alphabet if x <= y}
    nested = {x: {y: theirs[x, y] for y in theirs.alphabet} for x in theirs.alphabet}
    forms = [theirs, half, nested, (theirs.alphabet, np.array(theirs).tolist()), "pam250"]
    forms += [ScoringMatrix.from_name("PAM250"), io.StringIO(str(theirs))]
    assert {pairwise.score(A, B, "global", form) for form in forms} == {
        best_score(A, B, "global", pairwise.SubstitutionMatrix.named("PAM250"), 11, 1)
    }
    assert pairwise.score([0, 1, 1], np.array([1, 1]), "global", [[1, 0], [0, 3]], 1, 1) == 5


def test_match_and_mismatch_take_any_text():
    assert pairwise.score("kitten", "Sitting", "global", (0, -1), 1, 1) == -3
    assert pairwise.score("X", "*", "global", (0, -1), 1, 1) == -1
    assert pairwise.scores(list("MK"), io.StringIO(">a\nwmk*\n"), matrix=(1, -1)).tolist() == [2]
    assert pairwise.score("déjà vu.", "deja-vu.", "global", (0, -1), 1, 1) == -3


def test_thousands_of_tokens():
    a = [f"command{k}" for k in range(3000)]
    pair = pairwise.align(a, a[100:1000] + a[1010:2900], matrix=(2, -1), gap_open=3)
    assert (pair.score, pair.cigar, pair.a_start) == (2 * 2790 - 12, "900=10I1890=", 100)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mode": "best"}, "unknown mode"),
        ({"matrix": "BLOSUM63"}, "no matrix or file is named BLOSUM63"),
        ({"matrix": 5}, "expected a matrix"),
        ({"matrix": [1, 2, 3]}, "3 × 3"),
        ({"matrix": {("A", "A"): 1, ("C", "C"): 1}}, "no score for"),
        ({"matrix": (1, 1e300)}, "within"),
        ({"gap_open": -11}, "gap_open is a cost"),
        ({"gap_extend": float("nan")}, "gap_extend is a cost"),
        ({"gap_extend": [1]}, "gap_extend is a cost"),
        ({"b": "MK?V"}, "second sequence: '\\?' at position 3"),
        ({"b": "MKé"}, "'é' at position 3"),
        ({"b": None}, "expected letters"),
        ({"b": [["M"]]}, "hashable"),
        ({"b": io.StringIO(">a\nM\n>b\nK\n")}, "2 sequences where one is needed"),
    ],
)
def test_bad_arguments_are_explained(change, cause):
    with pytest.raises(InputError, match=cause):
        pairwise.align(**{"a": A, "b": B} | change)


def test_a_bad_target_is_named():
    with pytest.raises(InputError, match="target 2: '1' at position 2"):
        pairwise.scores(A, [B, "M1"])
    with pytest.raises(InputError, match="record odd: 'E' at position 2"):
        pairwise.scores("ACGT", io.StringIO(">ok\nACGT\n>odd\nAE\n"), matrix="NUC.4.4")


def test_the_name_of_a_file_is_never_aligned(tmp_path):
    with pytest.raises(FileNotFoundError):
        pairwise.align("missing.fa", "MISSING", matrix=(1, -1))
    (path := tmp_path / "b").write_text(f">b\n{B}\n")
    assert pairwise.scores(B, [path, A], matrix=(1, -1)).tolist() == [7, 3]


def test_line_ends_and_gaps_are_no_letters_to_match():
    pair = pairwise.align("AC-\r\nGT\n", "ACGT", "global", (1, -1))
    assert (pair.score, pair.rows) == (4, ("ACGT", "ACGT"))
    assert pairwise.scores("a b", ["a b\n"], "global", (1, -1)).tolist() == [3]


def test_arrays_of_bytes_and_of_two_scores():
    assert pairwise.score(np.array(list(B), "S1"), B, matrix=np.array([2, -1])) == 14


def test_targets_as_fasta_text():
    assert pairwise.scores(B, f">b\n{B}\n>a\n{A}\n", matrix=(1, -1)).tolist() == [7, 3]
