"""Estimating an HMM's parameters: from known paths, by Viterbi training and by Baum–Welch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tamis.core.errors import InputError
from tamis.core.threads import ordered_map
from tamis.markov.engine import Engine
from tamis.markov.inputs import each_sequence, enclosed, in_sequence
from tamis.markov.names import Codes, Names
from tamis.markov.parameters import (
    Floats,
    Indices,
    Mask,
    Seed,
    logarithm,
    require_at_least,
    sums_by,
)
from tamis.markov.topology import PIECE, Topology

PARTS = ("start", "transitions", "emissions")
METHODS = ("baum-welch", "viterbi")
MAX_ITERATIONS = 500
TOLERANCE = 1e-4
# Expectation-maximisation drives unused parameters towards zero, but must not strand them among
# the subnormal numbers, which the vector kernels cannot vouch for.
_NEGLIGIBLE = 1e-300

Frozen = str | Iterable[str] | Mapping[str, Any]
Pseudocount = float | Mapping[str, float]


class Parameters(NamedTuple):
    topology: Topology
    emissions: Floats
    """States by symbols; no columns in a model that takes only frames."""

    def engine(self, symbols: Names) -> Engine:
        """Any code after the symbols' is for missing ones, which are emitted for certain."""
        table = np.vstack([self.emissions.T, ~self.topology.is_silent])
        return Engine(self.topology, logarithm(table[: symbols.n_codes]))


class Data(NamedTuple):
    """Sequences that are all vectors of codes or all frames."""

    labels: Sequence[Any]
    sequences: list[Any]
    are_frames: bool
    symbols: Names

    @classmethod
    def of(cls, given: Any, symbols: Names) -> "Data":
        if type(given) is list and symbols.are_codes(given):
            return cls(range(1, len(given) + 1), given, False, symbols)
        labelled = list(each_sequence(given))
        labels, sequences = (
            [label for label, _ in labelled],
            symbols.encode_all(labelled, or_frames=True),
        )
        ranks = {sequence.ndim for sequence in sequences}
        if len(ranks) > 1:
            raise InputError("sequences of symbols and of frames cannot be mixed")
        return cls(labels, sequences, 2 in ranks, symbols)

    def jobs(self, engine: Engine) -> Iterable[tuple[Engine, list[Codes]]]:
        if self.are_frames:
            pairs = (Engine.for_frames(engine.topology, frames) for frames in self.sequences)
            return ((own, [codes]) for own, codes in pairs)
        return ((engine, group) for group in engine.groups(self.sequences))

    def impossible(self, engine: Engine, index: int, beam: float = np.inf) -> InputError:
        codes = self.sequences[index]
        if self.are_frames:
            engine, codes = Engine.for_frames(engine.topology, codes)
        error = engine.impossible(codes, beam)
        return type(error)(in_sequence(self.labels[index], error))


class Tally(NamedTuple):
    edges: Floats
    emissions: Floats | None
    log_probability: float


