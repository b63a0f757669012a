"""Tokens and their codes, and the forms in which sequences and alignments of them arrive."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import GAP_LETTERS, GAP_TOKEN, Alignment, TokenAlignment
from tamis.core.alphabet import Alphabet, get_alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import Record

Codes = NDArray[np.int32]
Tokens = Iterable[Hashable]
AlphabetLike = str | Alphabet | Tokens | None
"""`amino`, `dna` or `rna`; the tokens themselves; or None for those that training sees."""

_ALPHABET_NAMES = ("amino", "protein", "dna", "rna")
_PIECE_LETTERS = 1 << 18
_BLANK = re.compile(r"\s")


class Vocabulary:
    """Numbers tokens from 0. The next code is `unseen`, and ambiguous residues follow it."""

    def __init__(self, tokens: Tokens | Alphabet, *, words: bool = False) -> None:
        """With `words`, strings are split at blanks even if every token is one letter."""
        self.alphabet = tokens if isinstance(tokens, Alphabet) else None
        if isinstance(tokens, Alphabet):
            tokens = tokens.symbols[: tokens.size]
        self.tokens = tuple(tokens.tolist() if isinstance(tokens, np.ndarray) else tokens)
        self.unseen = len(self.tokens)
        self._codes: dict[Hashable, int] = {token: code for code, token in enumerate(self.tokens)}
        if not self.tokens or len(self._codes) < len(self.tokens):
            raise InputError("an alphabet needs at least one token, and none twice")
        self.ambiguous: list[tuple[int, ...]] = []
        """The tokens that each code after `unseen` stands for."""
        self.spellings = [*self.tokens, None]
        """A token for each code."""
        texts = [token for token in self.tokens if isinstance(token, str)]
        self._has_words = words or any(len(text) > 1 for text in texts)
        if self.alphabet:
            self._add_residue_letters(self.alphabet)
        elif not self._has_words and all(text == text.upper() for text in texts):
            self._codes |= {text.lower(): self._codes[text] for text in texts}

    def _add_residue_letters(self, alphabet: Alphabet) -> None:
        codes = {code: code for code in range(alphabet.size)}
        for code, members in enumerate(alphabet.members):
            if code > alphabet.size and members:
                self.ambiguous.append(members)
                self.spellings.append(alphabet.symbols[code])
                codes[code] = self.unseen + len(self.ambiguous)
        for byte, code in enumerate(alphabet.aligned_table):
            if code in codes:
                self._codes[chr(byte)] = codes[code]

    @classmethod
    def of(cls, sequences: Iterable[Tokens], alphabet: AlphabetLike = None) -> "Vocabulary":
        """The alphabet if one is given, else the sequences' tokens, sorted if they can be."""
        if isinstance(alphabet, str) and alphabet.lower() in _ALPHABET_NAMES:
            return cls(get_alphabet(alphabet))
        if isinstance(alphabet, Set):  # whose order differs from run to run
            sequences = [alphabet]
        elif alphabet is not None:
            return cls(alphabet)
        try:
            seen: list[Any] = list(dict.fromkeys(chain.from_iterable(sequences)))
        except TypeError as error:
            raise InputError(f"tokens must be hashable: {error}") from None
        if not seen:
            raise InputError("there are no tokens to learn from")
        try:
            return cls(sorted(seen))
        except TypeError:
            return cls(seen)

    @cached_property
    def _letter_codes(self) -> Codes:
        return self.encode(list(map(chr, range(128))))

    def __len__(self) -> int:
        return len(self.tokens)

    def split(self, sequence: Any) -> Sequence[Hashable]:
        """A sequence's tokens. A string is read as words or as letters, as the tokens are."""
        tokens = as_tokens(sequence)
        if not isinstance(tokens, str):
            return tokens
        if self._has_words:
            return tokens.split()
        return tokens if " " in self._codes else "".join(tokens.split())

    def encode(self, sequence: Any) -> Codes:
        if isinstance(sequence, str) and self._has_words and len(sequence) > _PIECE_LETTERS:
            return np.concatenate([self.encode(words) for words in word_pieces(sequence)])
        tokens = self.split(sequence)
        if isinstance(tokens, str) and tokens.isascii():
            return self._letter_codes.take(np.frombuffer(tokens.encode(), np.uint8))
        try:
            codes = map(self._codes.get, tokens, repeat(self.unseen))
            return np.fromiter(codes, np.int32, len(tokens))
        except TypeError as error:
            raise InputError(f"tokens must be hashable: {error}") from None

    def encode_known(self, tokens: Sequence[Hashable]) -> Codes:
        """Codes to train on: a token outside the alphabet is an error."""
        codes = self.encode(tokens)
        if len(strangers := np.flatnonzero(codes == self.unseen)):
            raise InputError(f"the token {tokens[int(strangers[0])]!r} is not in the alphabet")
        return codes

    def present(self, codes: Iterable[int]) -> Any:
        """A string if the tokens are letters, else a list of them."""
        tokens = [self.tokens[code] for code in codes]
        if not self._has_words and all(isinstance(token, str) for token in self.tokens):
            return "".join(map(str, tokens))
        return tokens

    def extend(self, values: NDArray[np.float64], for_unseen: float) -> NDArray[np.float64]:
        """Probabilities of tokens, followed by those of the other codes."""
        sums = [values[list(members)].sum() for members in self.ambiguous]
        return np.concatenate([values, [for_unseen], sums])


