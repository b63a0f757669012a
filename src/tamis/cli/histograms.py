"""The output of --histogram."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from tamis.api.search import Searcher
from tamis.core.errors import import_extra
from tamis.engine.modes.histogram import Histogram
from tamis.formats.histogram import write_text
from tamis.formats.streams import format_suffix, open_output
from tamis.plots.figure import IMAGE_FORMATS, save_figure
from tamis.plots.histogram import check_panel_count, draw_histograms


@contextmanager
def histogram_output(
    path: str, n_histograms: int, inputs: Sequence[object]
) -> Iterator[Callable[[Iterable[Histogram]], None]]:
    """Gives the function that writes them, and finds all faults of the request before the work."""
    format = format_suffix(path)
    if format in IMAGE_FORMATS:
        check_panel_count(n_histograms)
        import_extra("matplotlib", "plot")
    with open_output(path, inputs=inputs) as file:
        if format in IMAGE_FORMATS:
            yield lambda found: save_figure(draw_histograms(list(found)), file, format=format)
        else:
            yield lambda found: write_text(found, file)


def write_search_histograms(
    searcher: Searcher, sequences: str, flags: dict[str, Any], inputs: Sequence[object]
) -> None:
    if sequences == "-" or (os.path.exists(sequences) and not os.path.isfile(sequences)):
        raise click.UsageError("--histogram reads the sequences twice, so they must be in a file")
    with histogram_output(flags["histogram"], len(searcher.profiles), inputs) as write:
        write(searcher.histograms(sequences, format=flags["tformat"]))
