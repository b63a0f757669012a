"""General hidden Markov models over discrete symbols, or over frames of log-likelihoods."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from math import inf, isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from tamis.core.errors import InputError
from tamis.core.threads import ordered_map
from tamis.markov import joining, nbest, training
from tamis.markov.engine import Engine
from tamis.markov.inputs import Labelled, enclosed, one_sequence
from tamis.markov.names import Codes, Names, Naming, with_names
from tamis.markov.parameters import Floats, Seed, read_only, require_at_least, vector
from tamis.markov.paths import Decoding, Labels, Sample, Segment, segments
from tamis.markov.sampling import Sampler
from tamis.markov.specification import specify
from tamis.markov.training import Data, Estimator, Frozen, Parameters, Pseudocount, Schedule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tamis.formats.streams import Destination, Source

Parts = Mapping[Any, "HMM"] | Iterable["HMM | tuple[Any, HMM]"]


class HMM:
    """A hidden Markov model. It never changes: training and joining return new models.

    Probabilities are arrays, or mappings by name that leave out zeros; `transitions` may also be
    a SciPy sparse matrix. With `end`, a state's transitions and its end probability sum to 1.
    `silent` states emit nothing. `missing` symbols, such as N in DNA, say nothing about the state.

    A sequence is a string, or a list or array of symbols or their indices. A two-dimensional
    array of floats is taken as frames: for each position, a log-likelihood for each state. A model
    without `emissions` takes only frames. All logarithms are natural.
    """

    def __init__(
        self,
        start: Any,
        transitions: Any,
        emissions: Any = None,
        states: Naming | None = None,
        symbols: Naming | None = None,
        *,
        end: Any = None,
        silent: Iterable[Hashable] = (),
        missing: Iterable[Hashable] = (),
    ) -> None:
        self._adopt(*specify(start, transitions, emissions, states, symbols, end, silent, missing))

    def _adopt(self, parameters: Parameters, symbols: Names, history: Iterable[float] = ()) -> None:
        self.parameters, self.symbol_names = parameters, symbols
        self._topology, self._engine = parameters.topology, parameters.engine(symbols)
        self._takes_indices = symbols.integers_are_indices and len(symbols) > 0
        self.history = tuple(history)
        """The training data's log-likelihood before each iteration of the fit that made this."""

    @classmethod
    def _of(cls, parameters: Parameters, symbols: Names, history: Iterable[float] = ()) -> "HMM":
        model = cls.__new__(cls)
        model._adopt(parameters, symbols, history)
        return model

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self.parameters, self.symbol_names, self.history)

    @classmethod
    def random(
        cls,
        states: Naming,
        symbols: Naming,
        *,
        end: bool = False,
        missing: Iterable[Hashable] = (),
        seed: Seed = 0,
    ) -> "HMM":
        """A fully connected model with random parameters, as a starting point for `fit`."""
        states, symbols = Names("state", states).names, Names("symbol", symbols).names
        n, m, rng = len(states), len(symbols), np.random.default_rng(seed)
        require_at_least("the number of states and of symbols", min(n, m), 1)
        start, rows = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n + end), n)
        emissions, ends = rng.dirichlet(np.ones(m), n), rows[:, n] if end else None
        return cls(start, rows[:, :n], emissions, states, symbols, end=ends, missing=missing)

    @classmethod
    def from_paths(
        cls,
        sequences: Any,
        paths: Any,
        *,
        states: Naming | None = None,
        symbols: Naming | None = None,
        end: bool = False,
        missing: Iterable[Hashable] = (),
        pseudocount: Pseudocount = 0.0,
    ) -> "HMM":
        """A fully connected model counted from labelled sequences; names default to those seen."""
        sequences, symbol_names = with_names("symbol", sequences, symbols, missing)
        paths, state_names = with_names("state", paths, states)
        labels = [label for label, _ in paths]
        paths = Labelled(zip(labels, state_names.encode_all(paths), strict=True))
        n, m = len(states := state_names.names), len(symbols := symbol_names.names)
        require_at_least("the number of states and of symbols", min(n, m), 1)
        rows = np.full((n, n + 1), 1 / (n + end))
        start, emissions = np.full(n, 1 / n), np.full((n, m), 1 / m)
        ends = rows[:, n] if end else None
        uniform = cls(start, rows[:, :n], emissions, states, symbols, end=ends, missing=missing)
        return uniform.fit(sequences, paths=paths, pseudocount=pseudocount)

    @classmethod
    def concatenate(cls, models: Parts) -> "HMM":
        """Models in a row: the end of each leads to the start of the next.

        Give a mapping or (label, model) pairs; states are named `label/state`.
        """
        return cls._of(*joining.in_a_row(_parts(models)))

    @classmethod
    def alternatives(cls, models: Parts, weights: Any = None, *, repeat: float = 0.0) -> "HMM":
        """One of several models, chosen by weight; with probability `repeat`, then another."""
        parts = _parts(models)
        labels = Names("model", [part.label for part in parts])
        shares = np.ones(len(parts)) if weights is None else vector("weights", weights, labels)
        if parts and not (shares.min() >= 0 and 0 < shares.sum() < inf):
            raise InputError("weights must be finite, not negative and not all zero")
        if not 0 <= repeat < 1:
            raise InputError(f"repeat must be a probability below 1, got {repeat}")
        return cls._of(*joining.as_alternatives(parts, shares / shares.sum(), repeat))

    @classmethod
    def load(cls, source: "Source") -> "HMM":
        from tamis.formats.markov_json import read_hmm

        return read_hmm(source)

    def save(self, destination: "Destination") -> None:
        """Write the model as JSON."""
        from tamis.formats.markov_json import write_hmm

        write_hmm(self, destination)

    @property
    def states(self) -> tuple[Any, ...]:
        return self._topology.states.names

    @property
    def symbols(self) -> tuple[Any, ...]:
        return self.symbol_names.names

    @property
    def silent(self) -> tuple[Any, ...]:
        return tuple(self._topology.states.decode(np.flatnonzero(self._topology.is_silent)))

    @property
    def n_states(self) -> int:
        return self._topology.n_states

    @property
    def n_symbols(self) -> int:
        return len(self.symbol_names)

    @cached_property
    def start(self) -> Floats:
        return self._topology.start_vector()

    @cached_property
    def transitions(self) -> Floats:
        return self._topology.matrix()

    @cached_property
    def end(self) -> Floats | None:
        return self._topology.end_vector() if self._topology.has_end else None

    @property
    def emissions(self) -> Floats:
        return read_only(self.parameters.emissions)

    def __repr__(self) -> str:
        return f"<HMM of {self.n_states} states and {self.n_symbols} symbols>"

    def log_likelihood(self, sequence: Any) -> float:
        """The log-probability of a sequence, summed over all paths; -inf if it is impossible."""
        if self._takes_indices and not isnan(total := self._engine.passes.log_likelihood(sequence)):
            return total
        engine, codes = self._observe(sequence)
        return engine.log_likelihood(codes)

    def log_likelihoods(self, sequences: Any, *, threads: int | None = 1) -> Floats:
        """`log_likelihood` for each sequence of a list, mapping, two-dimensional array or file."""
        jobs = Data.of(sequences, self.symbol_names).jobs(self._engine)
        totals = ordered_map(lambda job: job[0].log_likelihoods(job[1]), jobs, threads)
        return np.concatenate(list(totals))

    def joint_log_probability(self, sequence: Any, path: Any) -> float:
        """The log-probability of a sequence together with a path of states.

        Silent states may be left out of the path where no direct transition can be meant.
        """
        codes = path.full_path if isinstance(path, Decoding) else self._topology.encode_path(path)
        return self._joint(*self._observe(sequence), codes)

    def viterbi(self, sequence: Any, *, beam: float | None = None) -> Decoding:
        """The most probable path. States more than `beam` nats below the best are dropped."""
        if self._takes_indices and beam is None:
            path, score = self._engine.passes.best_path(sequence)
            if score > -inf:
                return Decoding(self._topology, path, score)
        (engine, codes), beam = self._observe(sequence), _checked_beam(beam)
        path, score = engine.best_path(codes, beam)
        if score == -inf:
            raise engine.impossible(codes, beam)
        return Decoding(self._topology, path, score)

    def viterbi_all(
        self, sequences: Any, *, beam: float | None = None, threads: int | None = 1
    ) -> list[Decoding]:
        """`viterbi` for each of many sequences."""
        data, width = Data.of(sequences, self.symbol_names), _checked_beam(beam)
        jobs = data.jobs(self._engine)
        decodings: list[Decoding] = []
        for group in ordered_map(lambda job: job[0].best_paths(job[1], width), jobs, threads):
            for path, score in group:
                if score == -inf:
                    raise data.impossible(self._engine, len(decodings), width)
                decodings.append(Decoding(self._topology, path, score))
        return decodings

    def best_paths(self, sequence: Any, n: int) -> list[Decoding]:
        """The n most probable paths, best first; fewer if there are no more."""
        require_at_least("n", n, 1)
        return nbest.best_paths(*self._observe(sequence), n)

    def posteriors(self, sequence: Any) -> Floats:
        """For each position (row), the probability that each state emitted it."""
        engine, codes = self._observe(sequence)
        return engine.posteriors(codes)

    def posterior_decoding(self, sequence: Any) -> Decoding:
        """The most probable state at each position. As a whole the path may be impossible."""
        engine, codes = self._observe(sequence)
        path = engine.posterior_path(codes)
        full_path = self._topology.with_silent_states(path)
        return Decoding(self._topology, path, self._joint(engine, codes, full_path), full_path)

    def forward(self, sequence: Any) -> Floats:
        """Row t, column k: log P(symbols up to and including t, state k)."""
        engine, codes = self._observe(sequence)
        return engine.table("forward", codes)

    def backward(self, sequence: Any) -> Floats:
        """Row t, column k: log P(symbols after t, and any end | state k at t)."""
        engine, codes = self._observe(sequence)
        return engine.table("backward", codes)

    def viterbi_table(self, sequence: Any) -> Floats:
        """Like `forward`, for the best path into each cell."""
        engine, codes = self._observe(sequence)
        return engine.table("viterbi", codes)

    def segments(self, path: Any, labels: Labels = None) -> list[Segment]:
        """Runs of the same state, or of the same label given by a mapping or a function."""
        topology = self._topology
        codes = path.path if isinstance(path, Decoding) else topology.encode_path(path)
        return segments(topology.without_silent_states(codes), topology.states, labels)

    def sample(self, length: int | None = None, *, seed: Seed = None) -> Sample:
        """Draw a sequence and its path, until the end state or `length` symbols."""
        codes, path = self.sample_indices(length, seed=seed)
        return Sample(self.symbol_names.present(codes), path)

    def sample_indices(self, length: int | None = None, *, seed: Seed = None) -> Sample:
        """`sample`, with the sequence as indices of symbols even if they have names."""
        return Sample(*self._sampler.draw(length, np.random.default_rng(seed)))

    def fit(
        self,
        sequences: Any,
        iterations: int | None = None,
        *,
        paths: Any = None,
        method: str = "baum-welch",
        tolerance: float | None = None,
        pseudocount: Pseudocount = 0.0,
        frozen: Frozen = (),
        restarts: int = 0,
        seed: Seed = 0,
        threads: int | None = 1,
        progress: Callable[[int], object] | None = None,
    ) -> "HMM":
        """A new model trained from this one. Probabilities that are zero stay zero.

        `method` is `baum-welch` or `viterbi`; with `paths`, one for each sequence, the parameters
        are simply counted. Training runs for `iterations`, or until the log-likelihood changes by
        at most `tolerance`; with neither, until it changes by 1e-4 or for 500 iterations.
        `restarts` more runs begin from random parameters, and the best run wins.

        `pseudocount` is a number, or a mapping from `start`, `transitions` and `emissions`.
        `frozen` names any of those three, or maps them to some states or to a Boolean mask.
        """
        data = Data.of(enclosed(sequences, self.symbol_names), self.symbol_names)
        if not any(map(len, data.sequences)):
            raise InputError("there are no symbols to train on")
        estimator = Estimator(pseudocount, frozen, self._topology.states)
        if paths is not None:
            counted = training.count_labelled(self.parameters, data, paths, estimator)
            return self._of(counted, self.symbol_names)
        schedule = Schedule(method, iterations, tolerance, restarts, seed, threads, progress)
        parameters, history = training.train(self.parameters, data, estimator, schedule)
        return self._of(parameters, self.symbol_names, history)

    def plot(self, destination: "Destination | None" = None) -> "Figure":
        """Draw the state diagram, and save it if an SVG, PNG or PDF file is named."""
        from tamis.plots.markov import hmm_diagram

        return _saved(hmm_diagram(self), destination)

    def plot_posteriors(
        self, sequence: Any, destination: "Destination | None" = None, *, labels: Labels = None
    ) -> "Figure":
        """Draw the posteriors of the states, or of their labels, above the Viterbi path."""
        from tamis.plots.markov import posterior_track

        return _saved(posterior_track(self, one_sequence(sequence), labels), destination)

    @cached_property
    def _sampler(self) -> Sampler:
        if not self.n_symbols:
            raise InputError("a model without emissions cannot be sampled")
        return Sampler(*self.parameters)

    def _observe(self, sequence: Any) -> tuple[Engine, Codes]:
        observed = self.symbol_names.encode_or_frames(one_sequence(sequence))
        if observed.ndim == 2:
            return Engine.for_frames(self._topology, observed)
        return self._engine, observed

    def _joint(self, engine: Engine, codes: Codes, path: Codes) -> float:
        return engine.joint(codes, self._topology.with_silent_states(path, only_gaps=True))


def _checked_beam(beam: float | None) -> float:
    if beam is not None and not beam >= 0:
        raise InputError(f"beam must not be negative, got {beam}")
    return inf if beam is None else beam


def _parts(models: Parts) -> list[joining.Part]:
    """Models without a label are numbered, and a label's second use becomes `label#2`."""
    parts, uses = [], Counter[str]()
    for number, item in enumerate(models.items() if isinstance(models, Mapping) else models):
        name, model = item if isinstance(item, tuple) else (number, item)
        if not isinstance(model, HMM):
            raise InputError(f"expected models to join, got {type(model).__name__}")
        uses[label := str(name)] += 1
        label += f"#{uses[label]}" if uses[label] > 1 else ""
        parts.append(joining.Part(label, model.parameters, model.symbol_names))
    return parts


def _saved(figure: "Figure", destination: "Destination | None") -> "Figure":
    from tamis.plots.figure import save_figure

    if destination is not None:
        save_figure(figure, destination)
    return figure
