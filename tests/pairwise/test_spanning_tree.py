import numpy as np
import pytest
from pairwise.oracle import MODES, random_sequence, relative
from scipy.sparse.csgraph import minimum_spanning_tree

from tamis import InputError, pairwise
from tamis.multiple.spanning_tree import maximum_spanning_tree, spanning_tree_alignment

MATRIX = pairwise.SubstitutionMatrix.named("BLOSUM62")
AMINO = "ACDEFGHIKLMNPQRSTVWY"


def aligned(sequences, **options):
    result = spanning_tree_alignment(list(map(MATRIX.encode, sequences)), MATRIX, **options)
    letters = np.array([*MATRIX.tokens, "-"])
    return result, ["".join(row) for row in letters[result.codes]]


def test_the_tree_starts_from_the_best_pair_and_grows_by_the_best_edge():
    scores = np.array([[99, 1, 5, 2], [1, 99, 3, 9], [5, 3, 99, 4], [2, 9, 4, 99]])
    assert maximum_spanning_tree(scores) == [(1, 3), (3, 2), (2, 0)]


@pytest.mark.parametrize("mode", MODES)
def test_the_alignment_contains_the_pairs_of_a_maximum_spanning_tree(mode):
    rng = np.random.default_rng(0)
    sequences = [random_sequence(rng, AMINO, 60)]
    for _ in range(25):
        sequences.append(relative(rng, sequences[rng.integers(len(sequences))], AMINO, 8, 4))
    sequences += ["", "W", random_sequence(rng, AMINO, 30)]
    result, rows = aligned(sequences, mode=mode, threads=2)

    assert [row.replace("-", "") for row in rows] == sequences
    assert (result.codes >= 0).any(axis=0).all()
    assert np.array_equal(result.scores, pairwise.all_scores(sequences, mode=mode))
    assert sorted(result.order) == list(range(len(sequences)))
    least = minimum_spanning_tree(1000 - result.scores).sum()
    assert sum(1000 - result.scores[edge] for edge in result.edges) == least
    for old, new in result.edges:
        present = result.codes[[old, new]] >= 0
        in_msa = (present.cumsum(axis=1) - 1)[:, present.all(axis=0)]
        positions = pairwise.align(sequences[old], sequences[new], mode).positions
        assert np.array_equal(in_msa, positions[:, (positions >= 0).all(axis=0)])


def test_gaps_stay_and_take_later_insertions_for_nothing():
    _, rows = aligned(["WWWWCCCC", "WWWWGGGCCCC", "WWWWPPPPCCCC"], gap_open=4)
    assert rows == ["WWWW----CCCC", "WWWWGGG-CCCC", "WWWWPPPPCCCC"]


def test_ends_outside_a_local_alignment_are_kept_apart():
    _, rows = aligned(["PPWWCCKK", "GGGWWCCI"], mode="local")
    assert rows == ["PP---WWCC-KK", "--GGGWWCCI--"]


def test_one_sequence_is_its_own_alignment_and_none_is_refused():
    result, rows = aligned(["MKV"])
    assert (rows, result.edges, result.order) == (["MKV"], [], [0])
    with pytest.raises(InputError, match="got 0"):
        aligned([])
