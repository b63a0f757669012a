"""Independent truth for pairwise alignment: Biopython's scores, and the rescoring of a path."""

import re

import numpy as np
import pytest
from Bio.Align import PairwiseAligner

MODES = ["local", "global", "semi-global"]


def best_score(a, b, mode, matrix, gap_open, gap_extend):
    if not len(a) or not len(b):
        length = len(a) + len(b)
        return -gap_open - gap_extend * (length - 1) if length and mode == "global" else 0
    aligner = PairwiseAligner(mode="local" if mode == "local" else "global")
    aligner.substitution_matrix = matrix.scores.astype(float)
    aligner.open_gap_score, aligner.extend_gap_score = -gap_open, -gap_extend
    if mode == "semi-global":
        aligner.end_gap_score = 0
    return aligner.score(matrix.encode(a), matrix.encode(b))


def check_path(alignment, mode, matrix, gap_open, gap_extend):
    """The CIGAR spans the coordinates, which suit the mode, and adds up to the score."""
    a, b = matrix.encode(alignment.a), matrix.encode(alignment.b)
    i, j, total = alignment.a_start, alignment.b_start, 0.0
    for count, letter in re.findall(r"(\d+)([=XID])", alignment.cigar):
        n = int(count)
        if letter in "ID":
            total -= gap_open + gap_extend * (n - 1)
        else:
            assert np.all((a[i : i + n] == b[j : j + n]) == (letter == "="))
            total += matrix.scores[a[i : i + n], b[j : j + n]].sum(dtype=float)
        i, j = i + n * (letter != "D"), j + n * (letter != "I")
    assert (i, j) == (alignment.a_end, alignment.b_end)
    assert total == pytest.approx(alignment.score, rel=1e-11, abs=1e-9)
    if mode == "global":
        assert (alignment.a_start, alignment.b_start, i, j) == (0, 0, len(a), len(b))
    elif alignment.cigar and mode == "semi-global":
        assert 0 in (alignment.a_start, alignment.b_start)
        assert i == len(a) or j == len(b)
    elif alignment.cigar:
        assert alignment.operations[0] in b"=X"
        assert alignment.operations[-1] in b"=X"


def random_sequence(rng, tokens, length):
    sequence = [tokens[k] for k in rng.integers(len(tokens), size=length)]
    return "".join(sequence) if isinstance(tokens, str) else sequence


def relative(rng, sequence, tokens, longest_gap=12, n_edits=8):
    """A copy in which stretches are replaced by random ones of other lengths."""
    for _ in range(n_edits):
        at = rng.integers(len(sequence) + 1)
        removed, added = rng.integers(longest_gap, size=2) * rng.integers(2, size=2)
        sequence = sequence[:at] + random_sequence(rng, tokens, added) + sequence[at + removed :]
    return sequence
