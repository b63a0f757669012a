"""Tables of scores, paths and posteriors, and paths as BED."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from tamis.core.text import to_bytes
from tamis.formats.bed import bed_field
from tamis.formats.symbol_sequences import SymbolWriter
from tamis.markov.parameters import Floats
from tamis.markov.paths import Decoding, runs

_ROWS_AT_ONCE = 1 << 14


def score_lines(names: Iterable[object], log_likelihoods: Floats) -> bytes:
    rows = zip(names, log_likelihoods.tolist(), strict=True)
    return to_bytes("".join(f"{name}\t{total!r}\n" for name, total in rows))


class PathWriter:
    """`layout` is `path`, `bed` or `posteriors`. Any header is written at once."""

    def __init__(self, file: BinaryIO, states: Sequence[Any], layout: str) -> None:
        self._file, self._layout = file, layout
        self._names = [bed_field(state) for state in states]
        if layout == "path":
            self._spelling = SymbolWriter(file, self._names)
            file.write(b"name\tlog_probability\tpath\n")
        elif layout == "posteriors":
            file.write(to_bytes("\t".join(["name", "position", *self._names]) + "\n"))

    def write(self, name: object, decoding: Decoding) -> None:
        if self._layout == "path":
            self._file.write(to_bytes(f"{name}\t{float(decoding.log_probability)!r}\t"))
            self._spelling.write_line(decoding.path)
            return
        for states, starts, ends in runs(decoding.path):
            rows = zip(states.tolist(), starts.tolist(), ends.tolist(), strict=True)
            lines = [
                f"{name}\t{start}\t{end}\t{self._names[state]}\n" for state, start, end in rows
            ]
            self._file.write(to_bytes("".join(lines)))

    def write_posteriors(self, name: object, posteriors: Floats) -> None:
        """Positions count from 1."""
        cells = "\t%.6g" * len(self._names) + "\n"
        for at in range(0, len(posteriors), _ROWS_AT_ONCE):
            rows = enumerate(posteriors[at : at + _ROWS_AT_ONCE].tolist(), at + 1)
            lines = [f"{name}\t{position}" + cells % tuple(row) for position, row in rows]
            self._file.write(to_bytes("".join(lines)))