class Estimator:
    """Turns counts into parameters. Entries that are zero or frozen keep their values."""

    def __init__(self, pseudocount: Pseudocount, frozen: Frozen, states: Names) -> None:
        if not isinstance(pseudocount, Mapping):
            pseudocount = dict.fromkeys(PARTS, pseudocount)
        if not isinstance(frozen, Mapping):
            frozen = dict.fromkeys([frozen] if isinstance(frozen, str) else frozen, True)
        for part in [*pseudocount, *frozen]:
            if part not in PARTS:
                raise InputError(f"unknown parameters {part!r}: choose {', '.join(PARTS)}")
        self._pseudocounts = dict.fromkeys(PARTS, 0.0) | dict(pseudocount)
        for value in self._pseudocounts.values():
            require_at_least("a pseudocount", value, 0)
        self._frozen = {part: _mask(frozen.get(part, False), states) for part in PARTS}

    def estimate(
        self, old: Parameters, edge_counts: Floats, emission_counts: Floats | None
    ) -> Parameters:
        """Emissions with no counts at all, as in training on frames, are left alone."""
        topology, pseudocounts = old.topology, self._pseudocounts
        is_start = topology.sources == topology.begin
        probabilities = _shares(
            topology.sources,
            topology.probabilities,
            edge_counts + np.where(is_start, pseudocounts["start"], pseudocounts["transitions"]),
            self._frozen_edges(topology),
        )
        topology = topology.with_probabilities(probabilities)
        if emission_counts is None:
            return Parameters(topology, old.emissions)
        emissions = _shares(
            np.arange(len(old.emissions)).repeat(old.emissions.shape[1]),
            old.emissions.ravel(),
            emission_counts.ravel() + pseudocounts["emissions"],
            self._spread("emissions", old.emissions.shape).ravel(),
        )
        return Parameters(topology, emissions.reshape(old.emissions.shape))

    def randomised(self, old: Parameters, rng: np.random.Generator, *, emits: bool) -> Parameters:
        """Each distribution drawn uniformly; emissions only if `emits`."""
        plain = Estimator(0, self._frozen, old.topology.states)
        edge_counts = rng.exponential(size=len(old.topology.sources))
        return plain.estimate(
            old, edge_counts, rng.exponential(size=old.emissions.shape) if emits else None
        )

    def _frozen_edges(self, topology: Topology) -> Mask:
        n, sources, targets = topology.n_states, topology.sources, topology.targets
        is_start, is_end = sources == topology.begin, targets == topology.end
        inner = ~is_start & ~is_end
        frozen = np.zeros(len(sources), bool)
        frozen[is_start] = self._spread("start", (n,))[targets[is_start]]
        frozen[inner] = self._spread("transitions", (n, n))[sources[inner], targets[inner]]
        if self._frozen["transitions"].ndim < 2:  # whole states, and so their ends too
            frozen[is_end] = np.broadcast_to(self._frozen["transitions"], n)[sources[is_end]]
        return frozen

    def _spread(self, part: str, shape: tuple[int, ...]) -> Mask:
        mask = self._frozen[part]
        if mask.shape != shape[: mask.ndim]:
            raise InputError(f"the mask of frozen {part} must have shape {shape}, not {mask.shape}")
        return np.broadcast_to(mask.T, shape[::-1]).T


def _mask(selection: Any, states: Names) -> Mask:
    """From a flag, an array of flags, or some states."""
    if np.asarray(selection).dtype == bool:
        return np.asarray(selection)
    chosen = (
        selection if isinstance(selection, list | tuple | set | range | np.ndarray) else [selection]
    )
    return np.isin(np.arange(len(states)), [states.index(state) for state in chosen])


def _shares(rows: Indices, old: Floats, counts: Floats, is_frozen: Mask) -> Floats:
    """Each row's free mass in proportion to its counts; a row with no counts stays as it was."""
    is_free = (old > 0) & ~is_frozen
    counts = np.where(is_free, counts, 0)
    totals = sums_by(rows, counts)[rows]
    mass = (1 - sums_by(rows, old * is_frozen))[rows]
    changes = is_free & (totals > 0) & (mass > 0)
    new = np.divide(counts, totals, out=np.zeros(len(old)), where=changes) * mass
    return np.where(changes, new * (new > _NEGLIGIBLE), old)


@dataclass(frozen=True)
class Schedule:
    method: str
    iterations: int | None
    tolerance: float | None
    restarts: int
    seed: Seed
    threads: int | None
    progress: Callable[[int], object] | None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"unknown method {self.method!r}: choose {' or '.join(METHODS)}")
        require_at_least("iterations", self.iterations or 0, 0)
        require_at_least("tolerance", self.tolerance or 0, 0)
        require_at_least("restarts", self.restarts, 0)

    def is_done(self, history: list[float]) -> bool:
        limit, tolerance = self.iterations, self.tolerance
        if limit is None:
            limit, tolerance = MAX_ITERATIONS, TOLERANCE if tolerance is None else tolerance
        if len(history) >= limit:
            return True
        return (
            tolerance is not None
            and len(history) > 1
            and abs(history[-1] - history[-2]) <= tolerance
        )


def train(
    given: Parameters, data: Data, estimator: Estimator, schedule: Schedule
) -> tuple[Parameters, list[float]]:
    """The best result of any run, and its score before each iteration."""
    results, rng = [], np.random.default_rng(schedule.seed)
    for run in range(schedule.restarts + 1):
        parameters = estimator.randomised(given, rng, emits=not data.are_frames) if run else given
        history: list[float] = []
        while not schedule.is_done(history):
            tally = _count(parameters, data, schedule)
            history.append(tally.log_probability)
            parameters = estimator.estimate(parameters, tally.edges, tally.emissions)
            if schedule.progress:
                schedule.progress(1)
        results.append((parameters, history))
    if len(results) == 1:
        return results[0]
    return max(results, key=lambda result: _count(result[0], data, schedule).log_probability)


