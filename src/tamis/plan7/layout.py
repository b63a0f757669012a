"""Paths through a profile, laid out as a multiple alignment.

Every node has a column. Between them, a block of insert columns is as wide as the longest insertion
there; an insertion is split between the two edges of its block. What precedes a path's first node
goes to the right of the first block, and what follows its last to the left of the final one.
"""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import Alignment
from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError
from tamis.plan7._layout import Layout

MATCHED_STOP = "#"
"""Stands for `*` in a match state, since `*` has no upper case."""

# What each character of a PP line is taken to mean, when the probabilities themselves are gone.
_POSTERIORS = {mark: max(tenths / 10, 0.01) for tenths, mark in enumerate("0123456789*")}


class Path(NamedTuple):
    """One sequence's way through a profile."""

    name: str
    first_node: int
    """The node, from 1, of the first match or delete state."""
    aligned: str
    """Upper case for a match, lower case or `*` for an insertion, `-` for a deletion.

    Lower case at either end is a flank.
    """
    posteriors: "str | array[float] | None" = None
    """A probability for each residue, or the PP line under `aligned`."""
    description: str = ""
    accession: str = ""
    is_cut: tuple[bool, bool] = (False, False)
    """Whether the gaps at its start, and at its end, are missing data: they then show as `~`."""


def path_letters(alphabet: Alphabet) -> tuple[bytes, bytes]:
    """Tables from codes to the characters of `Path.aligned`, for nodes and for insertions."""
    return alphabet.letter_table.replace(b"*", MATCHED_STOP.encode()), alphabet.letter_table.lower()


def lay_out(
    paths: Sequence[Path], n_nodes: int, *, trim: bool = False, mask: str | None = None
) -> Alignment:
    """The alignment of these paths, with RF, and PP lines for the paths that have posteriors.

    `trim` leaves the flanks out. `mask` is the profile's, and becomes the MM line.
    """
    layout = Layout(n_nodes, trim)
    texts = [path.aligned.encode() for path in paths]
    for path, text in zip(paths, texts, strict=True):
        if not layout.make_room(path.first_node, text):
            raise InputError(f"record {path.name}: its path does not fit {n_nodes} nodes")
    node_columns = layout.fix_columns()

    letters = np.empty((len(paths), layout.n_columns), np.uint8)
    alignment = Alignment([path.name for path in paths], letters)
    confidence = {}
    for row, (path, text) in enumerate(zip(paths, texts, strict=True)):
        posteriors = path.posteriors
        if isinstance(posteriors, str):
            posteriors = array("f", [_POSTERIORS[mark] for mark in posteriors if mark != "."])
        if posteriors is not None and len(posteriors) != len(text) - text.count(b"-"):
            raise InputError(f"record {path.name}: its posteriors do not fit its path")
        if (line := layout.place(path.first_node, text, posteriors, letters[row])) is not None:
            confidence[row] = line
        if any(path.is_cut):
            _show_missing_flanks(letters[row], *path.is_cut)

    def node_line(marks: bytes) -> str:
        line = np.full(layout.n_columns, ord("."), np.uint8)
        line[node_columns] = np.frombuffer(marks, np.uint8)
        return line.tobytes().decode()

    if confidence:
        alignment.residue_markup["PP"] = confidence
        alignment.column_markup["PP_cons"] = node_line(layout.mean_confidence())
    alignment.column_markup["RF"] = node_line(b"x" * n_nodes)
    if mask:
        alignment.column_markup["MM"] = node_line(mask.encode())
    for tag, field in (("AC", "accession"), ("DE", "description")):
        if labels := {
            row: text for row, path in enumerate(paths) if (text := getattr(path, field))
        }:
            alignment.row_markup[tag] = labels
    return alignment


def _show_missing_flanks(row: NDArray[np.uint8], at_start: bool, at_end: bool) -> None:
    text = row.tobytes()
    if at_start:
        row[: len(text) - len(text.lstrip(b".-"))] = ord("~")
    if at_end:
        row[len(text.rstrip(b".-")) :] = ord("~")
