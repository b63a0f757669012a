"""Alignments as paths through a profile HMM, and back.

A global path is given by the state that emits each token; the nodes that it skips are deletes.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.alignment import GAP_TOKEN
from tamis.core.errors import InputError
from tamis.family.emissions import Emissions, Pseudocounts, SparseTable
from tamis.family.parameters import Counts
from tamis.family.tokens import Codes, Vocabulary
from tamis.multiple.match_columns import (
    DELETE,
    INSERT,
    MATCH,
    map_match_columns,
    pseudocount_rule,
)

ColumnRule = Literal["gaps", "map"] | ArrayLike
"""By gap share, by MAP, or a mask with a value for each column."""


def choose_columns(
    cells: Codes,
    rule: ColumnRule,
    max_gap_share: float,
    vocabulary: Vocabulary,
    pseudocounts: Pseudocounts,
    background: NDArray[np.float64],
) -> NDArray[np.bool_]:
    occupied = cells != GAP_TOKEN
    if not isinstance(rule, str):
        is_match: NDArray[np.bool_] = np.asarray(rule) == 1
        if not np.array_equal(is_match, rule) or is_match.shape != (cells.shape[1],):
            raise InputError(f"match_columns needs True or False for all {cells.shape[1]} columns")
    elif rule == "gaps":
        gap_shares = (~occupied).mean(axis=0)
        is_match = (gap_shares <= max(max_gap_share, gap_shares.min())) & (gap_shares < 1)
    elif rule == "map":
        counts = SparseTable.summed(np.nonzero(occupied)[1], cells[occupied]).on_tokens(vocabulary)
        columns = Emissions.estimate(vocabulary, counts, cells.shape[1], pseudocounts)
        estimates = columns.probabilities(counts.states, counts.codes.astype(np.int32))
        gains = counts.values * np.log(estimates / background[counts.codes])
        scores = np.bincount(counts.states, gains, cells.shape[1]).astype(np.float64)
        # A state that no row visits needs some pseudocount to have an estimate.
        rule_of_transitions = pseudocount_rule(max(pseudocounts.per_transition, 1e-9))
        is_match = map_match_columns(occupied, scores, rule_of_transitions)
    else:
        raise InputError(f"match_columns must be 'gaps', 'map' or a mask, got {rule!r}")
    if not is_match.any():
        raise InputError("a profile HMM needs at least one match column")
    return is_match


def states_of_columns(is_match: NDArray[np.bool_]) -> Codes:
    return (2 * np.cumsum(is_match) + ~is_match).astype(np.int32)


def count_alignment(cells: Codes, is_match: NDArray[np.bool_]) -> Counts:
    occupied = cells != GAP_TOKEN
    rows, columns = np.nonzero(occupied)
    states = states_of_columns(is_match)[columns]
    n_rows, n_nodes = len(cells), int(is_match.sum())
    visits = np.bincount(rows * (2 * n_nodes + 2) + states, minlength=n_rows * (2 * n_nodes + 2))
    n_inserted = visits.reshape(n_rows, -1)[:, 1::2]
    backbone = np.full((n_rows, n_nodes + 2), MATCH)
    backbone[:, 1:-1][~occupied[:, is_match]] = DELETE

    nodes = np.broadcast_to(np.arange(n_nodes + 1), n_inserted.shape)
    here, following, inserts = backbone[:, :-1], backbone[:, 1:], n_inserted > 0
    steps = np.concatenate(
        [
            (9 * nodes + 3 * here + np.where(inserts, INSERT, following)).ravel(),
            (9 * nodes + 3 * INSERT + following)[inserts],
        ]
    )
    transitions = np.bincount(steps, minlength=9 * (n_nodes + 1)).reshape(-1, 3, 3).astype(float)
    transitions[:, INSERT, INSERT] = (n_inserted - inserts).sum(axis=0)
    return Counts(transitions, SparseTable.summed(states, cells[occupied]))


def lay_out(
    sequences: Sequence[Codes], paths: Sequence[Codes], n_nodes: int
) -> tuple[Codes, NDArray[np.bool_]]:
    """The alignment of these paths, with inserts flush left, and its match columns."""
    widths = np.zeros(2 * n_nodes + 2, np.intp)
    widths[2::2] = 1
    for states in paths:
        np.maximum(widths, np.bincount(states, minlength=len(widths)), out=widths)
    first_columns = np.cumsum(widths) - widths
    cells = np.full((len(paths), widths.sum()), GAP_TOKEN, np.int32)
    for row, codes, states in zip(cells, sequences, paths, strict=True):
        place_in_run = np.arange(len(states)) - np.searchsorted(states, states)
        row[first_columns[states] + place_in_run] = codes
    return cells, np.repeat(np.arange(len(widths)) % 2 == 0, widths)


def state_name(kind: int, node: int, n_nodes: int) -> str:
    if kind == MATCH and node in (0, n_nodes + 1):
        return "End" if node else "Begin"
    return f"{'MID'[kind]}{node}"


def parse_state(name: str, n_nodes: int) -> tuple[int, int]:
    """The kind and the node of a state's name."""
    if name in ("Begin", "End"):
        return MATCH, n_nodes + 1 if name == "End" else 0
    found = re.fullmatch("([MID])([0-9]+)", name)
    if not found or not (found[1] != "I") <= int(found[2]) <= n_nodes:
        raise InputError(f"a model of {n_nodes} nodes has no state {name!r}")
    return "MID".index(found[1]), int(found[2])


def named_path(
    states: Codes, n_nodes: int, opens_hit: NDArray[np.bool_] | None = None
) -> list[str]:
    """The names of all states on a path, deletes included. A local path has `opens_hit`."""
    is_local = opens_hit is not None
    jumps = opens_hit.tolist() if opens_hit is not None else [False] * len(states)
    names = []
    steps = pairwise([0, *states.tolist(), 2 * n_nodes + 2])
    for (before, state), jumps_in in zip(steps, [*jumps, is_local], strict=True):
        in_flank = is_local and state == INSERT
        if not jumps_in and not in_flank:
            names += [f"D{node}" for node in range(before // 2 + 1, (state + 1) // 2)]
        names.append("flank" if in_flank else state_name(state % 2, state // 2, n_nodes))
    return names[:-1]


def sample_path(transitions: NDArray[np.float64], rng: np.random.Generator) -> Codes:
    states: list[int] = []
    kind = MATCH
    for node, table in enumerate(transitions):
        kind = _draw(table[kind], rng)
        if kind == INSERT:
            leaving = table[INSERT] * [1, 0, 1]
            if not leaving.any():
                raise InputError(f"the model never leaves I{node}")
            states += [2 * node + 1] * int(rng.geometric(min(leaving.sum(), 1)))
            kind = _draw(leaving, rng)
        if kind == MATCH:
            states.append(2 * node + 2)
    return np.array(states[:-1], np.int32)


def _draw(weights: NDArray[np.float64], rng: np.random.Generator) -> int:
    sums = weights.cumsum()
    return int(sums.searchsorted(rng.random() * sums[-1], side="right"))
