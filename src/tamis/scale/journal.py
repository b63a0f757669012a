"""The file in which a run keeps each unit's result, so that a rerun need not search it again.

Frames are only ever appended, so a run that is killed leaves at worst a torn one at the end.
"""

import fcntl
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from typing import Any

from tamis.core.errors import FormatError, InputError, TamisWarning
from tamis.engine.spool import write_at
from tamis.formats import shard
from tamis.formats.sequences import Sequences
from tamis.scale.job import Job
from tamis.scale.units import Database, Unit


class Journal:
    def __init__(self, path: str, descriptor: int, job: Job, decode: shard.ResultDecoder) -> None:
        self._path, self._descriptor, self._decode = path, descriptor, decode
        self._reader = shard.FrameReader(path, descriptor, 0, os.fstat(descriptor).st_size)
        self._appending = threading.Lock()
        self._kept: dict[int, tuple[shard.Frame, bytes]] = {}
        self._ending: dict[str, Any] | None = None
        self._end = 0
        header = job.header()
        if not header.startswith(os.pread(descriptor, len(header) + 1, 0)):
            self._read(job)
        os.ftruncate(descriptor, self._end)
        if not self._end:
            self._append(header)

    def _read(self, job: Job) -> None:
        frames = self._reader.frames()
        if not (first := next(frames, None)):
            raise FormatError(self._path, "the file ends within its header")
        earlier = Job.read(self._reader, first)
        if difference := job.difference(earlier):
            raise self._refusal(difference)
        if job.notes != earlier.notes:
            raise self._refusal("the sequences differ")
        self._end = first.end
        try:
            for frame in frames:
                if frame.kind == shard.END:
                    self._ending = self._reader.json(frame, n_units=int, digest=str)
                else:
                    number, digest, _ = self._decode(self._reader.body(frame), self._path)
                    self._kept[number] = frame, digest
                self._end = frame.end
        except FormatError as error:
            warnings.warn(f"{error}; searching again from there", TamisWarning, stacklevel=1)

    def has(self, unit: Unit) -> bool:
        if self._ending and unit.number >= self._ending["n_units"]:
            raise self._refusal("the sequences differ")
        if unit.number in self._kept and self._kept[unit.number][1] != unit.digest:
            raise self._refusal("the sequences differ")
        return unit.number in self._kept

    def fetch(self, number: int) -> bytes:
        return self._reader.body(self._kept[number][0])

    def add(self, result: bytes) -> None:
        """Any thread may call this."""
        self._append(shard.frame(shard.UNIT, result))

    def finish(self, database: Database) -> None:
        ending = database.summary()
        if self._ending not in (None, ending) or max(self._kept, default=-1) >= database.n_units:
            raise self._refusal("the sequences differ")
        if not self._ending:
            self._append(shard.json_frame(shard.END, ending))

    def _append(self, data: bytes) -> None:
        with self._appending:
            try:
                write_at(self._descriptor, data, self._end)
            except OSError as error:
                error.filename = self._path
                raise
            self._end += len(data)

    def _refusal(self, difference: str) -> InputError:
        return InputError(
            f"{self._path}: this is not the search that was started here: {difference}; "
            "to start afresh, remove the file or name another folder"
        )


@contextmanager
def open_journal(
    folder: str | os.PathLike[str], job: Job, decode: shard.ResultDecoder
) -> Iterator[Journal]:
    """Each shard has a journal of its own, so the tasks of a job array can share a folder."""
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, f"{job.index}.journal")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: another run is using this file") from None
        except OSError:
            pass  # cluster file systems are often mounted without locks
        yield Journal(path, descriptor, job, decode)
    finally:
        os.close(descriptor)


def file_stamp(sequences: Sequences) -> dict[str, Any]:
    """What shows at once that a file has changed. Other sources show it unit by unit."""
    if sequences == "-" or not isinstance(sequences, str | os.PathLike):
        return {}
    if not os.path.isfile(sequences):
        return {}
    with open(sequences, "rb") as file:
        return {"digest": file_digest(file, "sha256").hexdigest()}
