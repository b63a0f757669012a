"""The transitions of an HMM as a list of edges, with Begin and End as two more nodes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from tamis.core.errors import InputError
from tamis.markov._dense import Dense
from tamis.markov._graph import Graph
from tamis.markov._lattice import Lattice
from tamis.markov.names import Codes, Names
from tamis.markov.parameters import Floats, Indices, Mask, check_distributions, read_only, sums_by

# An edge costs a `Graph` about as much as this many matrix cells cost the vector kernels.
CELLS_PER_EDGE = 24
PIECE = 1 << 20
"""Long paths are handled this many positions at a time, to bound temporary arrays."""


class Topology:
    """Edges of non-zero probability, in order of source and then target."""

    def __init__(
        self,
        states: Names,
        is_silent: Mask,
        has_end: bool,
        sources: Indices,
        targets: Indices,
        probabilities: Floats,
    ) -> None:
        self.states, self.is_silent, self.has_end = states, is_silent, has_end
        self.n_states = self.begin = len(states)
        self.end = self.begin + 1
        kept = np.flatnonzero(probabilities)
        kept = kept[np.argsort(self._key(sources[kept], targets[kept]), kind="stable")]
        self.sources, self.targets = sources[kept], targets[kept]
        self.probabilities = probabilities[kept]
        check_distributions(self.sources, self.probabilities, np.ones(self.end), self._describe)
        if is_silent.all():
            raise InputError("a model needs at least one state that emits")
        self.silent_order = self._sort_silent_states()

    def __reduce__(self) -> tuple[object, ...]:
        edges = self.sources, self.targets, self.probabilities
        return Topology, (self.states, self.is_silent, self.has_end, *edges)

    def with_probabilities(self, probabilities: Floats) -> "Topology":
        edges = self.sources, self.targets, probabilities
        return Topology(self.states, self.is_silent, self.has_end, *edges)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self)

    @cached_property
    def lattice(self) -> Lattice:
        """The quicker of the two for this topology."""
        is_dense = self.n_states**2 <= CELLS_PER_EDGE * len(self.sources)
        return Dense(self) if is_dense and not len(self.silent_order) else self.graph

    def start_vector(self) -> Floats:
        chosen = self.sources == self.begin
        return self._vector(self.targets[chosen], self.probabilities[chosen])

    def end_vector(self) -> Floats:
        chosen = self.targets == self.end
        return self._vector(self.sources[chosen], self.probabilities[chosen])

    def matrix(self) -> Floats:
        table = np.zeros((self.end + 1, self.end + 1))
        table[self.sources, self.targets] = self.probabilities
        return read_only(table[: self.n_states, : self.n_states].copy())

    def encode_path(self, path: Any) -> Codes:
        """An array of integers holds indices, as the paths that a model gives do."""
        if isinstance(path, np.ndarray) and path.dtype.kind in "iu":
            return self._numbers.encode(path)
        return self.states.encode(path)

    @cached_property
    def _numbers(self) -> Names:
        return Names("state", range(self.n_states))

    def count_edges(self, full_paths: Iterable[Codes]) -> tuple[Floats, str | None]:
        """How often paths take each edge, and in words any step of theirs that is no edge."""
        counts = np.zeros(len(self.sources) + 1)
        fault = None
        for sources, targets in self._steps(full_paths):
            edges = self._find(sources, targets)
            counts += np.bincount(edges + 1, minlength=len(counts))
            if counts[0] and not fault:
                names = [*map(repr, self.states.names), "the start", "the end"]
                fault = f"from {names[sources[edges.argmin()]]} to {names[targets[edges.argmin()]]}"
        return counts[1:], fault

    def with_silent_states(self, path: Codes, *, only_gaps: bool = False) -> Codes:
        """Join each state to the next by the most probable route through silent states.

        With `only_gaps`, states that an edge joins are left as they are.
        """
        if not len(self.silent_order):
            return path
        keys = np.concatenate([self._key(*piece) for piece in self._steps([path])])
        keys, steps = np.unique(keys, return_inverse=True)
        sources, targets = np.divmod(keys, self.end + 1)
        are_joined = only_gaps & (self._find(sources, targets) >= 0)
        routes = [
            [*([] if is_joined else self.graph.silent_route(source, target) or []), target]
            for source, target, is_joined in zip(sources, targets, are_joined, strict=True)
        ]
        states = [state for step in steps.tolist() for state in routes[step]]
        return np.array(states[: -1 if self.has_end else None], np.int32)

    def without_silent_states(self, full_path: Codes) -> Codes:
        return full_path[~self.is_silent[full_path]] if len(self.silent_order) else full_path

    def _vector(self, states: Indices, probabilities: Floats) -> Floats:
        return read_only(sums_by(states, probabilities, self.n_states))

    def _steps(self, paths: Iterable[Codes]) -> Iterator[tuple[Indices, Indices]]:
        """The sources and targets of all steps from Begin and to any End, in pieces."""
        kind = np.min_scalar_type(-self.end - 1)
        opening, closing = np.array([[self.begin], [self.end]], kind)
        parts = [part for path in paths for part in (opening, path, closing)]
        nodes = np.concatenate(parts, dtype=kind, casting="unsafe")
        for at in range(0, len(nodes) - 1, PIECE):
            piece = nodes[at : at + PIECE + 1].astype(np.intp)
            sources, targets = piece[:-1], piece[1:]
            is_step = (sources != self.end) & (self.has_end | (targets != self.end))
            yield sources[is_step], targets[is_step]

    def _key(self, sources: Indices, targets: Indices) -> Indices:
        return sources * (self.end + 1) + targets

    def _find(self, sources: Indices, targets: Indices) -> Indices:
        keys, wanted = self._key(self.sources, self.targets), self._key(sources, targets)
        if (n_keys := (self.end + 1) ** 2) <= len(wanted):
            table = np.full(n_keys, -1)
            table[keys] = np.arange(len(keys))
            return table[wanted]
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[found] == wanted, found, -1)

    def _describe(self, source: int) -> str:
        if source == self.begin:
            return "start probabilities"
        what = "transitions and end" if self.has_end else "transitions"
        return f"{what} of state {self.states.names[source]!r} (row {source})"

    def _sort_silent_states(self) -> Indices:
        is_silent = np.append(self.is_silent, [False, False])
        sorter = TopologicalSorter[int](dict.fromkeys(np.flatnonzero(is_silent).tolist(), ()))
        inner = is_silent[self.sources] & is_silent[self.targets]
        for source, target in np.transpose([self.sources[inner], self.targets[inner]]).tolist():
            sorter.add(target, source)
        try:
            return np.array(list(sorter.static_order()), np.intp)
        except CycleError as error:
            cycle = " -> ".join(str(self.states.names[state]) for state in error.args[1])
            raise InputError(f"silent states form a cycle: {cycle}") from None
