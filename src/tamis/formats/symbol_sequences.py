"""Sequences of any symbols: FASTA records, or one sequence a line.

Unlike residues, symbols may be digits, punctuation or words, so only the layout is read here and
the model decides what the text means.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tamis.core.errors import FormatError
from tamis.core.text import to_text
from tamis.formats.streams import Source, open_input

_CHUNK_BYTES = 1 << 20


def read_symbol_sequences(source: Source) -> Iterator[tuple[str | int, bytes]]:
    """Each sequence's name, or its number if it has none, and its text."""
    with open_input(source) as stream:
        chunks = stream.text_chunks(_CHUNK_BYTES)
        head = b""
        while not head.strip() and (chunk := next(chunks, b"")):
            head += chunk
        if not head.lstrip().startswith(b">"):
            yield from enumerate(filter(bytes.strip, _split(head, chunks, b"")), 1)
            return
        for number, record in enumerate(_split(head.lstrip()[1:], chunks, b">"), 1):
            header = re.match(rb"[ \t]*(\S+).*", record)
            if not header:
                raise FormatError(stream.name, f"record {number} has no name")
            name, record = to_text(header[1]), record[header.end() :]
            del header  # it holds on to the whole record
            yield name, record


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
