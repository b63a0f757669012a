"""State diagrams: shapes at given places, joined by arrows whose weight shows probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.plots.figure import new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Shape = Literal["circle", "square", "diamond"]

RADIUS = 0.3
_INK = "#333333"
_LARGEST_INCHES = 120
_ALONG = np.linspace(0, 1, 200)


@dataclass(frozen=True)
class Node:
    """A state at (x, y), in inches. Leave at least an inch between neighbours."""

    label: str
    x: float
    y: float
    shape: Shape = "circle"
    colour: str = "white"
    note: str = ""
    """Small text beside the state, such as its likeliest symbols."""
    loop_degrees: float = 90
    """The side on which a transition to itself is drawn, anticlockwise from the right."""
    note_degrees: float = 270

    @property
    def place(self) -> complex:
        return complex(self.x, self.y)


class Arrow(NamedTuple):
    source: int
    target: int
    """Indices of nodes."""
    probability: float
    bend: float = 0.0
    """How far its middle lies to the left of the straight line, as a share of its length."""


def state_diagram(
    nodes: Sequence[Node], arrows: Sequence[Arrow], *, label_arrows: bool = True, title: str = ""
) -> "Figure":
    curves = [_curve(nodes[arrow.source], nodes[arrow.target], arrow) for arrow in arrows]
    notes = [_note_place(node) for node in nodes if node.note]
    points = np.concatenate([[node.place for node in nodes], notes, *curves])
    low = complex(points.real.min(), points.imag.min()) - (0.7 + 0.55j)
    size = complex(points.real.max(), points.imag.max()) + (0.7 + 0.55j) - low
    size += 0.2j * bool(title)
    scale = min(1.0, _LARGEST_INCHES / max(size.real, size.imag))
    with new_figure(scale * size.real, scale * size.imag) as figure:
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=(low.real, (low + size).real), ylim=(low.imag, (low + size).imag))
        axes.set_axis_off()
        for arrow, curve in zip(arrows, curves, strict=True):
            _draw_arrow(axes, arrow, curve, scale, label_arrows)
        for node in nodes:
            _draw_node(axes, node, scale)
        if title:
            axes.text(0.5, 0.98, title, ha="center", va="top", transform=axes.transAxes)
    return figure


def _direction(degrees: float) -> complex:
    return complex(np.exp(1j * np.radians(degrees)))


def _note_place(node: Node) -> complex:
    direction = _direction(node.note_degrees)
    half_height = 0.06 * (node.note.count("\n") + 1)
    reach = complex(0.35 * direction.real, half_height * direction.imag)
    return node.place + (RADIUS + 0.1) * direction + reach


def _is_inside(node: Node, points: NDArray[np.complex128]) -> NDArray[np.bool_]:
    offsets = points - node.place
    if node.shape == "square":
        return np.maximum(abs(offsets.real), abs(offsets.imag)) < 0.9 * RADIUS
    if node.shape == "diamond":
        return abs(offsets.real) + abs(offsets.imag) < 1.2 * RADIUS
    return abs(offsets) < RADIUS


def _curve(source: Node, target: Node, arrow: Arrow) -> NDArray[np.complex128]:
    """The points of an arrow that lie outside the two shapes."""
    if arrow.source == arrow.target:
        circle = 1.25 - 0.6 * np.exp(-2j * np.pi * _ALONG)
        points = source.place + RADIUS * _direction(source.loop_degrees) * circle
    else:
        arch = _ALONG + 4j * arrow.bend * _ALONG * (1 - _ALONG)
        points = source.place + (target.place - source.place) * arch
    outside = points[~_is_inside(source, points) & ~_is_inside(target, points)]
    return np.asarray(outside if len(outside) > 1 else points, np.complex128)


def _draw_arrow(
    axes: "Axes", arrow: Arrow, curve: NDArray[np.complex128], scale: float, is_labelled: bool
) -> None:
    weight = arrow.probability**0.5
    grey = str(0.65 - 0.45 * min(weight, 1))
    shaft = curve[abs(curve - curve[-1]) > 0.07]
    if len(shaft):
        axes.plot(shaft.real, shaft.imag, color=grey, linewidth=scale * (0.4 + 1.5 * weight))
    backwards = (shaft[-1] if len(shaft) else curve[0]) - curve[-1]
    head = curve[-1] + backwards / abs(backwards) * np.array([0, 0.1 + 0.04j, 0.1 - 0.04j])
    axes.fill(head.real, head.imag, color=grey, linewidth=0)
    if is_labelled:
        # Off the middle, where arrows that cross would put their labels on top of each other.
        at = curve[len(curve) // 2 if arrow.source == arrow.target else 2 * len(curve) // 5]
        box = {"facecolor": "white", "linewidth": 0, "pad": 0.6 * scale}
        text = f"{arrow.probability:.3g}" if arrow.probability > 0.1 else f"{arrow.probability:.2g}"
        axes.text(at.real, at.imag, text, size=7 * scale, ha="center", va="center", bbox=box)


def _draw_node(axes: "Axes", node: Node, scale: float) -> None:
    outline = {
        "circle": np.exp(2j * np.pi * _ALONG),
        "square": 0.9 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]),
        "diamond": 1.2 * np.array([1, 1j, -1, -1j]),
    }[node.shape] * RADIUS + node.place
    axes.fill(outline.real, outline.imag, fc=node.colour, ec=_INK, linewidth=scale, zorder=4)
    lines = node.label.split("\n")
    size = max(4.0, min(10.0, 56 / max(*map(len, lines), 1), 26 / len(lines)))
    axes.text(node.x, node.y, node.label, size=size * scale, ha="center", va="center", zorder=5)
    if node.note:
        at = _note_place(node)
        axes.text(at.real, at.imag, node.note, size=7 * scale, ha="center", va="center", c=_INK)
