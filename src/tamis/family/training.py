"""Profile HMMs from alignments and from unaligned sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tamis.core.threads import ordered_map
from tamis.family import paths
from tamis.family.aligning import GapCosts, align_family
from tamis.family.emissions import Floats, Pseudocounts, SparseTable
from tamis.family.parameters import Counts, Parameters
from tamis.family.scoring import Lattice, best_path
from tamis.family.tokens import Codes, Vocabulary
from tamis.pairwise.matrices import SubstitutionMatrix

MAX_TREE_SEQUENCES = 200
MAX_SURGERIES = 4
_SEED_WEIGHT = 3
_TOLERANCE = 1e-4
"""Baum–Welch stops when an iteration changes the log-likelihood by less than this per token."""
_TABLES_PER_MERGE = 64


@dataclass(frozen=True)
class Trainer:
    """What stays the same while a model is estimated again and again."""

    vocabulary: Vocabulary
    pseudocounts: Pseudocounts
    background: Floats
    threads: int | None = 1

    def estimate(self, counts: Counts) -> Parameters:
        return Parameters.estimate(counts, self.vocabulary, self.pseudocounts, self.background)

    def from_alignment(
        self, cells: Codes, rule: paths.ColumnRule = "gaps", max_gap_share: float = 0.5
    ) -> tuple[Parameters, NDArray[np.bool_]]:
        is_match = paths.choose_columns(
            cells, rule, max_gap_share, self.vocabulary, self.pseudocounts, self.background
        )
        return self.estimate(paths.count_alignment(cells, is_match)), is_match

    def by_spanning_tree(
        self,
        sequences: Sequence[Codes],
        matrix: SubstitutionMatrix | None,
        gaps: GapCosts,
        max_aligned: int = MAX_TREE_SEQUENCES,
    ) -> Codes:
        """An alignment. Past `max_aligned`, a sample's model aligns the sequences instead."""
        if len(sequences) > max_aligned:
            candidates = list(filter(len, sequences))
            places = np.unique(np.linspace(0, len(candidates) - 1, max_aligned).astype(int))
            sample = self.by_spanning_tree([candidates[at] for at in places], matrix, gaps)
            return self.align(self.from_alignment(sample)[0], sequences)[0]
        return align_family(sequences, self.vocabulary.spellings, matrix, gaps, self.threads)

    def seed(self, sequences: Sequence[Codes]) -> Parameters:
        """A first guess: the sequence of median length, with room for anything else."""
        by_length = sorted(filter(len, sequences), key=len)
        cells = np.tile(by_length[len(by_length) // 2], (_SEED_WEIGHT, 1))
        counts = paths.count_alignment(cells, np.ones(cells.shape[1], bool))
        loose = Pseudocounts.of("background", self.background)
        return Parameters.estimate(counts, self.vocabulary, loose, self.background)

    def baum_welch(
        self, model: Parameters, sequences: Sequence[Codes], iterations: int
    ) -> tuple[Parameters, list[float]]:
        """The trained model, and the log-likelihood before each iteration."""
        history: list[float] = []
        tolerance = _TOLERANCE * sum(map(len, sequences))
        while len(history) < iterations:
            log_likelihood, counts = self._expect(model, sequences)
            model = self.estimate(counts)
            history.append(log_likelihood)
            if len(history) > 1 and abs(history[-1] - history[-2]) <= tolerance:
                break
        return model, history

    def with_surgery(
        self, model: Parameters, sequences: Sequence[Codes], iterations: int
    ) -> tuple[Parameters, list[float]]:
        """Train, drop the nodes that most paths skip, add nodes where most insert, and repeat."""
        model, history = self.baum_welch(model, sequences, iterations)
        for _ in range(MAX_SURGERIES):
            cells, was_match = self.align(model, sequences)
            rebuilt, is_match = self.from_alignment(cells)
            if np.array_equal(is_match, was_match):
                break
            model, more = self.baum_welch(rebuilt, sequences, iterations)
            history += more
        return model, history

    def align(
        self, model: Parameters, sequences: Sequence[Codes]
    ) -> tuple[Codes, NDArray[np.bool_]]:
        return paths.lay_out(sequences, best_paths(model, sequences, self.threads), model.n_nodes)

    def _expect(self, model: Parameters, sequences: Sequence[Codes]) -> tuple[float, Counts]:
        def expect(codes: Codes) -> tuple[float, Counts]:
            log_odds, counts = Lattice(model, codes, "global").expected_counts()
            return log_odds + model.log_prior[codes].sum(), counts

        total, transitions, tables = 0.0, np.zeros_like(model.transitions), []
        for log_likelihood, counts in ordered_map(expect, sequences, self.threads):
            total += float(log_likelihood)
            transitions += counts.transitions
            tables.append(counts.emissions)
            if len(tables) == _TABLES_PER_MERGE:
                tables = [SparseTable.joined(tables)]
        return total, Counts(transitions, SparseTable.joined(tables))


def best_paths(model: Parameters, sequences: Sequence[Codes], threads: int | None) -> list[Codes]:
    return list(ordered_map(lambda codes: best_path(model, codes, "global")[1], sequences, threads))
