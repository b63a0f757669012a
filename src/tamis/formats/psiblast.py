"""PSI-BLAST's alignments: blocks of named rows with no header, insertions in lower case."""

from typing import BinaryIO

import numpy as np

from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError
from tamis.formats import rows
from tamis.formats.rows import NumberedLine, Piece


def read(text: bytes, source: str) -> Alignment:
    alignment = read_rows(text, source)
    is_insertion = (rows.is_residue(alignment.letters) & (alignment.letters >= ord("a"))).any(
        axis=0
    )
    alignment.column_markup["RF"] = "".join(np.where(is_insertion, ".", "x"))
    return alignment


def read_rows(text: bytes, source: str) -> Alignment:
    """Read the layout alone, which plain SELEX shares, and give case no meaning."""

    def piece(line: NumberedLine) -> Piece:
        if len(fields := line[1].split()) != 2:
            raise FormatError(source, "expected a name and one aligned row", line=line[0])
        return line[0], fields[0], fields[1]

    lines = (line for line in enumerate(text.split(b"\n"), 1) if not line[1].startswith(b"#"))
    return rows.join_blocks(source, (list(map(piece, block)) for block in rows.paragraphs(lines)))


def write(alignment: Alignment, file: BinaryIO) -> None:
    labels = [label + b" " for label in rows.padded(rows.one_word_names(alignment))]
    rows.write_blocks(labels, rows.byte_rows(rows.cased(alignment, b"-")), file)
