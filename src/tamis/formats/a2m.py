"""A2M and HH-suite's A3M: FASTA in which lower case marks insertions, with or without padding."""

import string
from typing import BinaryIO

import numpy as np

from tamis.core.alignment import Alignment
from tamis.formats import _a2m, aligned_fasta, rows
from tamis.formats.aligned_fasta import Entries

_NOT_CONSENSUS = string.ascii_lowercase.encode() + b"."


def read(text: bytes, source: str) -> Alignment:
    return assemble(aligned_fasta.split(text, source), source)


def count_consensus(row: bytes) -> int:
    return len(row.translate(None, _NOT_CONSENSUS))


def assemble(entries: Entries, source: str) -> Alignment:
    """Pad the insertions afresh, as HMMER does, and mark the consensus columns on the RF line."""
    rows.check_letters(source, entries.pieces)
    rows.check_widths(source, entries.pieces, "consensus columns", count_consensus)
    texts = [letters.replace(b".", b"") for _, _, letters in entries.pieces]
    widths = np.zeros(count_consensus(texts[0]) + 1, np.int64)
    for text in texts:
        _a2m.widen_insertions(text, widths)
    ends = np.cumsum(widths + 1) - 1
    consensus_columns, n_columns = ends[:-1], ends[-1]
    letters = np.full((len(texts), n_columns), ord("."), np.uint8)
    for text, padded in zip(texts, letters, strict=True):
        _a2m.spread(text, consensus_columns, padded)

    alignment = entries.alignment(letters)
    for tag, track in {"RF": b"x" * len(consensus_columns), **entries.tracks}.items():
        if len(track) == len(consensus_columns) and track.isascii():
            padded = np.full(n_columns, ord("."), np.uint8)
            padded[consensus_columns] = np.frombuffer(track, np.uint8)
            alignment.column_markup[tag] = padded.tobytes().decode()
    return alignment


def write(alignment: Alignment, file: BinaryIO) -> None:
    # In A2M an O is no residue, but a "free insertion module" of the SAM package.
    table = bytes.maketrans(b"Oo", b"Xx")
    texts = (row.tobytes().translate(table, b".") for row in rows.cased(alignment, b"."))
    aligned_fasta.write_rows(alignment, texts, file)


def write_a3m(alignment: Alignment, file: BinaryIO) -> None:
    texts = (row.tobytes().replace(b".", b"") for row in rows.cased(alignment, b"."))
    aligned_fasta.write_rows(alignment, texts, file, width=alignment.n_columns)
