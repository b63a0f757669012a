"""Holding a search's records until it ends: in memory, or past a limit in temporary files.

Records beyond the limit are ranked by an external merge sort. The result is a file in the order of
the report, so that it can be read from end to end, and its pages let go on the way.
"""

import mmap
import os
from array import array
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Self

from tamis.engine._candidates import count_by_query, gathered, list_offsets
from tamis.engine._ranking import Rule

RUN_BYTES = 1 << 27
"""Records are sorted in runs of this size, and stay in memory if they make only one."""
_MERGE_BYTES = 1 << 24
_RESIDENT_BYTES = 1 << 25


class MappedRecords(mmap.mmap):
    """A temporary file of records, which is gone when the last reference to it is."""

    def __reduce__(self) -> tuple[object, ...]:
        return bytearray, (bytes(self),)


Records = bytearray | MappedRecords


def release_pages(records: Records) -> None:
    """Pages of a file that have been read count as the process's memory until this is called."""
    if isinstance(records, MappedRecords):
        records.madvise(mmap.MADV_DONTNEED)


def releasing_pages(records: Records, offsets: Iterable[int]) -> Iterator[int]:
    """The offsets, for a reader who does not need the records that it has passed."""
    first = 0
    for offset in offsets:
        if abs(offset - first) > _RESIDENT_BYTES:
            release_pages(records)
            first = offset
        yield offset
    release_pages(records)


class Spool:
    """Takes whole records with `+=`, and is used up by `ranked`."""

    def __init__(self) -> None:
        self._held = bytearray()
        self._file: ScratchFile | None = None
        self._run_bounds = [0]

    def __iadd__(self, records: bytes | Records) -> Self:
        self._held += records
        if len(self._held) >= RUN_BYTES:
            self._spill()
        return self

    def _spill(self) -> None:
        self._file = self._file or ScratchFile()
        self._file.write(self._held, self._run_bounds[-1])
        self._run_bounds.append(self._run_bounds[-1] + len(self._held))
        self._held = bytearray()

    def ranked(
        self, rule: Rule, by_sequence: bool, Z: float, domZ: float
    ) -> tuple[Records, "array[int]"]:
        """The records after `Rule.rank`, and the offsets of the reported ones in order."""
        if not self._file:
            return self._held, rule.rank(self._held, by_sequence, Z, domZ)
        self._spill()
        runs, view, self._file = self._file, self._file.mapped(), None
        starts, stops = array("q", self._run_bounds[:-1]), array("q")
        n_hits: dict[int, int] = {}
        for start, stop in pairwise(self._run_bounds):
            run = bytearray(memoryview(view)[start:stop])
            release_pages(view)
            run = gathered(run, rule.rank(run, by_sequence, Z, domZ))
            count_by_query(run, by_sequence, n_hits)
            runs.write(run, start)
            stops.append(start + len(run))
        if not n_hits:
            return bytearray(), array("q")

        domZs = {query: domZ or n for query, n in n_hits.items()}
        merged, offsets, size = ScratchFile(), array("q"), 0
        while starts != stops:
            records = rule.merge(view, starts, stops, by_sequence, Z, domZs, _MERGE_BYTES)
            release_pages(view)
            merged.write(records, size)
            offsets += list_offsets(records, size)
            size += len(records)
        return merged.mapped(), offsets


class ScratchFile:
    """A temporary file with no name, so nothing is left behind however the process ends."""

    def __init__(self) -> None:
        import tempfile  # slow to import
        import weakref

        self._folder = tempfile.gettempdir()
        with tempfile.TemporaryFile() as file:
            self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor)

    def write(self, data: bytes | bytearray, offset: int) -> None:
        try:
            write_at(self.descriptor, data, offset)
        except OSError as error:
            error.filename = f"temporary file in {self._folder} (TMPDIR names another folder)"
            raise

    def mapped(self) -> MappedRecords:
        return MappedRecords(self.descriptor, 0)


def write_at(descriptor: int, data: bytes | bytearray, offset: int) -> None:
    done = 0
    while done < len(data):
        done += os.pwrite(descriptor, memoryview(data)[done:], offset + done)