def word_pieces(text: str) -> Iterator[list[str]]:
    """The words of a text, a few at a time: all at once they take twenty times its room."""
    start = 0
    while start < len(text):
        blank = _BLANK.search(text, start + _PIECE_LETTERS)
        stop = blank.start() if blank else len(text)
        yield text[start:stop].split()
        start = stop


def as_tokens(sequence: Any) -> Sequence[Hashable]:
    """One sequence as a string or a list: it may also be a record, bytes or an array."""
    if isinstance(sequence, Record):
        return sequence.sequence
    sequence = getattr(sequence, "seq", sequence)
    if isinstance(sequence, str | list | tuple):
        return sequence
    if isinstance(sequence, np.ndarray):
        return list(np.atleast_1d(sequence).tolist())
    if isinstance(sequence, bytes | bytearray) or hasattr(sequence, "__bytes__"):
        return bytes(sequence).decode("latin-1")
    if not isinstance(sequence, Iterable):
        raise InputError(f"expected a sequence of tokens, got {type(sequence).__name__}")
    return list(sequence)


def named_sequences(sequences: Any) -> tuple[list[str], list[Sequence[Hashable]]]:
    """Names and tokens from a list, a mapping, records, or a file of sequences."""
    if isinstance(sequences, str | os.PathLike) or hasattr(sequences, "read"):
        from tamis.formats.sequences import read_sequences

        records = read_sequences(sequences)
        sequences = [record._replace(sequence=record.sequence.upper()) for record in records]
    if isinstance(sequences, Mapping):
        return list(map(str, sequences)), list(map(as_tokens, sequences.values()))
    if not isinstance(sequences, Iterable):
        raise InputError(f"expected a list of sequences, got {type(sequences).__name__}")
    listed = list(sequences)
    names = [
        item.name if isinstance(item, Record) else str(getattr(item, "id", f"seq{number}"))
        for number, item in enumerate(listed, 1)
    ]
    return names, list(map(as_tokens, listed))


def training_sequences(sequences: Any) -> tuple[list[str], list[Sequence[Hashable]]]:
    """Like `named_sequences`. Strings are letters, unless one has blanks between words."""
    names, listed = named_sequences(sequences)
    if not listed:
        raise InputError("there are no sequences to learn from")
    texts = [tokens for tokens in listed if isinstance(tokens, str)]
    if any(len(text.split(maxsplit=1)) > 1 for text in texts):
        return names, [tokens.split() if isinstance(tokens, str) else tokens for tokens in listed]
    return names, [tokens.strip() if isinstance(tokens, str) else tokens for tokens in listed]


def as_token_alignment(alignment: Any) -> TokenAlignment:
    """An alignment from an object, a file, or rows in which `-` or None is a gap."""
    if isinstance(alignment, str | os.PathLike) or hasattr(alignment, "read"):
        from tamis.formats.alignments import read_alignment

        alignment = read_alignment(alignment)
    if isinstance(alignment, TokenAlignment):
        return alignment
    if isinstance(alignment, Alignment):
        alignment = [record._replace(sequence=record.sequence.upper()) for record in alignment]
    names, rows = training_sequences(alignment)
    gaps: list[Hashable] = [None, "-"]
    if all(isinstance(row, str) for row in rows):
        gaps += GAP_LETTERS.decode()
    for name, row in zip(names, rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(f"row {name}: {len(row)} columns, the first has {len(rows[0])}")
    codes, tokens = number_tokens(rows, gaps)
    return TokenAlignment(names, np.array(codes), tokens)


def number_tokens(
    sequences: Iterable[Tokens], gaps: Tokens = ()
) -> tuple[list[Codes], tuple[Hashable, ...]]:
    """Codes in order of first appearance, and the tokens that they stand for."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__, dict.fromkeys(gaps, GAP_TOKEN))
    try:
        codes = [np.fromiter(map(numbers.__getitem__, tokens), np.int32) for tokens in sequences]
    except TypeError as error:
        raise InputError(f"tokens must be hashable: {error}") from None
    return codes, tuple(token for token, code in numbers.items() if code != GAP_TOKEN)


def recode(alignment: TokenAlignment, alphabet: AlphabetLike) -> tuple[Vocabulary, Codes]:
    """The vocabulary of an alignment, and its cells in that vocabulary's codes."""
    used = np.unique(alignment.codes[alignment.codes != GAP_TOKEN])
    tokens = [alignment.tokens[code] for code in used.tolist()]
    vocabulary = Vocabulary.of([tokens], alphabet)
    translation = np.full(len(alignment.tokens) + 1, GAP_TOKEN, np.int32)
    translation[used] = vocabulary.encode_known(tokens)
    return vocabulary, translation[alignment.codes]
