"""`tamis.msa`: unaligned sequences to a multiple alignment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from tamis.api.msa_inputs import LetterRows, TokenRows, read_rows
from tamis.core.alignment import GAP_TOKEN, Alignment, TokenAlignment
from tamis.core.alphabet import ILLEGAL, Alphabet, get_alphabet, guess_alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import Record, illegal_symbol_cause
from tamis.core.threads import thread_count
from tamis.formats import newick
from tamis.formats.sequences import Sequences
from tamis.formats.streams import Source
from tamis.multiple import adding, aligner, scoring
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import Codes, GuideTree
from tamis.multiple.layout import Layout
from tamis.pairwise.matrices import MAX_TOKENS, SubstitutionMatrix

METHODS = ("progressive", "spanning-tree")
MAX_LENGTH = 1_000_000

Rows = LetterRows | TokenRows
_Letters = Source | Mapping[str, str] | Sequence[str | bytes | Record]
_Tokens = Mapping[str, list[Any]] | Sequence[list[Any]] | Sequence[tuple[str, list[Any]]]


@dataclass(frozen=True, eq=False)
class MsaDetails:
    """An alignment and how it was made. Sequences are numbered by row, from 0."""

    alignment: Alignment | TokenAlignment
    tree: GuideTree | None = None
    """The order of joining; `None` when sequences were added to an alignment."""
    scores: NDArray[Any] | None = None
    """Spanning tree only: the score of each sequence with each other."""
    edges: list[tuple[int, int]] | None = None
    """Spanning tree only, in order: a sequence in the alignment, and the one added through it."""

    def newick(self) -> str:
        if self.tree is None:
            raise InputError("sequences are added to an alignment without a guide tree")
        return newick.format_tree(self.tree, self.alignment.names, lengths=self.edges is None)


@dataclass(frozen=True)
class _Scores:
    """What the caller has said about scoring."""

    alphabet: Alphabet | None
    matrix: Any
    gap_open: float | None
    gap_extend: float | None
    mode: str


class _Options(TypedDict, total=False):
    method: str
    fast: bool
    add_to: Any
    alphabet: str | Alphabet | None
    matrix: Any
    gap_open: float | None
    gap_extend: float | None
    mode: str
    threads: int | None


@overload
def msa(
    sequences: Sequences, *, details: Literal[True], **options: Unpack[_Options]
) -> MsaDetails: ...
@overload
def msa(
    sequences: _Letters, *, details: Literal[False] = False, **options: Unpack[_Options]
) -> Alignment: ...
@overload
def msa(
    sequences: _Tokens, *, details: Literal[False] = False, **options: Unpack[_Options]
) -> TokenAlignment: ...
@overload
def msa(
    sequences: Sequences, *, details: Literal[False] = False, **options: Unpack[_Options]
) -> Alignment | TokenAlignment: ...
def msa(
    sequences: Sequences,
    *,
    method: str = "progressive",
    fast: bool = False,
    add_to: Any = None,
    alphabet: str | Alphabet | None = None,
    matrix: Any = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    mode: str = "global",
    details: bool = False,
    threads: int | None = None,
) -> Alignment | TokenAlignment | MsaDetails:
    """Align letters into an `Alignment`, or lists of tokens into a `TokenAlignment`.

    Rows are in input order. `method` is `progressive`, which can be `fast`, or `spanning-tree`,
    whose pairs are aligned in `mode`. `add_to` is an alignment, or its file: its columns are kept,
    and its rows come first. `matrix` and the gap costs are as in `tamis.pairwise.align`; without
    them the progressive method uses its own, fitted scores. `details` returns `MsaDetails`.
    """
    threads = thread_count(threads)
    method = str(method).lower().replace("_", "-")
    _check_method(method, fast, add_to is not None, mode)
    rows = read_rows(sequences, add_to, keep_digits=matrix is not None)
    _check_sizes(rows)
    given = _Scores(
        get_alphabet(alphabet) if alphabet else None, matrix, gap_open, gap_extend, mode
    )
    if method == "spanning-tree":
        result = _along_spanning_tree(rows, given, threads)
    else:
        codes, scores = _encode(rows, given)
        if n_old := len(rows.old.columns):
            new, moved = adding.add(
                codes[:n_old], rows.old, codes[n_old:], Comparer(scores), threads
            )
            columns = [moved[columns] for columns in rows.old.columns] + new.columns
            result = MsaDetails(rows.alignment(Layout(columns, new.n_columns), moved))
        else:
            effort = aligner.FAST if fast else aligner.ACCURATE
            layout, tree = aligner.align(codes, Comparer(scores), effort, threads)
            result = MsaDetails(rows.alignment(layout), tree)
    return result if details else result.alignment


def _check_method(method: str, fast: bool, is_adding: bool, mode: str) -> None:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose {' or '.join(METHODS)}")
    if method == "progressive" and mode != "global":
        raise InputError(f"the mode {mode!r} is for the spanning-tree method")
    if method == "spanning-tree" and (fast or is_adding):
        raise InputError("only the progressive method can be fast, or add to an alignment")


def _check_sizes(rows: Rows) -> None:
    if len(rows.names) == len(rows.old.columns):
        raise InputError(f"{rows.source}: no sequences to align")
    if not any(map(len, rows.symbols)):
        raise InputError(f"{rows.source}: every sequence is empty")
    for name, symbols in zip(rows.names, rows.symbols, strict=True):
        if len(symbols) > MAX_LENGTH:
            cause = f"{len(symbols):,} long, and at most {MAX_LENGTH:,} can be aligned"
            raise InputError(f"{rows.source}: record {name}: {cause}")


def _along_spanning_tree(rows: Rows, given: _Scores, threads: int) -> MsaDetails:
    from tamis.multiple.spanning_tree import spanning_tree_alignment  # slow to import

    matrix, gap_open, gap_extend = _matrix_and_costs(rows, given)
    found = spanning_tree_alignment(
        rows.translated(_matrix_codes(rows, matrix)),
        matrix,
        mode=given.mode,
        gap_open=gap_open,
        gap_extend=gap_extend,
        threads=threads,
    )
    columns = [np.flatnonzero(row != GAP_TOKEN).astype(np.int32) for row in found.codes]
    alignment = rows.alignment(Layout(columns, found.codes.shape[1]))
    tree = GuideTree.ladder(len(columns)).renumbered(np.array(found.order))
    return MsaDetails(alignment, tree, found.scores, found.edges)


def _encode(rows: Rows, given: _Scores) -> tuple[list[Codes], scoring.Scoring]:
    """The sequences as codes for the progressive method, and the scoring of those codes."""
    shares = rows.counts / rows.counts.sum()
    codes: NDArray[np.integer]
    if any(choice is not None for choice in (given.matrix, given.gap_open, given.gap_extend)):
        matrix, *_ = _matrix_and_costs(rows, given)
        used, codes = np.unique(_matrix_codes(rows, matrix), return_inverse=True)
        scores = scoring.matrix_scoring(
            matrix.scores[np.ix_(used, used)],
            np.bincount(codes, shares).astype(np.float64),
            given.gap_open,
            given.gap_extend,
        )
    elif isinstance(rows, TokenRows):
        if len(shares) > MAX_TOKENS:
            raise InputError(f"at most {MAX_TOKENS:,} distinct tokens, got {len(shares):,}")
        codes, scores = np.arange(len(shares)), scoring.token_scoring(shares)
    else:
        alphabet = _alphabet(rows, given)
        codes = np.frombuffer(alphabet.aligned_table, np.uint8)[rows.present]
        if len(illegal := rows.present[codes == ILLEGAL]):
            raise rows.error_at(illegal[0], illegal_symbol_cause(chr(illegal[0]), alphabet))
        scores = scoring.nucleotide_scoring() if alphabet.is_nucleic else scoring.protein_scoring()
    return rows.translated(codes), scores


def _alphabet(rows: LetterRows, given: _Scores) -> Alphabet:
    return given.alphabet or guess_alphabet(b"".join(map(bytes, rows.symbols)))


def _matrix_and_costs(rows: Rows, given: _Scores) -> tuple[SubstitutionMatrix, float, float]:
    """The given matrix and gap costs, checked, with the usual ones for those that are missing."""
    from tamis.api import pair  # slow to import
    from tamis.pairwise.inputs import scoring_for

    tokens: Any = [rows.tokens[symbol] for symbol in rows.present]
    usual: tuple[Any, float, float] = pair.TOKEN_DEFAULTS
    if isinstance(rows, LetterRows):
        tokens, is_nucleic = "".join(tokens), _alphabet(rows, given).is_nucleic
        usual = pair.NUCLEOTIDE_DEFAULTS if is_nucleic else pair.PROTEIN_DEFAULTS
    matrix, gap_open, gap_extend = usual
    matrix = matrix if given.matrix is None else given.matrix
    gap_open = gap_open if given.gap_open is None else given.gap_open
    gap_extend = gap_extend if given.gap_extend is None else given.gap_extend
    checked = scoring_for(matrix, given.mode, gap_open, gap_extend, [tokens])
    return checked.matrix, gap_open, gap_extend


def _matrix_codes(rows: Rows, matrix: SubstitutionMatrix) -> Codes:
    """The matrix's code for each symbol that is present."""
    for symbol in rows.present:
        if rows.tokens[symbol] not in matrix:
            cause = f"{rows.tokens[symbol]!r} is not in the matrix {matrix.name}".rstrip()
            raise rows.error_at(symbol, cause)
    return matrix.encode([rows.tokens[symbol] for symbol in rows.present])
