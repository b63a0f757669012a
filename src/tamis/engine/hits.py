"""The results of a search."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from math import exp, nan
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, overload

from tamis.core.errors import InputError
from tamis.core.text import to_text
from tamis.engine._candidates import query_span
from tamis.engine._records import read_record
from tamis.engine.options import SearchOptions
from tamis.engine.schedule import N_STAGES
from tamis.engine.spool import Records, releasing_pages
from tamis.plan7.profile import Profile

if TYPE_CHECKING:
    from tamis.core.alignment import Alignment
    from tamis.core.sequences import Record
    from tamis.formats.sequences import Sequences
    from tamis.formats.streams import Destination, Source
    from tamis.results.selection import Clans
    from tamis.results.table import Table


_MOST_LISTED = 50_000
"""More of one query's hits than this are not all made into objects at once."""


@dataclass(slots=True)
class Domain:
    """One match of a profile within a sequence. Coordinates count from 1 and include both ends."""

    number: int
    """Among the hit's reported domains; 0 if it is not reported."""
    included: bool
    score: float
    bias: float
    log_p: float
    c_evalue: float
    i_evalue: float
    hmm_from: int
    hmm_to: int
    ali_from: int
    ali_to: int
    env_from: int
    env_to: int
    accuracy: float
    n_columns: int
    n_identical: int
    step: int
    """Positions per aligned residue: ±1 on a strand, ±3 if translated, 0 with no strands."""
    aligned: str
    """Matches in upper case, insertions in lower case, - for deletions; empty unless kept."""
    posteriors: str
    match_line: str
    """Kept only where the profile and `aligned` do not settle it."""

    @property
    def pvalue(self) -> float:
        return exp(self.log_p)

    @property
    def strand(self) -> str:
        """`+`, or `-` with coordinates that run backwards; empty if strands were not searched."""
        return "+" if self.step > 0 else "-" if self.step else ""

    @property
    def identity(self) -> float:
        """The share of the alignment's columns in which the residue is the consensus."""
        return self.n_identical / self.n_columns


@dataclass(slots=True)
class Hit:
    """A profile and a sequence that match. Scores are in bits."""

    profile: Profile
    profile_index: int
    name: str
    accession: str
    description: str
    sequence_index: int
    sequence_length: int
    included: bool
    score: float
    bias: float
    log_p: float
    evalue: float
    expected_domains: float
    n_regions: int
    n_sampled: int
    n_overlaps: int
    n_envelopes: int
    n_reported: int
    n_included: int
    best_domain: Domain
    all_domains: list[Domain]

    @property
    def pvalue(self) -> float:
        return exp(self.log_p)

    @property
    def domains(self) -> list[Domain]:
        """The reported domains, in their order along the sequence."""
        return [domain for domain in self.all_domains if domain.number]


class Query(NamedTuple):
    """A profile of a search, or a sequence of a scan."""

    number: int
    """From 0, as `Hit.profile_index` or `Hit.sequence_index`."""
    name: str
    accession: str
    description: str
    length: int
    n_past_filters: tuple[int, ...]
    """Comparisons that passed the MSV, bias, Viterbi and Forward filters."""


def passing_counts(counts: "array[int]", index: int) -> tuple[int, ...]:
    """A method counts how far each pair got; those that passed a filter got at least that far."""
    furthest = counts[N_STAGES * index : N_STAGES * (index + 1)]
    return tuple(accumulate(reversed(furthest)))[::-1]


