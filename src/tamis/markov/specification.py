"""From the arguments of `HMM` to checked parameters."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from tamis.core.errors import InputError
from tamis.markov.names import Names
from tamis.markov.parameters import check_distributions, entries, matrix, numbers, vector
from tamis.markov.topology import Topology
from tamis.markov.training import Parameters


def specify(
    start: Any,
    transitions: Any,
    emissions: Any,
    states: Iterable[Hashable] | None,
    symbols: Iterable[Hashable] | None,
    end: Any,
    silent: Iterable[Hashable],
    missing: Iterable[Hashable],
) -> tuple[Parameters, Names]:
    if states is None:
        states = _keys(transitions, emissions, start, end) or range(numbers("start", start).size)
    state_names = Names("state", states)
    n = len(state_names)
    silent = [silent] if isinstance(silent, str) and silent in state_names.names else silent
    is_silent = np.isin(np.arange(n), [state_names.index(state) for state in silent])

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
