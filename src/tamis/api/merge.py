"""Joining the shards of a search or a scan."""

from collections.abc import Iterable

from tamis.engine.hits import Hits
from tamis.formats.streams import Source
from tamis.scale.merging import ShardSet


def merge(shards: Source | Iterable[Source], *, alignments: bool | None = None) -> Hits:
    """The hits of the unsplit run, from all its shards in any order.

    They have alignments if the shards do, unless `alignments` is false.
    """
    whole = ShardSet(shards)
    engine = whole.engine(alignments)
    if whole.job.by_sequence:
        return engine.join_scan(whole.batches(engine))
    [hits] = whole.batches(engine)
    return hits
