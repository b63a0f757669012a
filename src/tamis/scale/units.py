"""Cutting a database into numbered units of whole records, the same way in every process.

FASTA is cut by the offsets of its text, so a plain file, a compressed one and a pipe give the same
units, and no one has to parse the units of others.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import NamedTuple, cast

from tamis.core.alphabet import Alphabet
from tamis.core.sequences import SequenceBlock
from tamis.formats import fasta
from tamis.formats.sequences import Sequences, is_file, open_blocks, sequence_format, split_file
from tamis.formats.streams import Input, Source, open_input

# Units grow with their offset, so that a small database has enough of them to share out.
_LEAST_BYTES = 1 << 16
_GREATEST_BYTES = 1 << 20
_GROWTH = 1 / 12
_PARSED_BYTES = 1 << 18


class FileRange(NamedTuple):
    """Part of a plain file, which any machine that shares it can read."""

    path: str
    start: int
    end: int

    def read(self) -> bytes:
        with open(self.path, "rb") as file:
            file.seek(self.start)
            return file.read(self.end - self.start)


@dataclass(frozen=True)
class Unit:
    number: int
    content: FileRange | bytes | SequenceBlock
    """FASTA text or where it lies, or the sequences of any other format."""
    digest: bytes
    """Of all its content, as it was when the database was cut."""
    position: Callable[[], tuple[int, ...]] = tuple
    """The lines and records before its text, for error messages."""

    def loaded(self) -> "Unit":
        if isinstance(self.content, FileRange):
            return replace(self, content=self.content.read())
        return self

    def is_unchanged(self) -> bool:
        """Whether a loaded unit has the text that was there when the database was cut."""
        return not isinstance(self.content, bytes) or self.digest == _digest(self.content)

    def parse(self, source: str, alphabet: Alphabet) -> SequenceBlock:
        content = self.content
        if isinstance(content, SequenceBlock):
            return content
        text = content.read() if isinstance(content, FileRange) else content
        return fasta.parse_raw(source, text, alphabet, self.position)


class Database:
    """Its units can be drawn once. After the last, `n_units` and `summary` describe the whole."""

    def __init__(self, units: Iterator[Unit]) -> None:
        self._units = units
        self._digests = sha256()
        self.n_units = 0

    def __iter__(self) -> Iterator[Unit]:
        for unit in self._units:
            self._digests.update(unit.digest)
            self.n_units += 1
            yield unit

    def summary(self) -> dict[str, int | str]:
        return {"n_units": self.n_units, "digest": self._digests.hexdigest()}


@contextmanager
def open_database(
    sequences: Sequences, alphabet: Alphabet, format: str | None, unit_bytes: int | None
) -> Iterator[Database]:
    def size_at(offset: int) -> int:
        return unit_bytes or max(_LEAST_BYTES, min(int(offset * _GROWTH), _GREATEST_BYTES))

    if not is_file(sequences):
        with open_blocks(sequences, alphabet, unit_bytes or _PARSED_BYTES) as readers:
            yield Database(_parsed_units(readers))
        return
    with open_input(cast(Source, sequences)) as stream:
        stream.require_text()
        # With CR alone for line ends, the raw text shows no place to cut.
        if sequence_format(stream, format) != "fasta" or _has_only_cr(stream.head):
            readers = split_file(stream, alphabet, unit_bytes or _PARSED_BYTES, format, True)
            yield Database(_parsed_units(readers))
        elif stream.descriptor is not None and (path := _lasting_path(stream)):
            yield Database(_file_units(path, stream.descriptor, size_at))
        else:
            yield Database(_stream_units(stream, size_at))


def _has_only_cr(head: bytes) -> bool:
    return b"\r" in head[:-1] and b"\n" not in head


def _lasting_path(stream: Input) -> str | None:
    """A name like /dev/stdin means something else to another process."""
    path = os.path.realpath(stream.name)
    return path if os.path.isfile(path) and not path.startswith("/dev/fd/") else None


def _file_units(path: str, descriptor: int, size_at: Callable[[int], int]) -> Iterator[Unit]:
    number = start = 0
    size = os.fstat(descriptor).st_size
    with open(descriptor, "rb", closefd=False) as file:  # the path may come to name another file
        while start < size:
            end = fasta.next_record(descriptor, start + size_at(start), size)
            file.seek(start)
            digest, position = _digest(file.read(end - start)), partial(_position_in, path, start)
            yield Unit(number, FileRange(path, start, end), digest, position)
            number, start = number + 1, end


def _position_in(path: str, offset: int) -> tuple[int, int]:
    with open(path, "rb") as file:
        return fasta.position_of(file.fileno(), offset)


def _stream_units(stream: Input, size_at: Callable[[int], int]) -> Iterator[Unit]:
    number = start = n_lines = n_records = 0
    held = bytearray()
    while True:
        searched = size_at(start) - 1
        while not (end := held.find(b"\n>", searched) + 1):
            searched = max(searched, len(held) - 1)
            if not (more := stream.read(_LEAST_BYTES)):
                end = len(held)
                break
            held += more
        if not end:
            return
        text = bytes(memoryview(held)[:end])
        del held[:end]
        position = partial(tuple, (n_lines, n_records))
        yield Unit(number, text, _digest(text), position)
        lines, records = fasta.count_lines_and_records(text)
        n_lines, n_records = n_lines + lines, n_records + records
        number, start = number + 1, start + end


def _parsed_units(readers: Iterator[Callable[[], SequenceBlock]]) -> Iterator[Unit]:
    for number, read in enumerate(readers):
        block = read()
        yield Unit(number, block, _digest(block.offsets.tobytes() + block.labels + block.codes))


def _digest(data: bytes) -> bytes:
    return sha256(data).digest()[:16]
