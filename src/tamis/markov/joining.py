"""Joining HMMs in a row or as alternatives."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tamis.core.errors import InputError
from tamis.markov.names import Names
from tamis.markov.parameters import Floats, Indices, sums_by
from tamis.markov.topology import Topology
from tamis.markov.training import Parameters

_BEGIN, _END = -2, -1


class Part(NamedTuple):
    label: str
    parameters: Parameters
    symbols: Names


class _Port(NamedTuple):
    """The states by which a part is entered or left, with their probabilities."""

    states: Indices
    probabilities: Floats


def _single(node: int) -> _Port:
    return _Port(np.array([node], np.intp), np.ones(1))


class _Assembly:
    """The states and inner edges of the parts side by side, to be wired together."""

    def __init__(self, parts: Sequence[Part]) -> None:
        if not parts:
            raise InputError("there are no models to join")
        self.parts = parts
        self.names: list[str] = []
        self.edges: list[tuple[Indices, Indices, Floats]] = []
        self.entries: list[_Port] = []
        self.exits: list[_Port] = []
        for label, (topology, _), _ in parts:
            sources, targets = (
                topology.sources + len(self.names),
                topology.targets + len(self.names),
            )
            is_start, is_end = topology.sources == topology.begin, topology.targets == topology.end
            inner = ~is_start & ~is_end
            self.edges.append((sources[inner], targets[inner], topology.probabilities[inner]))
            self.entries.append(_Port(targets[is_start], topology.probabilities[is_start]))
            self.exits.append(_Port(sources[is_end], topology.probabilities[is_end]))
            self.names += [f"{label}/{name}" for name in topology.states.names]

    def require_end(self, parts: Sequence[Part]) -> None:
        for part in parts:
            if not part.parameters.topology.has_end:
                raise InputError(f"model {part.label!r} needs an end state to be joined this way")

    def wire(self, exit: _Port, entry: _Port, share: float = 1.0) -> None:
        sources, targets = np.meshgrid(exit.states, entry.states, indexing="ij")
        probabilities = share * np.outer(exit.probabilities, entry.probabilities)
        self.edges.append((sources.ravel(), targets.ravel(), probabilities.ravel()))

    def link(self, exit: _Port, entry: _Port, label: str, share: float = 1.0) -> None:
        """Directly, or through a silent state where that takes fewer edges."""
        n_exits, n_entries = len(exit.states), len(entry.states)
        if n_exits * n_entries <= n_exits + n_entries:
            self.wire(exit, entry, share)
            return
        junction = _single(len(self.names))
        self.names.append(f"{label}>")
        self.wire(exit, junction, share)
        self.wire(junction, entry)

    def finish(self, has_end: bool) -> tuple[Parameters, Names]:
        n = len(self.names)
        sources, targets, probabilities = map(np.concatenate, zip(*self.edges, strict=True))
        keys = sources % (n + 2) * (n + 2) + targets % (n + 2)
        keys, same = np.unique(keys, return_inverse=True)  # a loop may double an inner edge
        is_silent = np.concatenate([part.parameters.topology.is_silent for part in self.parts])
        is_silent = np.append(is_silent, np.ones(n - len(is_silent), bool))
        edges = *np.divmod(keys, n + 2), sums_by(same, probabilities)
        topology = Topology(Names("state", self.names), is_silent, has_end, *edges)

        if len({not len(part.symbols) for part in self.parts}) > 1:
            raise InputError("models with and without emissions cannot be joined")
        symbols = Names(
            "symbol",
            dict.fromkeys(name for part in self.parts for name in part.symbols.names),
            dict.fromkeys(name for part in self.parts for name in part.symbols.missing),
        )
        emissions, first = np.zeros((n, len(symbols))), 0
        for _, (_, own), own_symbols in self.parts:
            columns = [symbols.index(name) for name in own_symbols.names]
            emissions[first : first + len(own), columns] = own
            first += len(own)
        return Parameters(topology, emissions), symbols


def in_a_row(parts: Sequence[Part]) -> tuple[Parameters, Names]:
    assembly = _Assembly(parts)
    assembly.require_end(parts[:-1])
    assembly.wire(_single(_BEGIN), assembly.entries[0])
    for before, after in pairwise(range(len(parts))):
        assembly.link(assembly.exits[before], assembly.entries[after], parts[before].label)
    assembly.wire(assembly.exits[-1], _single(_END))
    return assembly.finish(parts[-1].parameters.topology.has_end)


def as_alternatives(
    parts: Sequence[Part], weights: Floats, repeat: float
) -> tuple[Parameters, Names]:
    assembly = _Assembly(parts)
    has_end = repeat > 0 or any(part.parameters.topology.has_end for part in parts)
    assembly.require_end(parts if has_end else ())
    weighted = zip(assembly.entries, weights, strict=True)
    entry = _pooled([_Port(port.states, weight * port.probabilities) for port, weight in weighted])
    exit = _pooled(assembly.exits)
    assembly.wire(_single(_BEGIN), entry)
    assembly.wire(exit, _single(_END), 1 - repeat)
    if repeat:
        assembly.link(exit, entry, "repeat", repeat)
    return assembly.finish(has_end)


def _pooled(ports: list[_Port]) -> _Port:
    return _Port(*map(np.concatenate, zip(*ports, strict=True)))
