"""Profiles with no gaps: a distribution of tokens for each column."""

import heapq
import math
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

import numpy as np

from tamis.core.alignment import GAP_TOKEN
from tamis.core.errors import InputError
from tamis.family.emissions import (
    BackgroundLike,
    Emissions,
    Floats,
    Pseudocounts,
    PseudocountsLike,
    SparseTable,
    background_of,
)
from tamis.family.text_table import as_text, text_table
from tamis.family.tokens import AlphabetLike, Codes, as_token_alignment, recode

MAX_TIES = 1000


class GaplessProfile:
    """A position-specific scoring model, from sequences of one length. Logs are natural.

    `pseudocounts` is 0 for the unadjusted profile, another number to add to every count,
    `"add-one"` or `"background"`.
    """

    def __init__(
        self,
        sequences: Any,
        *,
        pseudocounts: PseudocountsLike = 0,
        alphabet: AlphabetLike = None,
        background: BackgroundLike = None,
    ) -> None:
        vocabulary, codes = recode(as_token_alignment(sequences), alphabet)
        if (codes == GAP_TOKEN).any():
            raise InputError("a gapless profile cannot take gaps: use ProfileHMM.from_alignment")
        self.tokens = vocabulary.tokens
        self.background = background_of(background, vocabulary, codes.ravel())
        self._columns = np.arange(codes.shape[1])
        counts = SparseTable.summed(np.tile(self._columns, len(codes)), codes.ravel())
        added = Pseudocounts.of(pseudocounts, self.background)
        self._emissions = Emissions.estimate(vocabulary, counts, len(self), added)
        self._log_background = np.log(vocabulary.extend(self.background, added.prior.min()))

    @classmethod
    def from_sequences(cls, sequences: Any, **options: Any) -> "GaplessProfile":
        return cls(sequences, **options)

    from_alignment = from_sequences

    def __len__(self) -> int:
        return len(self._columns)

    @property
    def probabilities(self) -> Floats:
        """Columns × tokens."""
        return self._emissions.dense(self._columns)

    def probability(self, sequence: Any) -> float:
        return float(self._column_probabilities(self._encode(sequence)).prod())

    def log_likelihood(self, sequence: Any) -> float:
        with np.errstate(divide="ignore"):
            return float(np.log(self._column_probabilities(self._encode(sequence))).sum())

    def log_odds(self, sequence: Any) -> float:
        return float(self._scan(self._encode(sequence), log_odds=True)[0])

    def scan(self, sequence: Any, *, log_odds: bool = True) -> Floats:
        """The log-odds, or else the log-likelihood, of the window that starts at each position."""
        return self._scan(self._emissions.vocabulary.encode(sequence), log_odds)

    def most_probable(self, n: int | None = None) -> list[Any]:
        """The n most probable sequences, best first; by default all that tie for first place.

        They are strings if the tokens are letters, and lists otherwise.
        """
        depth = MAX_TIES + 1 if n is None else max(n, 0)
        ranked = self._ranked(depth)
        if n is None:
            ranked = takewhile(lambda item: item[0] < 1e-12, ranked)
        found = [codes for _, codes in islice(ranked, depth)]
        if n is None and len(found) > MAX_TIES:
            raise InputError(f"more than {MAX_TIES} sequences tie: say how many are wanted")
        return list(map(self._emissions.vocabulary.present, found))

    def table(self, *, fractions: bool = False) -> str:
        """A row for each token and a column for each position."""
        rows = (
            (token, [as_text(p, fractions=fractions) for p in row])
            for token, row in zip(self.tokens, self.probabilities.T.tolist(), strict=True)
        )
        return text_table(self._columns + 1, rows)

    def __repr__(self) -> str:
        return f"<GaplessProfile of {len(self)} columns over {len(self.tokens)} tokens>"

    def __str__(self) -> str:
        return self.table()

    def _encode(self, sequence: Any) -> Codes:
        codes = self._emissions.vocabulary.encode(sequence)
        if len(codes) != len(self):
            raise InputError(
                f"the profile has {len(self)} columns and the sequence {len(codes)} tokens; "
                "scan() slides it along a longer one"
            )
        return codes

    def _column_probabilities(self, codes: Codes) -> Floats:
        return self._emissions.probabilities(self._columns, codes)

    def _scan(self, codes: Codes, log_odds: bool) -> Floats:
        scores = np.zeros(max(len(codes) - len(self) + 1, 0))
        distinct, positions = np.unique(codes, return_inverse=True)
        for column in range(len(self)):
            with np.errstate(divide="ignore"):
                logs = np.log(self._emissions.probabilities(column, distinct))
            if log_odds:
                logs -= self._log_background[distinct]
            scores += logs[positions[column : column + len(scores)]]
        return scores

    def _ranked(self, depth: int) -> Iterator[tuple[float, list[int]]]:
        """Possible sequences by their loss in log-likelihood, on each column's best tokens."""
        choices, losses = [], []
        for column in range(len(self)):
            [row] = self._emissions.dense([column])
            best = [code for code in np.argsort(-row, kind="stable")[:depth] if row[code] > 0]
            choices.append(best)
            losses.append([math.log(row[best[0]] / row[code]) for code in best])
        # An entry lists its (column, rank) pairs off rank 0. Changing only from the last of them
        # onward reaches each sequence once.
        heap: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())]
        while heap:
            loss, changes = heapq.heappop(heap)
            ranks = dict(changes)
            yield loss, [codes[ranks.get(column, 0)] for column, codes in enumerate(choices)]
            for column in range(changes[-1][0] if changes else 0, len(self)):
                rank = ranks.get(column, 0)
                if rank + 1 < len(choices[column]):
                    step = losses[column][rank + 1] - losses[column][rank]
                    heapq.heappush(heap, (loss + step, (*(ranks | {column: rank + 1}).items(),)))
