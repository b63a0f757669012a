"""Running the dynamic programmes of a profile HMM on encoded sequences.

Unless it says otherwise, a result is in log-odds against the emission prior.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.core.threads import ordered_map
from tamis.family import _batch, _lattice, _viterbi
from tamis.family.emissions import Floats, SparseTable
from tamis.family.parameters import Counts, Parameters
from tamis.family.tokens import Codes
from tamis.multiple.match_columns import DELETE, INSERT, MATCH

Mode = Literal["global", "local"]
Rows = NDArray[np.void]

MAX_PATH_CELLS = 1 << 30
"""Viterbi keeps a byte for each pair of token and node."""
MAX_TABLE_CELLS = 1 << 26
"""A whole table of results takes 24 bytes for each."""

_WIDE = np.dtype([("fraction", np.float64), ("exponent", np.float64)])
_BLOCK_CELLS = 1 << 20
_STEP_CELLS = 1 << 26
_LEAST_COUNT = 1e-7
"""Expected emission counts below this are dropped, which keeps the tables sparse."""


def _local(parameters: Parameters, lengths: int | NDArray[np.intp], mode: Mode) -> Floats | None:
    """The probabilities of staying in the flank and of entering any one match state."""
    if mode not in ("global", "local"):
        raise InputError(f"mode must be 'global' or 'local', got {mode!r}")
    if mode == "global":
        return None
    n_spans = parameters.n_nodes * (parameters.n_nodes + 1) / 2
    leaving = 1 / (np.asarray(lengths) + 1.0)
    return np.stack([1 - leaving, leaving / n_spans], axis=-1)


def log_likelihoods(
    parameters: Parameters,
    sequences: Sequence[Codes],
    mode: Mode,
    threads: int | None,
    *,
    log_odds: bool = False,
) -> Floats:
    """Forward's true log-likelihoods, or log-odds against the background."""
    offsets = parameters.log_prior - parameters.log_background if log_odds else parameters.log_prior
    return _forward(parameters, sequences, mode, threads) + _batch.sums(offsets, sequences)


def _forward(
    parameters: Parameters, sequences: Sequence[Codes], mode: Mode, threads: int | None
) -> Floats:
    lengths = np.array([len(codes) for codes in sequences], np.intp)
    order = np.argsort(lengths, kind="stable")
    local = _local(parameters, lengths[order], mode)
    if not parameters.rescale_period:
        return np.array([Lattice(parameters, codes, mode).log_odds() for codes in sequences])

    results = np.empty(len(sequences))
    group = _batch.group_size()
    n_rows = _STEP_CELLS // (group * parameters.n_nodes) + 1
    # A queue has whole groups, and about one step's work unless a single group is more.
    work = np.cumsum(lengths[order][::group] + 1) // (n_rows // 4 + 1)
    starts = group * np.flatnonzero(np.diff(work, prepend=-1))

    def queues() -> Iterator[_batch.Queue]:
        for part in map(slice, starts, [*starts[1:], None]):
            yield _batch.Queue(
                parameters.folded_odds,
                np.concatenate([sequences[index] for index in order[part]]),
                np.concatenate([[0], np.cumsum(lengths[order[part]])]),
                None if local is None else local[part],
                results[part],
                parameters.rescale_period,
            )

    def step(queue: _batch.Queue) -> _batch.Queue | None:
        return None if queue.run(n_rows) else queue

    pending = list(filter(None, ordered_map(step, queues(), threads if len(starts) > 1 else 1)))
    while pending:
        pending = list(filter(None, ordered_map(step, pending, threads)))
    if local is None:
        results += np.log(parameters.transitions[-1, MATCH, MATCH])
    return results[np.argsort(order)]


def best_path(
    parameters: Parameters, codes: Codes, mode: Mode
) -> tuple[float, Codes, NDArray[np.bool_]]:
    """The score, the state that emits each token, and where local hits open."""
    _require_room(parameters, codes, MAX_PATH_CELLS, "a path")
    local = _local(parameters, len(codes), mode)
    with np.errstate(divide="ignore"):
        logs = None if local is None else np.log(local)
    found = _viterbi.viterbi(parameters.log_odds, codes, logs)
    if found[0] == -math.inf:
        raise InputError("the model cannot emit this sequence")
    return found


def count_paths(parameters: Parameters, codes: Codes) -> int:
    """The number of global paths with a probability above zero."""
    n_nodes, length = parameters.n_nodes, len(codes)
    if not parameters.has_zeros:
        # Delannoy's number, summed over the number of match states used.
        term = total = 1
        for j in range(min(n_nodes, length)):
            term = term * 2 * (n_nodes - j) * (length - j) // (j + 1) ** 2
            total += term
        return total

    allowed = (parameters.transitions > 0).astype(int).astype(object)
    states = np.arange(2 * n_nodes + 2).reshape(-1, 2)

    def with_deletes(row: NDArray[np.object_]) -> NDArray[np.object_]:
        for k in range(n_nodes):
            row[k + 1, DELETE] = row[k] @ allowed[k, :, DELETE]
        return row

    row = np.zeros((n_nodes + 1, 3), object)
    row[0, MATCH] = 1
    for code in codes:
        leaving = (with_deletes(row)[:, :, None] * allowed).sum(axis=1)
        row = np.zeros_like(row)
        row[1:, MATCH], row[:, INSERT] = leaving[:-1, MATCH], leaving[:, INSERT]
        row[:, :DELETE][parameters.emissions.probabilities(states, code) == 0] = 0
    return int(with_deletes(row)[-1] @ allowed[-1, :, MATCH])


