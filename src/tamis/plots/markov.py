"""Pictures of a general HMM: its state diagram, and the posteriors along a sequence."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tamis.core.errors import InputError
from tamis.markov.hmm import HMM
from tamis.markov.parameters import Floats
from tamis.markov.paths import Labels, label_groups
from tamis.markov.topology import Topology
from tamis.plots.figure import PALETTE, new_figure
from tamis.plots.state_diagram import Arrow, Node, state_diagram

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWN_EDGES = 5000
_MAX_LABELLED_EDGES_PER_STATE = 6
_MAX_TRACK_POINTS = 2000
_MAX_LEGEND_ENTRIES = 24
_PALE = "60"  # an alpha channel


def hmm_diagram(model: HMM) -> "Figure":
    """Left to right if that is how paths run, else in a ring. Silent states are white."""
    topology = model.parameters.topology
    if len(topology.sources) > MAX_DRAWN_EDGES:
        raise InputError(f"a diagram holds at most {MAX_DRAWN_EDGES} transitions")
    edges = list(zip(topology.sources.tolist(), topology.targets.tolist(), strict=True))
    columns = _columns(topology, edges)
    is_ring = columns is None
    places = _ring(model.n_states) if columns is None else _grid(columns, edges)

    nodes = []
    for state, name in enumerate(model.states):
        place, is_silent = places[state], topology.is_silent[state]
        note = _likeliest_symbols(model, state)
        if is_ring:  # arrows from Begin and to End would cross the ring
            ends = {"start": model.start, "end": model.end}
            shown = [
                f"{key} {p[state]:.2g}" for key, p in ends.items() if p is not None and p[state]
            ]
            note = "\n".join(filter(None, [note, ", ".join(shown)]))
        outwards = float(np.degrees(np.angle(place)))
        nodes.append(
            Node(
                str(name).replace("/", "\n"),
                place.real,
                place.imag,
                colour="white" if is_silent else PALETTE[4] + _PALE,
                note=note,
                loop_degrees=outwards - _loop_turn(place, model.n_states) if is_ring else 90,
                note_degrees=outwards + _loop_turn(place, model.n_states) if is_ring else 270,
            )
        )
    if not is_ring:
        for label, place in zip(["begin", "end"], places[model.n_states :], strict=False):
            nodes.append(Node(label, place.real, place.imag, "square"))

    pairs = set(edges)
    arrows = [
        Arrow(source, target, probability, _bend(source, target, pairs, places, is_ring))
        for (source, target), probability in zip(edges, topology.probabilities, strict=True)
        if max(source, target) < len(nodes)
    ]
    is_sparse = len(arrows) <= _MAX_LABELLED_EDGES_PER_STATE * len(nodes)
    return state_diagram(nodes, arrows, label_arrows=is_sparse)


def _columns(topology: Topology, edges: list[tuple[int, int]]) -> list[int] | None:
    """Each node's longest distance from Begin, leaving out edges back to an earlier state.

    None if such edges are common, since the model then has no direction.
    """
    inner = [(source, target) for source, target in edges if source != target]
    backward = [edge for edge in inner if edge[1] < edge[0] < topology.n_states]
    if len(backward) * 5 > len(inner):
        return None
    columns = [1] * topology.n_states + [0] + [1] * topology.has_end
    for source, target in inner:
        if source < target:
            columns[target] = max(columns[target], columns[source] + 1)
    if topology.has_end:
        columns[-1] = max(columns[:-1]) + 1
    return columns


def _grid(columns: list[int], edges: list[tuple[int, int]]) -> list[complex]:
    """A state takes the row of its first predecessor, or the next that is free in its column."""
    begin, followed = (
        columns.index(0),
        {target: source for source, target in edges[::-1] if source < target},
    )
    rows: list[float] = []
    taken: set[tuple[int, float]] = set()
    for state, column in enumerate(columns[:begin]):
        row = rows[followed[state]] if state in followed else 0
        while (column, row) in taken:
            row += 1
        taken.add((column, row))
        rows.append(row)
    rows += [max(rows) / 2] * (len(columns) - begin)
    return [complex(1.3 * column, -1.9 * row) for column, row in zip(columns, rows, strict=True)]


def _ring(n_states: int) -> list[complex]:
    radius = max(1.0, 0.36 * n_states)
    return list(-radius * np.exp(-2j * np.pi * np.arange(n_states) / n_states))


def _loop_turn(place: complex, n_states: int) -> float:
    """How far a ring's loops and notes turn away from each other; loops go uppermost."""
    return (90 if n_states <= 2 else 42) * (1 if place.real < 0 else -1)


def _bend(
    source: int, target: int, pairs: set[tuple[int, int]], places: list[complex], is_ring: bool
) -> float:
    if (target, source) in pairs:
        return 0.1
    step = places[target] - places[source]
    between = ((place - places[source]) / step for place in places if step)
    passes_others = not is_ring and any(
        0.01 < z.real < 0.99 and abs(z.imag * step) < 0.4 for z in between
    )
    return min(0.3, 1.1 / abs(step)) * (1 if step.real > 0 else -1) if passes_others else 0.0


def _likeliest_symbols(model: HMM, state: int) -> str:
    row = model.emissions[state]
    shown = np.flatnonzero(row)
    if len(shown) > 4:
        shown = np.argsort(-row, kind="stable")[:3]
    return "\n".join(f"{str(model.symbols[code])[:12]}  {row[code]:.2g}" for code in shown)


def posterior_track(model: HMM, sequence: Any, labels: Labels = None) -> "Figure":
    """Stacked posteriors over the Viterbi path. A long sequence is averaged in bins."""
    posteriors, path = model.posteriors(sequence), model.viterbi(sequence).path
    if not len(path):
        raise InputError("an empty sequence has no posteriors to draw")
    names, groups = label_groups(model.states, labels)
    bounds = np.linspace(0, len(path), min(len(path), _MAX_TRACK_POINTS) + 1).astype(np.intp)
    shares = np.zeros((len(names), len(bounds) - 1))
    np.add.at(shares, groups, np.add.reduceat(posteriors, bounds[:-1]).T / np.diff(bounds))
    decoded = np.zeros_like(shares)
    for point, piece in enumerate(np.split(path, bounds[1:-1])):
        decoded[:, point] = np.bincount(groups[piece], minlength=len(names)) / len(piece)
    shown = np.flatnonzero(shares.any(axis=1))

    with new_figure(9, 2.8) as figure:
        upper, lower = figure.subplots(2, sharex=True, height_ratios=[7, 1])
        for axes, values in ((lower, decoded), (upper, shares)):
            areas = axes.stackplot(
                bounds, _closed(values[shown]), colors=PALETTE, step="post", linewidth=0
            )
            axes.set(xlim=(0, len(path)), ylim=(0, 1))
        upper.set_ylabel("posterior")
        lower.set(xlabel="position", yticks=[0.5], yticklabels=["Viterbi"])
        lower.tick_params(axis="y", length=0)
        lower.xaxis.get_major_locator().set_params(integer=True)
        if len(shown) <= _MAX_LEGEND_ENTRIES:
            legend = figure.legend(
                areas[::-1],
                ["?"] * len(shown),
                loc="outside right upper",
                frameon=False,
                ncols=1 + len(shown) // 13,
            )
            # Set afterwards, since matplotlib hides a label that starts with an underscore.
            for text, group in zip(legend.get_texts(), shown[::-1], strict=True):
                text.set_text(str(names[group]))
    return figure


def _closed(steps: Floats) -> Floats:
    return np.column_stack([steps, steps[:, -1]])
