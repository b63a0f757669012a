"""Trees in the Newick format."""

import re
from collections.abc import Sequence
from typing import BinaryIO

from tamis.core.text import to_bytes
from tamis.multiple.guide_tree import GuideTree


def write(tree: GuideTree, names: Sequence[str], file: BinaryIO) -> None:
    """Write one line. A join lies half its sides' distance above the leaves."""
    n_leaves, children = tree.n_leaves, tree.children.tolist()
    levels = [0.0] * n_leaves + (tree.heights / 2).tolist()
    parts = []
    pending: list[int | str] = [";\n", len(levels) - 1]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
        elif item < n_leaves:
            parts.append(_label(names[item]))
        else:
            left, right = children[item - n_leaves]
            left_length, right_length = levels[item] - levels[left], levels[item] - levels[right]
            pending += f":{right_length:.5f})", right, f":{left_length:.5f},", left, "("
    file.write(to_bytes("".join(parts)))


def _label(name: str) -> str:
    """Quote a name unless every reader takes it as it is; a bare underscore means a blank."""
    if re.fullmatch(r"[A-Za-z0-9.|/-]+", name):
        return name
    return "'" + re.sub(r"\s", " ", name).replace("'", "''") + "'"
