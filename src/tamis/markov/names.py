"""Names of states or symbols, and turning sequences of them into vectors of indices."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.core.text import to_bytes, to_text
from tamis.markov._codes import are_codes
from tamis.markov.inputs import Labelled, as_text, each_sequence, enclosed, in_sequence

Codes = NDArray[np.integer[Any]]
Naming = int | Iterable[Hashable]

_UNKNOWN = 255
_BLANKS = b" \t\n\v\f\r"


class Names:
    """Distinct names in order, or their number. Those in `missing` take the index after them."""

    def __init__(self, noun: str, names: Naming, missing: Iterable[Hashable] = ()) -> None:
        self.noun = noun
        names = range(names) if isinstance(names, int | np.integer) else names
        self.names, self.missing = plain(names), plain(missing)
        self.n_codes = len(self.names) + bool(self.missing)
        self._index = {name: index for index, name in enumerate(self.names)}
        self._index.update(dict.fromkeys(self.missing, len(self.names)))
        if len(self._index) < len(self.names) + len(self.missing):
            [(name, _)] = Counter(self.names + self.missing).most_common(1)
            raise InputError(f"{noun} {name!r} is named twice")
        self.integers_are_indices = all(
            name == code for name, code in self._index.items() if isinstance(name, int)
        )

    @classmethod
    def found_in(
        cls, noun: str, sequences: Iterable[Any], missing: Iterable[Hashable] = ()
    ) -> "Names":
        """The names that occur, sorted. Text is read as characters, or as words if spaced."""
        sequences = [as_text(sequence) for sequence in sequences]
        sequences = [to_text(one) if isinstance(one, bytes) else one for one in sequences]
        has_words = any(isinstance(text, str) and _has_words(text) for text in sequences)
        found: set[Any] = set()
        for sequence in sequences:
            if isinstance(sequence, str):
                found.update((sequence if has_words else " ".join(set(sequence))).split())
            else:
                found.update(np.unique(sequence) if isinstance(sequence, np.ndarray) else sequence)
        names = set(plain(found)) - set(missing := plain(missing))
        return cls(noun, sorted(names, key=lambda name: (type(name).__name__, name)), missing)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._lookup

    def index(self, name: Hashable) -> int:
        if (code := self._lookup.get(name)) is None:
            raise InputError(f"unknown {self.noun} {name!r}{self._choices()}")
        return code

    def decode(self, codes: Codes) -> list[Any]:
        return list(map(self.names.__getitem__, codes.tolist()))

    def are_codes(self, sequences: list[Any]) -> bool:
        return self.integers_are_indices and are_codes(sequences, self.n_codes)

    def encode(self, sequence: Any) -> Codes:
        """Indices for text, names or indices. An array that already holds them is not copied."""
        if self.are_codes([sequence]):
            return cast(Codes, sequence)
        if isinstance(sequence := as_text(sequence), str | bytes):
            return self._encode_text(sequence)
        if hasattr(sequence, "__array__"):
            return self._encode_array(np.asarray(sequence))
        if not isinstance(sequence, Iterable):
            raise InputError(f"expected a sequence of {self.noun}s, got {sequence!r}")
        return self._encode_items(sequence if isinstance(sequence, list) else list(sequence))

    def encode_all(
        self, labelled: Iterable[tuple[Any, Any]], *, or_frames: bool = False
    ) -> list[NDArray[Any]]:
        """Errors name the sequence by its label."""
        encode, encoded = self.encode_or_frames if or_frames else self.encode, []
        for label, sequence in labelled:
            try:
                encoded.append(encode(sequence))
            except InputError as error:
                raise InputError(in_sequence(label, error)) from None
        return encoded

    def encode_or_frames(self, sequence: Any) -> NDArray[Any]:
        """As `encode`, but a table of floats is left as it is: a frame for each position."""
        if hasattr(sequence, "__array__") or _is_table(sequence):
            sequence = np.asarray(sequence)
            if sequence.ndim == 2 and sequence.dtype.kind == "f":
                return cast(NDArray[Any], sequence)
        if not self.names:
            raise InputError("a model without emissions takes frames: a table of floats")
        return self.encode(sequence)

    def present(self, codes: Codes) -> Any:
        """Names for codes, or the array itself if the names are the indices."""
        return codes if self.names == tuple(range(len(self))) else self.decode(codes)

    @cached_property
    def are_characters(self) -> bool:
        return all(len(str(name)) == 1 for name in self._index)

    @cached_property
    def _lookup(self) -> dict[Hashable, int]:
        """Each name, and where they are free: its text, its other case, and its index."""
        lookup: dict[Hashable, int] = {}
        if self.integers_are_indices:
            lookup.update(enumerate(range(self.n_codes)))
        if self.are_characters:
            lookup.update((str(name).swapcase(), code) for name, code in self._index.items())
        lookup.update((str(name), code) for name, code in self._index.items())
        return lookup | self._index

    @cached_property
    def _byte_table(self) -> tuple[bytes, bytes] | None:
        """Arguments for `bytes.translate`, if every name is an ASCII character."""
        if not self.are_characters or not "".join(map(str, self._index)).isascii():
            return None
        codes = bytes(self._lookup.get(chr(byte), _UNKNOWN) for byte in range(128))
        skipped = bytes(byte for byte in _BLANKS if codes[byte] == _UNKNOWN)
        return codes.ljust(256, bytes([_UNKNOWN])), skipped

    def _encode_text(self, text: str | bytes) -> Codes:
        if self._byte_table:
            codes = (to_bytes(text) if isinstance(text, str) else text).translate(*self._byte_table)
            if _UNKNOWN not in codes:
                return np.frombuffer(codes, np.uint8)
        text = text if isinstance(text, str) else to_text(text)
        if not self.are_characters:
            return self._encode_items(text.split())
        blanks = {blank: None for blank in _BLANKS if chr(blank) not in self._index}
        return self._encode_items(text.translate(blanks))

    def _encode_array(self, array: NDArray[Any]) -> Codes:
        if array.ndim == 2 and 1 in array.shape:
            array = array.ravel()
        if array.ndim != 1:
            raise InputError(f"expected one sequence of {self.noun}s, got shape {array.shape}")
        if array.dtype.kind in "iu" and self.integers_are_indices:
            codes = np.array(array, array.dtype.newbyteorder("=").name)
            if self.are_codes([codes]):
                return codes
        return self._encode_items(
            array.astype(str).tolist() if array.dtype.kind == "S" else array.tolist()
        )

    def _encode_items(self, items: list[Any] | str) -> Codes:
        with suppress(KeyError, TypeError):
            return np.fromiter(map(self._lookup.__getitem__, items), np.int32, len(items))
        raise self._refusal(items)

    def _refusal(self, items: Iterable[Any]) -> InputError:
        for position, item in enumerate(items, 1):
            if not isinstance(item, Hashable):
                break
            if item not in self._lookup:
                shown = item[:40] + "…" if isinstance(item, str) and len(item) > 40 else item
                cause = f"unknown {self.noun} {shown!r} at position {position}"
                return InputError(cause + self._choices())
        return InputError(f"expected one sequence of {self.noun}s, got a sequence of sequences")

    def _choices(self) -> str:
        return f" (the model has {', '.join(map(str, self.names))})" if len(self) <= 26 else ""


def with_names(
    noun: str, sequences: Any, given: Naming | None, missing: Iterable[Hashable] = ()
) -> tuple[Labelled, Names]:
    """Sequences to make a new model from, and the names that are given or else occur in them."""
    names = None if given is None else Names(noun, given, missing)
    labelled = Labelled(each_sequence(enclosed(sequences, names)))
    if names is None:
        names = Names.found_in(noun, (sequence for _, sequence in labelled), missing)
    return labelled, names


def plain(names: Iterable[Hashable]) -> tuple[Any, ...]:
    """The names, with NumPy scalars as Python's."""
    return tuple(name.item() if isinstance(name, np.generic) else name for name in names)


def _has_words(text: str) -> bool:
    return (" " in text or "\t" in text) and bool(re.search(r"\S[ \t]+\S", text))


def _is_table(rows: Any) -> bool:
    is_nested = isinstance(rows, list) and rows and isinstance(rows[0], list | np.ndarray)
    return bool(is_nested) and len({np.shape(row) for row in rows}) == 1
