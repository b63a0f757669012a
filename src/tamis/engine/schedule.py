"""Running a search method over a stream of blocks, on threads, with results in a fixed order."""

from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple, Protocol

from tamis.engine._library import Targets
from tamis.plan7.interrupts import checkpoint, interruptible_map

N_STAGES = 4
# Cells of the ungapped filter in a task: a few milliseconds, far more than handing it out costs.
TASK_CELLS = 400_000_000
# Each sequence counts as this much longer, or a task of peptides could hold millions of hits.
_RESIDUES_PER_SEQUENCE = 50


class Method(Protocol):
    """A way of comparing a library of profiles with sequences. Threads share it."""

    max_length: int
    part_costs: list[int]
    """The library is cut into parts; each one's cost per residue, in cells of the first filter."""

    def search(
        self,
        parts: slice,
        targets: Targets,
        counts: "array[int]",
        by_target: bool,
        checkpoint: Callable[[], None],
    ) -> bytes:
        """The records of the hits, which depend on nothing but each profile and sequence.

        `counts` has `N_STAGES` entries for each profile, or with `by_target` for each sequence.
        `checkpoint` is to be called every few tens of milliseconds, and raises to stop the work.
        """


class Piece(NamedTuple):
    """What one task found. A block's pieces come one after another."""

    targets: Targets
    counts: "array[int]"
    records: bytes
    share: float
    """Of the block's work."""
    ends_block: bool


def run(
    method: Method,
    blocks: Iterable[Targets],
    profile_counts: "array[int] | None",
    threads: int | None,
) -> Generator[Piece, None, None]:
    """Search each block. Without `profile_counts`, stages are counted for each sequence."""
    total_cost = sum(method.part_costs)

    def tasks() -> Iterator[tuple[Targets, "array[int]", slice]]:
        for targets in blocks:
            counts = profile_counts or array("q", [0]) * (N_STAGES * targets.size)
            n_residues = targets.block.n_residues + _RESIDUES_PER_SEQUENCE * targets.size
            for start, stop in pairwise(_cuts(method.part_costs, n_residues)):
                yield targets, counts, slice(start, stop)

    def search(task: tuple[Targets, "array[int]", slice]) -> Piece:
        targets, counts, parts = task
        records = method.search(parts, targets, counts, not profile_counts, checkpoint)
        share = sum(method.part_costs[parts]) / total_cost
        return Piece(targets, counts, records, share, parts.stop == len(method.part_costs))

    with closing(interruptible_map(search, tasks(), threads)) as pieces:
        yield from pieces


def _cuts(costs: Sequence[int], n_residues: int) -> Iterator[int]:
    yield 0
    if sum(costs) * n_residues < TASK_CELLS:
        yield len(costs)
        return
    cells = 0
    for index, cost in enumerate(costs, 1):
        cells += cost * n_residues
        if cells >= TASK_CELLS or index == len(costs):
            yield index
            cells = 0
