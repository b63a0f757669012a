"""What is to be aligned, letters or tokens, as arrays of symbols; and the way back to rows."""

import io
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.api.alignment_inputs import read_all
from tamis.core.alignment import GAP_LETTERS, GAP_TOKEN, Alignment, TokenAlignment
from tamis.core.errors import InputError
from tamis.core.sequences import Record
from tamis.formats.alignments import read_alignment
from tamis.formats.sequences import (
    as_record,
    is_file,
    is_listed_file,
    items_of,
    read_sequences,
    sequences_name,
)
from tamis.multiple.layout import Layout

_GAPS = np.frombuffer(GAP_LETTERS, np.uint8)
_NO_COLUMNS = np.empty(0, np.int32)


class Rows:
    """The rows of an existing alignment, if any, and then the new sequences.

    `symbols` has each one's residues as indices into `tokens`, and `old` the existing layout.
    """

    source = "sequences"
    tokens: Sequence[Hashable]
    names: list[str]
    symbols: list[NDArray[Any]]
    old = Layout([], 0)

    @cached_property
    def _all_counts(self) -> NDArray[np.intp]:
        return np.bincount(np.concatenate(self.symbols))

    @property
    def present(self) -> NDArray[np.intp]:
        """The symbols that occur."""
        return np.flatnonzero(self._all_counts)

    @property
    def counts(self) -> NDArray[np.intp]:
        return self._all_counts[self.present]

    def translated(self, codes: NDArray[Any]) -> list[NDArray[np.int32]]:
        """The sequences, with these codes for the symbols that are present."""
        table = np.zeros(len(self.tokens), np.int32)
        table[self.present] = codes
        return [table.take(symbols) for symbols in self.symbols]

    def error_at(self, symbol: int, cause: str) -> InputError:
        """An error that blames the first sequence with this symbol."""
        row = next(row for row, symbols in enumerate(self.symbols) if symbol in symbols)
        source = self.source if row >= len(self.old.columns) else "the alignment to add to"
        return InputError(f"{source}: record {self.names[row]}: {cause}")

    def _start_with(self, grid: NDArray[Any], is_residue: NDArray[np.bool_]) -> None:
        if not is_residue.any():
            raise InputError("the alignment to add to has no residues")
        columns = [np.flatnonzero(row).astype(np.int32) for row in is_residue]
        self.old = Layout(columns, grid.shape[1])
        self.symbols[:0] = [row[at] for row, at in zip(grid, columns, strict=True)]

    def _grid(self, layout: Layout, gap: int, dtype: type) -> NDArray[Any]:
        grid: NDArray[Any] = np.full((len(self.symbols), layout.n_columns), gap, dtype)
        for row, columns, symbols in zip(grid, layout.columns, self.symbols, strict=True):
            row[columns] = symbols
        return grid


class LetterRows(Rows):
    tokens = tuple(map(chr, range(128)))

    def __init__(self, sequences: Any, existing: Any) -> None:
        self.source = sequences_name(sequences)
        self._existing = Alignment([], np.empty((0, 0), np.uint8))
        if existing is not None:
            self._existing = _as_alignment(existing)
        if not is_file(sequences):  # those without names are numbered after the existing rows
            sequences = [
                item if _holds_records(item) else as_record(item, number)
                for number, item in enumerate(sequences, len(self._existing) + 1)
            ]
        self._records = list(read_sequences(sequences))
        self.names = [*self._existing.names, *(record.name for record in self._records)]
        self.symbols = [
            np.frombuffer(record.sequence.encode().translate(None, GAP_LETTERS), np.uint8)
            for record in self._records
        ]
        if existing is not None:
            self._start_with(self._existing.letters, ~np.isin(self._existing.letters, _GAPS))

    def alignment(self, layout: Layout, moved: NDArray[np.int32] = _NO_COLUMNS) -> Alignment:
        """`moved` tells where each existing column has gone."""
        old, n_old = self._existing, len(self._existing)
        letters = self._grid(layout, ord("-"), np.uint8)
        letters[:n_old, moved] = old.letters

        def widened(text: str) -> str:
            marks = np.full(layout.n_columns, ".")
            marks[moved] = list(text)
            return "".join(marks)

        row_markup = {tag: dict(texts) for tag, texts in old.row_markup.items() if tag != "WT"}
        for row, record in enumerate(self._records, n_old):
            for tag, text in (("AC", record.accession), ("DE", record.description)):
                if text:
                    row_markup.setdefault(tag, {})[row] = text
        return replace(
            old,
            names=self.names,
            letters=letters,
            file_markup=[(tag, text) for tag, text in old.file_markup if tag != "SQ"],
            row_markup=row_markup,
            column_markup={tag: widened(text) for tag, text in old.column_markup.items()},
            residue_markup={
                tag: {row: widened(text) for row, text in texts.items()}
                for tag, texts in old.residue_markup.items()
            },
            mention_order=None,
        )


