"""Relative weights, which keep a crowd of similar rows from outvoting the rest."""

import math

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.plan7 import _rows
from tamis.plan7._identity import Identities, average_linkage
from tamis.plan7.coded import CodedAlignment
from tamis.plan7.options import BuildOptions

MAX_TREE_ROWS = 20_000
"""The distances between this many rows take 3.2 GB."""
MAP_PAIRWISE_ROWS = 1000
"""From this many rows on, `map` compares no pairs of rows unless asked to."""


def relative_weights(alignment: CodedAlignment, options: BuildOptions) -> NDArray[np.float64]:
    """One weight per row. Unless they are given, they sum to the number of rows."""
    n_rows = alignment.n_rows
    by_tree = options.architecture == "map" and n_rows < MAP_PAIRWISE_ROWS
    match options.weighting or ("gsc" if by_tree else "pb"):
        case "given":
            return _given(alignment)
        case "pb":
            raw = _position_based(alignment, by_hand=options.architecture == "hand")
        case "gsc":
            raw = _tree_based(alignment)
        case "blosum":
            clusters = identity_clusters(alignment, options.wid)
            raw = 1 / np.bincount(clusters)[clusters]
        case _:
            raw = np.ones(n_rows)
    return raw / raw.sum() * n_rows if raw.any() else np.ones(n_rows)


def identity_clusters(alignment: CodedAlignment, threshold: float) -> NDArray[np.int64]:
    """Each row's single-linkage cluster, numbered from 0."""
    return Identities(alignment.codes, alignment.is_residue()).clusters(threshold)


def _given(alignment: CodedAlignment) -> NDArray[np.float64]:
    weights = np.ones(alignment.n_rows)
    if texts := alignment.source.row_markup.get("WT"):
        for row, name in enumerate(alignment.source.names):
            try:
                weights[row] = float(texts[row])
            except (KeyError, ValueError):
                weights[row] = math.nan
            if not 0 <= weights[row] <= 1e9:
                raise InputError(f"record {name}: its weight (#=GS WT) is missing or not 0 to 1e9")
    if not weights.any():
        raise InputError("every row's weight (#=GS WT) is 0")
    return weights


def _position_based(alignment: CodedAlignment, *, by_hand: bool) -> NDArray[np.float64]:
    """Henikoff and Henikoff (1994), on the columns that are likely to become match columns."""
    alphabet, n_columns = alignment.alphabet, alignment.n_columns
    is_short = 2 * (alignment.ends - alignment.starts) < n_columns
    totals = _rows.column_totals(
        alignment.codes,
        np.ones(alignment.n_rows),
        np.where(is_short, alignment.starts, 0),
        np.where(is_short, alignment.ends, n_columns),
    )
    if by_hand:
        chosen = alignment.reference_columns()
    else:
        chosen = 2 * totals[:, alphabet.gap] < totals[:, : alphabet.stop].sum(axis=1)
    columns = np.flatnonzero(chosen) if chosen.any() else np.arange(n_columns)
    counts = totals[columns, : alphabet.size]
    divisors = counts * np.count_nonzero(counts, axis=1, keepdims=True)
    return _rows.row_means(alignment.codes, columns, np.ascontiguousarray(1 / divisors.clip(1)))


def _tree_based(alignment: CodedAlignment) -> NDArray[np.float64]:
    """Gerstein, Sonnhammer and Chothia (1994): each branch is shared among the leaves below it."""
    n_rows = alignment.n_rows
    if n_rows > MAX_TREE_ROWS:
        raise InputError(
            f"tree weights take at most {MAX_TREE_ROWS:,} rows, and this has {n_rows:,}: "
            "use position-based weights"
        )
    merges = average_linkage(Identities(alignment.codes, alignment.is_residue()).distances())
    heights = [0.0] * n_rows + [height for _, _, height in merges]
    n_leaves = [1] * n_rows
    # The branch above each node, and that plus all the branches below it.
    branch, subtree = [0.0] * len(heights), [0.0] * len(heights)
    for parent, (left, right, height) in enumerate(merges, n_rows):
        for child in (left, right):
            branch[child] = max(height - heights[child], 0)
            subtree[child] += branch[child]
        subtree[parent] = subtree[left] + subtree[right]
        n_leaves.append(n_leaves[left] + n_leaves[right])

    weights = [0.0] * len(heights)
    for parent, (left, right, _) in reversed(list(enumerate(merges, n_rows))):
        sizes = subtree if subtree[left] + subtree[right] else n_leaves
        for child in (left, right):
            share = sizes[child] / (sizes[left] + sizes[right])
            weights[child] = branch[child] + weights[parent] * share
    return np.array(weights[:n_rows])
