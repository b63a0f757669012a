"""Sequences of any symbols: FASTA records, or one sequence a line.

Unlike residues, symbols may be digits, punctuation or words, so only the layout is read here and
the model decides what the text means.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any, BinaryIO

import numpy as np

from tamis.core.errors import FormatError, InputError
from tamis.core.text import to_bytes, to_text
from tamis.formats.streams import Source, open_input
from tamis.markov.names import Codes

_CHUNK_BYTES = 1 << 20
_LINE_SYMBOLS = 60


def read_symbol_sequences(source: Source) -> Iterator[tuple[str | int, bytes]]:
    """Each sequence's name, or its number if it has none, and its text."""
    with open_input(source) as stream:
        chunks = stream.text_chunks(_CHUNK_BYTES)
        head = b""
        while not head.strip() and (chunk := next(chunks, b"")):
            head += chunk
        if not (head := head.lstrip()):
            raise FormatError(stream.name, "there are no sequences")
        if not head.startswith(b">"):
            yield from enumerate(filter(bytes.strip, _split(head, chunks, b"")), 1)
            return

        def named(number: int, record: bytes) -> tuple[str, bytes]:
            header, _, text = record.partition(b"\n")
            if not header.strip():
                raise FormatError(stream.name, f"record {number} has no name")
            return to_text(header.split()[0]), text

        yield from map(named, count(1), _split(head[1:], chunks, b">"))


class SymbolWriter:
    """Writes indices as names, with blanks between them unless each is one character."""

    def __init__(self, file: BinaryIO, names: Sequence[Any]) -> None:
        for name in names:
            if not re.fullmatch(r"[^>\s]\S*", str(name)):
                raise InputError(f"the name {name!r} cannot be written in a sequence")
        self._file = file
        self._names = [to_bytes(str(name)) for name in names]
        are_letters = all(len(name) == 1 for name in self._names)
        self._letters = np.frombuffer(b"".join(self._names), np.uint8) if are_letters else None

    def write_line(self, codes: Codes) -> None:
        for at in range(0, len(codes), _CHUNK_BYTES):
            separator = b" " if at and self._letters is None else b""
            self._file.write(separator + self._spell(codes[at : at + _CHUNK_BYTES]))
        self._file.write(b"\n")

    def write_record(self, name: str, codes: Codes) -> None:
        self._file.write(to_bytes(f">{name}\n"))
        lines = (codes[at : at + _LINE_SYMBOLS] for at in range(0, len(codes), _LINE_SYMBOLS))
        self._file.writelines(self._spell(line) + b"\n" for line in lines)

    def _spell(self, codes: Codes) -> bytes:
        if self._letters is not None:
            return self._letters.take(codes).tobytes()
        return b" ".join(map(self._names.__getitem__, codes.tolist()))


def _split(head: bytes, chunks: Iterable[bytes], mark: bytes) -> Iterator[bytes]:
    """The pieces between line feeds that are followed by `mark`."""
    held: list[bytes] = []
    carried = b""
    for chunk in chain([head], chunks):
        chunk = carried + chunk
        carried = b"\n" if chunk.endswith(b"\n") else b""  # the mark may open the next chunk
        *complete, rest = chunk.removesuffix(carried).split(b"\n" + mark)
        for piece in complete:
            held.append(piece)
            yield _drained(held)
        held.append(rest)
    yield _drained(held)


def _drained(pieces: list[bytes]) -> bytes:
    joined = b"".join(pieces)
    pieces.clear()
    return joined
