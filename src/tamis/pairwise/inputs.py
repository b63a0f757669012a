"""Sequences and matrices in the many forms that callers have them."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from numbers import Real
from string import ascii_letters, ascii_uppercase, whitespace
from typing import Any

import numpy as np

from tamis.core.alphabet import ILLEGAL
from tamis.core.errors import InputError
from tamis.core.file_names import is_file_name
from tamis.core.sequences import Record
from tamis.core.text import to_text
from tamis.pairwise import _batch
from tamis.pairwise.batch import Packed
from tamis.pairwise.matrices import SubstitutionMatrix, matrix_names
from tamis.pairwise.scoring import Scoring

Tokens = Sequence[Hashable]
_LAYOUT = whitespace + "-"


class SequenceFile:
    """All the sequences of a file, without a Python object for each."""

    def __init__(self, source: Any) -> None:
        from tamis.formats.sequences import read_blocks, sequences_name

        self.name = sequences_name(source)
        blocks = list(read_blocks(source, None))
        self.letters = b"".join(block.codes for block in blocks)
        self.offsets = np.concatenate([[0], *(np.diff(block.offsets) for block in blocks)]).cumsum()
        self._labels = [(block.labels, block.label_offsets) for block in blocks]

    @cached_property
    def names(self) -> list[str]:
        return [
            to_text(labels[start : labels.index(b"\n", start)])
            for labels, starts in self._labels
            for start in starts[:-1]
        ]

    def __getitem__(self, index: int) -> str:
        return self.letters[self.offsets[index] : self.offsets[index + 1]].decode()

    def __len__(self) -> int:
        return len(self.offsets) - 1


Collection = SequenceFile | list[Any]


def one_sequence(given: Any) -> Tokens:
    """A string of letters or a list of tokens, from one of those, a record, or a file of one."""
    if isinstance(given, str):
        is_file = not _is_letters(given) and is_file_name(given)
    else:
        is_file = isinstance(given, os.PathLike) or hasattr(given, "read")
    if not (is_file or isinstance(given, Mapping)):
        return _tokens_of(given)
    sequences = SequenceFile(given) if is_file else list(given.values())
    if len(sequences) != 1:
        where = getattr(sequences, "name", "the mapping")
        raise InputError(f"{where} holds {len(sequences)} sequences where one is needed")
    return _tokens_of(sequences[0])


def many_sequences(given: Any, *, of_tokens: bool = False) -> Collection:
    """Pairs are names and sequences, unless the sequences are known to be `of_tokens`."""
    if isinstance(given, str | os.PathLike) or hasattr(given, "read"):
        return SequenceFile(given)
    if isinstance(given, bytes | Record) or hasattr(given, "seq") or hasattr(given, "__bytes__"):
        return [_tokens_of(given)]
    if not isinstance(given, Iterable):
        raise InputError(f"expected sequences or a file of them, got {type(given).__name__}")
    items = list(given.values() if isinstance(given, Mapping) else given)
    if set(map(type, items)) <= {str}:
        return items
    if not isinstance(given, Mapping) and all(_is_named(item, of_tokens) for item in items):
        items = [sequence for _, sequence in items]
    return list(map(_tokens_of, items))


def _is_letters(text: str) -> bool:
    return text.isascii() and text.encode().isalpha()  # much quicker on bytes


def _is_named(item: Any, of_tokens: bool) -> bool:
    if type(item) is not tuple or len(item) != 2 or not isinstance(item[1], Iterable):
        return False
    return not (of_tokens and isinstance(item[1], str | bytes | tuple))


def _tokens_of(given: Any) -> Tokens:
    given = given.sequence if isinstance(given, Record) else getattr(given, "seq", given)
    if isinstance(given, str):
        return str(given)
    if isinstance(given, os.PathLike):
        return one_sequence(given)
    if isinstance(given, bytes | bytearray) or hasattr(given, "__bytes__"):
        return bytes(given).decode("latin-1")
    if isinstance(given, np.ndarray):
        given = (given.astype(str) if given.dtype.kind == "S" else given).tolist()
    if not isinstance(given, Iterable):
        raise InputError(f"expected letters or a list of tokens, got {type(given).__name__}")
    return list(given)


def scoring_for(
    matrix: Any, mode: str, gap_open: float, gap_extend: float, *collections: Collection
) -> Scoring:
    """`collections` supply the tokens when the matrix is only a match and a mismatch score."""
    if _is_matrix_name(matrix):
        matrix = SubstitutionMatrix.named(matrix)
    elif _is_match_mismatch(matrix):
        matrix = _match_mismatch(matrix[0], matrix[1], collections)
    elif not isinstance(matrix, SubstitutionMatrix):
        matrix = _as_matrix(matrix)
    return Scoring.of(matrix, mode, gap_open, gap_extend)


def letter_scoring(matrix: Any, mode: str, gap_open: float, gap_extend: float) -> Scoring | None:
    """The quick way to a scoring for strings of letters, where the matrix allows one."""
    if isinstance(matrix, SubstitutionMatrix):
        return Scoring.of(matrix, mode, gap_open, gap_extend)
    try:
        return _letter_scoring(matrix, mode, gap_open, gap_extend)
    except TypeError:  # not hashable
        return None


@lru_cache(32)
def _letter_scoring(matrix: Any, mode: str, gap_open: float, gap_extend: float) -> Scoring | None:
    if _is_matrix_name(matrix) or _is_match_mismatch(matrix):
        return scoring_for(matrix, mode, gap_open, gap_extend)
    return None


def _is_matrix_name(matrix: Any) -> bool:
    return isinstance(matrix, str) and matrix.upper() in _matrix_names()


def _is_match_mismatch(matrix: Any) -> bool:
    is_pair = (
        len(matrix) == 2
        if isinstance(matrix, tuple | list)
        else getattr(matrix, "shape", 0) == (2,)
    )
    return is_pair and all(isinstance(score, Real) for score in matrix)


@lru_cache(1)
def _matrix_names() -> frozenset[str]:
    return frozenset(matrix_names())


def _as_matrix(given: Any) -> SubstitutionMatrix:
    if isinstance(given, str) and not os.path.exists(given):
        raise InputError(f"no matrix or file is named {given}: try BLOSUM62, PAM250 or NUC.4.4")
    if isinstance(given, str | os.PathLike) or hasattr(given, "read"):
        return SubstitutionMatrix.from_file(given)
    if hasattr(given, "alphabet"):  # Biopython and scoring-matrices
        return SubstitutionMatrix(given.alphabet, np.asarray(given))
    if hasattr(given, "loc"):  # pandas
        given = given.to_dict("index")
    if isinstance(given, Mapping):
        return _from_mapping(given)
    if not isinstance(given, Sequence | np.ndarray):
        raise InputError(f"expected a matrix or its name, got {type(given).__name__}")
    if len(given) == 2 and len(given[1]) and np.ndim(given[1][0]) == 1:
        return SubstitutionMatrix(given[0], given[1])
    return SubstitutionMatrix(range(len(given)), given)


def _from_mapping(given: Mapping[Any, Any]) -> SubstitutionMatrix:
    """From {(x, y): score} or {x: {y: score}}; one order of each pair is enough."""
    if all(isinstance(row, Mapping) for row in given.values()):
        given = {(x, y): score for x, row in given.items() for y, score in row.items()}
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in given):
        raise InputError("a matrix given as a mapping needs pairs of tokens as its keys")
    tokens = list(dict.fromkeys(chain.from_iterable(given)))
    scores = {(y, x): score for (x, y), score in given.items()} | dict(given)
    try:
        return SubstitutionMatrix(tokens, [[scores[x, y] for y in tokens] for x in tokens])
    except KeyError as error:
        raise InputError(f"the matrix has no score for {error.args[0]}") from None


def _match_mismatch(
    match: float, mismatch: float, collections: Sequence[Collection]
) -> SubstitutionMatrix:
    """In strings case is ignored, and the space is a letter; lists of tokens are as they are."""
    sequences = [s for listed in collections if isinstance(listed, list) for s in listed]
    if all(isinstance(sequence, str) for sequence in sequences):
        rare = (text for text in sequences if not _is_letters(text))
        others = set("*").union(*rare) - set(ascii_letters + _LAYOUT.replace(" ", ""))
        return _letter_matrix(ascii_uppercase + "".join(sorted(others)), match, mismatch)
    if any(isinstance(collection, SequenceFile) for collection in collections):
        sequences.append(ascii_uppercase + "*")
    try:
        tokens = dict.fromkeys(chain.from_iterable(sequences))
    except TypeError as error:
        raise InputError(f"tokens must be hashable: {error}") from None
    return SubstitutionMatrix.match_mismatch(tokens or [None], match, mismatch)


_letter_matrix = lru_cache(16)(SubstitutionMatrix.match_mismatch)


def encode(sequence: Tokens, scoring: Scoring, label: str) -> tuple[Tokens, bytes]:
    """The sequence, less any blanks and gaps that are no tokens, and its codes."""
    matrix = scoring.matrix
    if isinstance(sequence, str):
        if sequence.isascii() and scoring.code_type.itemsize == 1:
            codes = sequence.encode().translate(matrix.letter_table)
            if ILLEGAL not in codes:
                return sequence, codes
        layout = (symbol for symbol in _LAYOUT if symbol not in matrix)
        sequence = sequence.translate(dict.fromkeys(map(ord, layout)))
    try:
        return sequence, matrix.encode(sequence).astype(scoring.code_type).tobytes()
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def pack(sequences: Collection, scoring: Scoring, role: str) -> Packed:
    """Encode a collection; a list's sequences are replaced by what `encode` makes of them."""
    if scoring.code_type.itemsize == 1:
        table = scoring.matrix.letter_table
        if isinstance(sequences, SequenceFile):
            if (codes := _batch.translate(sequences.letters, table)) is not None:
                return Packed(codes, sequences.offsets)
        elif packed := _batch.pack_strings(sequences, table):
            return Packed(*packed)
    pieces = []
    for k in range(len(sequences)):
        if isinstance(sequences, SequenceFile):
            _, piece = encode(
                sequences[k], scoring, f"{sequences.name}: record {sequences.names[k]}"
            )
        else:
            sequences[k], piece = encode(sequences[k], scoring, f"{role} {k + 1}")
        pieces.append(np.frombuffer(piece, scoring.code_type))
    return Packed.from_codes(pieces, scoring)
