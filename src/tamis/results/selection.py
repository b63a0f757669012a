"""Filters, the best hit of each sequence, and overlap resolution. Each gives a view of the hits."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from tamis.core.errors import InputError
from tamis.engine.hits import Hits
from tamis.engine.thresholds import look_up
from tamis.plan7.profile import Profile
from tamis.results._selection import Selection


@dataclass(frozen=True)
class Clans:
    """Families are named by their profile's name or accession."""

    clan_of: Mapping[str, str]
    """Empty text stands for a known family that is in no clan."""
    nested: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The families that may lie within each one."""

    def of_profiles(self, profiles: Sequence[Profile]) -> list[str | None]:
        clans = [look_up(self.clan_of, profile) for profile in profiles]
        if all(clan is None for clan in clans):
            raise InputError("the clans name none of the profiles, by name or by accession")
        return clans


def filter_domains(
    hits: Hits,
    profile_coverage: float,
    sequence_coverage: float,
    identity: float,
    significant: bool,
) -> Hits:
    limits = (profile_coverage, sequence_coverage, identity)
    for limit in limits:
        if not 0 <= limit <= 1:
            raise InputError(f"coverage and identity are fractions from 0 to 1, got {limit}")
    if not significant and not any(limits):
        return hits
    selection = Selection(hits)
    selection.filter(array("q", map(len, hits.profiles)), *limits, significant)
    # A hit can be significant by the sum of domains of which none is.
    offsets, hidden = selection.result(keep_included_hits=not any(limits))
    return replace(hits, offsets=offsets, hidden=hidden)


def best_hits(hits: Hits) -> Hits:
    is_best = bytearray(len(hits))
    for position in Selection(hits).leaders(False)[0]:
        is_best[position] = True
    return replace(hits, offsets=array("q", compress(hits.offsets, is_best)))


def resolve_overlaps(
    hits: Hits, clans: Clans | None, envelopes: bool, max_overlap: int, by_strand: bool
) -> Hits:
    if not 0 <= max_overlap < 2**62:
        raise InputError(f"max_overlap is a number of positions, so it cannot be {max_overlap}")
    groups, nestings = _by_index(clans, hits.profiles) if clans else (None, set())
    selection = Selection(hits)
    selection.resolve(groups, nestings, envelopes, max_overlap, by_strand)
    offsets, hidden = selection.result()
    return replace(hits, offsets=offsets, hidden=hidden, resolved=True)


def _by_index(
    clans: Clans, profiles: Sequence[Profile]
) -> tuple["array[int]", set[tuple[int, int]]]:
    """Each profile's clan as a number, or -1, and the pairs of profiles that may overlap."""
    numbers: dict[str, int] = {}
    groups = [
        numbers.setdefault(clan, len(numbers)) if clan else -1
        for clan in clans.of_profiles(profiles)
    ]
    index_of = {(p.accession or "").partition(".")[0]: n for n, p in enumerate(profiles)}
    index_of.update((profile.name, index) for index, profile in enumerate(profiles))
    pairs = {
        (outer, index_of[inner])
        for outer, profile in enumerate(profiles)
        for inner in look_up(clans.nested, profile) or ()
        if inner in index_of
    }
    return array("i", groups), pairs | {(inner, outer) for outer, inner in pairs}
