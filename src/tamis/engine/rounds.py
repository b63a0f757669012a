"""Iterated searches, as by jackhmmer: each round's hits make the profile of the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tamis.core.errors import InputError
from tamis.core.sequences import Record, encode_record
from tamis.core.threads import ordered_map
from tamis.engine import regroup
from tamis.engine.hits import Hit, Hits
from tamis.plan7.options import BuildOptions
from tamis.plan7.profile import Profile

if TYPE_CHECKING:
    from tamis.core.alignment import Alignment


@dataclass(eq=False, repr=False)
class Round:
    """One search for one query. Only its own hits count: nothing accumulates over rounds."""

    query: Record
    number: int
    """From 1."""
    hits: Hits
    previous: "Round | None"

    @property
    def profile(self) -> Profile:
        """What this round searched with."""
        return self.hits.profiles[0]

    @cached_property
    def _included_domains(self) -> list[tuple[str, int]]:
        return [(hit.name, hit.n_included) for hit in self.hits if hit.included]

    @property
    def included(self) -> list[str]:
        """The names of the targets that met the inclusion threshold, best first."""
        return [name for name, _ in self._included_domains]

    @property
    def new(self) -> list[str]:
        """Those of them that the round before did not include."""
        known = set(self.previous.included if self.previous else ())
        return [name for name in self.included if name not in known]

    @property
    def n_rows(self) -> int:
        """Of `alignment`."""
        return 1 + sum(count for _, count in self._included_domains)

    @property
    def converged(self) -> bool:
        return not self.new and self.n_rows <= (self.previous.n_rows if self.previous else 1)

    def alignment(
        self, hits: Iterable[Hit] | None = None, *, posteriors: bool = True
    ) -> "Alignment":
        """The query and the included domains, from which the next round's profile is built.

        `hits` are those of the round's to use, if not all.
        """
        from tamis.engine.hit_alignment import included_paths, named_alignment  # these import NumPy
        from tamis.plan7.layout import Path, path_letters

        query, alphabet = self.query, self.profile.alphabet
        letters = encode_record(query, alphabet).translate(path_letters(alphabet)[0]).decode()
        paths = [Path(query.name, 1, letters, None, query.description, query.accession)]
        paths += included_paths(self.hits if hits is None else hits)
        if not posteriors:
            paths = [path._replace(posteriors=None) for path in paths]
        alignment = named_alignment(self.profile, paths)
        alignment.file_markup[0] = ("ID", f"{query.name}-i{self.number}")
        for row in alignment.letters:  # the RF line alone marks insertions, as in jackhmmer's
            row.data[:] = row.tobytes().upper().replace(b".", b"-")
        return alignment

    def history(self) -> list["Round"]:
        """The query's rounds, from the first to this one."""
        rounds = [self]
        while rounds[-1].previous:
            rounds.append(rounds[-1].previous)
        return rounds[::-1]

    def __repr__(self) -> str:
        return f"<Round {self.number} of {self.query.name}: {len(self.included)} targets included>"


@dataclass(eq=False, repr=False)
class IteratedHits(Hits):
    """The hits of each query's last round. Its profile bears the query's own name."""

    last_rounds: Sequence[Round] = ()

    @classmethod
    def of(cls, last_rounds: Sequence[Round]) -> "IteratedHits":
        hits = regroup.join([last.hits for last in last_rounds])
        names = [last.query.name for last in last_rounds]
        hits.profiles = [replace(p, name=n) for p, n in zip(hits.profiles, names, strict=True)]
        hits.queries = [q._replace(name=n) for q, n in zip(hits.queries, names, strict=True)]
        shared = {field.name: getattr(hits, field.name) for field in fields(hits) if field.init}
        return cls(**shared, last_rounds=last_rounds)

    def alignments(self) -> "Iterator[Alignment]":
        """For each query: itself, and then the domains that its last round included."""
        return (self.last_rounds[q.number].alignment(group) for q, group in self.by_query())


def iterate(
    queries: Sequence[Record],
    profiles: Sequence[Profile],
    search: Callable[[Sequence[Profile]], Hits],
    options: BuildOptions,
    max_rounds: int,
    threads: int,
    on_round: Callable[[list[Round]], object] | None = None,
) -> IteratedHits:
    """Start with the queries' own profiles. Those that have not converged share each `search`."""
    options = replace(options, architecture="hand", matrix=None, popen=None, pextend=None)
    latest: dict[int, Round] = {}
    active: Sequence[int] = range(len(queries))
    for number in range(1, max_rounds + 1):
        if number > 1:
            previous = [latest[index] for index in active]
            profiles = list(ordered_map(partial(_next_profile, options), previous, threads))
        for index, hits in zip(active, regroup.split(search(profiles)), strict=True):
            latest[index] = Round(queries[index], number, hits, latest.get(index))
        if on_round:
            on_round([latest[index] for index in active])
        if not (active := [index for index in active if not latest[index].converged]):
            break
    return IteratedHits.of(list(latest.values()))


def _next_profile(options: BuildOptions, last: Round) -> Profile:
    from tamis.plan7.builder import build_profile  # imports NumPy

    alignment, name = last.alignment(posteriors=False), f"{last.query.name}-i{last.number}"
    try:
        return build_profile(alignment, last.profile.alphabet, name, options).profile
    except InputError as error:
        raise InputError(f"query {last.query.name}, round {last.number + 1}: {error}") from None