class Lattice:
    """Forward and Backward for one sequence, a block of rows at a time.

    Posteriors keep only each block's first row of Forward and compute the rest again, so memory
    grows with the square root of the length.
    """

    def __init__(self, parameters: Parameters, codes: Codes, mode: Mode) -> None:
        self.parameters, self.codes = parameters, codes
        self._steps = _lattice.Recurrences(parameters.odds, _local(parameters, len(codes), mode))
        size = max(_BLOCK_CELLS // (parameters.n_nodes + 1), math.isqrt(len(codes)), 1)
        self._blocks = [slice(at, at + size) for at in range(0, max(len(codes), 1), size)]

    def log_odds(self) -> float:
        for rows in self._forward_blocks():
            fraction, exponent = self._steps.total(rows[-1])
        return math.log(fraction) + exponent * math.log(2) if fraction else -math.inf

    def forward_table(self) -> Floats:
        _require_room(self.parameters, self.codes, MAX_TABLE_CELLS, "a table")
        table = np.empty((len(self.codes) + 1, self.parameters.n_nodes + 1, 3))
        for block, rows in zip(self._blocks, self._forward_blocks(), strict=True):
            table[block.start : block.stop + 1] = _logs(rows)
        return table

    def backward_table(self) -> Floats:
        _require_room(self.parameters, self.codes, MAX_TABLE_CELLS, "a table")
        table = np.empty((len(self.codes) + 1, self.parameters.n_nodes + 1, 3))
        for block, rows in self._backward_blocks():
            table[block.start : block.stop + 1] = _logs(rows)
        return table

    def posteriors(self) -> Floats:
        """[token, node, M or I]."""
        _require_room(self.parameters, self.codes, MAX_TABLE_CELLS, "a table")
        sums = np.zeros((len(self.codes), self.parameters.n_nodes + 1, 2))
        positions = np.arange(len(self.codes))
        for block, forward, backward, total in self._both():
            _lattice.add_posteriors(forward[1:], backward[1:], total, positions[block], sums)
        return sums

    def expected_counts(self) -> tuple[float, Counts]:
        """The log-odds, and how often the global paths use each transition and emission."""
        transitions = np.zeros_like(self.parameters.transitions)
        parts = []
        for block, forward, backward, total in self._both():
            codes = self.codes[block]
            self._steps.add_transitions(codes, forward, backward, total, transitions)
            log_odds = math.log(total[0]) + total[1] * math.log(2)
            if block.stop >= len(self.codes):
                transitions += self._closing_counts(forward[-1], backward[-1], log_odds)
            distinct, slots = np.unique(codes, return_inverse=True)
            sums = np.zeros((len(distinct), len(transitions), 2))
            _lattice.add_posteriors(forward[1:], backward[1:], total, slots, sums)
            used = np.flatnonzero(sums > _LEAST_COUNT)
            slot, states = np.divmod(used, 2 * len(transitions))
            parts.append(SparseTable(states, distinct[slot].astype(np.intp), sums.ravel()[used]))
        return log_odds, Counts(transitions, SparseTable.joined(parts))

    def _closing_counts(self, forward: Rows, backward: Rows, log_odds: float) -> Floats:
        """The transitions after the last token: into delete states, and into End."""
        onward = np.full((len(forward), 1, 3), -np.inf)
        onward[:-1, 0, DELETE] = _logs(backward)[1:, DELETE]
        onward[-1, 0, MATCH] = 0
        with np.errstate(divide="ignore"):
            logs = _logs(forward)[:, :, None] + np.log(self.parameters.transitions) + onward
        counts: Floats = np.exp(logs - log_odds)
        return counts

    def _rows(self, block: slice) -> Rows:
        return np.empty((len(self.codes[block]) + 1, self.parameters.n_nodes + 1, 3), _WIDE)

    def _forward_from(self, first_row: Rows, block: slice) -> Rows:
        rows = self._rows(block)
        rows[0] = first_row
        self._steps.forward(self.codes[block], rows)
        return rows

    def _forward_blocks(self) -> Iterator[Rows]:
        rows = self._rows(slice(0))
        self._steps.start(rows[0])
        for block in self._blocks:
            rows = self._forward_from(rows[-1], block)
            yield rows

    def _backward_blocks(self) -> Iterator[tuple[slice, Rows]]:
        rows = self._rows(slice(0))
        self._steps.finish(rows[0])
        for block in reversed(self._blocks):
            last_row, rows = rows[0], self._rows(block)
            rows[-1] = last_row
            self._steps.backward(self.codes[block], rows)
            yield block, rows

    def _both(self) -> Iterator[tuple[slice, Rows, Rows, tuple[float, float]]]:
        checkpoints = []
        for forward in self._forward_blocks():
            checkpoints.append(forward[0].copy())
        total = self._steps.total(forward[-1])
        if not total[0]:
            raise InputError("the model cannot emit this sequence")
        for block, backward in self._backward_blocks():
            first_row = checkpoints.pop()
            if block is not self._blocks[-1]:
                forward = self._forward_from(first_row, block)
            yield block, forward, backward, total


def _logs(rows: Rows) -> Floats:
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(rows["fraction"]) + rows["exponent"] * math.log(2)
    return logs


def _require_room(parameters: Parameters, codes: Codes, max_cells: int, what: str) -> None:
    if len(codes) * parameters.n_nodes > max_cells:
        raise InputError(
            f"{len(codes):,} tokens × {parameters.n_nodes:,} nodes is too large for {what}: "
            f"the limit is {max_cells:,}; scores have none"
        )
