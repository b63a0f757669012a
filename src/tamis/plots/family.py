"""Pictures for families: a profile HMM's states, ROC curves and confusion matrices."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from tamis.core.errors import InputError
from tamis.family.evaluation import Confusion, RocCurve
from tamis.plots.figure import PALETTE, new_figure
from tamis.plots.state_diagram import Arrow, Node, state_diagram

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tamis.family.profile_hmm import ProfileHMM

_DEFAULT_NODES = 12
_MAX_NODES = 60
_NODE_INCHES = 1.9
_ROW_INCHES = 1.35
_MAX_NUMBERED_LABELS = 30
_MAX_NAMED_LABELS = 120


def profile_diagram(model: "ProfileHMM", nodes: Iterable[int] | None = None) -> "Figure":
    """Deletes above inserts above matches. Node 0 holds Begin; End follows the last node."""
    shown = sorted(set(range(min(model.n_nodes, _DEFAULT_NODES) + 1) if nodes is None else nodes))
    if not 0 < len(shown) <= _MAX_NODES or shown[0] < 0 or shown[-1] > model.n_nodes:
        raise InputError(f"a diagram takes 1 to {_MAX_NODES} of the nodes 0 to {model.n_nodes}")
    states = []
    for place, node in enumerate(shown):
        x = place * _NODE_INCHES
        states.append(
            Node(f"I{node}", x + 0.1, _ROW_INCHES, "diamond", PALETTE[1] + "60", loop_degrees=180)
        )
        if node:
            likeliest = model.likeliest(f"M{node}", 4 if len(model.tokens) <= 4 else 3)
            note = "\n".join(f"{_short(token, 12)}  {p:.2f}" for token, p in likeliest)
            states.append(Node(f"M{node}", x, 0, "square", PALETTE[4] + "60", note))
            states.append(Node(f"D{node}", x, 2 * _ROW_INCHES))
        else:
            states.append(Node("Begin", x, 0, "square"))
    if shown[-1] == model.n_nodes:
        states.append(Node("End", len(shown) * _NODE_INCHES, 0, "square"))
    arrows = [
        Arrow(source, target, p)
        for source, before in enumerate(states)
        for target, after in enumerate(states)
        if (p := model.transition(before.label, after.label))
    ]
    is_whole = len(shown) > model.n_nodes
    title = "" if is_whole else f"nodes {shown[0]} to {shown[-1]} of {model.n_nodes}"
    return state_diagram(states, arrows, title=title)


def roc_plot(curves: Mapping[str, RocCurve]) -> "Figure":
    """With more curves than colours, the worst are named and the others are grey."""
    ranked = sorted(curves.items(), key=lambda item: item[1].auc)
    with new_figure(4.4, 4.2) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8, linestyle="--")
        for _, curve in ranked[len(PALETTE) :]:
            axes.plot(curve.false_alarm_rates, curve.detection_rates, c="#dddddd", linewidth=0.7)
        named = ranked[: len(PALETTE)][::-1]
        lines = [
            axes.plot(curve.false_alarm_rates, curve.detection_rates, c=colour, clip_on=False)[0]
            for (_, curve), colour in zip(named, PALETTE, strict=False)
        ]
        legend = axes.legend(lines, ["?"] * len(lines), loc="lower right", frameon=False)
        # Set afterwards, since matplotlib hides a label that starts with an underscore.
        for text, (name, curve) in zip(legend.get_texts(), named, strict=True):
            text.set_text(f"{_short(name, 24)}  AUC {curve.auc:.3f}")
        axes.set(xlabel="false-alarm rate", ylabel="detection rate", aspect="equal")
        axes.set(xlim=(0, 1), ylim=(0, 1))
    return figure


def confusion_plot(confusion: Confusion) -> "Figure":
    """Counts, shaded by their share of the true label."""
    n_labels = len(confusion.labels)
    names = [_short(label, 24) for label in confusion.labels]
    shares = confusion.counts / np.maximum(confusion.counts.sum(axis=1, keepdims=True), 1)
    side = 1.6 + min(0.42 * max(n_labels, 4), 12)
    with new_figure(side, side) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        if n_labels <= _MAX_NAMED_LABELS:
            size = min(9, 700 / n_labels)
            axes.set_yticks(range(n_labels), names, size=size)
            axes.set_xticks(range(n_labels), names, size=size, rotation=45, ha="right")
        if n_labels <= _MAX_NUMBERED_LABELS:
            for row, column in np.argwhere(confusion.counts):
                colour = "white" if shares[row, column] > 0.55 else "black"
                count = str(confusion.counts[row, column])
                axes.text(column, row, count, ha="center", va="center", color=colour)
        axes.set(xlabel="predicted", ylabel="true", title=f"accuracy {confusion.accuracy:.3f}")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    return figure


def _short(name: object, n_letters: int) -> str:
    text = "".join(letter if letter.isprintable() else "?" for letter in str(name))
    return text if len(text) <= n_letters else text[: n_letters - 1] + "…"
