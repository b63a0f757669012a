"""Pairwise alignments as text for people, as a table, and as aligned FASTA."""

from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

from tamis.core.text import to_bytes
from tamis.pairwise.alignment import PairAlignment

NamedAlignment = tuple[str, str, PairAlignment]
"""The names of the query and the target, and their alignment."""

_TABLE_HEADER = (
    "query\ttarget\tscore\tidentity\tcolumns\tmismatches\tgaps"
    "\tquery_from\tquery_to\ttarget_from\ttarget_to\tcigar\n"
)
_LETTERS_PER_LINE, _TOKENS_PER_LINE = 60, 10


def write_pairs(pairs: Iterable[NamedAlignment], file: BinaryIO, format: str) -> None:
    """`format` is `text`, `tsv` or `fasta`."""
    if format == "tsv":
        file.write(_TABLE_HEADER.encode())
    file.writelines(to_bytes(_WRITERS[format](*pair)) for pair in pairs)


def write_scores(
    rows: Iterable[tuple[str, Iterable[str], Iterable[float]]], file: BinaryIO
) -> None:
    """A table from each query's name, its targets' names and their scores."""
    file.write(b"query\ttarget\tscore\n")
    for query, targets, scores in rows:
        pairs = zip(targets, scores, strict=True)
        file.write(to_bytes("".join([f"{query}\t{name}\t{score}\n" for name, score in pairs])))


def _span(start: int, end: int) -> tuple[int, int]:
    """From 1, with both ends included; 0 and 0 for no residues."""
    return (start + 1, end) if end > start else (0, 0)


def _text(query: str, target: str, pair: PairAlignment) -> str:
    width = _LETTERS_PER_LINE if isinstance(pair.a, str) else _TOKENS_PER_LINE
    return (
        f"query:    {_place(query, pair.a, pair.a_start, pair.a_end)}\n"
        f"target:   {_place(target, pair.b, pair.b_start, pair.b_end)}\n"
        f"score:    {pair.score}\n"
        f"identity: {pair.n_matches}/{pair.n_columns} ({pair.identity:.1%})\n"
        f"gaps:     {pair.n_gaps}/{pair.n_columns}\n"
        f"cigar:    {pair.cigar or '*'}\n\n"
    ) + (f"{pair.format(width)}\n\n" if pair.operations else "")


def _place(name: str, sequence: Sequence[object], start: int, end: int) -> str:
    first, last = _span(start, end)
    return f"{name} {first}-{last} of {len(sequence)}"


def _table_row(query: str, target: str, pair: PairAlignment) -> str:
    a_from, a_to = _span(pair.a_start, pair.a_end)
    b_from, b_to = _span(pair.b_start, pair.b_end)
    return (
        f"{query}\t{target}\t{pair.score}\t{pair.identity:.4f}\t{pair.n_columns}\t"
        f"{pair.n_mismatches}\t{pair.n_gaps}\t{a_from}\t{a_to}\t{b_from}\t{b_to}\t"
        f"{pair.cigar or '*'}\n"
    )


def _fasta(query: str, target: str, pair: PairAlignment) -> str:
    spans = _span(pair.a_start, pair.a_end), _span(pair.b_start, pair.b_end)
    lines = []
    for name, (first, last), row in zip((query, target), spans, pair.rows, strict=True):
        if not isinstance(row, str):
            row = " ".join("-" if token is None else token for token in row)
        lines.append(f">{name} {first}-{last}\n{row}\n")
    return "".join(lines)


_WRITERS: dict[str, Callable[[str, str, PairAlignment], str]] = {
    "text": _text,
    "tsv": _table_row,
    "fasta": _fasta,
}