def _count(parameters: Parameters, data: Data, schedule: Schedule) -> Tally:
    engine, (topology, emissions) = parameters.engine(data.symbols), parameters

    def count_group(job: tuple[Engine, list[Codes]]) -> tuple[Floats, Floats | float, Floats]:
        own, sequences = job
        if schedule.method == "baum-welch":
            edges, emitted, scores = own.expected_counts(sequences)
            return edges, 0.0 if data.are_frames else emitted[: len(data.symbols)].T, scores
        paths, best = zip(*own.best_paths(sequences), strict=True)
        if min(best) == -np.inf:
            return np.zeros(len(topology.sources)), 0.0, np.array(best)
        edges, _ = topology.count_edges(map(topology.with_silent_states, paths))
        if data.are_frames:
            return edges, 0.0, np.array(best)
        return edges, _count_emissions(emissions.shape, sequences, paths), np.array(best)

    edge_counts, emission_counts = np.zeros(len(topology.sources)), np.zeros(emissions.shape)
    scores = []
    for edges, emitted, some in ordered_map(count_group, data.jobs(engine), schedule.threads):
        edge_counts += edges
        emission_counts += emitted
        scores.append(some)
    all_scores = np.concatenate(scores)
    if all_scores.min() == -np.inf:
        raise data.impossible(engine, int(all_scores.argmin()))
    return Tally(edge_counts, None if data.are_frames else emission_counts, float(all_scores.sum()))


def count_labelled(given: Parameters, data: Data, paths: Any, estimator: Estimator) -> Parameters:
    """Parameters from known paths, which go with the sequences by name or else in order."""
    topology, emissions = given
    is_single = len(data.sequences) == 1
    paths = list(each_sequence(enclosed(paths, topology.states) if is_single else paths))
    if len(paths) != len(data.sequences):
        raise InputError(f"{len(paths)} paths for {len(data.sequences)} sequences")
    if isinstance(paths[0][0], str) and isinstance(data.labels[0], str):
        paths = _matched_by_name(paths, data.labels)
    full_paths, emitting = [], []
    for label, sequence, (_, path) in zip(data.labels, data.sequences, paths, strict=True):
        try:
            path = topology.encode_path(path)
        except InputError as error:
            raise InputError(in_sequence(label, error)) from None
        full_paths.append(topology.with_silent_states(path, only_gaps=True))
        emitting.append(topology.without_silent_states(path))
        if len(emitting[-1]) != len(sequence):
            cause = f"a path of {len(emitting[-1])} emitting states for {len(sequence)} symbols"
            raise InputError(in_sequence(label, cause))

    edge_counts, fault = topology.count_edges(full_paths)
    if fault:
        raise InputError(f"a path goes {fault}, which has probability 0 in the model")
    if data.are_frames:
        return estimator.estimate(given, edge_counts, None)
    emission_counts = _count_emissions(emissions.shape, data.sequences, emitting)
    for state, symbol in np.argwhere((emission_counts > 0) & (emissions == 0)):
        emits = f"state {topology.states.names[state]!r} emit {data.symbols.names[symbol]!r}"
        raise InputError(f"a path has {emits}, which has probability 0 in the model")
    return estimator.estimate(given, edge_counts, emission_counts)


def _matched_by_name(paths: list[tuple[Any, Any]], names: Sequence[Any]) -> list[tuple[Any, Any]]:
    if [name for name, _ in paths] == list(names):
        return paths
    by_name = dict(paths)
    for name in names:
        if name not in by_name or len(by_name) < len(paths):
            raise InputError(in_sequence(name, "there is no path of this name, or names repeat"))
    return [(name, by_name[name]) for name in names]


def _count_emissions(
    shape: tuple[int, ...], sequences: Iterable[Codes], paths: Iterable[Codes]
) -> Floats:
    n_states, n_symbols = shape
    states, codes = (np.concatenate(list(part), dtype=np.int32) for part in (paths, sequences))
    counts = np.zeros(n_states * (n_symbols + 1))
    for at in range(0, len(codes), PIECE):
        cells = states[at : at + PIECE].astype(np.intp) * (n_symbols + 1) + codes[at : at + PIECE]
        counts += np.bincount(cells, minlength=len(counts))
    return counts.reshape(n_states, -1)[:, :-1]
