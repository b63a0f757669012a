"""Searching units, and doing so on this machine's threads."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import NamedTuple, Protocol

from tamis.core.errors import FormatError
from tamis.core.sequences import SequenceBlock
from tamis.core.threads import ordered_map
from tamis.engine.candidates import find_candidates
from tamis.engine.engine import Engine, Progress
from tamis.engine.schedule import TASK_CELLS
from tamis.formats.shard import Result, encode_result
from tamis.scale.units import Unit

# Threads share a unit of this many residues only if each gets several tasks from it.
_TYPICAL_RESIDUES = 1 << 17
_TASKS_PER_THREAD = 8

Task = Unit | Callable[[], bytes]
"""A unit to search, or a way to fetch its result from an earlier run."""


class Search(NamedTuple):
    """All that a worker needs besides its units."""

    engine: Engine
    source: str
    by_sequence: bool


class Workers(Protocol):
    def __call__(
        self, search: Search, tasks: Iterable[Task], keep: Callable[[bytes], None]
    ) -> Generator[bytes, None, None]:
        """The encoded result of each task, in order. `keep` gets each new one as it is made."""


class ChangedFileError(FormatError):
    """A unit's range of a file does not hold the text that it held when it was cut."""


def search_unit(search: Search, unit: Unit, threads: int, tick: Progress | None = None) -> bytes:
    engine, source, by_sequence = search
    unit = unit.loaded()
    if not unit.is_unchanged():
        raise ChangedFileError(source, "the file changed during the search")
    block = unit.parse(source, engine.alphabet)
    if unit.number and not engine.alphabet.is_nucleic:
        # Only a database's start is tested for being nucleotides, and with no alphabet none is.
        block = SequenceBlock(None, block.codes, block.offsets, block.labels, block.label_offsets)
    candidates = find_candidates(engine, block, source, by_sequence, threads, tick)
    return encode_result(Result(unit.number, unit.digest, candidates))


class _Abandoned(Exception):
    """Stops a unit whose result no one is waiting for any more."""


def on_threads(
    threads: int, search: Search, tasks: Iterable[Task], keep: Callable[[bytes], None]
) -> Generator[bytes, None, None]:
    n_at_once = _units_at_once(search.engine, threads)
    abandoned = False

    def stop_if_abandoned(_: float) -> None:
        if abandoned:
            raise _Abandoned

    def abandon() -> None:
        nonlocal abandoned
        abandoned = True

    def run(task: Task) -> bytes:
        if not isinstance(task, Unit):
            return task()
        result = search_unit(search, task, threads // n_at_once, stop_if_abandoned)
        keep(result)
        return result

    with closing(ordered_map(run, tasks, n_at_once, on_exit=abandon)) as results:
        yield from results


def _units_at_once(engine: Engine, threads: int) -> int:
    """A large library keeps all threads busy on one unit, and so may a chromosome."""
    if engine.alphabet.is_nucleic:
        return 1
    costs = engine.method.part_costs
    n_tasks = min(len(costs), sum(costs) * _TYPICAL_RESIDUES // TASK_CELLS)
    for_one = max(1, n_tasks // _TASKS_PER_THREAD)
    return next(n for n in range(1, threads + 1) if threads % n == 0 and threads // n <= for_one)
