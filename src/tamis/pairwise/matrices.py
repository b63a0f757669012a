"""Substitution matrices over any tokens, and the encoding of sequences for them."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scoring_matrices.lib import ScoringMatrix

from tamis.core.alphabet import AMINO, DNA, ILLEGAL
from tamis.core.errors import InputError

if TYPE_CHECKING:
    from tamis.formats.streams import Source

MAX_TOKENS = 20_000
"""The scores of this many tokens take 1.6 GB."""
_NUCLEOTIDES = frozenset(DNA.symbols + "UX")


class SubstitutionMatrix:
    """`scores[i, j]` scores `tokens[i]` in the first sequence against `tokens[j]` in the second.

    `scores` is read-only: int32 if all are whole numbers that fit, and float64 otherwise.

    A letter that is no token is read in the other case. Failing that, a protein matrix with X reads
    B, J, O, U, Z and `*` as X; a nucleotide matrix reads U as T or T as U and, if it has N, X and
    the ambiguity codes as N. Any other token that the matrix lacks is an error.
    """

    def __init__(self, tokens: Iterable[Hashable], scores: ArrayLike, name: str = "") -> None:
        self.name = name
        self.tokens = _checked_tokens(tokens)
        self.scores = _checked_scores(scores, len(self.tokens))
        self._codes = {token: code for code, token in enumerate(self.tokens)}
        self._codes = _aliases(self._codes) | self._codes
        self.letter_table = bytes(
            min(self._codes.get(chr(byte), ILLEGAL), ILLEGAL) if byte < 128 else ILLEGAL
            for byte in range(256)
        )
        """ASCII to code for `bytes.translate`; `ILLEGAL` where `encode` has to decide."""

    @staticmethod
    def named(name: str) -> "SubstitutionMatrix":
        """BLOSUM62, PAM250, NUC.4.4 or another of `matrix_names()`, in any case."""
        return _named(name.upper())

    @staticmethod
    def from_file(source: "Source") -> "SubstitutionMatrix":
        """Read a table with a line of tokens on top, as NCBI's, or separated by commas or tabs."""
        from tamis.formats.matrix import read_matrix

        return read_matrix(source)

    @classmethod
    def match_mismatch(
        cls, tokens: Iterable[Hashable], match: float = 1, mismatch: float = -1
    ) -> "SubstitutionMatrix":
        """One score for equal tokens and one for all others; repeats in `tokens` are dropped."""
        distinct = _checked_tokens(dict.fromkeys(tokens))
        values = _checked_scores([[match, mismatch], [mismatch, match]], 2)
        scores = np.full((len(distinct),) * 2, values[0, 1])
        np.fill_diagonal(scores, values[0, 0])
        scores.flags.writeable = False  # spares a copy
        return cls(distinct, scores, f"match {match:g}, mismatch {mismatch:g}")

    @property
    def is_integer(self) -> bool:
        return self.scores.dtype == np.int32

    def encode(self, sequence: Iterable[Hashable]) -> NDArray[np.int32]:
        """The index into `tokens` of each letter of a string, or of each item of an iterable."""
        if isinstance(sequence, str) and sequence.isascii():
            codes = sequence.encode().translate(self.letter_table)
            if ILLEGAL not in codes:
                return np.frombuffer(codes, np.uint8).astype(np.int32)
        tokens = list(sequence)
        try:
            return np.fromiter(map(self._codes.__getitem__, tokens), np.int32, len(tokens))
        except KeyError as error:
            token = error.args[0]
            raise InputError(
                f"{token!r} at position {tokens.index(token) + 1} is not in the matrix "
                f"{self.name}".rstrip()
            ) from None
        except TypeError as error:
            raise InputError(f"tokens must be hashable: {error}") from None

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> float:
        row, column = self.encode(pair)
        score: float = self.scores[row, column].item()
        return score

    def __contains__(self, token: Hashable) -> bool:
        return token in self._codes

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<SubstitutionMatrix {self.name or 'without a name'}: {len(self)} tokens>"


def matrix_names() -> list[str]:
    """The names that `SubstitutionMatrix.named` knows."""
    return sorted(ScoringMatrix.BUILTIN_MATRICES)  # type: ignore[attr-defined]


@cache
def _named(name: str) -> SubstitutionMatrix:
    if name not in matrix_names():
        raise InputError(f"no matrix is named {name}: try BLOSUM62, PAM250 or NUC.4.4")
    matrix = ScoringMatrix.from_name(name)
    # The library holds single precision; rounding gives back the published decimals.
    return SubstitutionMatrix(matrix.alphabet, np.array(matrix, np.float64).round(4), name)


def _checked_tokens(tokens: Iterable[Hashable]) -> tuple[Hashable, ...]:
    listed = tuple(tokens.tolist() if isinstance(tokens, np.ndarray) else tokens)
    if len(listed) > MAX_TOKENS:
        raise InputError(f"a matrix has at most {MAX_TOKENS:,} tokens, got {len(listed):,}")
    for token, count in Counter(listed).most_common(1):
        if count > 1:
            raise InputError(f"the matrix lists the token {token!r} {count} times")
    return listed


def _checked_scores(scores: ArrayLike, n_tokens: int) -> NDArray[Any]:
    try:
        values = np.asarray(scores)
        if values.dtype.kind not in "iu":
            values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError("a matrix's scores must be a square table of numbers") from None
    if values.shape != (n_tokens, n_tokens):
        raise InputError(
            f"{n_tokens} tokens need {n_tokens} × {n_tokens} scores, got the shape {values.shape}"
        )
    largest = max(-float(values.min(initial=0)), float(values.max(initial=0)))
    if not np.isfinite(largest):
        raise InputError("a matrix's scores must be finite")
    whole = largest < 2**31 and (values.dtype.kind in "iu" or (values == np.rint(values)).all())
    may_change = values.flags.writeable or not values.flags.owndata
    checked = values.astype(np.int32 if whole else np.float64, order="C", copy=may_change)
    checked.flags.writeable = False
    return checked


def _aliases(codes: dict[Hashable, int]) -> dict[Hashable, int]:
    """The codes of letters that are not tokens themselves."""
    letters = {
        token.upper(): code
        for token, code in codes.items()
        if isinstance(token, str) and len(token) == 1 and token.isascii()
    }
    stand_ins: dict[str, str] = {}
    if letters.keys() >= set(AMINO.symbols[: AMINO.size]):
        stand_ins = dict.fromkeys("BJOUZ*", "X")
    elif set("ACG") <= letters.keys() <= _NUCLEOTIDES:
        stand_ins = dict.fromkeys("RYMKSWHBVDX", "N") | {"T": "U", "U": "T"}
    letters = {new: letters[old] for new, old in stand_ins.items() if old in letters} | letters
    return {case: code for letter, code in letters.items() for case in (letter, letter.lower())}
