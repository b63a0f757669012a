"""The n most probable paths, by Lawler's partition over one Viterbi table.

Read backwards from End, every path follows a path already found up to some cell, takes another
edge into that cell, and goes on to Begin by the best way, which the table holds. Each path found
thus offers the other edges into the cells of that last stretch, at a known loss.
"""

from bisect import insort
from itertools import count

import numpy as np

from tamis.markov.engine import Engine
from tamis.markov.names import Codes
from tamis.markov.parameters import Floats, Indices
from tamis.markov.paths import Decoding
from tamis.markov.topology import Topology


def best_paths(engine: Engine, codes: Codes, n: int) -> list[Decoding]:
    topology, graph = engine.topology, engine.topology.graph
    table = engine.rows("viterbi", codes)
    sources = graph.incoming["node"]
    emits = np.append(~topology.is_silent, [False, False])

    # A step is a position in graph.incoming and the row of that edge's source.
    order = count()
    best = engine.best_path(codes)[1]
    if best == -np.inf:
        raise engine.impossible(codes)
    queue = [(-best, next(order), np.empty((0, 2), np.intp), topology.end, len(codes))]
    found: list[Decoding] = []
    while queue and len(found) < n:
        cost, _, shared, node, row = queue.pop(0)
        steps = np.vstack([shared, graph.best_prefix(table, row, node)])
        full_path = sources[steps[-2::-1, 0]]
        found.append(Decoding(topology, full_path[emits[full_path]], -cost, full_path))

        wanted = n - len(found)
        for loss, at, edge in _detours(topology, table, steps[len(shared) :], wanted):
            detour = steps[: len(shared) + at + 1].copy()
            detour[-1, 0] = edge
            source_row = detour[-1, 1] - emits[sources[edge]]
            insort(queue, (cost + loss, next(order), detour, sources[edge], source_row))
        del queue[wanted:]
    return found


def _detours(
    topology: Topology, table: Floats, steps: Indices, wanted: int
) -> list[tuple[float, int, int]]:
    """The cheapest ways to swap one step for another edge: loss, which step, and the edge."""
    incoming, first = topology.graph.incoming, topology.graph.first_incoming
    taken, rows = steps.T
    nodes = np.searchsorted(first, taken, side="right") - 1
    degrees = first[nodes + 1] - first[nodes]
    at = np.repeat(np.arange(len(steps)), degrees)
    edges = np.arange(len(at)) + (first[nodes] - (degrees.cumsum() - degrees))[at]

    best = table[rows, incoming["node"][taken]] + incoming["log"][taken]
    losses = best[at] - (table[rows[at], incoming["node"][edges]] + incoming["log"][edges])
    chosen = np.flatnonzero((edges != taken[at]) & (losses < np.inf))
    if len(chosen) > wanted:
        chosen = chosen[np.argpartition(losses[chosen], wanted)[:wanted]]
    return list(zip(*(column[chosen].tolist() for column in (losses, at, edges)), strict=True))
