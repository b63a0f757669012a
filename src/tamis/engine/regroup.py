"""Parting a search's hits by profile, and joining searches of the same sequences.

A profile's E-values and decisions do not depend on the other profiles, so nothing is ranked anew.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from tamis.engine._renumber import profile_indices, renumbered
from tamis.engine.hits import Hits, Query
from tamis.plan7.profile import Profile


def split(hits: Hits) -> Iterator[Hits]:
    """For each profile, the hits that a search with it alone gives."""
    indices = profile_indices(hits.records, hits.offsets)
    for index, (profile, query) in enumerate(zip(hits.profiles, hits.queries, strict=True)):
        offsets = hits.offsets[bisect_left(indices, index) : bisect_left(indices, index + 1)]
        yield _holding(hits, [profile], [query], renumbered(hits.records, offsets, -index))


def join(parts: Sequence[Hits]) -> Hits:
    """The hits that one search with all their profiles gives."""
    profiles: list[Profile] = []
    queries: list[Query] = []
    records = []
    for part in parts:
        records += renumbered(part.records, part.offsets, len(profiles))
        profiles += part.profiles
        queries += part.queries
    return _holding(parts[0], profiles, queries, records)


def _holding(
    like: Hits, profiles: list[Profile], queries: list[Query], records: list[bytearray]
) -> Hits:
    return replace(
        like,
        profiles=profiles,
        queries=[query._replace(number=number) for number, query in enumerate(queries)],
        records=bytearray().join(records),
        offsets=array("q", accumulate(map(len, records), initial=0))[:-1],
    )
