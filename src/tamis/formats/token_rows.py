"""Rows of tokens: words with blanks between, as FASTA records or one row a line."""

from typing import BinaryIO

import numpy as np

from tamis.core.alignment import GAP_TOKEN, TokenAlignment
from tamis.core.errors import FormatError, InputError
from tamis.core.text import to_bytes, to_text
from tamis.formats.streams import Source, format_suffix, source_name
from tamis.formats.symbol_sequences import read_symbol_sequences
from tamis.formats.traces import read_traces


def read_token_rows(source: Source) -> list[tuple[str, list[str]]]:
    """Each row's name and tokens; rows without names are called seq1, seq2 …

    A `.tsv` or `.csv` file is a table of traces, whose ids and labels are no tokens.
    """
    if format_suffix(source) in ("tsv", "csv"):
        return [(trace.id, trace.text.split()) for trace in read_traces(source)]
    return [
        (name if isinstance(name, str) else f"seq{name}", to_text(text).split())
        for name, text in read_symbol_sequences(source)
    ]


def read_token_alignment(source: Source, gap: str) -> TokenAlignment:
    rows = read_token_rows(source)
    if not rows:
        raise FormatError(source_name(source), "no alignment in the file")
    codes = {gap: GAP_TOKEN}
    grid = np.empty((len(rows), len(rows[0][1])), np.int32)
    for row, (name, tokens) in zip(grid, rows, strict=True):
        if len(tokens) != len(row):
            cause = f"{len(tokens)} columns, the first has {len(row)}; the rows are not aligned"
            raise FormatError(source_name(source), cause, place=f"record {name}")
        row[:] = [codes.setdefault(token, len(codes) - 1) for token in tokens]
    return TokenAlignment([name for name, _ in rows], grid, tuple(codes)[1:])


def check_gap(gap: str, rows: list[tuple[str, list[str]]]) -> None:
    """Refuse a gap mark that could not be told from a token."""
    if gap.split() != [gap] or gap.startswith(">"):
        raise InputError(f"{gap!r} cannot mark gaps: it must be one word, not starting with >")
    for name, tokens in rows:
        if gap in tokens:
            raise InputError(f"record {name}: {gap!r} is a token, so choose another --gap-token")


def write_token_alignment(alignment: TokenAlignment, file: BinaryIO, gap: str) -> None:
    """FASTA records of one line each."""
    words = [*map(str, alignment.tokens), gap]
    for name, row in zip(alignment.names, alignment.codes, strict=True):
        line = " ".join([words[code] for code in row.tolist()])
        # A line that started with > would be read as a header.
        file.write(to_bytes(f">{'_'.join(name.split())}\n{' ' * line.startswith('>')}{line}\n"))
