"""Joining the shards of a search, once it is sure that they are all there and belong together."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import cast

from tamis.core.errors import FormatError, InputError
from tamis.engine.candidates import Candidates, join
from tamis.engine.engine import Engine
from tamis.engine.hits import Hits
from tamis.engine.spool import ScratchFile
from tamis.formats import shard
from tamis.formats.streams import Source, open_input, source_name
from tamis.scale.job import Job


class _Copies:
    """Where compressed and piped shards are put, so that they can be read in any order."""

    def __init__(self) -> None:
        self._file: ScratchFile | None = None
        self._end = 0

    def add(self, name: str, chunks: Iterable[bytes]) -> shard.FrameReader:
        self._file, start = self._file or ScratchFile(), self._end
        for chunk in chunks:
            self._file.write(chunk, self._end)
            self._end += len(chunk)
        return shard.FrameReader(name, self._file.descriptor, start, self._end)


class Shard:
    """It is open only while it is read, since there may be more than a process can hold open."""

    def __init__(self, source: Source, copies: _Copies) -> None:
        self.name = source_name(source)
        with open_input(source) as stream:
            chunks = iter(lambda: stream.read(1 << 20), b"")
            self._copy = copies.add(self.name, chunks) if stream.descriptor is None else None
        with self.reader() as reader:
            frames = list(reader.frames())
            ends = [frame for frame in frames[1:] if frame.kind == shard.END]
            if not ends:
                raise FormatError(self.name, "the shard is cut short or damaged: it has no end")
            if ends[0].end != reader.end:
                raise reader.damage("something follows the shard's end", ends[0])
            self.job = Job.read(reader, frames[0])
            self.database = reader.json(frames[-1], n_units=int, digest=str)
            self.units = [frame for frame in frames if frame.kind == shard.UNIT]
            self.library = [f for f in frames if f.kind in (shard.PROFILE, shard.HMMER2)]
            if self.job.index == 1 and not self.library:
                raise FormatError(self.name, "not a shard, as it has no profiles; a journal?")
            expected = range(self.job.index - 1, self.database["n_units"], self.job.count)
            n_known = len(self.units) + len(self.library) + 2
            if len(self.units) != len(expected[: len(frames)]) or n_known != len(frames):
                raise reader.damage("the units are not those of one shard", frames[-1])

    @contextmanager
    def reader(self) -> Iterator[shard.FrameReader]:
        if self._copy:
            yield self._copy
            return
        with open(self.name, "rb") as file:
            yield shard.FrameReader(self.name, file.fileno(), 0, os.fstat(file.fileno()).st_size)


class ShardSet:
    def __init__(self, sources: Source | Iterable[Source]) -> None:
        if isinstance(sources, str | os.PathLike) or hasattr(sources, "read"):
            sources = [cast(Source, sources)]
        self._copies = _Copies()
        self.shards = sorted((Shard(s, self._copies) for s in sources), key=lambda s: s.job.index)
        if not self.shards:
            raise InputError("there are no shards to merge")
        self.job = self.shards[0].job
        self._check_alike()
        self._check_complete()

    def _check_alike(self) -> None:
        first = self.shards[0]
        for other in self.shards:
            difference = other.job.difference(first.job)
            if difference or other.database != first.database:
                cause = difference or "the sequences differ"
                raise FormatError(other.name, f"not from the same search as {first.name}: {cause}")

    def _check_complete(self) -> None:
        count = self.job.count
        names: dict[int, str] = {}
        for one in self.shards:
            if (index := one.job.index) in names:
                cause = f"shard {index}/{count} is repeated: it is also in {names[index]}"
                raise FormatError(one.name, cause)
            names[index] = one.name
        if n_missing := count - len(names):
            missing = islice((f"{i}/{count}" for i in range(1, count + 1) if i not in names), 10)
            listing = ", ".join(missing) + (" …" if n_missing > 10 else "")
            verb = "is" if n_missing == 1 else "are"
            raise InputError(f"{n_missing} of {count} shards {verb} missing: {listing}")

    def engine(self, alignments: bool | None = None) -> Engine:
        """It keeps alignments if they are asked for, or by default if the shards have them."""
        first = self.shards[0]
        if alignments and not self.job.options.get("alignments"):
            raise FormatError(first.name, "the shards were written without alignments")
        with first.reader() as reader:
            profiles = reader.profiles(first.library)
        return self.job.make_engine(profiles, alignments, first.name)

    def batches(self, engine: Engine) -> Iterator[Hits]:
        return join(engine, self._candidates(engine), self.job.by_sequence)

    def _candidates(self, engine: Engine) -> Iterator[Candidates]:
        decode = shard.ResultDecoder(engine.profiles, self.job.by_sequence)
        for number in range(self.shards[0].database["n_units"]):
            turn, index = divmod(number, self.job.count)
            frame = self.shards[index].units[turn]
            with self.shards[index].reader() as reader:
                result = decode(reader.body(frame), reader.name)
                if result.number != number:
                    raise reader.damage("the units are out of order", frame)
            yield result.candidates
