"""Searching sequences with profiles."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack, cast

from tamis.core._isa import instruction_set
from tamis.core.errors import FormatError, InputError, TamisWarning
from tamis.core.sequences import SequenceBlock
from tamis.core.threads import ordered_map, thread_count
from tamis.engine.choice import choose_search
from tamis.engine.engine import Progress
from tamis.engine.hits import Hits
from tamis.engine.local import LocalMethod
from tamis.engine.options import SearchKeywords
from tamis.formats.profile_files import profile_files
from tamis.formats.profiles import read_profiles
from tamis.formats.sequences import Sequences, is_file, open_blocks, sequences_name
from tamis.formats.streams import Destination, Source, is_source, open_output, source_name
from tamis.plan7.profile import Profile

if TYPE_CHECKING:
    from tamis.engine.modes.histogram import Histogram
    from tamis.scale.running import SplitSearch

Profiles = Source | Profile | Iterable[Profile | Source]
"""Profiles, files of them, or folders of such files."""
Client = Any
"""A `distributed.Client` or its scheduler's address, to search on that Dask cluster."""
Folder = str | os.PathLike[str] | None
"""Where a search keeps its progress, so that the same call can go on after it was killed."""

_LEAST_BLOCK_BYTES = 1 << 14
_GREATEST_BLOCK_BYTES = 1 << 20
# With one profile, reading is much of the work, and is faster in blocks that stay in the cache.
_LONE_PROFILE_BLOCK_BYTES = 1 << 18


