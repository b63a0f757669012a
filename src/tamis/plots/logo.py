"""A profile's logo: stacked letters, above rows for occupancy and insertions."""

import math
from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.plan7.logo import Logo
from tamis.plots.figure import PALETTE, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.path import Path

MAX_DRAWN_NODES = 3000
NODES_PER_LINE = 50

# Sizes in inches.
_NODE_WIDTH, _STACK_HEIGHT, _ROW_HEIGHT = 0.23, 1.5, 0.16
_LEFT_MARGIN, _RIGHT_MARGIN, _TITLE_HEIGHT, _LINE_GAP = 0.95, 0.2, 0.45, 0.45
_ROWS_GAP, _LEAST_WIDTH = 0.07, 4.0
_LETTER_WIDTH = 0.92  # of a node
_LEAST_VISIBLE = 0.006  # of the axis
_LOWEST_SCORE = -8.0  # bits; an impossible residue has no finite height

_BLUE, _ORANGE, _GREEN, _PURPLE, _SKY, _RED, _, _GREY = PALETTE
_FAINT = "#c8c8c8"
# Amino acids: hydrophobic, aromatic, polar, basic, acidic, and those that shape the backbone.
_AMINO_COLOURS = {"ACILMV": "#333333", "FWY": _PURPLE, "NQST": _GREEN, "HKR": _BLUE}
_AMINO_COLOURS |= {"DE": _RED, "GP": _ORANGE}
_BASE_COLOURS = {"A": _GREEN, "C": _BLUE, "G": _ORANGE, "TU": _RED}


def draw_logo(logo: Logo, nodes: range, *, indels: bool = True) -> "Figure":
    """The logo of these nodes, counted from 1, in lines of `NODES_PER_LINE`."""
    profile = logo.profile
    if len(nodes) > MAX_DRAWN_NODES:
        raise InputError(
            f"profile {profile.name}: a picture holds at most {MAX_DRAWN_NODES:,} nodes, "
            f"not {len(nodes):,}; choose a range of nodes"
        )
    lines = [nodes[at : at + NODES_PER_LINE] for at in range(0, len(nodes), NODES_PER_LINE)]
    rows_height = 3 * _ROW_HEIGHT if indels else 0
    line_height = _STACK_HEIGHT + _ROWS_GAP + rows_height + _LINE_GAP
    width = max(_LEFT_MARGIN + len(lines[0]) * _NODE_WIDTH + _RIGHT_MARGIN, _LEAST_WIDTH)
    height = _TITLE_HEIGHT + len(lines) * line_height
    heights = logo.heights.clip(_LOWEST_SCORE)
    shown = heights[nodes.start - 1 : nodes.stop - 1]
    lowest = math.floor(shown.clip(max=0).sum(axis=1).min() + 1e-6)
    highest = max(math.ceil(shown.clip(min=0).sum(axis=1).max()), 1)

    with new_figure(width, height) as figure:
        figure.set_layout_engine(
            "none"
        )  # solving the layout of many lines takes longer than drawing

        def add_axes(top: float, inches: float, line: range) -> "Axes":
            box = (_LEFT_MARGIN, top - inches, len(line) * _NODE_WIDTH, inches)
            axes = figure.add_axes(tuple(np.divide(box, (width, height) * 2)))
            axes.set_xlim(line.start - 0.5, line.stop - 0.5)
            axes.set_xticks([])
            return axes

        title = " ".join(filter(None, [profile.name, profile.accession, profile.description]))
        title = "".join(c if c.isprintable() else "?" for c in title)
        figure.text(_LEFT_MARGIN / width, 1 - 0.28 / height, title, fontsize=11)
        for index, line in enumerate(lines):
            top = height - _TITLE_HEIGHT - index * line_height
            axes = add_axes(top, _STACK_HEIGHT, line)
            axes.set_ylim(lowest, highest)
            axes.set_ylabel("score (bits)" if logo.kind == "score" else "information (bits)")
            _draw_stacks(axes, logo, heights, line, _LEAST_VISIBLE * (highest - lowest))
            if indels:
                axes = add_axes(top - _STACK_HEIGHT - _ROWS_GAP, rows_height, line)
                _draw_indels(axes, logo, line)
            axes.set_xticks([node for node in line if node % 5 == 0 or node == line.start])
    return figure


