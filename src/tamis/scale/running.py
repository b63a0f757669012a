"""A search unit by unit: all of it or one shard, here or on a cluster, afresh or resumed."""

import os
import warnings
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

from tamis.core.errors import TamisWarning
from tamis.engine.candidates import Candidates, join
from tamis.engine.engine import Engine, Progress
from tamis.engine.hits import Hits
from tamis.formats import shard
from tamis.formats.sequences import Sequences, is_file, sequences_name
from tamis.scale.job import Job
from tamis.scale.journal import Journal, file_stamp, open_journal
from tamis.scale.units import Database, open_database
from tamis.scale.workers import Search, Task, Workers, on_threads


@dataclass
class SplitSearch:
    engine: Engine
    threads: int
    sequences: Sequences
    by_sequence: bool
    format: str | None
    block_bytes: int | None
    progress: Progress | None
    client: Any
    resume: str | os.PathLike[str] | None

    def batches(self) -> Iterator[Hits]:
        """A search's hits, or a scan's a unit at a time."""
        job = Job.of(self.engine, self.by_sequence, self.block_bytes, (1, 1))
        with self._database() as database, closing(self._results(job, database)) as results:
            yield from join(self.engine, (found for _, found in results), self.by_sequence)

    def write_shard(self, file: BinaryIO, part: tuple[int, int], notes: Mapping[str, Any]) -> None:
        job = Job.of(self.engine, self.by_sequence, self.block_bytes, part)
        with self._database() as database, closing(self._results(job, database)) as results:
            file.write(replace(job, notes=dict(notes)).header())
            # Merging needs the library, but a copy in every shard would dwarf the hits.
            for profile in self.engine.profiles if job.index == 1 else ():
                file.write(shard.profile_frames(profile))
            for encoded, _ in results:
                file.write(shard.frame(shard.UNIT, encoded))
            file.write(shard.json_frame(shard.END, database.summary()))

    def _database(self) -> AbstractContextManager[Database]:
        return open_database(self.sequences, self.engine.alphabet, self.format, self.block_bytes)

    def _results(
        self, job: Job, database: Database
    ) -> Generator[tuple[bytes, Candidates], None, None]:
        """Each of the job's units in order, both encoded and checked."""
        search = Search(self.engine, sequences_name(self.sequences), self.by_sequence)
        decode = shard.ResultDecoder(self.engine.profiles, self.by_sequence)
        with ExitStack() as stack:
            journal = None
            if self.resume is not None:
                job = replace(job, notes=file_stamp(self.sequences))
                journal = stack.enter_context(open_journal(self.resume, job, decode))
            tasks = _tasks(job, database, journal)
            results = self._workers()(search, tasks, journal.add if journal else lambda _: None)
            for encoded in stack.enter_context(closing(results)):
                candidates = decode(encoded, search.source).candidates
                if self.progress:
                    self.progress(candidates.n_sequences)
                yield encoded, candidates
            if journal:
                journal.finish(database)
        if not database.n_units and is_file(self.sequences):
            message = f"{search.source}: the file is empty, so there are no targets"
            warnings.warn(message, TamisWarning, stacklevel=1)

    def _workers(self) -> Workers:
        if self.client is None:
            return partial(on_threads, self.threads)
        from tamis.scale.cluster import on_cluster

        return partial(on_cluster, self.client)


def _tasks(job: Job, database: Database, journal: Journal | None) -> Iterator[Task]:
    """Shard I of N has every Nth unit, from the Ith on."""
    for unit in database:
        if unit.number % job.count == job.index - 1:
            yield partial(journal.fetch, unit.number) if journal and journal.has(unit) else unit
