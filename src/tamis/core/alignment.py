"""Multiple alignments, of letters or of any tokens."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.core.sequences import Record

if TYPE_CHECKING:
    from tamis.formats.streams import Destination

GAP_LETTERS = b"-._~"
GAP_TOKEN = -1


@dataclass(eq=False, repr=False)
class Alignment:
    """Named rows of equal length, with Stockholm's four kinds of markup."""

    names: list[str]
    letters: NDArray[np.uint8]
    """ASCII, rows × columns, with case and gap characters as given."""
    file_markup: list[tuple[str, str]] = field(default_factory=list)
    """#=GF tags and texts in order: ID, AC, DE, GA and so on."""
    row_markup: dict[str, dict[int, str]] = field(default_factory=dict)
    """#=GS tag → row → text (DE, AC, WT …); a repeated tag's texts are joined by line feeds."""
    column_markup: dict[str, str] = field(default_factory=dict)
    """#=GC tag → one character per column (RF, SS_cons, MM …)."""
    residue_markup: dict[str, dict[int, str]] = field(default_factory=dict)
    """#=GR tag → row → one character per column (PP, SS …)."""
    comments: list[str] = field(default_factory=list)
    mention_order: list[int] | None = None
    """Set where #=GS lines name the rows out of order. HMMER's checksum takes them in this one."""

    @classmethod
    def from_rows(cls, rows: Mapping[str, str] | Iterable[str | tuple[str, str]]) -> "Alignment":
        """Make an alignment from gapped strings, (name, string) pairs or a mapping."""
        pairs = [
            (f"seq{number}", row) if isinstance(row, str) else row
            for number, row in enumerate(rows.items() if isinstance(rows, Mapping) else rows, 1)
        ]
        n_columns = len(pairs[0][1]) if pairs else 0
        for name, row in pairs:
            if len(row) != n_columns:
                raise InputError(f"record {name}: {len(row)} columns, the first has {n_columns}")
            if not row.isascii():
                raise InputError(f"record {name}: only ASCII letters can be aligned as text")
        text = bytearray("".join(row for _, row in pairs), "ascii")
        letters = np.frombuffer(text, np.uint8).reshape(len(pairs), n_columns)
        return cls([name for name, _ in pairs], letters)

    @property
    def n_columns(self) -> int:
        return int(self.letters.shape[1])

    @property
    def rows(self) -> list[str]:
        return [row.tobytes().decode() for row in self.letters]

    def tag(self, name: str) -> str | None:
        """The text of the #=GF lines with this tag, joined by spaces."""
        return " ".join(text for tag, text in self.file_markup if tag == name) or None

    def records(self, *, gaps: bool = True) -> Iterator[Record]:
        descriptions, accessions = (self.row_markup.get(tag, {}) for tag in ("DE", "AC"))
        for index, (name, row) in enumerate(zip(self.names, self.letters, strict=True)):
            text = row.tobytes().translate(None, b"" if gaps else GAP_LETTERS).decode()
            yield Record(name, text, descriptions.get(index, ""), accessions.get(index, ""))

    def save(self, destination: "Destination", format: str | None = None) -> None:
        """Write in this format, or else in the one that the suffix names, or else in Stockholm."""
        from tamis.formats.alignments import write_alignments

        write_alignments(self, destination, format)

    def __iter__(self) -> Iterator[Record]:
        return self.records()

    def __len__(self) -> int:
        return len(self.names)

    def _repr_html_(self) -> str:
        from tamis.plots.notebook import alignment_html

        return alignment_html(self)

    def __repr__(self) -> str:
        return f"<Alignment of {len(self)} rows and {self.n_columns} columns>"


@dataclass(eq=False, repr=False)
class TokenAlignment:
    """An alignment of sequences of any hashable tokens."""

    names: list[str]
    codes: NDArray[np.int32]
    """Rows × columns: an index into `tokens`, or `GAP_TOKEN`."""
    tokens: tuple[Hashable, ...]

    @property
    def n_columns(self) -> int:
        return int(self.codes.shape[1])

    @property
    def rows(self) -> list[list[Hashable | None]]:
        """Each row's tokens, with `None` for a gap."""
        tokens = (*self.tokens, None)
        return [[tokens[code] for code in row] for row in self.codes.tolist()]

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<TokenAlignment of {len(self)} rows and {self.n_columns} columns>"
