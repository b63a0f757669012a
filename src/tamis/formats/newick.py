"""Trees in the Newick format."""

import re
from collections.abc import Sequence

from tamis.multiple.guide_tree import GuideTree


def format_tree(tree: GuideTree, names: Sequence[str], *, lengths: bool = True) -> str:
    """One line. A join lies half its sides' distance above the leaves."""
    n_leaves, children = tree.n_leaves, tree.children.tolist()
    levels = [0.0] * n_leaves + (tree.heights / 2).tolist()

    def branch(parent: int, child: int) -> str:
        return f":{levels[parent] - levels[child]:.5f}" if lengths else ""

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
            pending += branch(item, right) + ")", right, branch(item, left) + ",", left, "("
    return "".join(parts)


def _label(name: str) -> str:
    """Quote a name unless every reader takes it as it is; a bare underscore means a blank."""
    if re.fullmatch(r"[A-Za-z0-9.|/-]+", name):
        return name
    return "'" + re.sub(r"\s", " ", name).replace("'", "''") + "'"