@dataclass(eq=False, repr=False)
class Hits:
    """Reported hits, by query and then best first. A scan's queries are its sequences."""

    profiles: Sequence[Profile]
    options: SearchOptions
    by_sequence: bool
    records: Records
    offsets: "array[int]"
    n_sequences: int
    n_residues: int
    queries: Sequence[Query]
    streamed: bool = False
    """Whether these are one batch of a search, whose Z and domZ are not known unless given."""
    hidden: bytes = b""
    """The mask of the domains that filters have taken out."""
    resolved: bool = False
    """Whether overlaps have been resolved."""

    @property
    def Z(self) -> float:
        """The number of comparisons per query that E-values assume."""
        if self.by_sequence:
            return self.options.search_space(len(self.profiles), None)
        if self.streamed and not self.options.Z:
            return nan
        return self.options.search_space(self.n_sequences, self.n_residues)

    def __len__(self) -> int:
        return len(self.offsets)

    def __iter__(self) -> Iterator[Hit]:
        return self._hits_from(0)

    def _hits_from(self, start: int) -> Iterator[Hit]:
        offsets = map(self.offsets.__getitem__, range(start, len(self)))
        return map(self._hit_at, releasing_pages(self.records, offsets))

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        if isinstance(index, slice):
            return list(map(self._hit_at, self.offsets[index]))
        return self._hit_at(self.offsets[index])

    def _hit_at(self, offset: int) -> Hit:
        fields, domain_fields, label, alignments = read_record(self.records, offset)
        domains = []
        for values, alignment in zip(domain_fields, alignments, strict=True):
            text, n = alignment.decode(), values["n_columns"]
            del values["alignment_size"]
            values["included"] = bool(values["included"])
            domain = Domain(
                **values, aligned=text[:n], posteriors=text[n : 2 * n], match_line=text[2 * n :]
            )
            domains.append(domain)
        if self.hidden:
            from tamis.results._rows import shown_domains

            shown, fields["best_domain"] = shown_domains(self, offset)
            for domain, is_shown in zip(domains, shown, strict=True):
                if not is_shown:
                    domain.number, domain.included = 0, False
            fields["n_included"] = sum(domain.included for domain in domains)
        name, accession, description = to_text(label).split("\n")
        del fields["size"], fields["label_size"], fields["n_domains"]
        fields["included"] = bool(fields["included"])
        fields["best_domain"] = domains[fields["best_domain"]]
        return Hit(
            profile=self.profiles[fields["profile_index"]],
            name=name,
            accession=accession,
            description=description,
            all_domains=domains,
            **fields,
        )

    def _groups(self) -> Iterator[tuple[int, "HitGroup"]]:
        start, hits = 0, iter(self)
        while start < len(self):
            number, stop = query_span(self.records, self.offsets, start, self.by_sequence)
            if stop - start <= _MOST_LISTED:
                yield number, list(islice(hits, stop - start))
            else:
                yield number, replace(self, offsets=self.offsets[start:stop])
                hits = self._hits_from(stop)
            start = stop

    def by_query(self, *, with_empty: bool = True) -> Iterator[tuple[Query, "HitGroup"]]:
        """Each query and its hits: a list, or if they are very many a `Hits`."""
        position = 0
        for number, group in self._groups():
            found = position + number - self.queries[position].number
            if found >= len(self.queries) or self.queries[found].number != number:
                # A whole scan keeps only the queries that had hits.
                found = bisect_left(self.queries, number, position, key=attrgetter("number"))
            if with_empty:
                yield from ((self.queries[at], []) for at in range(position, found))
            yield self.queries[found], group
            position = found + 1
        if with_empty:
            yield from ((self.queries[at], []) for at in range(position, len(self.queries)))

    def queries_with_hits(self) -> list[Query]:
        return [query for query, _ in self.by_query(with_empty=False)]

    def alignments(self) -> "Iterator[Alignment]":
        """For each query of a search, its included domains, aligned; there may be no rows."""
        from tamis.engine.hit_alignment import align_hits  # imports NumPy

        return align_hits(self)

    def alignment(self) -> "Alignment":
        """The same for a search with one query."""
        first = next(self.alignments())
        if len(self.queries) > 1:
            raise InputError("there are several queries; alignments() gives each one's")
        return first

    def table(self, kind: str = "domains", columns: Sequence[str] = ()) -> "Table":
        """A table of `domains`, `hits`, `architectures` or `assignments`."""
        from tamis.results.sources import make_table

        return make_table(self, kind, columns)

    @property
    def domains(self) -> "Table":
        """A row for each reported domain."""
        return self.table("domains")

    @property
    def per_hit(self) -> "Table":
        """A row for each hit, with its best domain and the coverage of all its domains."""
        return self.table("hits")

    def architectures(self) -> "Table":
        """A row for each sequence: its significant domains in order, with overlaps resolved."""
        return self.table("architectures")

    def assignments(self) -> "Table":
        """A row for each sequence: its best significant profile, and the margin to the next."""
        return self.table("assignments")

    def filter(
        self,
        *,
        min_profile_coverage: float = 0,
        min_sequence_coverage: float = 0,
        min_identity: float = 0,
        significant: bool = False,
    ) -> "Hits":
        """The domains that reach these fractions, and if asked the inclusion thresholds."""
        from tamis.results.selection import filter_domains

        limits = (min_profile_coverage, min_sequence_coverage, min_identity)
        return filter_domains(self, *limits, significant)

    def best_hits(self) -> "Hits":
        """For each sequence, the hit with the best bit score."""
        from tamis.results.selection import best_hits

        return best_hits(self)

    def resolve_overlaps(
        self,
        clans: "Source | Clans | Mapping[str, str] | None" = None,
        *,
        max_overlap: int = 0,
        envelopes: bool = False,
        by_strand: bool = False,
    ) -> "Hits":
        """In each sequence, the non-overlapping domains with the best total score.

        With `clans`, such as the path of Pfam-A.hmm.dat, only families of one clan compete, and
        the better E-value wins.
        """
        from tamis.formats.clans import as_clans
        from tamis.results.selection import resolve_overlaps

        known = None if clans is None else as_clans(clans)
        return resolve_overlaps(self, known, envelopes, max_overlap, by_strand)

    def domain_sequences(self) -> "Iterator[Record]":
        """The residues of each domain, named `sequence/from-to`. Needs `alignments=True`."""
        from tamis.formats.domain_features import domain_records

        return domain_records(self.domains)

    def sequences(self, database: "Sequences") -> "Iterator[Record]":
        """The whole sequences that have hits, from a second reading of the database."""
        from tamis.formats.sequences import read_blocks
        from tamis.results.targets import hit_sequences, pick

        return pick(hit_sequences(self), read_blocks(database, None))

    def _repr_html_(self) -> str:
        brief = "sequence profile i_evalue domain_score ali_from ali_to profile_coverage identity"
        strands = ["strand"] if len(self) and self[0].best_domain.step else []
        return self.domains.select(brief.split(), strands, "description")._repr_html_()

    def write(self, destination: "Destination", format: str | None = None) -> None:
        """Write in the given format, or in the one that the destination's suffix names."""
        from tamis.formats.hits import write_hits

        write_hits(self, destination, format)

    def __repr__(self) -> str:
        return (
            f"<{len(self)} hits of {len(self.profiles)} profiles in {self.n_sequences} sequences>"
        )


HitGroup = list[Hit] | Hits
"""The hits of one query."""