class TokenRows(Rows):
    def __init__(self, rows: Iterable[tuple[object, Any]], existing: Any) -> None:
        """`rows` has each sequence's name, or `None`, and its tokens."""
        if existing is not None and not isinstance(existing, TokenAlignment):
            raise InputError("lists of tokens can only be added to a TokenAlignment")
        codes = {token: code for code, token in enumerate(existing.tokens if existing else ())}
        self.names, self.symbols = [], []
        for number, (given_name, tokens) in enumerate(rows, len(existing or ()) + 1):
            name = f"seq{number}" if given_name is None else str(given_name)
            try:
                listed = tokens.tolist() if isinstance(tokens, np.ndarray) else tokens
                symbols = [codes.setdefault(token, len(codes)) for token in listed]
            except TypeError as error:
                raise InputError(f"record {name}: not a list of tokens ({error})") from None
            if None in codes:
                raise InputError(f"record {name}: None stands for a gap, and cannot be a token")
            self.names.append(name)
            self.symbols.append(np.array(symbols, np.int32))
        self.tokens = tuple(codes)
        if existing is not None:
            self._start_with(existing.codes, existing.codes != GAP_TOKEN)
            self.names[:0] = existing.names

    def alignment(self, layout: Layout, moved: NDArray[np.int32] = _NO_COLUMNS) -> TokenAlignment:
        codes = self._grid(layout, GAP_TOKEN, np.int32)
        return TokenAlignment(self.names, codes, tuple(self.tokens))


def read_rows(sequences: Any, existing: Any, *, keep_digits: bool) -> LetterRows | TokenRows:
    """Sequences are of tokens if any is a list, a tuple or an array.

    Digits among letters are position numbers, and dropped. With `keep_digits` they may be meant as
    symbols, so strings that have them are read as tokens; so are strings of digits alone.
    """
    if is_file(sequences):
        return LetterRows(sequences, existing)
    items = list(items_of(sequences))
    are_named = hasattr(sequences, "items")
    rows = [item if are_named or _is_pair(item) else (None, item) for item in items]
    if not all(_is_text(text) for _, text in rows):
        if not are_named:  # among lists of tokens, a pair of words is two tokens
            rows = [
                item if _is_pair(item) and not _is_text(item[1]) else (None, item) for item in items
            ]
        return TokenRows(rows, existing)
    strings = "".join(
        text for _, text in rows if isinstance(text, str) and not _holds_records(text)
    )
    if strings.isdigit() or (keep_digits and re.search(r"\d", strings)):
        return TokenRows(rows, existing)
    return LetterRows(items, existing)


def _is_text(item: object) -> bool:
    return isinstance(item, Record) or not isinstance(item, list | tuple | range | np.ndarray)


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)


def _is_fasta(item: object) -> bool:
    return isinstance(item, str) and item.lstrip().startswith(">")


def _holds_records(item: object) -> bool:
    return is_listed_file(item) or _is_fasta(item)


def _as_alignment(existing: Any) -> Alignment:
    if isinstance(existing, TokenAlignment):
        raise InputError("only lists of tokens can be added to a TokenAlignment")
    if _is_fasta(existing):
        existing = io.StringIO(existing)
    if is_file(existing):
        return read_alignment(existing)
    (alignment,) = read_all([existing] if isinstance(existing, str) else existing)
    return alignment
