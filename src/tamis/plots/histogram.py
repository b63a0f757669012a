"""Observed against expected scores."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tamis.core.errors import InputError
from tamis.engine.modes.histogram import Histogram
from tamis.plots.figure import PALETTE, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PANELS = 36


def check_panel_count(n_profiles: int) -> None:
    if n_profiles > MAX_PANELS:
        raise InputError(
            f"a picture holds the histograms of {MAX_PANELS} profiles, not {n_profiles}; "
            "text holds any number"
        )


def draw_histograms(histograms: Sequence[Histogram]) -> "Figure":
    """A panel for each. Counts are on a logarithmic scale, since E-values come from the tail."""
    check_panel_count(len(histograms))
    n_columns = math.ceil(math.sqrt(len(histograms) / 1.5))
    n_rows = math.ceil(len(histograms) / n_columns)
    with new_figure(5.5 * n_columns, 3.4 * n_rows) as figure:
        for number, histogram in enumerate(histograms, 1):
            _draw(figure.add_subplot(n_rows, n_columns, number), histogram)
        return figure


def _draw(axes: "Axes", histogram: Histogram) -> None:
    name, mode, edges, observed, expected = histogram
    centres = [edge + edges.step / 2 for edge in edges]
    width = 0.9 * edges.step
    axes.bar(centres[:-1], observed[1:-1], width, color=PALETTE[4], label="observed")
    axes.plot(centres[:-1], expected[1:-1], color="black", linewidth=1.2, label="expected")
    if observed[-1]:
        label = f"observed ≥ {edges[-1]}"
        axes.bar(centres[-1], observed[-1], width, color=PALETTE[5], label=label)
    axes.set(yscale="log", ylim=(0.05, 5 * max(*observed, 1)), ylabel="sequences")
    axes.set(xlabel="Viterbi score (bits)", title=f"{name}: {sum(observed):,} {mode} scores")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, loc="upper left", ncols=3, fontsize="small")
