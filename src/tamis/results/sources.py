"""Where the rows of each kind of table come from."""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import fsum, nan
from typing import Any

from tamis.core.errors import InputError
from tamis.engine.hits import Hits
from tamis.engine.spool import release_pages
from tamis.results._rows import Rows, count_domains
from tamis.results.columns import ALIGNMENT_COLUMNS, Column, Values, all_columns, need_alignments
from tamis.results.table import Table

# A batch's records are read once for each column, so they should fit in the processor's cache.
BATCH_SIZE = 8192


def make_table(hits: Hits, kind: str, names: Sequence[str] = ()) -> Table:
    """Unless columns are named, alignments are shown if kept, and P-values in a stream."""
    known = all_columns(kind)
    names = [names] if isinstance(names, str) else names
    if not names or names[0].startswith("+"):
        extras = [
            *(("pvalue", "domain_pvalue") if hits.streamed else ()),
            *(ALIGNMENT_COLUMNS if hits.options.alignments else ()),
        ]
        names = [*(f"+{name}" for name in extras if name in known), *names]
    return Table(kind, _SOURCES[kind](hits), names)


def gather(rows: Rows, column: Column) -> Values:
    field = column.field or column.name
    if column.type == "text":
        return Values(*rows.texts(field))
    if column.type == "real":
        return Values(rows.reals(field))
    return Values(rows.integers(field) if column.type == "integer" else rows.booleans(field))


def _texts(rows: Rows, field: str) -> list[str]:
    return Values(*rows.texts(field)).to_list()


def _parts(hits: Hits, size: int) -> Iterator[slice]:
    for start in range(0, size, BATCH_SIZE):
        yield slice(start, start + BATCH_SIZE)
        release_pages(hits.records)


class DomainRows:
    def __init__(self, hits: Hits) -> None:
        self.hits = hits

    def __len__(self) -> int:
        hits = self.hits
        return sum(count_domains(hits, hits.offsets[part]) for part in _parts(hits, len(hits)))

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Values]]:
        if need_alignments(column.name for column in columns) and not self.hits.options.alignments:
            raise InputError("alignments and residues need a search with alignments=True")
        for part in _parts(self.hits, len(self.hits)):
            rows = Rows.of_domains(self.hits, self.hits.offsets[part])
            yield [self._values(rows, column) for column in columns]

    def _values(self, rows: Rows, column: Column) -> Values:
        if column.name == "residues":
            aligned = _texts(rows, "aligned_sequence")
            return Values.of(column, (text.replace("-", "").upper() for text in aligned))
        if column.name in ("aligned_profile", "match_line"):
            return Values.of(column, self._profile_lines(rows, column.name))
        return gather(rows, column)

    def _profile_lines(self, rows: Rows, name: str) -> Iterator[str]:
        from tamis.engine._display import Display

        display = lru_cache(maxsize=256)(Display)
        for index, first, aligned, match_line in zip(
            rows.integers("profile_index"),
            rows.integers("hmm_from"),
            _texts(rows, "aligned_sequence"),
            _texts(rows, "kept_match_line"),
            strict=True,
        ):
            profile = self.hits.profiles[index]
            if name == "match_line":
                yield match_line or display(profile).match_line(aligned, first)
            else:
                yield display(profile).spread(
                    profile.consensus or "x" * len(profile), aligned, first
                )


class HitRows:
    def __init__(self, hits: Hits) -> None:
        self.hits = hits

    def __len__(self) -> int:
        return len(self.hits)

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Values]]:
        for part in _parts(self.hits, len(self)):
            rows = Rows.of_hits(self.hits, self.hits.offsets[part])
            yield [gather(rows, column) for column in columns]


class ArchitectureRows:
    """Each sequence's significant domains in order, with overlaps resolved if they are not yet."""

    def __init__(self, hits: Hits) -> None:
        from tamis.results._selection import Selection

        hits = hits.filter(significant=True)
        self.hits = hits if hits.resolved else hits.resolve_overlaps()
        self._offsets, self._domains, self._starts = Selection(self.hits).along_sequences()

    def __len__(self) -> int:
        return len(self._starts) - 1

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Values]]:
        for part in _parts(self.hits, len(self)):
            starts = self._starts[part.start : part.stop + 1]
            members = slice(starts[0], starts[-1])
            domains = Rows.of_hits(self.hits, self._offsets[members], self._domains[members])
            groups = [slice(a - starts[0], b - starts[0]) for a, b in pairwise(starts)]
            firsts = Rows.of_hits(self.hits, _taken(self._offsets, starts[:-1]))
            yield [self._values(firsts, domains, groups, column) for column in columns]

    def _values(self, firsts: Rows, domains: Rows, groups: list[slice], column: Column) -> Values:
        each: Sequence[Any]
        if column.name == "n_domains":
            return Values.of(column, (group.stop - group.start for group in groups))
        if column.name == "total_score":
            each = domains.reals("domain_score")
            return Values.of(column, (fsum(each[group]) for group in groups))
        if column.name == "architecture":
            pairs = zip(_texts(domains, "profile"), _texts(domains, "strand"), strict=True)
            each = [f"{name}({strand})" if strand else name for name, strand in pairs]
        elif column.name == "coordinates":
            each = list(map("{}..{}".format, *map(domains.integers, ("ali_from", "ali_to"))))
        else:
            return gather(firsts, column)
        return Values.of(column, ("~".join(each[group]) for group in groups))


class AssignmentRows:
    """Each sequence's best significant hit, beside its best reported one by another profile."""

    def __init__(self, hits: Hits) -> None:
        from tamis.results._selection import Selection

        self.hits = hits
        self._firsts, self._seconds = Selection(hits).leaders(True)

    def __len__(self) -> int:
        return len(self._firsts)

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Values]]:
        for part in _parts(self.hits, len(self)):
            positions = self._firsts[part], self._seconds[part]
            best, rivals = (
                Rows.of_hits(self.hits, _taken(self.hits.offsets, p)) for p in positions
            )
            exists = list(map(int.__ne__, *positions))
            names, scores = _texts(rivals, "profile"), rivals.reals("score")
            scores_if_any = [s if e else nan for s, e in zip(scores, exists, strict=True)]
            of_rivals: dict[str, Any] = {
                "runner_up": (name if e else "" for name, e in zip(names, exists, strict=True)),
                "runner_up_score": scores_if_any,
                "margin": map(float.__sub__, best.reals("score"), scores_if_any),
            }
            yield [
                Values.of(c, of_rivals[c.name]) if c.name in of_rivals else gather(best, c)
                for c in columns
            ]


class StoredRows:
    """Rows that were read from a file, or put aside."""

    def __init__(self, batches: list[dict[str, Values]], n_rows: int) -> None:
        self._batches, self._n_rows = batches, n_rows

    def __len__(self) -> int:
        return self._n_rows

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Values]]:
        for batch in self._batches:
            for column in columns:
                if column.name not in batch:
                    raise InputError(f"this table has no column {column.name}")
            yield [batch[column.name] for column in columns]


def _taken(values: "array[int]", positions: "array[int]") -> "array[int]":
    return array("q", map(values.__getitem__, positions))


_SOURCES: dict[str, Any] = {
    "domains": DomainRows,
    "hits": HitRows,
    "architectures": ArchitectureRows,
    "assignments": AssignmentRows,
}
