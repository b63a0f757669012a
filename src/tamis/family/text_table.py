"""Tables of probabilities as text."""

from collections.abc import Iterable, Sequence


def text_table(heads: Iterable[object], rows: Iterable[tuple[object, Sequence[str]]]) -> str:
    """Lay out named rows under column heads."""
    lines = [["", *map(str, heads)], *([str(name), *cells] for name, cells in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in lines
    )


def as_text(probability: float, *, fractions: bool) -> str:
    if not fractions:
        return f"{probability:.3f}"
    from fractions import Fraction

    fraction = Fraction(probability).limit_denominator(10_000)
    return str(fraction) if abs(fraction - probability) < 1e-12 else f"{probability:.3g}"
