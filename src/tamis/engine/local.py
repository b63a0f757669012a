"""HMMER's local search of whole sequences, as a `Method` that the scheduler can run."""

from array import array
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue

from tamis.engine._chain import make_chains
from tamis.engine._library import Library, Targets
from tamis.engine._pipeline import TIMED_STAGES, Pipeline
from tamis.engine._shelf import Shelf
from tamis.engine.options import SearchOptions
from tamis.plan7.profile import Profile


class LocalMethod:
    # Beyond 2^24 residues a float can no longer tell the flanks' loop probability from 1.
    max_length = 10_000_000

    def __init__(self, profiles: Sequence[Profile], options: SearchOptions) -> None:
        self._library, self._options = Library(profiles), options
        self._chains = make_chains(self._library, options.F1)
        self._shelf = Shelf(self._library)
        self._idle: SimpleQueue[Pipeline] = SimpleQueue()
        self._pipelines: list[Pipeline] = []
        slowdown = 100 if options.F2 > 0.1 < options.F1 else 1
        self.part_costs = [slowdown * chain.n_cells for chain in self._chains]

    def search(
        self,
        parts: slice,
        targets: Targets,
        counts: "array[int]",
        by_target: bool,
        checkpoint: Callable[[], None],
    ) -> bytes:
        try:
            pipeline = self._idle.get_nowait()
        except Empty:
            pipeline = Pipeline(self._library, self._shelf, self._options)
            self._pipelines.append(pipeline)
        records = pipeline.search(self._chains[parts], targets, counts, by_target, checkpoint)
        self._idle.put(pipeline)
        return records

    def stage_seconds(self) -> dict[str, float]:
        return {
            stage: sum(pipeline.seconds[index] for pipeline in self._pipelines)
            for index, stage in enumerate(TIMED_STAGES)
        }
