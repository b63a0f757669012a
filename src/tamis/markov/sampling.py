"""Drawing paths and symbols."""

from functools import cached_property

import numpy as np

from tamis.core.errors import InputError
from tamis.markov._walk import Distributions
from tamis.markov.names import Codes
from tamis.markov.parameters import Floats, Indices
from tamis.markov.topology import Topology

_LARGEST_DRAW = 1 << 20


class Sampler:
    def __init__(self, topology: Topology, emissions: Floats) -> None:
        self._topology = topology
        self._emits = np.append(~topology.is_silent, [False, False])
        edges = topology.sources, topology.targets, topology.probabilities
        self._transitions = _distributions(*edges, topology.end)
        states, symbols = np.nonzero(emissions)
        self._emissions = _distributions(
            states, symbols, emissions[states, symbols], len(emissions)
        )

    def draw(self, length: int | None, rng: np.random.Generator) -> tuple[Codes, Codes]:
        """Symbols and a full path, up to the end state or `length` symbols."""
        topology = self._topology
        check_length(length, topology.has_end)
        if length is None and self._trap is not None:
            name = topology.states.names[self._trap]
            raise InputError(f"state {name!r} never leads to the end state: give a length")
        left = np.iinfo(np.int64).max if length is None else length
        pieces, node, size = [np.empty(0, np.int32)], topology.begin, 256
        while left and node != topology.end:
            size = min(2 * size, left + 16, _LARGEST_DRAW)
            visited = np.empty(size, np.int32)
            n_visited, n_emitted = self._transitions.walk(
                node, topology.end, self._emits.view(np.uint8), left, rng.random(size), visited
            )
            node, left = visited[n_visited - 1], left - n_emitted
            pieces.append(visited[: n_visited - (node == topology.end)])
        path = np.concatenate(pieces)
        symbols = path[self._emits[path]]
        for at in range(0, len(symbols), _LARGEST_DRAW):
            piece = symbols[at : at + _LARGEST_DRAW]
            self._emissions.draw_each(piece, rng.random(len(piece)), piece)
        return symbols, path

    @cached_property
    def _trap(self) -> int | None:
        """A state that can be reached and from which End cannot."""
        topology = self._topology
        reached = reachable(topology.begin, topology.sources, topology.targets)
        ending = reachable(topology.end, topology.targets, topology.sources)
        return min(reached - ending, default=None)


def check_length(length: int | None, has_end: bool) -> None:
    if length is None and not has_end:
        raise InputError("a model with no end state needs a length to sample")
    if length is not None and not (isinstance(length, int | np.integer) and length >= 0):
        raise InputError(f"length must be a whole number of at least 0, got {length!r}")


def reachable(origin: int, sources: Indices, targets: Indices) -> set[int]:
    following: dict[int, list[int]] = {}
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        following.setdefault(source, []).append(target)
    seen, pending = {origin}, [origin]
    while pending:
        fresh = set(following.get(pending.pop(), ())) - seen
        seen |= fresh
        pending += fresh
    return seen


def _distributions(rows: Indices, outcomes: Indices, weights: Floats, n_rows: int) -> Distributions:
    offsets = np.searchsorted(rows, np.arange(n_rows + 1)).astype(np.int64)
    running = np.append(0, weights.cumsum())
    cumulative = (running[1:] - running[offsets[rows]]) / np.diff(running[offsets])[rows]
    return Distributions(offsets, outcomes.astype(np.int32), cumulative)
