"""Paths of states: as decoded or sampled, and cut into segments."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tamis.core.runs import run_bounds
from tamis.markov.names import Codes, Names
from tamis.markov.parameters import Indices
from tamis.markov.topology import PIECE, Topology

Labels = Mapping[Any, Hashable] | Callable[[Any], Hashable] | None


class Segment(NamedTuple):
    """A run of one state or label: positions from 0, with `end` excluded."""

    state: Any
    start: int
    end: int


class Decoding:
    """A path through a model."""

    __slots__ = ("_full_path", "_topology", "log_probability", "path")

    def __init__(
        self,
        topology: Topology,
        path: Codes,
        log_probability: float,
        full_path: Codes | None = None,
    ) -> None:
        self.path = path
        """For each symbol, the index of the state that emitted it."""
        self.log_probability = log_probability
        """The natural logarithm of the joint probability of the sequence and the path."""
        self._topology, self._full_path = topology, full_path

    @property
    def states(self) -> list[Any]:
        """`path` as names."""
        return self._topology.states.decode(self.path)

    @property
    def full_path(self) -> Codes:
        """`path` with the silent states that it passes through."""
        if self._full_path is None:
            self._full_path = self._topology.with_silent_states(self.path)
        return self._full_path

    def segments(self, labels: Labels = None) -> list[Segment]:
        """Runs of the same state, or of the same label given by a mapping or a function."""
        return segments(self.path, self._topology.states, labels)

    def __repr__(self) -> str:
        return f"<Decoding {self.path}, log-probability {self.log_probability:.6g}>"


class Sample(NamedTuple):
    sequence: Any
    """An array of indices if the symbols have no names, else a list of names."""
    path: Codes
    """The indices of the states visited, silent ones included."""


def label_groups(states: Iterable[Any], labels: Labels) -> tuple[list[Any], Codes]:
    """The distinct labels of some states, and for each state the index of its label."""
    if labels is not None:
        states = [labels(name) if callable(labels) else labels.get(name, name) for name in states]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(states))}
    return list(numbers), np.array([numbers[label] for label in states], np.int32)


def runs(path: Codes, groups: Codes | None = None) -> Iterator[tuple[Codes, Indices, Indices]]:
    """The states (or their groups), starts and ends of the runs of a path, a piece at a time."""

    def grouped(states: Codes) -> Codes:
        return states if groups is None else groups[states]

    start = 0
    for at in range(0, len(path), PIECE):
        ends = run_bounds(grouped(path[at : at + PIECE + 1]))[1:] + at
        bounds = np.append(start, ends if at + PIECE >= len(path) else ends[:-1])
        start = bounds[-1]
        yield grouped(path[bounds[:-1]]), bounds[:-1], bounds[1:]


def segments(path: Codes, states: Names, labels: Labels = None) -> list[Segment]:
    names, groups = label_groups(states.names, labels)
    return [
        Segment(names[group], start, end)
        for columns in runs(path, groups)
        for group, start, end in np.transpose(columns).tolist()
    ]