class Searcher:
    """A library of profiles, loaded once for any number of searches. Threads may share it."""

    def __init__(
        self, profiles: Profiles, *, threads: int | None = None, **options: Unpack[SearchKeywords]
    ) -> None:
        self.threads = thread_count(threads)
        instruction_set()  # so that a bad TAMIS_ISA is not blamed on a file
        if is_source(thresholds := options.get("thresholds")):
            from tamis.formats.threshold_table import read_thresholds

            options["thresholds"] = read_thresholds(thresholds)
        is_one = isinstance(profiles, Profile) or is_source(profiles)
        parts: list[Any] = [profiles] if is_one else list(cast(Iterable[Any], profiles))
        # Otherwise a HMMER2 file needs no local statistics: its cutoffs select its own mode.
        is_local = options.get("mode") in (None, "local") and not options.get("cutoff")
        self.profiles = library = _read_library(parts, self.threads, is_local)
        engine, self.options = choose_search(library, options)
        try:
            self._engine = engine(library, self.options)
        except InputError as error:
            if len(parts) != 1 or not is_source(parts[0]):
                raise
            raise FormatError(source_name(parts[0]), str(error)) from None

    def search(
        self,
        sequences: Sequences,
        *,
        format: str | None = None,
        block_bytes: int | None = None,
        progress: Progress | None = None,
        client: Client = None,
        resume: Folder = None,
    ) -> Hits:
        """Hits by profile, with E-values for the number of sequences, as hmmsearch gives them."""
        if client is not None or resume is not None:
            split = self._split(sequences, False, format, block_bytes, progress, client, resume)
            [hits] = split.batches()
            return hits
        with self._blocks(sequences, format, block_bytes) as blocks:
            return self._engine.search(blocks, sequences_name(sequences), self.threads, progress)

    def search_batches(
        self,
        sequences: Sequences,
        *,
        format: str | None = None,
        block_bytes: int | None = None,
        progress: Progress | None = None,
    ) -> Iterator[Hits]:
        """`search`, a block of sequences at a time, with P-values.

        E-values are NaN unless `Z` is given, and conditional ones unless `domZ` is. A threshold on
        an unknown E-value leaves a hit reported, but not included.
        """
        with self._blocks(sequences, format, block_bytes) as blocks:
            name = sequences_name(sequences)
            yield from self._engine.search_batches(blocks, name, self.threads, progress)

    def scan_batches(
        self,
        sequences: Sequences,
        *,
        format: str | None = None,
        block_bytes: int | None = None,
        progress: Progress | None = None,
        client: Client = None,
        resume: Folder = None,
    ) -> Iterator[Hits]:
        """`scan`, a block of sequences at a time, so that memory does not grow with the hits."""
        if client is not None or resume is not None:
            split = self._split(sequences, True, format, block_bytes, progress, client, resume)
            yield from split.batches()
            return
        with self._blocks(sequences, format, block_bytes) as blocks:
            yield from self._engine.scan(blocks, sequences_name(sequences), self.threads, progress)

    def scan(
        self,
        sequences: Sequences,
        *,
        format: str | None = None,
        block_bytes: int | None = None,
        progress: Progress | None = None,
        client: Client = None,
        resume: Folder = None,
    ) -> Hits:
        """Hits by sequence, with E-values for the number of profiles, as hmmscan gives them."""
        batches = self.scan_batches(
            sequences,
            format=format,
            block_bytes=block_bytes,
            progress=progress,
            client=client,
            resume=resume,
        )
        return self._engine.join_scan(batches)

    def histograms(self, sequences: Sequences, *, format: str | None = None) -> "list[Histogram]":
        """For each profile, the scores of all the sequences beside those that chance would give."""
        from tamis.engine.modes.histogram import score_histograms

        if self.options.long_targets or self._engine.alphabet is not self.profiles[0].alphabet:
            raise InputError("a histogram is of whole sequences, not of windows or reading frames")
        mode, multihit = self.options.mode, bool(self.options.multihit)
        with self._blocks(sequences, format, None) as blocks:
            return score_histograms(self.profiles, blocks, mode, multihit, self.threads)

    def write_shard(
        self,
        sequences: Sequences,
        destination: Destination,
        shard: tuple[int, int],
        *,
        by_sequence: bool = False,
        format: str | None = None,
        block_bytes: int | None = None,
        progress: Progress | None = None,
        client: Client = None,
        resume: Folder = None,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        """Search, or with `by_sequence` scan, shard I of N of a database, for `tamis.merge`.

        I counts from 1. `notes` are stored in the file's header as JSON.
        """
        split = self._split(sequences, by_sequence, format, block_bytes, progress, client, resume)
        with open_output(destination, inputs=[sequences]) as file:
            split.write_shard(file, shard, notes or {})

    def _split(self, sequences: Sequences, *settings: Any) -> "SplitSearch":
        from tamis.scale.running import SplitSearch

        return SplitSearch(self._engine, self.threads, sequences, *settings)

    def stage_seconds(self) -> dict[str, float]:
        """Time so far in each stage of a local protein search, summed over threads."""
        method = self._engine.method
        return method.stage_seconds() if isinstance(method, LocalMethod) else {}

    def __repr__(self) -> str:
        return f"<Searcher of {len(self.profiles)} profiles, on {self.threads} threads>"

    @contextmanager
    def _blocks(
        self, sequences: Sequences, format: str | None, block_bytes: int | None
    ) -> Iterator[Iterator[SequenceBlock]]:
        size = block_bytes or _block_bytes(sequences, self.threads, len(self.profiles))
        alphabet, whole = self._engine.alphabet, self._engine.whole_records
        with (
            open_blocks(sequences, alphabet, size, format=format, whole_records=whole) as readers,
            closing(ordered_map(lambda read: read(), readers, self.threads)) as blocks,
        ):
            yield _warning_if_empty(blocks, sequences)


def _read_library(parts: list[Any], threads: int, calibrated: bool) -> list[Profile]:
    for part in parts:
        if not isinstance(part, Profile) and not is_source(part):
            raise InputError(f"expected profiles or files of them, got {type(part).__name__}")
    parts = profile_files(parts)
    # Starting threads for each of thousands of small files would cost more than it saves.
    read = partial(read_profiles, threads=threads if len(parts) < 32 else 1, calibrated=calibrated)
    return [p for part in parts for p in ([part] if isinstance(part, Profile) else read(part))]


def _block_bytes(sequences: Sequences, threads: int, n_profiles: int) -> int:
    """Small enough that a small database keeps all threads busy, even with one profile."""
    greatest = _LONE_PROFILE_BLOCK_BYTES if n_profiles == 1 else _GREATEST_BLOCK_BYTES
    if threads == 1:
        return greatest
    n_bytes = 1 << 22
    if isinstance(sequences, str | os.PathLike):
        with suppress(OSError):
            n_bytes = os.stat(sequences).st_size or n_bytes
    return max(_LEAST_BLOCK_BYTES, min(n_bytes // (4 * threads), greatest))


def _warning_if_empty(
    blocks: Iterable[SequenceBlock], sequences: Sequences
) -> Iterator[SequenceBlock]:
    n_sequences = 0
    for block in blocks:
        n_sequences += len(block)
        yield block
    if not n_sequences and is_file(sequences):
        message = f"{sequences_name(sequences)}: the file is empty, so there are no targets"
        warnings.warn(message, TamisWarning, stacklevel=1)


def search(
    profiles: Profiles,
    sequences: Sequences,
    *,
    threads: int | None = None,
    client: Client = None,
    resume: Folder = None,
    **options: Unpack[SearchKeywords],
) -> Hits:
    """Search a sequence database with each profile. `SearchOptions` lists the options."""
    searcher = Searcher(profiles, threads=threads, **options)
    return searcher.search(sequences, client=client, resume=resume)


def scan(
    profiles: Profiles,
    sequences: Sequences,
    *,
    threads: int | None = None,
    client: Client = None,
    resume: Folder = None,
    **options: Unpack[SearchKeywords],
) -> Hits:
    """Search a profile library with each sequence. `SearchOptions` lists the options."""
    searcher = Searcher(profiles, threads=threads, **options)
    return searcher.scan(sequences, client=client, resume=resume)
