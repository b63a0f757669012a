"""From the arguments of `HMM` to checked parameters."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from tamis.core.errors import InputError
from tamis.markov.names import Names, Naming
from tamis.markov.parameters import (
    Mask,
    by_label,
    check_distributions,
    entries,
    matrix,
    numbers,
    vector,
)
from tamis.markov.topology import Topology
from tamis.markov.training import Parameters


def specify(
    start: Any,
    transitions: Any,
    emissions: Any,
    states: Naming | None,
    symbols: Naming | None,
    end: Any,
    silent: Iterable[Hashable],
    missing: Iterable[Hashable],
) -> tuple[Parameters, Names]:
    start, transitions, emissions, end = map(by_label, (start, transitions, emissions, end))
    if states is None:
        states = _keys(transitions, emissions, start, end) or numbers("start", start).size
    state_names = Names("state", states)
    n = len(state_names)
    is_silent = _silent_flags(silent, state_names)

    everywhere = np.arange(n)
    edges = [
        (np.full(n, n), everywhere, vector("start", start, state_names)),
        entries("transitions", transitions, state_names, state_names),
    ]
    if end is not None:
        edges.append((everywhere, np.full(n, n + 1), vector("end", end, state_names)))
    columns = map(np.concatenate, zip(*edges, strict=True))
    topology = Topology(state_names, is_silent, end is not None, *columns)
    if emissions is None:
        return Parameters(topology, np.zeros((n, 0))), Names("symbol", ())

    symbol_names = Names("symbol", _symbols(emissions) if symbols is None else symbols, missing)
    table = matrix("emissions", emissions, state_names, symbol_names)
    check_distributions(
        everywhere.repeat(len(symbol_names)),
        table.ravel(),
        (~is_silent).astype(np.float64),
        lambda row: (
            f"emissions of {'silent ' * int(is_silent[row])}state "
            f"{state_names.names[row]!r} (row {row})"
        ),
    )
    return Parameters(topology, table), symbol_names


def _silent_flags(silent: Iterable[Hashable], states: Names) -> Mask:
    """From one state's name, some states, or a flag for each state."""
    listed = [silent] if isinstance(silent, str) and silent in states.names else list(silent)
    if len(listed) == len(states) and all(isinstance(one, bool | np.bool_) for one in listed):
        return np.array(listed, bool)
    return np.isin(np.arange(len(states)), [states.index(state) for state in listed])


def _keys(*tables: Any) -> list[Hashable]:
    """The keys of those that are mappings, in order of first use."""
    return list(dict.fromkeys(key for one in tables if isinstance(one, Mapping) for key in one))


def _symbols(emissions: Any) -> Iterable[Hashable]:
    if isinstance(emissions, Mapping):
        if names := _keys(*emissions.values()):
            return names
        emissions = list(emissions.values())
    shape = (
        emissions.shape if hasattr(emissions, "shape") else numbers("emissions", emissions).shape
    )
    if len(shape) != 2:
        raise InputError(f"emissions must have a row for each state, not shape {shape}")
    return range(shape[1])
