"""Making and saving matplotlib figures, with no pyplot, window or global state."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tamis.core.errors import InputError, import_extra
from tamis.formats.streams import Destination, format_suffix, open_output, source_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IMAGE_FORMATS = ("svg", "png", "pdf")
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#7f7f7f")
"""Okabe and Ito's colours, which stay distinct to colour-blind readers, and a grey."""

_STYLE = {
    "text.parse_math": False,  # a name with two dollar signs stays text
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tamis",  # the same figure gives the same bytes
    "savefig.dpi": 150,
}
_NO_DATE = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}


@contextmanager
def new_figure(width_inches: float, height_inches: float) -> Iterator["Figure"]:
    """An empty figure. Draw inside the block, where the project's style holds."""
    with import_extra("matplotlib", "plot").rc_context(_STYLE):
        figure_class = import_extra("matplotlib.figure", "plot").Figure
        yield figure_class(figsize=(width_inches, height_inches), layout="constrained")


def image_format(destination: Destination, format: str | None = None) -> str:
    """The format asked for, else that of the suffix, else SVG."""
    chosen = (format or format_suffix(destination) or "svg").lower()
    if chosen not in IMAGE_FORMATS:
        choices = ", ".join(IMAGE_FORMATS)
        raise InputError(f"{source_name(destination)}: cannot draw {chosen!r}: choose {choices}")
    return chosen


def save_figure(
    figure: "Figure",
    destination: Destination,
    *,
    format: str | None = None,
    inputs: Iterable[object] = (),
) -> None:
    chosen = image_format(destination, format)
    style = import_extra("matplotlib", "plot").rc_context(_STYLE)
    with style, open_output(destination, inputs=inputs) as file:
        figure.savefig(file, format=chosen, metadata=_NO_DATE[chosen])
