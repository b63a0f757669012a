"""The alignment of two sequences, and its display."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import GAP_TOKEN
from tamis.pairwise import _aligner

MAX_STARS = 3
_MARKS = bytes.maketrans(b"=XID", b"|.  ")


@dataclass(slots=True, repr=False)
class PairAlignment:
    """An optimal alignment of `a[a_start:a_end]` with `b[b_start:b_end]`."""

    a: Sequence[Hashable]
    b: Sequence[Hashable]
    score: float
    a_start: int
    a_end: int
    b_start: int
    b_end: int
    operations: bytes
    """A letter per column: `=` the same token, `X` another, `I` a's alone, `D` b's alone."""

    @property
    def cigar(self) -> str:
        """The operations in SAM's notation, with a as the read and b as the reference."""
        return _aligner.cigar(self.operations)

    @property
    def n_columns(self) -> int:
        return len(self.operations)

    @property
    def n_matches(self) -> int:
        return self.operations.count(b"=")

    @property
    def n_mismatches(self) -> int:
        return self.operations.count(b"X")

    @property
    def n_gaps(self) -> int:
        """The number of columns with a gap."""
        return 2 * self.n_columns - (self.a_end - self.a_start) - (self.b_end - self.b_start)

    @property
    def identity(self) -> float:
        """The share of all columns that hold the same token twice."""
        return self.n_matches / self.n_columns if self.operations else 0.0

    @property
    def positions(self) -> NDArray[np.int64]:
        """2 × columns: each column's index into a and into b, or −1 for a gap."""
        present = np.frombuffer(self.operations, np.uint8) != [[ord("D")], [ord("I")]]
        indices = present.cumsum(axis=1) + np.array([[self.a_start - 1], [self.b_start - 1]])
        return np.where(present, indices, GAP_TOKEN)

    @property
    def rows(self) -> tuple[Any, Any]:
        """Both aligned parts: strings with `-` for a gap, or lists of tokens with `None`."""
        return (
            _gapped(self.a, self.a_start, self.operations, b"D"),
            _gapped(self.b, self.b_start, self.operations, b"I"),
        )

    def format(self, width: int | None = None) -> str:
        """Three lines: `|` joins equal tokens and `.` others, `-` is a gap, and up to three `*`
        stand for an end that is left out. With `width`, blocks of that many columns, numbered."""
        (a_row, b_row), marks = self.rows, self.operations.translate(_MARKS).decode()
        a_head, b_head = _stars(self.a_start, self.b_start, str.rjust)
        a_tail, b_tail = _stars(len(self.a) - self.a_end, len(self.b) - self.b_end, str.ljust)
        lines = [
            _cells(a_head, a_row, a_tail),
            " " * len(a_head) + marks + " " * len(a_tail),
            _cells(b_head, b_row, b_tail),
        ]
        if width is None:
            return "\n".join(line.rstrip() for line in _joined(lines))

        digits = len(str(max(self.a_end, self.b_end)))
        i, j, blocks = self.a_start, self.b_start, []
        for start in range(0, len(lines[1]), width):
            top, middle, bottom = _joined([line[start : start + width] for line in lines])
            part = self.operations[
                max(0, start - len(a_head)) : max(0, start + width - len(a_head))
            ]
            n_a, n_b = len(part) - part.count(b"D"), len(part) - part.count(b"I")
            blocks.append(
                f"{i + (n_a > 0):{digits}} {top} {i + n_a}\n"
                + f"{'':{digits}} {middle}".rstrip()
                + f"\n{j + (n_b > 0):{digits}} {bottom} {j + n_b}"
            )
            i, j = i + n_a, j + n_b
        return "\n\n".join(blocks)

    def __str__(self) -> str:
        return self.format()

    def __repr__(self) -> str:
        spans = f"a[{self.a_start}:{self.a_end}] with b[{self.b_start}:{self.b_end}]"
        return f"<PairAlignment of {spans}: score {self.score}, identity {self.identity:.1%}>"


def _gapped(sequence: Sequence[Hashable], at: int, operations: bytes, gap: bytes) -> Any:
    """The row that starts at `at`, and has a gap wherever the operation is `gap`."""
    pieces: list[Any] = []
    for k, run in enumerate(re.split(b"(%s+)" % gap, operations)):
        if k % 2:
            pieces.append(("-" if isinstance(sequence, str) else [None]) * len(run))
        else:
            pieces.append(sequence[at : at + len(run)])
            at += len(run)
    return "".join(pieces) if isinstance(sequence, str) else list(chain.from_iterable(pieces))


def _stars(n_a: int, n_b: int, justify: Callable[[str, int], str]) -> list[str]:
    width = min(MAX_STARS, max(n_a, n_b))
    return [justify("*" * min(n, width), width) for n in (n_a, n_b)]


def _cells(head: str, row: str | list[Hashable], tail: str) -> Sequence[str]:
    if isinstance(row, str):
        return head + row + tail
    return [*head, *("-" if token is None else str(token) for token in row), *tail]


def _joined(lines: list[Sequence[str]]) -> list[str]:
    """Letters stand side by side; other tokens get a column each, as wide as it needs."""
    if all(isinstance(line, str) for line in lines):
        return list(map(str, lines))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [" ".join(map(str.ljust, line, widths)) for line in lines]
