"""FASTA: cut into chunks of whole records, which any thread can then parse."""

import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

from tamis.core.alphabet import Alphabet
from tamis.core.errors import FormatError
from tamis.core.sequences import (
    Record,
    SequenceBlock,
    UnfinishedBlock,
    illegal_symbol_cause,
    sequence_table,
)
from tamis.core.text import to_bytes, to_text
from tamis.formats import _fasta
from tamis.formats._lines import wrapped
from tamis.formats.streams import UTF8_BOM, Input, with_line_feeds

LINE_WIDTH = 60
_PROBE_BYTES = 1 << 14

Position = tuple[int, int]
"""The numbers of lines and of records before a chunk."""


def split(
    stream: Input, alphabet: Alphabet | None, block_bytes: int
) -> Iterator[Callable[[], SequenceBlock]]:
    """Yield one function per chunk of about `block_bytes`, which returns its block.

    The functions must be called while `stream` is open.
    """
    stream.require_text()
    if stream.descriptor is not None and b"\n" in stream.head:
        for start, end in record_ranges(stream.descriptor, block_bytes):
            yield partial(read_range, stream.name, stream.descriptor, start, end, alphabet)
        return
    n_lines = n_records = 0
    for text in _whole_records(stream.text_chunks(block_bytes)):
        yield partial(_parse, stream.name, text, alphabet, partial(tuple, (n_lines, n_records)))
        lines, records = count_lines_and_records(text)
        n_lines += lines
        n_records += records


def count_lines_and_records(text: bytes) -> Position:
    lines, later_records = _fasta.count_lines(text)
    return lines, later_records + text.startswith((b">", UTF8_BOM + b">"))


def split_records(
    stream: Input, alphabet: Alphabet | None, block_bytes: int
) -> Iterator[Callable[[], SequenceBlock]]:
    """Like `split`, but a long record is itself cut up, so that no chromosome is held whole."""
    n_lines = n_records = 0
    for text, unfinished in _bounded_pieces(stream.text_chunks(block_bytes), block_bytes):
        read = partial(_parse, stream.name, text, alphabet, partial(tuple, (n_lines, n_records)))
        yield partial(_as_unfinished, read) if unfinished else read
        lines, records = count_lines_and_records(text)
        n_lines += lines - unfinished
        n_records += records - unfinished


def _bounded_pieces(chunks: Iterable[bytes], size: int) -> Iterator[tuple[bytes, bool]]:
    """Whole records, or the start of one; the next piece then opens with its header again."""
    held = b""
    for chunk in chunks:
        held += chunk
        # One byte is found much faster than two, and most of a chromosome has neither of these.
        if UTF8_BOM[0] in held:
            held = held.replace(b"\n" + UTF8_BOM, b"\n")
        if cut := held.rfind(b"\n>", 0, held.rfind(b">") + 1) + 1:
            yield held[:cut], False
            held = held[cut:]
        body, last_line = held.find(b"\n") + 1, held.rfind(b"\n") + 1
        if not (held.startswith(b">") and body and len(held) - body >= size):
            continue
        if held[last_line:].lstrip(b" ")[:1].isalnum() and held[-1:].isascii():
            # The blank keeps the rest of this line from being read as the start of one.
            yield held, True
            held = held[:body] + b" "
        else:
            yield held[:last_line], True
            held = held[:body] + held[last_line:]
    if held:
        yield held, False


def _as_unfinished(read: Callable[[], SequenceBlock]) -> UnfinishedBlock:
    block = read()
    return UnfinishedBlock(
        block.alphabet, block.codes, block.offsets, block.labels, block.label_offsets
    )


def record_ranges(descriptor: int, block_bytes: int) -> Iterator[tuple[int, int]]:
    """Cut a plain file at the first header after every `block_bytes`."""
    size = os.fstat(descriptor).st_size
    start = 0
    while start < size:
        end = next_record(descriptor, start + block_bytes, size)
        yield start, end
        start = end


def next_record(descriptor: int, offset: int, size: int) -> int:
    """Where the first header from a positive offset on starts, or else the file's size."""
    at = offset - 1
    while len(probe := os.pread(descriptor, _PROBE_BYTES, at)) > 1 and b"\n>" not in probe:
        at += len(probe) - 1
    return at + probe.index(b"\n>") + 1 if len(probe) > 1 else size


def read_range(
    name: str, descriptor: int, start: int, end: int, alphabet: Alphabet | None
) -> SequenceBlock:
    text = b"".join(_pieces(descriptor, start, end, 1 << 30))
    return parse_raw(name, text, alphabet, partial(position_of, descriptor, start))


def parse_raw(
    name: str, text: bytes, alphabet: Alphabet | None, position: Callable[[], tuple[int, ...]]
) -> SequenceBlock:
    """Whole records as they lie in their file, with any line ends."""
    return _parse(name, with_line_feeds(text).removeprefix(UTF8_BOM), alphabet, position)


def _pieces(descriptor: int, start: int, end: int, size: int) -> Iterator[bytes]:
    return (os.pread(descriptor, min(size, end - at), at) for at in range(start, end, size))


def position_of(descriptor: int, offset: int) -> Position:
    """Counted only for an error message, so that reading a range needs nothing before it."""
    n_lines, n_records, last_byte = 0, 0, b"\n"
    for piece in _pieces(descriptor, 0, offset, 1 << 24):
        lines, records = _fasta.count_lines(last_byte + piece.removeprefix(UTF8_BOM))
        n_lines += lines - (last_byte == b"\n")
        n_records += records
        last_byte = piece[-1:]
    return n_lines, n_records


def _whole_records(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    for chunk in chunks:
        if cut := chunk.rfind(b"\n>") + 1:
            yield b"".join([*held, memoryview(chunk)[:cut]])
            held = []
        held.append(chunk[cut:])
    if held:
        yield b"".join(held)


def _parse(
    name: str, text: bytes, alphabet: Alphabet | None, position: Callable[[], tuple[int, ...]]
) -> SequenceBlock:
    fault, codes, offsets, labels, label_offsets = _fasta.parse(text, sequence_table(alphabet))
    if fault > 0 and text.startswith(b"\n" + UTF8_BOM, fault - 1):  # files joined by cat
        return _parse(name, text.replace(b"\n" + UTF8_BOM, b"\n"), alphabet, position)
    if fault < 0:
        return SequenceBlock(
            alphabet, codes, array("q", offsets), labels, array("q", label_offsets)
        )

    n_lines, n_records = position()
    line = n_lines + text.count(b"\n", 0, fault) + 1
    before = b"\n" + text[:fault]
    if text.startswith(b">", fault) and before.endswith(b"\n"):
        number = n_records + before.count(b"\n>") + 1
        raise FormatError(name, f"record {number} has no name", line=line)
    if b"\n>" not in before:
        residues = re.match(rb"[A-Za-z*]+\s*$", text[fault:].partition(b"\n")[0])
        cause = "residues with no '>' header" if residues else "text before the first '>' header"
        raise FormatError(name, cause, line=line)
    record = to_text(before.rpartition(b"\n>")[2].split(None, 1)[0])
    symbol = text[fault : fault + 4].decode(errors="replace")[0]
    cause = illegal_symbol_cause(symbol, alphabet)
    raise FormatError(name, cause, line=line, place=f"record {record}")


def write(records: Iterable[Record], file: BinaryIO, width: int = LINE_WIDTH) -> None:
    for name, sequence, description, accession in records:
        header = " ".join(filter(None, [name, accession, description])).replace("\n", " ")
        file.write(to_bytes(f">{header}\n") + wrapped(to_bytes(sequence), width))
