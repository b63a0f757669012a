"""Many pairs at once: packed sequences, and the sharing of their pairs among threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tamis.core.threads import ordered_map, thread_count
from tamis.pairwise import _batch
from tamis.pairwise._aligner import Aligner
from tamis.pairwise.scoring import Scoring

Result = TypeVar("Result")
PathFields = tuple[float, int, int, int, int, bytes]

_SCORE_CELLS_PER_JOB, _ALIGN_CELLS_PER_JOB = 1 << 26, 1 << 24
_CELLS_PER_PAIR = 2000  # what a pair costs beyond its cells
_WIDEST_LANE_GROUP = 64
_SCORES_AT_A_TIME = 1 << 20


class Packed:
    """Encoded sequences end to end: sequence k is tokens `offsets[k]` to `offsets[k + 1]`."""

    def __init__(self, codes: NDArray[Any], offsets: NDArray[np.int64]) -> None:
        self.codes, self.offsets = codes, offsets
        self.lengths = np.diff(offsets)

    @classmethod
    def from_codes(cls, sequences: Iterable[NDArray[Any]], scoring: Scoring) -> "Packed":
        pieces = [np.empty(0, scoring.code_type), *sequences]
        codes = np.concatenate(pieces, dtype=scoring.code_type, casting="unsafe")
        return cls(codes, np.cumsum([len(piece) for piece in pieces], dtype=np.int64))

    @cached_property
    def longest_first(self) -> NDArray[np.int64]:
        shortfall = self.lengths.max(initial=0) - self.lengths
        # NumPy sorts 16-bit keys by radix, ten times as fast.
        keys = shortfall.astype(np.min_scalar_type(shortfall.max(initial=0)))
        return np.argsort(keys, kind="stable")

    def part(self, start: int, stop: int) -> "Packed":
        return Packed(self.codes, self.offsets[start : stop + 1])

    def __getitem__(self, index: int) -> bytes:
        return self.codes[self.offsets[index] : self.offsets[index + 1]].tobytes()

    def __len__(self) -> int:
        return len(self.lengths)


class Task(NamedTuple):
    """One query, and the indices of its targets."""

    query: int
    targets: NDArray[np.int64]


def score_all(
    scoring: Scoring, queries: Packed, targets: Packed | None = None, threads: int | None = 1
) -> NDArray[Any]:
    """The scores of queries × targets, or of the queries with each other."""
    others = queries if targets is None else targets
    order, matrix = others.longest_first, scoring.matrix.scores
    mirrored = targets is None and np.array_equal(matrix, matrix.T)
    if mirrored:
        tasks = (Task(query, order[rank:]) for rank, query in enumerate(order.tolist()))
    else:
        tasks = (Task(query, order) for query in range(len(queries)))
    scores, codes = np.empty((len(queries), len(others))), others.codes.view(np.uint8)

    def run(aligner: Aligner, task: Task) -> None:
        row = scores[task.query]
        _batch.score_targets(aligner, queries[task.query], codes, others.offsets, task.targets, row)
        if mirrored:
            scores[task.targets, task.query] = row[task.targets]

    jobs: Iterable[Iterable[Task]] = [tasks]
    if (n_threads := thread_count(threads)) > 1:
        # Smaller pieces than a group of lanes are slower, but better than idle threads.
        unit = _WIDEST_LANE_GROUP if len(queries) * len(order) > 128 * n_threads else 1
        jobs = _jobs(tasks, queries, others, _SCORE_CELLS_PER_JOB, unit)
    for _ in _run(run, jobs, scoring, threads):
        pass
    return scoring.in_given_units(scores)


def score_rows(
    scoring: Scoring, queries: Packed, targets: Packed | None, threads: int | None
) -> Iterator[tuple[Task, NDArray[Any]]]:
    """Each task of `all_tasks` with its scores, a few at a time so that memory stays small."""
    n_targets = len(queries if targets is None else targets)
    step = _SCORES_AT_A_TIME // max(1, n_targets) + 1
    if targets is None:
        step = min(step, n_targets // 16 + 1)  # a step also scores its own queries both ways
    tasks = all_tasks(queries, targets)
    for start in range(0, len(queries), step):
        others = queries.part(start + 1, len(queries)) if targets is None else targets
        rows = score_all(scoring, queries.part(start, start + step), others, threads)
        for row, task in zip(rows, tasks, strict=False):
            yield task, row[len(row) - len(task.targets) :]


def all_tasks(queries: Packed, targets: Packed | None) -> Iterator[Task]:
    """Each query with all targets or, without targets, with the queries that follow it."""
    indices = np.arange(len(queries if targets is None else targets))
    for query in range(len(queries)):
        yield Task(query, indices[query + 1 :] if targets is None else indices)


def align_all(
    scoring: Scoring,
    queries: Packed,
    targets: Packed,
    tasks: Iterable[Task],
    threads: int | None = 1,
) -> Iterator[tuple[int, int, PathFields]]:
    """The query, the target and the path of each pair of the tasks, in order."""
    codes = targets.codes.view(np.uint8)

    def run(aligner: Aligner, task: Task) -> tuple[Task, list[PathFields]]:
        query = queries[task.query]
        return task, _batch.align_targets(aligner, query, codes, targets.offsets, task.targets)

    jobs = _jobs(tasks, queries, targets, _ALIGN_CELLS_PER_JOB, 1)
    for task, paths in _run(run, jobs, scoring, threads):
        for target, path in zip(task.targets.tolist(), paths, strict=True):
            yield task.query, target, path


def _jobs(
    tasks: Iterable[Task], queries: Packed, targets: Packed, n_cells: int, unit: int
) -> Iterator[list[Task]]:
    """Cut tasks, after multiples of `unit` targets, and gather jobs of about `n_cells`."""
    job: list[Task] = []
    room = n_cells
    for query, indices in tasks:
        cells = np.cumsum(queries.lengths[query] * targets.lengths[indices] + _CELLS_PER_PAIR)
        start = spent = 0
        while start < len(indices):
            stop = min(len(indices), (int(cells.searchsorted(spent + room)) // unit + 1) * unit)
            job.append(Task(query, indices[start:stop]))
            room -= int(cells[stop - 1]) - spent
            start, spent = stop, int(cells[stop - 1])
            if room <= 0:
                yield job
                job, room = [], n_cells
    if job:
        yield job


def _run(
    function: Callable[[Aligner, Task], Result],
    jobs: Iterable[Iterable[Task]],
    scoring: Scoring,
    threads: int | None,
) -> Iterator[Result]:
    cancelled = Event()

    def run_job(job: Iterable[Task]) -> list[Result]:
        aligner = Aligner(scoring.tables, cancelled)
        return [function(aligner, task) for task in job]

    for results in ordered_map(run_job, jobs, threads, on_exit=cancelled.set):
        yield from results