def _draw_stacks(
    axes: "Axes", logo: Logo, heights: NDArray[np.float64], line: range, least: float
) -> None:
    """The tallest letters are the furthest from the axis; those too small to read make a bar."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    alphabet = logo.profile.alphabet
    groups = _BASE_COLOURS if alphabet.is_nucleic else _AMINO_COLOURS
    colours = {letter: colour for letters, colour in groups.items() for letter in letters}
    outlines: dict[str, list[Path]] = defaultdict(list)

    def place(shape: Path, colour: str, node: int, base: float, bits: float) -> None:
        vertices = np.multiply(shape.vertices, (_LETTER_WIDTH, bits))
        vertices += (node - _LETTER_WIDTH / 2, base)
        outlines[colour].append(Path(vertices, shape.codes))

    for node in line:
        stack = heights[node - 1]
        is_small = abs(stack) < least
        above, below = stack[is_small].clip(min=0).sum(), stack[is_small].clip(max=0).sum()
        place(Path.unit_rectangle(), _FAINT, node, below, above - below)
        for code in np.argsort(abs(stack))[is_small.sum() :]:
            letter, bits = alphabet.symbols[code], stack[code]
            place(
                _glyph(letter),
                colours[letter],
                node,
                above if bits > 0 else below + bits,
                abs(bits),
            )
            above, below = above + max(bits, 0), below + min(bits, 0)
    # One patch for each colour draws many times faster than one for each letter.
    for colour, paths in outlines.items():
        axes.add_artist(PathPatch(Path.make_compound_path(*paths), facecolor=colour, linewidth=0))
    if logo.kind == "score":
        axes.axhline(0, color=_GREY, linewidth=0.5)


@cache
def _glyph(letter: str) -> "Path":
    """A letter's outline in the unit square. Narrow letters are centred rather than stretched."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    outline = TextPath(
        (0, 0), letter, size=1, prop=FontProperties(family="DejaVu Sans", weight="bold")
    )
    box = outline.get_extents()
    width = max(box.width, 0.6)
    corner = np.array([box.x0 - (width - box.width) / 2, box.y0])
    return Path((outline.vertices - corner) / (width, box.height), outline.codes)


def _draw_indels(axes: "Axes", logo: Logo, line: range) -> None:
    """Three rows of numbers, shaded where gaps are likely or long."""
    from matplotlib.colors import to_rgb

    part = slice(line.start - 1, line.stop - 1)
    occupancy, opening = logo.occupancy[part], logo.insert_probability[part]
    lengths = logo.insert_length[part]
    rows = {
        "occupancy": (occupancy, 2, 2 * (1 - occupancy), _SKY),
        "insert prob.": (opening, 2, 2 * opening, _ORANGE),
        "insert length": (lengths, 1, (lengths - 2) / 10, _ORANGE),
    }
    shades = []
    for row, (values, decimals, strength, colour) in enumerate(rows.values()):
        shades.append(1 - strength.clip(0, 1)[:, None] * (1 - np.array(to_rgb(colour))))
        for node, value in zip(line, values.tolist(), strict=True):
            text = f"{value:.{decimals if value < 10 else 0}f}"
            axes.text(node, row, text, fontsize=5.5, ha="center", va="center_baseline")
    edges = np.arange(line.start, line.stop + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    axes.pcolormesh(*edges, np.array(shades), edgecolors="white", linewidth=0.3)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_yticks(range(len(rows)), list(rows), fontsize=7)
    axes.tick_params(axis="y", length=0)
