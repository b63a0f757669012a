"""How objects show themselves in a notebook: static HTML with inline styles, in any theme."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

from tamis.core.text import to_bytes
from tamis.plan7.profile import Profile
from tamis.results.columns import Column

if TYPE_CHECKING:
    from tamis.core.alignment import Alignment

MAX_ROWS = 20
MAX_COLUMNS = 200
_LOGO_HEIGHT = 60
_COLOURS = {
    letter: colour
    for letters, colour in {
        "AVLIMFW": "#6f9ce8",
        "KR": "#ee6a5b",
        "DE": "#c77ad6",
        "NQSTU": "#58b86a",
        "C": "#f0a0a8",
        "G": "#f0a04b",
        "P": "#d6c93a",
        "HY": "#3fbcbc",
    }.items()
    for letter in letters
}


def table_html(
    columns: Sequence[Column], rows: Sequence[Mapping[str, Any]], n_rows: int, noun: str
) -> str:
    head = "".join(f"<th>{column.name}</th>" for column in columns)
    body = "".join(
        f"<tr>{''.join(_cell(column, row[column.name]) for column in columns)}</tr>" for row in rows
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return _framed(f"{n_rows:,} {noun}{_first(len(rows), n_rows)}", table)


def _cell(column: Column, value: Any) -> str:
    side = "left" if column.type == "text" else "right"
    return f'<td style="text-align:{side};white-space:nowrap">{_text(column.text(value))}</td>'


def profile_html(profile: Profile) -> str:
    """Its header, and its commonest residues at the height of each node's information."""
    from tamis.plan7.derived import relative_entropies

    facts = [
        profile.accession,
        profile.description,
        f"{profile.n_nodes:,} nodes, {profile.alphabet.name}",
        profile.n_sequences and f"from {profile.n_sequences:,} sequences",
        *(f"{kind.upper()} {a:g} {b:g}" for kind, (a, b) in profile.cutoffs.items()),
    ]
    letters = profile.alphabet.decode(bytes(profile.match_emissions.argmax(axis=1).tolist()))
    pixels_per_bit = _LOGO_HEIGHT / -math.log2(min(profile.alphabet.background))
    shown = list(islice(zip(letters, relative_entropies(profile), strict=True), 5 * MAX_COLUMNS))
    bars = "".join(
        f'<span title="node {node}: {bits:.2f} bits" style="display:inline-block;width:1.2ch;'
        f"text-align:center;border-top:{bits * pixels_per_bit:.0f}px solid "
        f'{_COLOURS[letter]}">{letter}</span>'
        for node, (letter, bits) in enumerate(shown, 1)
    )
    title = " · ".join([f"<b>{_text(profile.name)}</b>", *(_text(f) for f in facts if f)])
    return _framed(
        title + _first(len(shown), profile.n_nodes, " nodes"),
        f'<div style="font-family:monospace">{bars}</div>',
    )


def alignment_html(alignment: "Alignment") -> str:
    corner = alignment.letters[:MAX_ROWS, :MAX_COLUMNS]
    names = [name[:40] for name in alignment.names[:MAX_ROWS]]
    width = max(map(len, names), default=0)
    lines = (
        f"{_text(name.ljust(width))}  {''.join(_coloured(row.tobytes().decode()))}"
        for name, row in zip(names, corner, strict=True)
    )
    title = (
        f"Alignment of {len(alignment):,} rows{_first(len(names), len(alignment))} and "
        f"{alignment.n_columns:,} columns{_first(corner.shape[1], alignment.n_columns)}"
    )
    return _framed(title, '<pre style="white-space:pre">' + "\n".join(lines) + "</pre>")


def _coloured(row: str) -> Iterable[str]:
    for colour, letters in groupby(row, _COLOURS.get):
        text = _text("".join(letters))
        yield f'<span style="background:{colour}66">{text}</span>' if colour else text


def _first(n_shown: int, total: int, noun: str = "") -> str:
    return f" (the first {n_shown:,}{noun} are shown)" if n_shown < total else ""


def _framed(title: str, content: str) -> str:
    # The classes keep a notebook from reading a pair of dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{title}</p>'
        f'<div style="overflow-x:auto">{content}</div></div>'
    )


def _text(text: str) -> str:
    return escape(to_bytes(text).decode(errors="backslashreplace"))
