"""The public functions: one pair, one against many, and all against all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.pairwise._aligner import solve
from tamis.pairwise.alignment import PairAlignment
from tamis.pairwise.batch import align_all, all_tasks, score_all
from tamis.pairwise.inputs import (
    Tokens,
    encode,
    letter_scoring,
    many_sequences,
    one_sequence,
    pack,
    scoring_for,
)

_FEW_TARGETS = 8  # not worth packing


def align(
    a: Any,
    b: Any,
    mode: str = "local",
    matrix: Any = "BLOSUM62",
    gap_open: float = 11,
    gap_extend: float = 1,
) -> PairAlignment:
    """An optimal alignment of two sequences.

    A sequence is a string, a list of hashable tokens, a record, or a file that holds one.
    `mode` is `local`, `global`, or `semi-global` (gaps at all four ends are free).
    `matrix` is a name, a file, a `SubstitutionMatrix`, `(match, mismatch)`, `(tokens, scores)`, a
    square array over the tokens 0, 1 …, a mapping from pairs to scores, or Biopython's matrix.
    A gap of length x costs `gap_open + gap_extend·(x − 1)`; equal costs make it linear.
    """
    a, b, path = _solve(a, b, mode, matrix, gap_open, gap_extend, True)
    return PairAlignment(a, b, *path)


def score(
    a: Any,
    b: Any,
    mode: str = "local",
    matrix: Any = "BLOSUM62",
    gap_open: float = 11,
    gap_extend: float = 1,
) -> float:
    """The score of `align`, without the traceback: an int if all scores and costs are whole."""
    best: float = _solve(a, b, mode, matrix, gap_open, gap_extend, False)[2]
    return best


def _solve(
    a: Any, b: Any, mode: str, matrix: Any, gap_open: float, gap_extend: float, traced: bool
) -> tuple[Tokens, Tokens, Any]:
    if type(a) is type(b) is str:
        scoring = letter_scoring(matrix, mode, gap_open, gap_extend)
        if scoring and (result := solve(scoring.tables, a, b, traced)) is not None:
            return a, b, result
    a, b = one_sequence(a), one_sequence(b)
    scoring = scoring_for(matrix, mode, gap_open, gap_extend, [a, b])
    a, a_codes = encode(a, scoring, "the first sequence")
    b, b_codes = encode(b, scoring, "the second sequence")
    return a, b, solve(scoring.tables, a_codes, b_codes, traced)


def scores(
    query: Any,
    targets: Any,
    mode: str = "local",
    matrix: Any = "BLOSUM62",
    gap_open: float = 11,
    gap_extend: float = 1,
    threads: int | None = 1,
) -> NDArray[Any]:
    """The score of the query against each target: int64 if all scores and costs are whole.

    `targets` is a file, a mapping from names, or an iterable of sequences or records.
    `threads=None` uses all available CPUs.
    """
    if type(query) is str and type(targets) is list and 0 < len(targets) <= _FEW_TARGETS:
        scoring = letter_scoring(matrix, mode, gap_open, gap_extend)
        if scoring and threads == 1 and set(map(type, targets)) == {str}:
            found = [solve(scoring.tables, query, target, False) for target in targets]
            if None not in found:
                return np.array(found)
    row: NDArray[Any] = all_scores(
        [one_sequence(query)], targets, mode, matrix, gap_open, gap_extend, threads
    )[0]
    return row


def all_scores(
    queries: Any,
    targets: Any = None,
    mode: str = "local",
    matrix: Any = "BLOSUM62",
    gap_open: float = 11,
    gap_extend: float = 1,
    threads: int | None = 1,
) -> NDArray[Any]:
    """The scores of queries × targets or, without targets, of the queries with each other."""
    queries = many_sequences(queries)
    if targets is None:
        scoring = scoring_for(matrix, mode, gap_open, gap_extend, queries)
        return score_all(scoring, pack(queries, scoring, "sequence"), None, threads)
    targets = many_sequences(targets, of_tokens=len(queries) > 0 and isinstance(queries[0], list))
    scoring = scoring_for(matrix, mode, gap_open, gap_extend, queries, targets)
    return score_all(
        scoring, pack(queries, scoring, "query"), pack(targets, scoring, "target"), threads
    )


def align_many(
    query: Any,
    targets: Any,
    mode: str = "local",
    matrix: Any = "BLOSUM62",
    gap_open: float = 11,
    gap_extend: float = 1,
    threads: int | None = 1,
) -> list[PairAlignment]:
    """What `align` gives for the query and each target."""
    queries = [one_sequence(query)]
    targets = many_sequences(targets, of_tokens=isinstance(queries[0], list))
    scoring = scoring_for(matrix, mode, gap_open, gap_extend, queries, targets)
    packed = pack(queries, scoring, "query"), pack(targets, scoring, "target")
    paths = align_all(scoring, *packed, all_tasks(*packed), threads)
    return [PairAlignment(queries[0], targets[k], *path) for _, k, path in paths]
