"""The whole sequences that were hit, picked from a second reading of the database."""

from collections.abc import Iterable, Iterator

from tamis.core.errors import InputError
from tamis.core.sequences import Record, SequenceBlock
from tamis.engine.hits import Hits
from tamis.results.sources import make_table


def hit_sequences(hits: Hits) -> dict[int, tuple[str, int]]:
    """The name and length of each sequence with a hit, by its index."""
    rows = make_table(hits, "hits", ["sequence_index", "sequence", "sequence_length"])
    return {row["sequence_index"]: (row["sequence"], row["sequence_length"]) for row in rows}


def pick(wanted: dict[int, tuple[str, int]], blocks: Iterable[SequenceBlock]) -> Iterator[Record]:
    indices = sorted(wanted, reverse=True)
    first = 0
    for block in blocks:
        while indices and indices[-1] < first + len(block):
            record = block[indices[-1] - first]
            if (record.name, len(record.sequence)) != wanted[indices[-1]]:
                raise _another_database(wanted, indices[-1])
            indices.pop()
            yield record
        if not indices:
            return
        first += len(block)
    if indices:
        raise _another_database(wanted, indices[-1])


def _another_database(wanted: dict[int, tuple[str, int]], index: int) -> InputError:
    name, length = wanted[index]
    return InputError(
        f"these are not the sequences that were searched: number {index + 1} should be {name}, "
        f"of {length} residues"
    )
