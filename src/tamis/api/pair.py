"""All the pairs of one or two sequence files, streamed with their names."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from tamis.core.alphabet import guess_alphabet
from tamis.core.errors import InputError
from tamis.formats.pairs import NamedAlignment
from tamis.formats.sequences import is_file
from tamis.formats.streams import source_name
from tamis.formats.token_rows import read_token_rows
from tamis.pairwise.alignment import PairAlignment
from tamis.pairwise.batch import Task, align_all, all_tasks, score_rows
from tamis.pairwise.inputs import Collection, SequenceFile, pack, scoring_for

PROTEIN_DEFAULTS = "BLOSUM62", 11, 1
NUCLEOTIDE_DEFAULTS = "NUC.4.4", 16, 4
TOKEN_DEFAULTS = (2, -1), 3, 1
_LETTERS_TO_GUESS_FROM = 100_000


class Comparison:
    """Each sequence of `a` with each of `b` or, without `b`, with each that follows it.

    A matrix or gap cost that is `None` gets the default for the kind of sequences.
    """

    def __init__(
        self,
        a: str,
        b: str | None,
        *,
        tokens: bool,
        mode: str,
        matrix: Any,
        gap_open: float | None,
        gap_extend: float | None,
        min_score: float | None,
        threads: int | None,
    ) -> None:
        self._min_score, self._threads = min_score, threads
        self._query_names, self._queries = _read(a, tokens, "A")
        self._target_names, self._targets = (
            (self._query_names, self._queries) if b is None else _read(b, tokens, "B")
        )
        if b is None and len(self._queries) == 1:
            raise InputError(f"{source_name(a)} holds one sequence: give a second file")
        usual_matrix, usual_open, usual_extend = _defaults(self._queries, self._targets)
        matrix = usual_matrix if matrix is None else matrix
        gap_open = usual_open if gap_open is None else gap_open
        gap_extend = min(usual_extend, gap_open) if gap_extend is None else gap_extend
        self._scoring = scoring_for(
            matrix, mode, gap_open, gap_extend, self._queries, self._targets
        )
        self._packed_queries = pack(self._queries, self._scoring, f"{a}: sequence")
        self._packed_targets = (
            None if b is None else pack(self._targets, self._scoring, f"{b}: sequence")
        )

    def scores(self) -> Iterator[tuple[str, list[str], list[float]]]:
        """Each query's name, its targets' names, and their scores."""
        for (query, targets), scores in self._good_enough():
            names = [self._target_names[k] for k in targets.tolist()]
            yield self._query_names[query], names, scores.tolist()

    def alignments(self) -> Iterator[NamedAlignment]:
        queries, targets = self._packed_queries, self._packed_targets
        if self._min_score is None:
            tasks = all_tasks(queries, targets)
        else:
            tasks = (task for task, _ in self._good_enough())
        for i, j, path in align_all(
            self._scoring, queries, targets or queries, tasks, self._threads
        ):
            pair = PairAlignment(self._queries[i], self._targets[j], *path)
            yield self._query_names[i], self._target_names[j], pair

    def _good_enough(self) -> Iterator[tuple[Task, NDArray[Any]]]:
        rows = score_rows(self._scoring, self._packed_queries, self._packed_targets, self._threads)
        for task, scores in rows:
            kept = slice(None) if self._min_score is None else scores >= self._min_score
            yield Task(task.query, task.targets[kept]), scores[kept]


def _read(source: str, tokens: bool, literal_name: str) -> tuple[list[str], Collection]:
    sequences: Collection
    if tokens:
        rows = read_token_rows(source)
        names, sequences = [name for name, _ in rows], [words for _, words in rows]
    else:
        sequences = SequenceFile(source)
        names = sequences.names if is_file(source) else [literal_name]
    if not names:
        raise InputError(f"{source_name(source)} holds no sequences")
    return names, sequences


def _defaults(queries: Collection, targets: Collection) -> tuple[Any, float, float]:
    if not (isinstance(queries, SequenceFile) and isinstance(targets, SequenceFile)):
        return TOKEN_DEFAULTS
    samples = (side.letters[:_LETTERS_TO_GUESS_FROM] for side in (queries, targets))
    nucleic = all(guess_alphabet(sample).is_nucleic for sample in samples if sample)
    return NUCLEOTIDE_DEFAULTS if nucleic else PROTEIN_DEFAULTS
