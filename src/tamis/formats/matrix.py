"""Substitution matrix files: a line of tokens, then a line of scores for each token."""

import csv
import math
import os

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import FormatError, InputError
from tamis.formats.streams import Source, read_text, source_name
from tamis.pairwise.matrices import MAX_TOKENS, SubstitutionMatrix


def read_matrix(source: Source) -> SubstitutionMatrix:
    """Read NCBI's layout, or the same separated by tabs, semicolons or commas.

    Lines that start with `#` are comments. Rows start with their token and may come in any order,
    or all go without it. A lower triangle stands for a symmetric matrix.
    """
    name = source_name(source)
    lines = [
        (number, line)
        for number, line in enumerate(read_text(source).split("\n"), 1)
        if line.strip(" \t;,") and not line.startswith("#")
    ]
    if len(lines) < 2:
        raise FormatError(name, "no matrix: expected a line of tokens, then a row for each")
    (header_number, header), *rows = lines
    ends = rows[0][1], rows[-1][1]
    separator = next((s for s in "\t;," if all(s in line for line in (header, *ends))), None)
    tokens, last_row = _fields(header, separator), _fields(ends[1], separator)
    if len(tokens) == len(last_row) == len(rows) + 1:
        if _is_number(tokens[0]):
            raise FormatError(name, "the scores need a line of tokens on top", line=header_number)
        if last_row[0] in tokens[1:]:
            tokens = tokens[1:]  # the corner of the table has a title
    if len(tokens) != len(rows) or len(tokens) > MAX_TOKENS:
        cause = f"not a matrix of up to {MAX_TOKENS:,} tokens with a row for each"
        raise FormatError(
            name, f"{cause}: {len(tokens)} tokens, {len(rows)} rows", line=header_number
        )

    n = len(tokens)
    first_row = _fields(ends[0], separator)
    labelled = max(len(first_row), len(last_row)) > n or not _is_number(first_row[0])
    triangular = len(first_row) == 1 + labelled
    unread = {token: code for code, token in enumerate(tokens)}
    if len(unread) < n:
        raise FormatError(name, "a token is listed twice", line=header_number)
    scores = np.empty((n, n))
    for place, (number, line) in enumerate(rows):
        fields = _fields(line, separator)
        try:
            if labelled and fields[0] not in unread:
                raise InputError(f"{fields[0]!r} is not a token, or has a row already")
            code = unread.pop(fields.pop(0)) if labelled else place
            row = _numbers(fields, code + 1 if triangular else n)
        except InputError as error:
            raise FormatError(name, str(error), line=number) from None
        scores[code, : len(row)] = row
        if triangular:
            scores[: len(row), code] = row
    return SubstitutionMatrix(tokens, scores, os.path.basename(name))


def _fields(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    cells = next(
        csv.reader([line.strip(separator + " ")], delimiter=separator, skipinitialspace=True)
    )
    return [cell.strip() for cell in cells]


def _is_number(field: str) -> bool:
    try:
        return math.isfinite(float(field))
    except ValueError:
        return False


def _numbers(fields: list[str], count: int) -> NDArray[np.float64]:
    if len(fields) != count:
        raise InputError(f"expected {count} scores, found {len(fields)}")
    for field in fields:
        if not _is_number(field):
            raise InputError(f"{field!r} is not a finite number")
    return np.array(fields, np.float64)
