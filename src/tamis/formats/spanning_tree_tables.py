"""The pair scores and the order of joining of the spanning-tree method, as tab-separated tables."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from numpy.typing import NDArray

from tamis.core.text import to_bytes


def write_scores(names: Sequence[str], scores: NDArray[Any], file: BinaryIO) -> None:
    file.write(_line(["name", *names]))
    for name, row in zip(names, scores, strict=True):
        file.write(_line([name, *row.tolist()]))


def write_order(
    names: Sequence[str], scores: NDArray[Any], edges: Sequence[tuple[int, int]], file: BinaryIO
) -> None:
    file.write(_line(["step", "added", "through", "score"]))
    for step, (old, new) in enumerate(edges, 1):
        file.write(_line([step, names[new], names[old], scores[old, new].item()]))


def _line(fields: Iterable[object]) -> bytes:
    return to_bytes("\t".join(map(str, fields)) + "\n")
