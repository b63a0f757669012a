"""Markov chains of any order, over alphabets of any size."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tamis.core.errors import InputError
from tamis.markov.inputs import each_sequence, one_sequence
from tamis.markov.names import Codes, Names, Naming, with_names
from tamis.markov.ngrams import Ngrams
from tamis.markov.parameters import (
    Floats,
    Seed,
    by_label,
    check_distributions,
    matrix,
    numbers,
    require_at_least,
    vector,
)
from tamis.markov.sampling import check_length

if TYPE_CHECKING:
    from tamis.formats.streams import Destination, Source


class MarkovChain:
    """P(x) is the product of P(symbol | the `order` symbols before it), and of any end.

    The constructor takes a first-order chain as arrays, or as mappings by name. For order k,
    `start` has k axes and `transitions` k + 1. `MarkovChain.fit` counts a chain from sequences.
    With `end`, the transitions from a context and its end probability sum to 1.
    """

    def __init__(
        self,
        start: Any,
        transitions: Any,
        symbols: Naming | None = None,
        *,
        end: Any = None,
    ) -> None:
        start, transitions, end = map(by_label, (start, transitions, end))
        if symbols is None:
            is_named = isinstance(transitions, Mapping)
            symbols = transitions if is_named else len(np.atleast_1d(numbers("start", start)))
        self.symbol_names = names = Names("symbol", symbols)
        self.ngrams = _tabulated(names, start, transitions, end)

    @classmethod
    def from_ngrams(cls, symbols: Names, ngrams: Ngrams) -> "MarkovChain":
        chain = cls.__new__(cls)
        chain.symbol_names, chain.ngrams = symbols, ngrams
        return chain

    @classmethod
    def fit(
        cls,
        sequences: Any,
        order: int = 1,
        *,
        symbols: Naming | None = None,
        pseudocount: float = 0.0,
        interpolate: bool = False,
        end: bool = False,
    ) -> "MarkovChain":
        """Count a chain from sequences. `symbols`, names or their number, default to those seen.

        `pseudocount` is added to every count. With `interpolate`, it is added at order 0 only,
        and each order is blended with the one below by Witten and Bell's rule, which suits large
        alphabets and high orders. With `end`, lengths have a distribution too.
        """
        require_at_least("order", order, 0)
        labelled, names = with_names("symbol", sequences, symbols)
        encoded = names.encode_all(labelled)
        if not any(map(len, encoded)):
            raise InputError("there are no symbols to train on")
        ngrams = Ngrams.count(encoded, len(names), order, end, pseudocount, interpolate)
        return cls.from_ngrams(names, ngrams)

    @classmethod
    def load(cls, source: "Source") -> "MarkovChain":
        from tamis.formats.markov_json import read_chain

        return read_chain(source)

    def save(self, destination: "Destination") -> None:
        """Write the chain as JSON."""
        from tamis.formats.markov_json import write_chain

        write_chain(self, destination)

    @property
    def order(self) -> int:
        return self.ngrams.order

    @property
    def symbols(self) -> tuple[Any, ...]:
        return self.symbol_names.names

    @property
    def has_end(self) -> bool:
        return self.ngrams.has_end

    @cached_property
    def transitions(self) -> Floats:
        """P(last index | the indices before it), with `order` + 1 axes."""
        shape = (len(self.symbols),) * (self.order + 1)
        if np.prod(shape, dtype=float) > 1 << 26:
            raise InputError(f"a table of shape {shape} is too large: use next_probabilities")
        return self.ngrams.probabilities(np.indices(shape).reshape(len(shape), -1)).reshape(shape)

    def __repr__(self) -> str:
        return f"<MarkovChain of order {self.order} over {len(self.symbols)} symbols>"

    def next_probabilities(self, prefix: Any = ()) -> Floats:
        """The distribution of the symbol that follows a prefix; any end comes last."""
        return self.ngrams.following(self.symbol_names.encode(prefix).tolist())

    def log_likelihood(self, sequence: Any) -> float:
        """The natural logarithm of a sequence's probability; -inf if it is impossible."""
        codes = self.symbol_names.encode(one_sequence(sequence))
        return float(self.ngrams.log_likelihoods([codes])[0])

    def log_likelihoods(self, sequences: Any) -> Floats:
        """`log_likelihood` for each sequence of a list, mapping, two-dimensional array or file."""
        encoded = self.symbol_names.encode_all(each_sequence(sequences))
        return self.ngrams.log_likelihoods(encoded)

    def probability(self, sequence: Any) -> float:
        return float(np.exp(self.log_likelihood(sequence)))

    def log_odds(self, sequence: Any, background: "MarkovChain") -> float:
        """The log-likelihood under this chain minus that under another, in nats."""
        sequence = one_sequence(sequence)
        ours, theirs = self.log_likelihood(sequence), background.log_likelihood(sequence)
        if ours == theirs == -np.inf:
            raise InputError("the sequence is impossible under both chains")
        return ours - theirs

    def classify(self, sequence: Any, background: "MarkovChain", threshold: float = 0.0) -> bool:
        """Whether the log-odds against `background` exceed a threshold."""
        return self.log_odds(sequence, background) > threshold

    def sample(self, length: int | None = None, *, seed: Seed = None) -> Any:
        """Draw symbols until the end state or `length`; an array if they have no names."""
        return self.symbol_names.present(self.sample_indices(length, seed=seed))

    def sample_indices(self, length: int | None = None, *, seed: Seed = None) -> Codes:
        check_length(length, self.has_end)
        return self.ngrams.sample(length, np.random.default_rng(seed))


def _tabulated(names: Names, start: Any, transitions: Any, end: Any) -> Ngrams:
    """Given probabilities as weighted n-grams; the start becomes contexts padded on the left."""
    m = len(names)
    start = vector("start", start, names) if isinstance(start, Mapping) else numbers("start", start)
    order = start.ndim
    if order == 1:
        table = matrix("transitions", transitions, names, names)
        ends = np.zeros(m) if end is None else vector("end", end, names)
    else:
        table = numbers("transitions", transitions)
        ends = np.zeros(start.shape) if end is None else numbers("end", end)
    if (
        not order
        or (start.shape, ends.shape, table.shape[:-1], table.shape[1:]) != ((m,) * order,) * 4
    ):
        raise InputError(f"start and end need k axes of {m} symbols, and transitions k + 1")
    table = np.concatenate([table, ends[..., None]], axis=-1)

    def describe(row: int) -> str:
        context = names.decode(np.array(np.unravel_index(row, start.shape)))
        return f"transitions after {' '.join(map(repr, context))} (row {row})"

    one_row = np.zeros(start.size, np.intp)
    check_distributions(one_row, start.ravel(), np.ones(1), lambda _: "start probabilities")
    rows = np.arange(start.size).repeat(m + 1)
    check_distributions(rows, table.ravel(), np.ones(start.size), describe)

    grams, weights = [], []
    for part in [*(start.sum(tuple(range(k + 1, order))) for k in range(order)), table]:
        cells = np.array(np.nonzero(part))
        grams.append(np.vstack([np.full((order + 1 - part.ndim, cells.shape[1]), m), cells]))
        weights.append(part[tuple(cells)])
    return Ngrams(np.hstack(grams), np.concatenate(weights), m, end is not None)
