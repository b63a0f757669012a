"""hmmlogo's table of letter heights and indel values."""

from collections.abc import Iterator
from typing import BinaryIO

from tamis.plan7.logo import Logo


def write(logo: Logo, file: BinaryIO, nodes: range, *, indels: bool = True) -> None:
    file.write("".join(line + "\n" for line in _lines(logo, nodes, indels)).encode())


def _lines(logo: Logo, nodes: range, indels: bool) -> Iterator[str]:
    if logo.kind != "score":
        yield f"max expected height = {logo.max_information:.2f}"
    yield "Residue heights"
    for node in nodes:
        heights = "".join(f"{height:6.3f} " for height in logo.heights[node - 1].tolist())
        total = "" if logo.kind == "score" else f" ({logo.information[node - 1]:6.3f})"
        yield f"{node}: {heights}{total}"
    if indels:
        yield "Indel values"
        columns = (logo.insert_probability, logo.insert_length, logo.occupancy)
        for node in nodes:
            yield f"{node}: " + " ".join(f"{values[node - 1]:6.3f}" for values in columns)
