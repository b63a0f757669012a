"""Clustal alignments, as written by Clustal W and Omega, MUSCLE, MAFFT, Kalign and others."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError
from tamis.formats import rows
from tamis.formats.rows import Piece

_CONSERVATION = re.compile(rb"[\s*:.]*")


def read(text: bytes, source: str) -> Alignment:
    return rows.join_blocks(source, _blocks(text, source))


def _blocks(text: bytes, source: str) -> Iterator[list[Piece]]:
    lines = enumerate(text.split(b"\n"), 1)
    number, title = next((number, line) for number, line in lines if line.strip())
    if not re.search(rb"(?i)clustal|alignment", title):
        raise FormatError(source, "expected a CLUSTAL header", line=number)
    block: list[Piece] = []
    for number, line in lines:
        fields = line.split()
        if not fields or (line[:1].isspace() and _CONSERVATION.fullmatch(line)):
            yield block
            block = []
        elif len(fields) == 2 or (len(fields) == 3 and fields[2].isdigit()):
            block.append((number, fields[0], fields[1]))
        else:
            raise FormatError(source, "expected a name and one aligned row", line=number)
    yield block


def write(alignment: Alignment, file: BinaryIO) -> None:
    upper = rows.translated(alignment.letters, rows.UPPER_CASE)
    is_conserved = (upper == upper[0]).all(axis=0) & rows.is_residue(upper[0])
    stars = np.where(is_conserved, ord("*"), ord(" ")).astype(np.uint8)
    labels = rows.padded([*rows.one_word_names(alignment), b""])
    file.write(b"CLUSTAL 2.1 multiple sequence alignment\n")
    for block in rows.blocks_of_lines(labels, [*rows.byte_rows(alignment.letters), bytes(stars)]):
        file.write(b"\n" + block)
