"""The textbook profile HMM, with all nine transitions, over any hashable tokens."""

import math
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.alignment import GAP_TOKEN, TokenAlignment
from tamis.core.errors import InputError
from tamis.family import paths, scoring
from tamis.family.aligning import GapCosts
from tamis.family.emissions import (
    BackgroundLike,
    Emissions,
    Floats,
    Pseudocounts,
    PseudocountsLike,
    SparseTable,
    background_of,
)
from tamis.family.parameters import Parameters, permitted_transitions
from tamis.family.scoring import Lattice, Mode
from tamis.family.text_table import as_text, text_table
from tamis.family.tokens import (
    AlphabetLike,
    Codes,
    Vocabulary,
    as_token_alignment,
    named_sequences,
    number_tokens,
    recode,
    training_sequences,
)
from tamis.family.training import Trainer, best_paths
from tamis.multiple.match_columns import DELETE, INSERT, MATCH
from tamis.pairwise.inputs import scoring_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tamis.formats.streams import Destination, Source

_ITERATIONS = 20
_MAX_TABLE_TOKENS = 30


class Decoding(NamedTuple):
    path: list[str]
    """The states from Begin to End, such as `M1`, `I1` and `D2`; `flank` outside local hits."""
    log_probability: float


class Sample(NamedTuple):
    sequence: Any
    path: list[str]


class Table(NamedTuple):
    """The cells of Forward or Backward as logs, indexed [tokens read, node]."""

    match: Floats
    insert: Floats
    delete: Floats
    log_likelihood: float

    @classmethod
    def of(cls, cells: Floats, log_likelihood: float) -> "Table":
        return cls(cells[..., MATCH], cells[..., INSERT], cells[..., DELETE], log_likelihood)


class Posteriors(NamedTuple):
    """The probability that a state emitted a token, indexed [token, node].

    In local mode `insert[:, 0]` is the flank.
    """

    match: Floats
    insert: Floats


