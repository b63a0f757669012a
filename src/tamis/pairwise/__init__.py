"""Pairwise alignment of sequences of letters, or of any tokens."""

from tamis.pairwise.alignment import PairAlignment
from tamis.pairwise.functions import align, align_many, all_scores, score, scores
from tamis.pairwise.matrices import SubstitutionMatrix, matrix_names

__all__ = [
    "PairAlignment",
    "SubstitutionMatrix",
    "align",
    "align_many",
    "all_scores",
    "matrix_names",
    "score",
    "scores",
]
