"""Protein profiles against the six reading frames of nucleotide sequences."""

from array import array
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import cast

from tamis.core.alphabet import DNA
from tamis.core.genetic_code import get_genetic_code
from tamis.core.sequences import SequenceBlock
from tamis.core.threads import ordered_map
from tamis.engine import schedule
from tamis.engine._library import Targets
from tamis.engine.dna._orfs import ReadingFrames, codon_table
from tamis.engine.dna.options import TranslatedOptions
from tamis.engine.engine import Engine, Progress
from tamis.engine.targets import number_blocks
from tamis.plan7.profile import Profile

# A chromosome is translated in stretches, so that it spreads over threads.
_STRETCH_BASES = 1 << 18


class _Stretch(Targets):
    frames: ReadingFrames
    share: float
    """Of its block of nucleotides."""
    ends_block: bool


class TranslatedEngine(Engine):
    options: TranslatedOptions

    def __init__(self, profiles: Sequence[Profile], options: TranslatedOptions) -> None:
        super().__init__(profiles, options)
        self.alphabet = DNA
        letters = get_genetic_code(options.translate).amino_acids
        self._tables = [
            None if options.strand == other else codon_table(letters, DNA.members, minus)
            for minus, other in [(False, "minus"), (True, "plus")]
        ]

    def pieces(
        self,
        blocks: Iterable[SequenceBlock],
        source: str,
        counts: "array[int] | None",
        threads: int | None,
        progress: Progress | None,
    ) -> Iterator[schedule.Piece]:
        """A search counts reading frames as its targets; a scan's queries are the sequences."""
        stretches = self._stretches(number_blocks(blocks, source, 2**62), threads)
        by_sequence = array("q")
        with (
            closing(stretches),
            closing(schedule.run(self.method, stretches, counts, threads)) as pieces,
        ):
            for piece in pieces:
                stretch = cast(_Stretch, piece.targets)
                sequences = stretch.frames.source
                records = stretch.frames.on_bases(piece.records, stretch.first)
                share = piece.share * stretch.share
                if progress:
                    progress(share * sequences.size)
                if counts:
                    yield piece._replace(records=records)
                    continue
                by_sequence = by_sequence or array("q", [0]) * (schedule.N_STAGES * sequences.size)
                if piece.ends_block:
                    stretch.frames.add_counts(piece.counts, by_sequence)
                ends_block = piece.ends_block and stretch.ends_block
                yield schedule.Piece(sequences, by_sequence, records, share, ends_block)
                if ends_block:
                    by_sequence = array("q")

    def _stretches(
        self, blocks: Iterable[Targets], threads: int | None
    ) -> Generator[_Stretch, None, None]:
        def translate(task: tuple[Targets, range, int]) -> tuple[ReadingFrames, range, int]:
            sequences, starts, start = task
            stop = start + starts.step
            frames = ReadingFrames(sequences, start, stop, self._tables, self.options.min_orf)
            return frames, starts, start

        tasks = (
            (sequences, starts, start)
            for sequences in blocks
            for starts in [range(0, sequences.block.n_residues or 1, _STRETCH_BASES)]
            for start in starts
        )
        n_frames = 0
        with closing(ordered_map(translate, tasks, threads)) as translated:
            for frames, starts, start in translated:
                stretch = _Stretch(frames.block, n_frames)
                stretch.frames, stretch.share = frames, 1 / len(starts)
                stretch.ends_block = start == starts[-1]
                n_frames += stretch.size
                yield stretch
