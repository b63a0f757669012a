"""Nucleotide profiles against both strands of sequences of any length."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from operator import add
from queue import Empty, SimpleQueue
from typing import cast

from tamis.core.errors import InputError
from tamis.core.sequences import SequenceBlock
from tamis.engine import schedule
from tamis.engine._library import Library, Targets
from tamis.engine.dna._duplicates import settle
from tamis.engine.dna._pipeline import LongPipeline
from tamis.engine.dna.chunks import Chunks, cut
from tamis.engine.dna.options import MAX_WINDOW_LENGTH, LongTargetOptions
from tamis.engine.engine import Engine, Progress
from tamis.plan7.profile import Profile


class LongTargetMethod:
    """Searches `Chunks`. Its records may hold duplicates, and lack the sequence's length."""

    max_length = 2**62

    def __init__(self, profiles: Sequence[Profile], options: LongTargetOptions) -> None:
        self._profiles, self._options = profiles, options
        self._library = Library(profiles, options.background)
        self._idle: SimpleQueue[LongPipeline] = SimpleQueue()
        self.window_lengths = [_window_length(profile, options) for profile in profiles]
        self.part_costs = [options.n_strands * profile.n_nodes for profile in profiles]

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
            pipeline = LongPipeline(
                self._library, self._profiles, self.window_lengths, self._options
            )
        numbers = range(len(self._profiles))[parts]
        records = pipeline.search(numbers, targets, counts, by_target, checkpoint)
        self._idle.put(pipeline)
        return records


def _window_length(profile: Profile, options: LongTargetOptions) -> int:
    length = options.w_length or (profile.max_length if options.w_beta is None else None)
    if not length:
        from tamis.plan7.derived import DEFAULT_TAIL_MASS, max_length

        length = max_length(
            profile, DEFAULT_TAIL_MASS if options.w_beta is None else options.w_beta
        )
    if not 0 < length <= MAX_WINDOW_LENGTH:
        raise InputError(f"profile {profile.name}: MAXL must be from 1 to {MAX_WINDOW_LENGTH}")
    return length


class LongTargetEngine(Engine):
    whole_records = False
    options: LongTargetOptions
    method: LongTargetMethod

    def _make_method(self) -> LongTargetMethod:
        return LongTargetMethod(self.profiles, self.options)

    def pieces(
        self,
        blocks: Iterable[SequenceBlock],
        source: str,
        counts: "array[int] | None",
        threads: int | None,
        progress: Progress | None,
    ) -> Iterator[schedule.Piece]:
        """One piece for each run of whole sequences, since duplicates span chunks."""
        chunks = cut(blocks, self.options.block_length, max(self.method.window_lengths))
        records = bytearray()
        totals = None
        with closing(schedule.run(self.method, chunks, counts, threads)) as pieces:
            for piece in pieces:
                records += piece.records
                if not piece.ends_block:
                    continue
                totals = counts or (
                    array("q", map(add, totals, piece.counts)) if totals else piece.counts
                )
                if sequences := cast(Chunks, piece.targets).finished:
                    n_strands = 0 if counts else self.options.n_strands
                    settled = settle(bytes(records), sequences, n_strands)
                    if progress:
                        progress(sequences.size)
                    yield schedule.Piece(sequences, totals, settled, 1, True)
                    records, totals = bytearray(), None
