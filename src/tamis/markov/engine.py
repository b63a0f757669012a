"""A topology with a table of emissions: picks the lattice that gives the right answer soonest."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from math import inf, isnan
from typing import Literal, NamedTuple

import numpy as np

from tamis.core.errors import InputError
from tamis.markov._passes import Passes
from tamis.markov.names import Codes
from tamis.markov.parameters import Floats
from tamis.markov.topology import PIECE, Topology

GROUP_SYMBOLS = 1 << 18

TableKind = Literal["forward", "backward", "viterbi"]


class ImpossibleSequenceError(InputError):
    """The model gives this sequence probability zero, so it has no path and no posteriors."""


class Counts(NamedTuple):
    edges: Floats
    emissions: Floats
    """A row of states for each code."""
    log_likelihoods: Floats


class Engine:
    """Row c of `log_emissions` has, for each state, the log-probability of emitting code c.

    `offsets` holds what was taken out of each of a sequence's frames; scores get it back.
    """

    def __init__(
        self, topology: Topology, log_emissions: Floats, offsets: Floats | None = None
    ) -> None:
        self.topology, self.log_emissions, self.offsets = topology, log_emissions, offsets
        self.offset = 0.0 if offsets is None else float(offsets.sum())
        self.passes = Passes(topology.lattice, log_emissions)

    @classmethod
    def for_frames(cls, topology: Topology, frames: Floats) -> tuple["Engine", Codes]:
        """Frames are an emission table of their own, in which position t has code t."""
        emits = ~topology.is_silent
        if frames.shape[1] not in (len(emits), emits.sum()):
            columns = f"{frames.shape[1]} columns for {emits.sum()} emitting states"
            raise InputError(f"frames of log-likelihoods have {columns}")
        table = np.full((len(frames), len(emits)), -inf)
        table[:, emits] = frames[:, emits] if frames.shape[1] == len(emits) else frames
        tops = table.max(axis=1, keepdims=True)
        for frame in np.flatnonzero(~(tops < inf)):
            raise InputError(f"frame {frame + 1} holds {tops[frame, 0]}, not a log-likelihood")
        tops[tops == -inf] = 0
        table -= tops
        return cls(topology, table, tops), np.arange(len(frames), dtype=np.int32)

    @cached_property
    def general(self) -> "Engine":
        """The same on a `Graph`, which answers whatever `Dense` cannot."""
        engine = Engine(self.topology, self.log_emissions, self.offsets)
        engine.passes = Passes(self.topology.graph, self.log_emissions)
        return engine

    def log_likelihoods(self, sequences: list[Codes]) -> Floats:
        totals = self.passes.log_likelihoods(sequences) + self.offset
        if len(open_ := np.flatnonzero(np.isnan(totals))):
            totals[open_] = self.general.log_likelihoods([sequences[index] for index in open_])
        return totals

    def log_likelihood(self, codes: Codes) -> float:
        total = self.passes.log_likelihood(codes)
        return (self.general.passes.log_likelihood(codes) if isnan(total) else total) + self.offset

    def best_path(self, codes: Codes, beam: float = inf) -> tuple[Codes, float]:
        """If the score is -inf, the path means nothing; likewise in `best_paths`."""
        if beam < inf:
            return self.best_paths([codes], beam)[0]
        path, score = (self if len(codes) else self.general).passes.best_path(codes)
        return path, score + self.offset

    def best_paths(self, sequences: list[Codes], beam: float = inf) -> list[tuple[Codes, float]]:
        paths, scores = (self if beam == inf else self.general).passes.best_paths(sequences, beam)
        bounds = pairwise(accumulate(map(len, sequences), initial=0))
        return [
            (paths[start:stop], score) if stop > start else self.best_path(paths[:0])
            for (start, stop), score in zip(bounds, (scores + self.offset).tolist(), strict=True)
        ]

    def posteriors(self, codes: Codes) -> Floats:
        table, total = self.passes.posteriors(codes)
        if total == -inf:
            raise self.impossible(codes)
        return self.general.posteriors(codes) if isnan(total) else table

    def posterior_path(self, codes: Codes) -> Codes:
        path, total = self.passes.posterior_path(codes)
        if total == -inf:
            raise self.impossible(codes)
        return self.general.posterior_path(codes) if isnan(total) else path

    def expected_counts(self, sequences: list[Codes]) -> Counts:
        edges, emissions, totals = self.passes.expected_counts(sequences)
        totals += self.offset
        if len(open_ := np.flatnonzero(np.isnan(totals))):
            rest = self.general.expected_counts([sequences[index] for index in open_])
            edges, emissions = edges + rest.edges, emissions + rest.emissions
            totals[open_] = rest.log_likelihoods
        return Counts(edges, emissions, totals)

    def joint(self, codes: Codes, full_path: Codes) -> float:
        path = self.topology.without_silent_states(full_path)
        if len(path) != len(codes):
            raise InputError(f"a path of {len(path)} emitting states for {len(codes)} symbols")
        counts, fault = self.topology.count_edges([full_path])
        total = -inf if fault else self.offset + counts @ np.log(self.topology.probabilities)
        for at in range(0, len(path), PIECE):
            total += self.log_emissions[codes[at : at + PIECE], path[at : at + PIECE]].sum()
        return float(total)

    def table(self, kind: TableKind, codes: Codes) -> Floats:
        """Logarithms by position and state."""
        table = self.rows(kind, codes)[1:, : self.topology.n_states].copy()
        if self.offsets is not None:
            before = self.offsets.cumsum(axis=0)
            table += before[-1:] - before if kind == "backward" else before
        return table

    def rows(self, kind: TableKind, codes: Codes) -> Floats:
        """A whole table of logarithms as `Graph` lays it out, without the offsets."""
        graph, codes = self.topology.graph, codes.astype(np.int32)
        if kind == "viterbi":
            return graph.viterbi_rows(self.general.passes.maxima(), codes)
        fill = graph.forward_rows if kind == "forward" else graph.backward_rows
        return fill(self.general.passes.sums(), codes)

    def impossible(self, codes: Codes, beam: float = inf) -> InputError:
        """The error for a sequence with no path, saying where the last path ends."""
        if beam < inf and self.best_path(codes)[1] > -inf:
            return InputError(f"a beam of {beam:g} prunes every path that emits the sequence")
        n_possible = self.passes.n_possible(codes)
        cause = (
            f"no path emits position {n_possible + 1}"
            if n_possible < len(codes)
            else "no path that emits it reaches the end state"
        )
        return ImpossibleSequenceError(f"the sequence is impossible under this model: {cause}")

    def groups(self, sequences: list[Codes]) -> Iterator[list[Codes]]:
        """Consecutive shares of work for threads, the same for any number of them."""
        size = max(GROUP_SYMBOLS, 8 * len(self.log_emissions))
        lengths = np.fromiter(map(len, sequences), np.intp, len(sequences))
        cuts = np.flatnonzero(np.diff((lengths.cumsum() - lengths) // size)) + 1
        return (sequences[start:stop] for start, stop in pairwise([0, *cuts, len(sequences)]))
