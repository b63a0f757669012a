"""Searching units on the workers of a dask.distributed cluster."""

import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from tamis.core.errors import ClusterError, TamisWarning, import_extra
from tamis.engine.engine import Engine
from tamis.engine.options import SearchOptions
from tamis.plan7.profile import Profile
from tamis.scale.job import this_program
from tamis.scale.units import FileRange, Unit
from tamis.scale.workers import ChangedFileError, Search, Task, search_unit

_CONNECT_SECONDS = 15
_RECOUNT_SECONDS = 2
# Enough that a worker never waits for its next unit, or for a slow one elsewhere.
_UNITS_PER_THREAD = 6


class _Library:
    """Travels to the scheduler once, and becomes an engine on each worker that gets it."""

    def __init__(
        self, program: str, kind: type[Engine], profiles: list[Profile], options: SearchOptions
    ) -> None:
        self._parts = program, kind, profiles, options
        self._engine: Engine | None = None
        self._preparing = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return _Library, self._parts

    def engine(self) -> Engine:
        program, kind, profiles, options = self._parts
        if program != this_program():
            raise ClusterError(f"a worker runs {this_program()}, but this is {program}")
        with self._preparing:
            self._engine = self._engine or kind(profiles, options)
            return self._engine


def _hold(library: _Library) -> _Library:
    """Unlike scattered data, a task's result is made again if every worker that had it dies."""
    return library


class _UnitSearch:
    """A task. As an argument, the unit would be taken apart by Dask in search of futures."""

    def __init__(self, source: str, by_sequence: bool, unit: Unit) -> None:
        self.source, self.by_sequence, self.unit = source, by_sequence, unit

    def __call__(self, library: _Library) -> bytes | None:
        """None if this worker does not share the unit's file."""
        search = Search(library.engine(), self.source, self.by_sequence)
        try:
            return search_unit(search, self.unit, 1)
        except (OSError, ChangedFileError):
            if isinstance(self.unit.content, FileRange):
                return None
            raise


class _Session:
    """The tasks of one search."""

    def __init__(self, client: Any, search: Search, keep: Callable[[bytes], None]) -> None:
        self._client, self._search, self._keep = client, search, keep
        self._name = os.urandom(8).hex()
        self._running: dict[Any, tuple[Any, Unit]] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._results: dict[int, bytes] = {}
        self._shares_files = True
        self._n_submitted = self._n_threads = 0
        self._next_count = 0.0
        engine = search.engine
        library = _Library(this_program(), type(engine), list(engine.profiles), engine.options)
        self._library = self._submit(_hold, library, key=f"library-{self._name}")

    def results(self, tasks: Iterable[Task]) -> Iterator[bytes]:
        waiting: deque[int | Callable[[], bytes]] = deque()
        for task in tasks:
            if isinstance(task, Unit):
                self._start(task)
            waiting.append(task.number if isinstance(task, Unit) else task)
            while not self._finished.empty():
                self._collect()
            while len(waiting) >= self._window():
                yield self._result(waiting.popleft())
        yield from map(self._result, waiting)

    def cancel(self) -> None:
        for future in (self._library, *(future for future, _ in self._running.values())):
            future.release()

    def _window(self) -> int:
        """Workers may come and go at any time."""
        if time.monotonic() > self._next_count:
            self._n_threads = sum(self._client.nthreads().values())
            if not self._n_threads and not self._next_count:
                warnings.warn("the cluster has no workers yet; waiting", TamisWarning, stacklevel=1)
            self._next_count = time.monotonic() + _RECOUNT_SECONDS
        return _UNITS_PER_THREAD * max(self._n_threads, 1)

    def _start(self, unit: Unit) -> None:
        unit = unit if self._shares_files else unit.loaded()
        self._n_submitted += 1
        future = self._submit(
            _UnitSearch(self._search.source, self._search.by_sequence, unit),
            self._library,
            key=(f"search-{self._name}", self._n_submitted),
            priority=-unit.number,
        )
        self._running[future.key] = future, unit
        future.add_done_callback(self._finished.put)

    def _submit(self, *call: Any, **options: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, **options)

    def _result(self, task: int | Callable[[], bytes]) -> bytes:
        if not isinstance(task, int):
            return task()
        while task not in self._results:
            self._collect()
        return self._results.pop(task)

    def _collect(self) -> None:
        future, unit = self._running.pop(self._finished.get().key)
        if future.status == "error":  # a worker may lack the file, and so a fault's line number
            unit.parse(self._search.source, self._search.engine.alphabet)
        result = future.result()
        future.release()
        if result is None:
            self._shares_files = False
            self._start(unit)
        else:
            self._keep(result)
            self._results[unit.number] = result


def on_cluster(
    client: Any, search: Search, tasks: Iterable[Task], keep: Callable[[bytes], None]
) -> Generator[bytes, None, None]:
    """`client` is a `distributed.Client`, or a scheduler's address."""
    distributed = import_extra("distributed", "cluster")
    from concurrent.futures import CancelledError

    with _connected(distributed, client) as connection:
        try:
            session = _Session(connection, search, keep)
            try:
                yield from session.results(tasks)
            finally:
                session.cancel()
        except distributed.KilledWorker as error:
            cause = "every worker that was given one unit died; do they have enough memory?"
            raise ClusterError(cause) from error
        except (
            CancelledError,
            distributed.client.ClosedClientError,
            distributed.comm.CommClosedError,
        ) as error:
            raise ClusterError("the scheduler was lost, or cancelled the search") from error


@contextmanager
def _connected(distributed: Any, client: Any) -> Iterator[Any]:
    if not isinstance(client, str):
        yield client
        return
    if not client.strip():  # Dask would start a cluster of its own
        raise ClusterError("the scheduler's address is empty")
    try:
        connection = distributed.Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ClusterError(f"{client}: cannot reach a Dask scheduler: {cause}") from error
    with connection:
        yield connection
