import pickle

import numpy as np
import pytest
from Bio.Align import substitution_matrices

from tamis import InputError
from tamis.pairwise import SubstitutionMatrix


@pytest.mark.parametrize("name", ["BLOSUM62", "pam250", "NUC.4.4", "BENNER74"])
def test_named_matrices_equal_biopythons(name):
    ours, theirs = SubstitutionMatrix.named(name), substitution_matrices.load(name.upper())
    assert "".join(ours.tokens) == theirs.alphabet
    assert np.array_equal(ours.scores, theirs)
    assert ours.is_integer == (name != "BENNER74")


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [("BLOSUM62", "acdUOJB*", "ACDXXXB*"), ("VTML40", "BZ*", "XXX"), ("NUC.4.4", "uUxr", "TTNR")],
)
def test_letters_outside_the_matrix_have_stand_ins(name, given, meant):
    matrix = SubstitutionMatrix.named(name)
    assert "".join(matrix.tokens[code] for code in matrix.encode(given)) == meant
    assert np.array_equal(matrix.encode(list(given)), matrix.encode(given))


def test_other_tokens_are_refused_with_their_position():
    with pytest.raises(InputError, match=r"'E' at position 3 is not in the matrix NUC\.4\.4"):
        SubstitutionMatrix.named("NUC.4.4").encode("ACEG")


def test_match_mismatch_takes_any_tokens_and_keeps_cases_apart():
    matrix = SubstitutionMatrix.match_mismatch(["ls", 7, "a", "A", "ls", (1, 2)], 2, -0.5)
    matrix = pickle.loads(pickle.dumps(matrix))
    assert matrix.encode([(1, 2), "A", "a", 7]).tolist() == [4, 3, 2, 1]
    assert (matrix["ls", "ls"], matrix["a", "A"]) == (2, -0.5)


def test_letters_are_found_among_hundreds_of_tokens():
    matrix = SubstitutionMatrix.match_mismatch([*range(255), "a", "b"])
    assert matrix.encode("ba").tolist() == [256, 255]


@pytest.mark.parametrize(
    ("tokens", "scores", "cause"),
    [
        ("AB", [[1, 2, 3], [1, 2, 3]], "2 × 2"),
        ("AB", [[1, 2], [1]], "square"),
        ("AA", np.eye(2), "2 times"),
        ("AB", [[1, np.nan], [0, 1]], "finite"),
        ("AB", [[1, -np.inf], [0, 1]], "finite"),
        (range(10**5), [], "at most"),
    ],
)
def test_bad_matrices_are_refused(tokens, scores, cause):
    with pytest.raises(InputError, match=cause):
        SubstitutionMatrix(tokens, scores)