class ProfileHMM:
    """A profile HMM. It never changes: training returns a new model. All logs are natural.

    A sequence is a list of tokens, or a string of letters or of words. `mode` is `global`, for a
    path from Begin to End, or `local`, for any number of hits to parts of the model among tokens
    of the background.

    A token that training never saw is emitted like the rarest token that a state has not seen:
    from the state's pseudocounts alone. That never raises a sequence's log-odds.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.alignment: TokenAlignment | None = None
        """The alignment of the training sequences; a loaded model has none."""
        self.match_columns: NDArray[np.bool_] | None = None
        """Which of its columns are match states."""
        self.history: tuple[float, ...] = ()
        """The training data's log-likelihood before each iteration of Baum–Welch."""

    @classmethod
    def from_alignment(
        cls,
        alignment: Any,
        *,
        match_columns: paths.ColumnRule = "gaps",
        max_gap_share: float = 0.5,
        pseudocounts: PseudocountsLike = "add-one",
        alphabet: AlphabetLike = None,
        background: BackgroundLike = None,
    ) -> "ProfileHMM":
        """Count a model from an alignment object or file, or from rows with `-` or None for gaps.

        Match columns are those with at most `max_gap_share` of gaps, or are chosen by `"map"` or
        by a mask. `pseudocounts` is `"add-one"`, another number to add, or `"background"`.
        """
        if not 0 <= max_gap_share <= 1:
            raise InputError(f"max_gap_share must be from 0 to 1, got {max_gap_share}")
        alignment = as_token_alignment(alignment)
        vocabulary, cells = recode(alignment, alphabet)
        trainer = _trainer(vocabulary, cells[cells != GAP_TOKEN], pseudocounts, background, 1)
        parameters, is_match = trainer.from_alignment(cells, match_columns, max_gap_share)
        return cls(parameters)._keeping(alignment, is_match)

    @classmethod
    def from_sequences(
        cls,
        sequences: Any,
        *,
        method: Literal["msa", "baum-welch"] = "msa",
        matrix: Any = None,
        gap_open: float = GapCosts.open,
        gap_extend: float = GapCosts.extend,
        match_columns: Literal["gaps", "map"] = "gaps",
        pseudocounts: PseudocountsLike = "background",
        alphabet: AlphabetLike = None,
        background: BackgroundLike = None,
        threads: int | None = 1,
    ) -> "ProfileHMM":
        """Learn a model from unaligned sequences.

        `msa` aligns them along their spanning tree, with `matrix` or else with one learned from
        them, and counts the alignment. `baum-welch` trains with surgery, from one of the sequences.
        A matrix is anything that `tamis.pairwise.align` takes.
        """
        names, listed = training_sequences(sequences)
        vocabulary = Vocabulary.of(listed, alphabet)
        encoded = [vocabulary.encode_known(tokens) for tokens in listed]
        trainer = _trainer(vocabulary, np.concatenate(encoded), pseudocounts, background, threads)
        if method == "baum-welch":
            trained = trainer.with_surgery(trainer.seed(encoded), encoded, _ITERATIONS)
            return cls._trained(*trained, names, listed, threads)
        if method != "msa":
            raise InputError(f"method must be 'msa' or 'baum-welch', got {method!r}")
        if matrix is not None:
            matrix = scoring_for(
                matrix, "global", gap_open, gap_extend, [vocabulary.spellings]
            ).matrix
        cells = trainer.by_spanning_tree(encoded, matrix, GapCosts(gap_open, gap_extend))
        parameters, is_match = trainer.from_alignment(cells, match_columns)
        alignment = TokenAlignment(names, cells, tuple(vocabulary.spellings[: cells.max() + 1]))
        return cls(parameters)._keeping(alignment, is_match)

    @classmethod
    def from_probabilities(
        cls,
        alphabet: AlphabetLike,
        transitions: ArrayLike,
        match_emissions: ArrayLike,
        insert_emissions: ArrayLike,
        background: BackgroundLike = "uniform",
    ) -> "ProfileHMM":
        """A model with the tables that the properties of the same names return."""
        vocabulary = Vocabulary.of([], alphabet)
        match, insert = np.asarray(match_emissions, float), np.asarray(insert_emissions, float)
        if match.ndim != 2 or insert.shape != (len(match) + 1, len(vocabulary)):
            raise InputError(
                "emissions need a row for M1 … Mn, for I0 … In, and a column per token"
            )
        if match.shape[1] != len(vocabulary):
            raise InputError(f"match emissions need {len(vocabulary)} columns")
        prior = background_of(background, vocabulary, np.empty(0, np.int32))
        rows = np.empty((2 * len(insert), len(vocabulary)))
        rows[0], rows[2::2], rows[1::2] = prior, match, insert
        shares = (rows / prior).min(axis=1)
        rest = np.maximum(rows - shares[:, None] * prior, 0)
        states, codes = np.nonzero(rest)
        own = SparseTable.summed(states, codes, rest[states, codes])
        emissions = Emissions(vocabulary, own, shares, prior)
        return cls(Parameters(np.array(transitions, float), emissions, prior).checked())

    @classmethod
    def load(cls, source: "Source") -> "ProfileHMM":
        from tamis.formats.family_model import read_profile_hmm

        return read_profile_hmm(source)

    def save(self, destination: "Destination") -> None:
        """Write the model as JSON."""
        from tamis.formats.family_model import write_profile_hmm

        write_profile_hmm(self, destination)

    @property
    def n_nodes(self) -> int:
        """The number of match states."""
        return self.parameters.n_nodes

    @property
    def tokens(self) -> tuple[Hashable, ...]:
        return self._vocabulary.tokens

    @property
    def background(self) -> Floats:
        return self.parameters.background.copy()

    @property
    def transitions(self) -> Floats:
        """[node, from M, I or D, to M, I or D]. Begin is M0, and End follows the last node."""
        return self.parameters.transitions.copy()

    @property
    def match_emissions(self) -> Floats:
        """A row over `tokens` for M1 to Mn."""
        return self.parameters.emissions.dense(2 * np.arange(1, self.n_nodes + 1))

    @property
    def insert_emissions(self) -> Floats:
        """A row over `tokens` for I0 to In."""
        return self.parameters.emissions.dense(2 * np.arange(self.n_nodes + 1) + 1)

    def emission(self, state: str, token: Hashable) -> float:
        """The probability that a state, such as `M1` or `I2`, emits a token."""
        codes = self._vocabulary.encode([token])
        return float(self.parameters.emissions.probabilities(self._emitter(state), codes)[0])

    def transition(self, source: str, target: str) -> float:
        """The probability of a step between two states, such as `Begin` and `D1`."""
        kind, node = paths.parse_state(source, self.n_nodes)
        to_kind, to_node = paths.parse_state(target, self.n_nodes)
        if node > self.n_nodes or to_node != node + (to_kind != INSERT):
            return 0.0
        return float(self.parameters.transitions[node, kind, to_kind])

    def log_likelihood(self, sequence: Any, *, mode: Mode = "global") -> float:
        """The log-probability of a sequence, summed over all paths by Forward."""
        return float(self.scores([sequence], mode=mode, log_odds=False)[0])

    def probability(self, sequence: Any, *, mode: Mode = "global") -> float:
        """Zero below 1e-308, where only `log_likelihood` can tell."""
        return math.exp(self.log_likelihood(sequence, mode=mode))

    def log_odds(self, sequence: Any, *, mode: Mode = "global", per_symbol: bool = False) -> float:
        """The log-likelihood less that under the background."""
        return float(self.scores([sequence], mode=mode, per_symbol=per_symbol)[0])

    def scores(
        self,
        sequences: Any,
        *,
        mode: Mode = "global",
        log_odds: bool = True,
        per_symbol: bool = False,
        threads: int | None = 1,
    ) -> Floats:
        """Forward on many sequences: their log-odds, or else their log-likelihoods."""
        encoded = list(map(self._vocabulary.encode, named_sequences(sequences)[1]))
        scores = scoring.log_likelihoods(self.parameters, encoded, mode, threads, log_odds=log_odds)
        return scores / [max(len(codes), 1) for codes in encoded] if per_symbol else scores

    def forward(self, sequence: Any, *, mode: Mode = "global") -> Table:
        """Cell [i, k] is log P(the first i tokens, and being in that state of node k)."""
        codes = self._vocabulary.encode(sequence)
        lattice = Lattice(self.parameters, codes, mode)
        priors = np.append(0, self.parameters.log_prior[codes].cumsum())
        cells = lattice.forward_table() + priors[:, None, None]
        return Table.of(cells, lattice.log_odds() + float(priors[-1]))

    def backward(self, sequence: Any, *, mode: Mode = "global") -> Table:
        """Cell [i, k] is log P(the tokens after the first i | that state of node k)."""
        codes = self._vocabulary.encode(sequence)
        priors = np.append(self.parameters.log_prior[codes][::-1].cumsum()[::-1], 0)
        cells = Lattice(self.parameters, codes, mode).backward_table() + priors[:, None, None]
        total = cells[0, 0, MATCH if mode == "global" else DELETE]
        return Table.of(cells, float(total))

    def posteriors(self, sequence: Any, *, mode: Mode = "global") -> Posteriors:
        cells = Lattice(self.parameters, self._vocabulary.encode(sequence), mode).posteriors()
        return Posteriors(*cells.transpose(2, 0, 1))

    def viterbi(self, sequence: Any, *, mode: Mode = "global") -> Decoding:
        """The most probable path."""
        codes = self._vocabulary.encode(sequence)
        log_odds, states, opens_hit = scoring.best_path(self.parameters, codes, mode)
        path = paths.named_path(states, self.n_nodes, opens_hit if mode == "local" else None)
        return Decoding(path, log_odds + float(self.parameters.log_prior[codes].sum()))

    def count_paths(self, sequence: Any) -> int:
        """How many paths from Begin to End can emit a sequence."""
        return scoring.count_paths(self.parameters, self._vocabulary.encode(sequence))

    def sample(self, *, seed: int | np.random.Generator | None = None) -> Sample:
        """Draw a sequence, with the path that emitted it."""
        rng = np.random.default_rng(seed)
        states = paths.sample_path(self.parameters.transitions, rng)
        codes = self.parameters.emissions.sample(states.astype(np.intp), rng)
        return Sample(self._vocabulary.present(codes), paths.named_path(states, self.n_nodes))

    def fit(
        self,
        sequences: Any,
        iterations: int = _ITERATIONS,
        *,
        surgery: bool = False,
        pseudocounts: PseudocountsLike = "background",
        threads: int | None = 1,
    ) -> "ProfileHMM":
        """A new model, trained from this one by Baum–Welch until it settles or for `iterations`.

        With `surgery`, nodes are then removed and added by how the paths use them, and training
        goes on. Tokens outside this model's alphabet shape the paths but are not learned.
        """
        names, listed = named_sequences(sequences)
        encoded = list(map(self._vocabulary.encode, listed))
        if not any(map(len, encoded)):
            raise InputError("there are no tokens to learn from")
        added = Pseudocounts.of(pseudocounts, self.background)
        trainer = Trainer(self._vocabulary, added, self.background, threads)
        train = trainer.with_surgery if surgery else trainer.baum_welch
        return self._trained(*train(self.parameters, encoded, iterations), names, listed, threads)

    def align(self, sequences: Any, *, threads: int | None = 1) -> TokenAlignment:
        """Align sequences to each other by their best paths. Inserts stand flush left."""
        return self._align(*named_sequences(sequences), threads)[0]

    def add_to_alignment(self, sequences: Any, *, threads: int | None = 1) -> TokenAlignment:
        """The model's own alignment, with its columns kept, and these sequences below it."""
        if self.alignment is None:
            raise InputError("this model has no alignment to add to: use align()")
        return self._align(*named_sequences(sequences), threads, keep_own=True)[0]

    def emission_table(self, *, fractions: bool = False) -> str:
        """A row for each state. With many tokens, a row lists only the state's likeliest."""
        states = range(1, 2 * self.n_nodes + 2)
        names = [paths.state_name(state % 2, state // 2, self.n_nodes) for state in states]
        if len(self.tokens) <= _MAX_TABLE_TOKENS:
            rows = self.parameters.emissions.dense(states).tolist()
            cells = ([as_text(p, fractions=fractions) for p in row] for row in rows)
            return text_table(self.tokens, zip(names, cells, strict=True))
        cells = (
            [f"{token} {as_text(p, fractions=fractions)}" for token, p in self.likeliest(name, 5)]
            for name in names
        )
        return text_table(range(1, 6), zip(names, cells, strict=True))

    def transition_table(self, *, fractions: bool = False) -> str:
        """A row for each node k, with its steps to M and D of node k + 1, and to its own I."""
        heads = [f"{source}>{target}" for source in "MID" for target in "MID"]
        permitted = permitted_transitions(self.n_nodes).reshape(-1, 9)
        rows = (
            [
                as_text(p, fractions=fractions) if exists else "-"
                for p, exists in zip(row.tolist(), mask, strict=True)
            ]
            for row, mask in zip(self.transitions.reshape(-1, 9), permitted, strict=True)
        )
        return text_table(heads, enumerate(rows))

    def likeliest(self, state: str, n: int) -> list[tuple[Hashable, float]]:
        """The n tokens that a match or insert state emits most, with their probabilities."""
        [row] = self.parameters.emissions.dense([self._emitter(state)])
        best = np.argsort(-row, kind="stable")[:n]
        return [(self.tokens[code], float(row[code])) for code in best]

    def plot(
        self, destination: "Destination | None" = None, *, nodes: Iterable[int] | None = None
    ) -> "Figure":
        """Draw the state diagram, by default of the first 12 nodes; save it if a file is named."""
        from tamis.plots.family import profile_diagram
        from tamis.plots.figure import save_figure

        figure = profile_diagram(self, nodes)
        if destination is not None:
            save_figure(figure, destination)
        return figure

    def __len__(self) -> int:
        return self.n_nodes

    def __repr__(self) -> str:
        return f"<ProfileHMM of {self.n_nodes} nodes over {len(self.tokens)} tokens>"

    def __str__(self) -> str:
        return f"Emissions\n{self.emission_table()}\n\nTransitions\n{self.transition_table()}"

    @property
    def _vocabulary(self) -> Vocabulary:
        return self.parameters.vocabulary

    def _emitter(self, state: str) -> int:
        kind, node = paths.parse_state(state, self.n_nodes)
        if kind == DELETE or (kind == MATCH and not 1 <= node <= self.n_nodes):
            raise InputError(f"{state} is silent")
        return 2 * node + kind

    @classmethod
    def _trained(
        cls,
        parameters: Parameters,
        history: list[float],
        names: list[str],
        sequences: list[Any],
        threads: int | None,
    ) -> "ProfileHMM":
        model = cls(parameters)
        model.history = tuple(history)
        return model._keeping(*model._align(names, sequences, threads))

    def _keeping(self, alignment: TokenAlignment, is_match: NDArray[np.bool_]) -> "ProfileHMM":
        self.alignment, self.match_columns = alignment, is_match
        return self

    def _align(
        self, names: list[str], sequences: list[Any], threads: int | None, *, keep_own: bool = False
    ) -> tuple[TokenAlignment, NDArray[np.bool_]]:
        listed = list(map(self._vocabulary.split, sequences))
        states = best_paths(self.parameters, list(map(self._vocabulary.encode, listed)), threads)
        if keep_own and self.alignment is not None and self.match_columns is not None:
            # A row with its gaps is a path too, and so keeps its place in the insert columns.
            listed = [*self.alignment.rows, *listed]
            states = [paths.states_of_columns(self.match_columns)] * len(self.alignment) + states
            names = self.alignment.names + names
        rows, tokens = number_tokens(listed, gaps=[None])
        cells, is_match = paths.lay_out(rows, states, self.n_nodes)
        return TokenAlignment(names, cells, tokens), is_match


def _trainer(
    vocabulary: Vocabulary,
    codes: Codes,
    pseudocounts: PseudocountsLike,
    background: BackgroundLike,
    threads: int | None,
) -> Trainer:
    if not len(codes):
        raise InputError("there are no tokens to learn from")
    frequencies = background_of(background, vocabulary, codes)
    return Trainer(vocabulary, Pseudocounts.of(pseudocounts, frequencies), frequencies, threads)
