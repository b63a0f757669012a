"""An alignment as residue codes, checked once for all that building does with it."""

from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import GAP_LETTERS, Alignment
from tamis.core.alphabet import ILLEGAL, Alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import illegal_symbol_cause
from tamis.plan7 import _rows
from tamis.plan7._traces import Tracer
from tamis.plan7.layout import Path, path_letters


class CodedAlignment:
    """`codes` is a private copy of the rows, which fragment marking and masking change."""

    def __init__(self, source: Alignment, alphabet: Alphabet) -> None:
        self.source, self.alphabet = source, alphabet
        self.n_rows, self.n_columns = source.letters.shape
        if not source.letters.size:
            raise InputError("the alignment is empty")
        text = bytearray(source.letters.data).translate(alphabet.aligned_table)
        self.codes = np.frombuffer(text, np.uint8).reshape(source.letters.shape)
        if (position := text.find(ILLEGAL)) >= 0:
            row, column = divmod(position, self.n_columns)
            self._fail(
                row, column, illegal_symbol_cause(chr(source.letters[row, column]), alphabet)
            )
        if alphabet.missing in text:
            self._check_missing_data()
        order = source.mention_order
        self.checksum = _rows.checksum(self.codes if order is None else self.codes[order])
        spans = _rows.residue_spans(self.codes, alphabet.gap, alphabet.stop)
        self.starts: NDArray[np.int64] = spans[0]
        """The column of each row's first residue; `ends` is one past its last."""
        self.ends: NDArray[np.int64] = spans[1]
        self.n_residues: NDArray[np.int64] = spans[2]

    def _fail(self, row: int, column: int, cause: str) -> NoReturn:
        raise InputError(f"record {self.source.names[row]}, column {column + 1}: {cause}")

    def _check_missing_data(self) -> None:
        missing = bytes([self.alphabet.missing])
        for row, codes in enumerate(self.codes):
            text = codes.tobytes().rstrip(missing)
            if (column := text.find(missing, len(text) - len(text.lstrip(missing)))) >= 0:
                self._fail(row, column, "'~' (missing data) may only be at the ends of a row")

    def is_residue(self) -> NDArray[np.bool_]:
        return np.not_equal(self.codes, self.alphabet.gap) & np.less(self.codes, self.alphabet.stop)

    def reference_columns(self) -> NDArray[np.bool_]:
        """The columns that the RF line marks."""
        if (line := self.source.column_markup.get("RF")) is None:
            raise InputError("match columns by hand need a reference line (#=GC RF)")
        gaps = GAP_LETTERS.decode().replace("~", "")
        return np.array([mark not in gaps for mark in line])

    def mark_fragments(self, threshold: float) -> int:
        """Turn the flanks of rows with few residues into missing data, and count those rows."""
        fragments = np.flatnonzero(self.n_residues <= threshold * self.n_columns)
        for row in fragments:
            self.codes[row, : self.starts[row]] = self.alphabet.missing
            self.codes[row, self.ends[row] :] = self.alphabet.missing
        return len(fragments)

    def apply_mask(self) -> None:
        """Make the residues unknown in the columns that the MM line marks."""
        alphabet = self.alphabet
        for column, mark in enumerate(self.source.column_markup.get("MM", "")):
            if mark == "m":
                codes = self.codes[:, column]
                codes[(codes != alphabet.gap) & (codes != alphabet.missing)] = alphabet.unknown

    def paths(self, is_match: NDArray[np.bool_], *, repair: bool) -> list[Path]:
        """Each row from the first node to the last."""
        tracer = Tracer(self.codes, is_match, self.alphabet, repair=repair)
        letters = path_letters(self.alphabet)
        descriptions, accessions = (self.source.row_markup.get(tag, {}) for tag in ("DE", "AC"))
        return [
            Path(
                name,
                1,
                tracer.path(row, *letters),
                description=descriptions.get(row, ""),
                accession=accessions.get(row, ""),
                is_cut=tuple(self.codes[row, [0, -1]] == self.alphabet.missing),
            )
            for row, name in enumerate(self.source.names)
        ]


def canonical_counts(by_code: NDArray[np.floating], alphabet: Alphabet) -> NDArray[np.float64]:
    """Share each degenerate code's count equally among the residues that it stands for."""
    counts = np.array(by_code[:, : alphabet.size], np.float64, order="C")
    for code in np.flatnonzero(by_code.any(axis=0)):
        if code > alphabet.gap and (members := alphabet.members[code]):
            counts[:, members] += by_code[:, [code]] / len(members)
    return counts
