"""Searching sequences with sequences, once or in rounds."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Unpack, cast

from tamis.api.search import Searcher
from tamis.core.alphabet import AMINO, Alphabet, get_alphabet, guess_alphabet
from tamis.core.errors import FormatError, InputError, TamisWarning
from tamis.core.sequences import Record, in_batches
from tamis.core.threads import ordered_map, thread_count
from tamis.engine import regroup
from tamis.engine.choice import choose_search
from tamis.engine.engine import Progress
from tamis.engine.hits import Hits
from tamis.engine.options import SearchKeywords
from tamis.engine.rounds import IteratedHits, Round, iterate
from tamis.formats.sequences import Sequences, is_file, read_sequences, sequences_name
from tamis.formats.spool import rereadable
from tamis.formats.streams import Source, is_source
from tamis.plan7.options import BuildOptions
from tamis.plan7.profile import Profile
from tamis.plan7.single import sequence_profile

if TYPE_CHECKING:
    from tamis.pairwise.matrices import SubstitutionMatrix

BATCH_RESIDUES = 200_000
"""Queries of about this total length share a pass. Their profiles take 40 MB."""
_ROUND_INCLUSION_EVALUE = 0.001
# Shorter or plainer runs of ACGT are likelier to be peptides.
_LEAST_NUCLEOTIDES, _LEAST_KINDS_OF_BASE = 20, 3


class SimilarSearch:
    """A stream of queries, to be run once against a database, a batch at a time."""

    def __init__(
        self,
        queries: Sequences,
        *,
        rounds: int | None = None,
        build: BuildOptions | None = None,
        alphabet: str | Alphabet | None = None,
        format: str | None = None,
        threads: int | None = None,
        **keywords: Unpack[SearchKeywords],
    ) -> None:
        self._rounds, self._threads = rounds, thread_count(threads)
        self._source = sequences_name(queries) if is_file(queries) else "queries"
        self._build = build or BuildOptions()
        if keywords.get("seed") is not None:
            self._build = replace(self._build, seed=keywords["seed"])
        if rounds is not None:
            if rounds < 1:
                raise InputError(f"rounds must be at least 1, got {rounds}")
            if keywords.get("thresholds") is not None:
                raise InputError("thresholds by query cannot hold for the profiles of later rounds")
            for name in ("incE", "incdomE"):
                if keywords.get(name) is None:
                    keywords[name] = _ROUND_INCLUSION_EVALUE
            keywords["alignments"] = True
        if is_source(thresholds := keywords.get("thresholds")):
            from tamis.formats.threshold_table import read_thresholds

            keywords["thresholds"] = read_thresholds(thresholds)  # once, for all batches
        self._keywords = keywords

        records = with_residues(read_sequences(queries, format), self._source)
        batches = in_batches(records, BATCH_RESIDUES)
        if not (ahead := list(islice(batches, 2))):
            raise FormatError(self._source, "no query sequences")
        self._is_one_batch = len(ahead) == 1
        self.alphabet = get_alphabet(alphabet) if alphabet else _guessed_alphabet(ahead[0])
        if rounds is not None and self.alphabet.is_nucleic:
            raise InputError(f"rounds are for proteins, but the queries are {self.alphabet.name}")
        prepared = map(self._with_profiles, chain(ahead, batches))
        first = next(prepared)
        self._batches = chain([first], prepared)
        self.options = choose_search(first[1], keywords)[1]

    def _with_profiles(self, queries: list[Record]) -> tuple[list[Record], list[Profile]]:
        return queries, query_profiles(
            queries, self._source, self.alphabet, self._build, self._threads
        )

    def batches(
        self,
        sequences: Sequences,
        *,
        format: str | None = None,
        block_bytes: int | None = None,
        progress: Progress | None = None,
        on_round: Callable[[list[Round]], object] | None = None,
    ) -> Iterator[Hits]:
        """The hits of each batch. `on_round` is shown each round as soon as it ends."""
        is_one_pass = self._is_one_batch and self._rounds in (None, 1)
        with _passes(sequences, is_one_pass) as next_pass:

            def search(profiles: Sequence[Profile]) -> Hits:
                return Searcher(profiles, threads=self._threads, **self._keywords).search(
                    next_pass(), format=format, block_bytes=block_bytes, progress=progress
                )

            for queries, profiles in self._batches:
                if (rounds := self._rounds) is None:
                    yield search(profiles)
                else:
                    build, threads = self._build, self._threads
                    yield iterate(queries, profiles, search, build, rounds, threads, on_round)


def similar(
    queries: Sequences,
    sequences: Sequences,
    *,
    rounds: int | None = None,
    matrix: "Source | SubstitutionMatrix | None" = None,
    popen: float | None = None,
    pextend: float | None = None,
    build: BuildOptions | None = None,
    alphabet: str | Alphabet | None = None,
    threads: int | None = None,
    **options: Unpack[SearchKeywords],
) -> Hits:
    """Search a database with each query sequence, as phmmer does, or nhmmer for nucleotides.

    With `rounds`, search up to that many times as jackhmmer does, and give `IteratedHits`.
    `matrix` (a name or a file), `popen` and `pextend` make a query's profile, and `build` holds the
    other choices for it and for those of later rounds. `SearchOptions` lists the further options.
    """
    build = build or BuildOptions()
    build = replace(
        build,
        matrix=build.matrix if matrix is None else _read_if_file(matrix),
        popen=build.popen if popen is None else popen,
        pextend=build.pextend if pextend is None else pextend,
    )
    search = SimilarSearch(
        queries, rounds=rounds, build=build, alphabet=alphabet, threads=threads, **options
    )
    return joined(list(search.batches(sequences)))


def _read_if_file(matrix: "Source | SubstitutionMatrix") -> "str | SubstitutionMatrix":
    if is_source(matrix) and (not isinstance(matrix, str) or os.path.isfile(matrix)):
        from tamis.formats.matrix import read_matrix  # imports NumPy

        return read_matrix(matrix)
    return cast("str | SubstitutionMatrix", matrix)


def joined(batches: list[Hits]) -> Hits:
    if len(batches) == 1:
        return batches[0]
    if not isinstance(batches[0], IteratedHits):
        return regroup.join(batches)
    iterated = cast(list[IteratedHits], batches)
    return IteratedHits.of([last for batch in iterated for last in batch.last_rounds])


def query_profiles(
    queries: Iterable[Record],
    source: str,
    alphabet: Alphabet,
    options: BuildOptions,
    threads: int | None,
) -> list[Profile]:
    try:
        return list(ordered_map(lambda q: sequence_profile(q, alphabet, options), queries, threads))
    except InputError as error:
        raise FormatError(source, str(error)) from None


def with_residues(queries: Iterable[Record], source: str) -> Iterator[Record]:
    """A stop is no residue: its node matches nothing."""
    for query in queries:
        if query.sequence.strip("*"):
            yield query
        else:
            message = f"{source}: query {query.name} has no residues, and is left out"
            warnings.warn(message, TamisWarning, stacklevel=1)


def _guessed_alphabet(queries: list[Record]) -> Alphabet:
    letters = "".join(query.sequence for query in queries).upper().encode()
    n_kinds = sum(base in letters for base in b"ACGTU")
    is_telling = len(letters) >= _LEAST_NUCLEOTIDES and n_kinds >= _LEAST_KINDS_OF_BASE
    return guess_alphabet(letters) if is_telling else AMINO


@contextmanager
def _passes(sequences: Sequences, is_one_pass: bool) -> Iterator[Callable[[], Sequences]]:
    """Give a function that returns the sequences from their start."""
    if is_one_pass:
        yield lambda: sequences
    elif is_file(sequences):
        with rereadable(cast(Source, sequences)) as rewound:
            yield rewound
    else:
        kept = list(sequences) if isinstance(sequences, Iterator) else sequences
        yield lambda: kept
