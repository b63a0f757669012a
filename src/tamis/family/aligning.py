"""The multiple alignment of a family, with a substitution matrix that is given or learned."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from tamis.core.alignment import GAP_TOKEN
from tamis.family.emissions import Floats
from tamis.family.tokens import Codes
from tamis.multiple.spanning_tree import spanning_tree_alignment
from tamis.pairwise.matrices import SubstitutionMatrix

_MAX_CLASSES = 1024
_UNITS_PER_BIT = 2
_CONSERVED_SHARE = 0.5
"""The first guess at how often aligned tokens are equal other than by chance."""
_PRIOR_PAIRS_PER_CLASS = 20


@dataclass(frozen=True)
class GapCosts:
    """In the matrix's units; a learned matrix is in half bits, like BLOSUM62."""

    open: float = 11
    extend: float = 1


def align_family(
    sequences: Sequence[Codes],
    tokens: Sequence[Hashable],
    matrix: SubstitutionMatrix | None,
    gaps: GapCosts,
    threads: int | None,
) -> Codes:
    """Align sequences of indices into `tokens` along their spanning tree.

    With no matrix, a first alignment rewards equal tokens by their rarity, and the pairs in its
    columns give the matrix for the second.
    """

    def align(codes: Sequence[Codes], matrix: SubstitutionMatrix) -> Codes:
        return spanning_tree_alignment(
            codes, matrix, gap_open=gaps.open, gap_extend=gaps.extend, threads=threads
        ).codes

    if matrix is not None:
        used = np.unique(np.concatenate(sequences))
        translation = np.zeros(len(tokens), np.int32)
        translation[used] = matrix.encode([tokens[code] for code in used])
        cells = align([translation[codes] for codes in sequences], matrix)
    else:
        classes, frequencies = _classes(sequences)
        guess = (1 - _CONSERVED_SHARE) * np.outer(frequencies, frequencies)
        guess += _CONSERVED_SHARE * np.diag(frequencies)
        cells = align(classes, _log_odds_matrix(guess))
        pairs = _column_pairs(cells, len(frequencies))
        cells = align(
            classes, _log_odds_matrix(pairs + guess * _PRIOR_PAIRS_PER_CLASS * len(guess))
        )
    cells[cells != GAP_TOKEN] = np.concatenate(sequences)
    return cells


def _classes(sequences: Sequence[Codes]) -> tuple[list[Codes], Floats]:
    """Tokens as rows of a small matrix: common ones have their own, and rare ones share."""
    counts = np.bincount(np.concatenate(sequences))
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    n_own = _MAX_CLASSES // 2
    class_of = np.where(ranks < n_own, ranks, n_own + ranks % n_own).astype(np.int32)
    totals = np.trim_zeros(np.bincount(class_of, counts), "b")
    return [class_of[codes] for codes in sequences], totals / totals.sum()


def _column_pairs(cells: Codes, n_classes: int) -> Floats:
    """How often two classes share a column, with each token spreading a weight of one."""
    from scipy.sparse import csr_array  # slow to import

    rows, columns = np.nonzero(cells != GAP_TOKEN)
    classes, shape = cells[rows, columns], (cells.shape[1], n_classes)
    counts = csr_array((np.ones(len(rows)), (columns, classes)), shape)
    others = np.bincount(columns)[columns] - 1
    weights = (others > 0) / np.maximum(others, 1)
    weighted = csr_array((weights, (columns, classes)), shape)
    pairs: Floats = (counts.T @ weighted).toarray() - np.diag(
        np.bincount(classes, weights, n_classes)
    )
    return pairs


def _log_odds_matrix(pairs: Floats) -> SubstitutionMatrix:
    margins = pairs.sum(axis=0)
    bits = np.log2(pairs * pairs.sum() / np.outer(margins, margins))
    return SubstitutionMatrix(range(len(pairs)), np.rint(_UNITS_PER_BIT * bits), "learned")
