"""The one engine under all search commands: a prepared library, run over blocks of sequences."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from math import nan

from tamis.core.errors import InputError
from tamis.core.sequences import SequenceBlock
from tamis.core.text import to_text
from tamis.engine import schedule
from tamis.engine._library import Targets
from tamis.engine.hits import Hits, Query, passing_counts
from tamis.engine.local import LocalMethod
from tamis.engine.options import SearchOptions
from tamis.engine.spool import Spool
from tamis.engine.targets import number_blocks
from tamis.engine.thresholds import make_rule
from tamis.plan7.profile import Profile

Progress = Callable[[float], object]
"""Is told of each further number of sequences searched, which may be a fraction."""


class Engine:
    """Holds no state of any one search, so threads may share it."""

    whole_records = True
    """If not, blocks may end within a sequence."""

    def __init__(self, profiles: Sequence[Profile], options: SearchOptions) -> None:
        _check_library(profiles, options)
        self.profiles, self.options = profiles, options
        self.alphabet = profiles[0].alphabet
        self.rule = make_rule(profiles, options)
        self.method = self._make_method()

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.profiles, self.options)

    def _make_method(self) -> schedule.Method:
        if self.options.mode == "local" and self.options.multihit:
            return LocalMethod(self.profiles, self.options)
        from tamis.engine.modes.method import SingleHitLocalMethod, ViterbiMethod

        if self.options.mode == "local":
            return SingleHitLocalMethod(self.profiles, self.options)
        return ViterbiMethod(self.profiles, self.options, self.rule)

    def search(
        self,
        blocks: Iterable[SequenceBlock],
        source: str,
        threads: int | None,
        progress: Progress | None = None,
    ) -> Hits:
        """Report by profile. Thresholds wait for the end, when Z is known."""
        counts = array("q", [0]) * (schedule.N_STAGES * len(self.profiles))
        records = Spool()
        n_sequences = n_residues = 0
        for piece in self.pieces(blocks, source, counts, threads, progress):
            n_sequences = piece.targets.first + piece.targets.size
            n_residues += piece.ends_block * piece.targets.block.n_residues
            space_so_far = self.options.search_space(n_sequences, n_residues)
            records += self.rule.reportable(piece.records, space_so_far)
        return self.rank(records, False, n_sequences, n_residues, self.profile_queries(counts))

    def profile_queries(self, counts: "array[int]") -> list[Query]:
        return [
            Query(
                n, p.name, p.accession or "", p.description or "", len(p), passing_counts(counts, n)
            )
            for n, p in enumerate(self.profiles)
        ]

    def search_batches(
        self,
        blocks: Iterable[SequenceBlock],
        source: str,
        threads: int | None,
        progress: Progress | None = None,
    ) -> Iterator[Hits]:
        """Report by profile within each block, with no E-value that would wait for the end."""
        counts = array("q", [0]) * (schedule.N_STAGES * len(self.profiles))
        queries = self.profile_queries(counts)
        records = Spool()
        for piece in self.pieces(blocks, source, counts, threads, progress):
            records += piece.records
            if piece.ends_block:
                sizes = piece.targets.size, piece.targets.block.n_residues
                yield self.rank(records, False, *sizes, queries, streamed=True)
                records = Spool()

    def scan(
        self,
        blocks: Iterable[SequenceBlock],
        source: str,
        threads: int | None,
        progress: Progress | None = None,
    ) -> Iterator[Hits]:
        """Report by sequence. Z is the number of profiles, so each block's hits are final."""
        records = Spool()
        for piece in self.pieces(blocks, source, None, threads, progress):
            records += piece.records
            if piece.ends_block:
                targets = piece.targets
                queries = SequenceQueries(targets, piece.counts)
                yield self.rank(records, True, targets.size, targets.block.n_residues, queries)
                records = Spool()

    def join_scan(self, batches: Iterable[Hits]) -> Hits:
        """A scan's batches as one. Its queries are the sequences that have hits."""
        records = Spool()
        queries: list[Query] = []
        n_sequences = n_residues = 0
        for batch in batches:
            records += batch.records
            queries += batch.queries_with_hits()
            n_sequences += batch.n_sequences
            n_residues += batch.n_residues
        return self.rank(records, True, n_sequences, n_residues, queries)

    def rank(
        self,
        records: Spool,
        by_sequence: bool,
        n_sequences: int,
        n_residues: int,
        queries: Sequence[Query],
        *,
        streamed: bool = False,
    ) -> Hits:
        hits = Hits(
            self.profiles,
            self.options,
            by_sequence,
            bytearray(),
            array("q"),
            n_sequences,
            n_residues,
            queries,
            streamed,
        )
        domZ = hits.Z if self.options.long_targets else self.options.domZ or 0
        if self.options.mode == "hmmer2":  # it has no conditional E-values
            domZ = domZ or hits.Z
        if streamed:
            domZ = domZ or nan
        hits.records, hits.offsets = records.ranked(self.rule, by_sequence, hits.Z, domZ)
        return hits

    def pieces(
        self,
        blocks: Iterable[SequenceBlock],
        source: str,
        counts: "array[int] | None",
        threads: int | None,
        progress: Progress | None,
    ) -> Iterator[schedule.Piece]:
        numbered = number_blocks(blocks, source, self.method.max_length)
        with closing(schedule.run(self.method, numbered, counts, threads)) as pieces:
            for piece in pieces:
                if progress:
                    progress(piece.share * piece.targets.size)
                yield piece


def _check_library(profiles: Sequence[Profile], options: SearchOptions) -> None:
    if not profiles:
        raise InputError("there are no profiles to search with")
    first = profiles[0].alphabet
    for number, profile in enumerate(profiles, 1):
        if profile.alphabet.size != first.size:
            raise InputError(
                f"profile {number} ({profile.name}) is {profile.alphabet.name}, "
                f"but profile 1 is {first.name}"
            )
        if options.mode == "local" and not profile.calibration:
            raise InputError(
                f"profile {number} ({profile.name}) has no STATS lines, which filters and E-values "
                "need; tamis calibrate adds them"
            )


class SequenceQueries(Sequence[Query]):
    """A block's sequences as queries, made only if a report asks for them."""

    def __init__(self, targets: Targets, counts: "array[int]") -> None:
        self._first, self._counts = targets.first, counts
        block = targets.block
        self._block = SequenceBlock(None, b"", block.offsets, block.labels, block.label_offsets)

    def __len__(self) -> int:
        return len(self._block)

    def __getitem__(self, index: int) -> Query:  # type: ignore[override]
        name, accession, description = to_text(self._block.label(index)).split("\n")
        length = self._block.offsets[index + 1] - self._block.offsets[index]
        passed = passing_counts(self._counts, index)
        return Query(self._first + index, name, accession, description, length, passed)
