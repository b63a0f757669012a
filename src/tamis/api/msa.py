"""`tamis.msa`: unaligned sequences to a multiple alignment."""

from contextlib import nullcontext
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.api.msa_inputs import LetterRows, TokenRows, read_rows
from tamis.core.alphabet import ILLEGAL, Alphabet, get_alphabet, guess_alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import illegal_symbol_cause
from tamis.core.threads import thread_count
from tamis.formats import newick
from tamis.formats.sequences import Sequences
from tamis.formats.streams import Destination, open_output
from tamis.multiple import adding, aligner, scoring
from tamis.multiple._posterior import Comparer
from tamis.multiple.aligner import Layout
from tamis.multiple.guide_tree import Codes
from tamis.pairwise.matrices import MAX_TOKENS, SubstitutionMatrix


def msa(
    sequences: Sequences,
    *,
    fast: bool = False,
    add_to: Any = None,
    alphabet: str | Alphabet | None = None,
    matrix: str | SubstitutionMatrix | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    guide_tree: Destination | None = None,
    threads: int | None = None,
) -> Any:
    """Align letters into an `Alignment`, or lists of tokens into a `TokenAlignment`.

    Rows are in input order. `add_to` is an alignment, or its file, whose columns are kept and whose
    rows come first. `guide_tree` is where to write the tree as Newick. Gap costs are in the units
    of `matrix`, and need one.
    """
    threads = thread_count(threads)
    if add_to is not None and guide_tree is not None:
        raise InputError("sequences are added to an alignment without a guide tree")
    _check_gap_costs(matrix, gap_open, gap_extend)
    rows = read_rows(sequences, add_to)
    n_old = len(rows.old.columns)
    if len(rows.names) == n_old:
        raise InputError(f"{rows.source}: no sequences to align")
    codes, scores = _encode(rows, alphabet, matrix, gap_open, gap_extend)
    comparer = Comparer(scores)
    if n_old:
        new, moved = adding.add(codes[:n_old], rows.old, codes[n_old:], comparer, threads)
        columns = [moved[columns] for columns in rows.old.columns] + new.columns
        return rows.alignment(Layout(columns, new.n_columns), moved)
    with open_output(guide_tree, inputs=[sequences]) if guide_tree else nullcontext() as file:
        effort = aligner.FAST if fast else aligner.ACCURATE
        layout, tree = aligner.align(codes, comparer, effort, threads)
        if file:
            newick.write(tree, rows.names, file)
    return rows.alignment(layout, np.empty(0, np.int32))


def _check_gap_costs(matrix: object, *costs: float | None) -> None:
    for cost in costs:
        if cost is not None and not (isinstance(cost, Real) and 0 <= float(cost) < np.inf):
            raise InputError(f"a gap cost is a number from 0 up, got {cost!r}")
        if cost is not None and matrix is None:
            raise InputError("gap costs are in the units of a matrix: give one too")


def _encode(
    rows: LetterRows | TokenRows,
    alphabet: str | Alphabet | None,
    matrix: str | SubstitutionMatrix | None,
    gap_open: float | None,
    gap_extend: float | None,
) -> tuple[list[Codes], scoring.Scoring]:
    """The sequences as codes, and the scoring of those codes."""
    everything = np.concatenate(rows.symbols)
    counts = np.bincount(everything, minlength=len(rows.tokens))
    table = np.zeros(len(counts), np.int32)
    present = np.flatnonzero(counts)
    if matrix is not None:
        matrix = SubstitutionMatrix.named(matrix) if isinstance(matrix, str) else matrix
        used, table[present] = np.unique(_matrix_codes(rows, present, matrix), return_inverse=True)
        shares = np.bincount(table[present], counts[present]) / len(everything)
        scores = scoring.matrix_scoring(
            matrix.scores[np.ix_(used, used)], shares, gap_open, gap_extend
        )
    elif isinstance(rows, TokenRows):
        if len(present) > MAX_TOKENS:
            raise InputError(f"at most {MAX_TOKENS:,} distinct tokens, got {len(present):,}")
        table[present] = range(len(present))
        scores = scoring.token_scoring(counts[present] / len(everything))
    else:
        alphabet = get_alphabet(alphabet) if alphabet else guess_alphabet(everything.tobytes())
        table[:] = list(alphabet.aligned_table[: len(table)])
        for symbol in present[table[present] == ILLEGAL]:
            raise _error_at(rows, symbol, illegal_symbol_cause(chr(symbol), alphabet))
        scores = scoring.nucleotide_scoring() if alphabet.is_nucleic else scoring.protein_scoring()
    return [table[symbols] for symbols in rows.symbols], scores


def _matrix_codes(
    rows: LetterRows | TokenRows, symbols: NDArray[np.intp], matrix: SubstitutionMatrix
) -> list[int]:
    codes = []
    for symbol in symbols:
        try:
            codes.append(matrix.encode([rows.tokens[symbol]])[0])
        except InputError:
            cause = f"{rows.tokens[symbol]!r} is not in the matrix {matrix.name}".rstrip()
            raise _error_at(rows, symbol, cause) from None
    return codes


def _error_at(rows: LetterRows | TokenRows, symbol: int, cause: str) -> InputError:
    name = next(name for name, own in zip(rows.names, rows.symbols, strict=True) if symbol in own)
    return InputError(f"record {name}: {cause}")
