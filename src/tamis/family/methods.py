"""The three kinds of model that a family can have, behind one interface.

Each is trained on labels → subgroups → traces, and scores traces as the mean natural
log-probability of a token under each label's best subgroup.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, TypeVar

import numpy as np

from tamis.core.errors import InputError
from tamis.core.threads import ordered_map
from tamis.family._batch import sums
from tamis.family.chains import Chains
from tamis.family.emissions import Floats, Pseudocounts
from tamis.family.grams import Grams, distinct_grams
from tamis.family.parameters import Parameters
from tamis.family.scoring import log_likelihoods
from tamis.family.subgroups import GRAM_LENGTH, find_subgroups
from tamis.family.tokens import Codes, Vocabulary

if TYPE_CHECKING:
    from tamis.markov.hmm import HMM

Item = TypeVar("Item")
Model = TypeVar("Model")
METHODS = ("chain", "hmm", "profile")
USUAL_ORDER = 3
MAX_ORDER = 12
MAX_STATES = 256
MAX_NODES = 5000

_DEFAULT_SUBGROUPS = {"chain": 16, "hmm": 4, "profile": 8}
_PROFILE_TOKENS = 300
_PROFILE_ALIGNED = 24
_BACKGROUND_COUNT = 0.5
_HMM_TOKENS_PER_TRACE = 5000
_HMM_TOKENS = 200_000
_HMM_ITERATIONS = 30
_HMM_PSEUDOCOUNT = 0.01


@dataclass(frozen=True)
class Settings:
    method: Literal["chain", "hmm", "profile"] = "chain"
    order: int | None = None
    """How many tokens a chain remembers; by default 3, unless 1 classifies better."""
    repeats: bool | None = None
    """Whether a chain counts an n-gram each time in a trace; by default only if that is better."""
    states: int = 16
    """Of a general HMM."""
    max_subgroups: int | None = None
    """For each label; by default 16 chains, 4 HMMs or 8 profiles."""
    block: int | None = None
    """Cut the traces into blocks of this many tokens, each of which counts as a trace."""
    max_tokens: int | None = None
    """Read only so many tokens of a trace or block; by default all."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, got {self.method!r}")
        for name, least, most in (
            ("order", 0, MAX_ORDER),
            ("states", 1, MAX_STATES),
            ("max_subgroups", 1, 1 << 30),
            ("block", 1, 1 << 30),
            ("max_tokens", 1, MAX_NODES if self.method == "profile" else 1 << 30),
        ):
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise InputError(f"{name} must be from {least} to {most:,}, got {value}")

    @property
    def aligned_tokens(self) -> int:
        """How much of a trace passes through a profile's nodes."""
        return self.max_tokens or _PROFILE_TOKENS


class Scorer(Protocol):
    @property
    def labels(self) -> Sequence[Sequence[object]]:
        """Each label's models."""

    def score(self, sequences: Sequence[Codes], threads: int | None) -> Floats:
        """Sequences × labels. No sequence is empty."""


def train_scorer(
    labels: Sequence[Sequence[Codes]], n_tokens: int, settings: Settings, threads: int | None
) -> Scorer:
    max_subgroups = settings.max_subgroups or _DEFAULT_SUBGROUPS[settings.method]

    def split(items: Sequence[Item], grams: Sequence[Grams]) -> list[list[Item]]:
        groups = find_subgroups([trace.rows for trace in grams], max_subgroups)
        return [[items[at] for at in group] for group in groups]

    def split_grams(traces: Sequence[Codes]) -> list[list[Grams]]:
        grams = [distinct_grams(codes, order + 1, repeats=repeats) for codes in traces]
        return split(grams, grams)

    if settings.method == "chain":
        order = USUAL_ORDER if settings.order is None else settings.order
        repeats = bool(settings.repeats)
        return Chains.train(list(ordered_map(split_grams, labels, threads)), n_tokens, repeats)
    subgroups = [
        split(own, [distinct_grams(codes, GRAM_LENGTH) for codes in own]) for own in labels
    ]
    if settings.method == "hmm":
        return GeneralHMMs.train(subgroups, n_tokens, settings.states, threads)
    return Profiles.train(subgroups, n_tokens, settings.aligned_tokens, threads)


@dataclass(frozen=True)
class GeneralHMMs:
    """Fully connected HMMs. Their last symbol stands for every unseen token."""

    labels: Sequence[Sequence["HMM"]]

    @classmethod
    def train(
        cls,
        labels: Sequence[Sequence[Sequence[Codes]]],
        n_tokens: int,
        n_states: int,
        threads: int | None,
    ) -> "GeneralHMMs":
        from tamis.markov.hmm import HMM

        def fit(traces: Sequence[Codes]) -> HMM:
            share = min(max(_HMM_TOKENS // len(traces), 100), _HMM_TOKENS_PER_TRACE)
            return HMM.random(n_states, n_tokens + 1).fit(
                [codes[:share] for codes in traces], _HMM_ITERATIONS, pseudocount=_HMM_PSEUDOCOUNT
            )

        return cls(_fit_each(fit, labels, threads))

    def score(self, sequences: Sequence[Codes], threads: int | None) -> Floats:
        def score(model: "HMM") -> Floats:
            return model.log_likelihoods(sequences, threads=threads) / list(map(len, sequences))

        return _best_of_each(score, self.labels)


@dataclass(frozen=True)
class Profiles:
    """Profile HMMs of the starts of traces, scored globally.

    Each has its subgroup's frequencies of tokens as its background, which also emits the rest of a
    longer trace. That rest weighs at most as much as the start, or it would drown the profile.
    """

    labels: Sequence[Sequence[Parameters]]
    aligned_tokens: int

    @classmethod
    def train(
        cls,
        labels: Sequence[Sequence[Sequence[Codes]]],
        n_tokens: int,
        aligned_tokens: int,
        threads: int | None,
    ) -> "Profiles":
        from tamis.family.aligning import GapCosts
        from tamis.family.training import Trainer

        vocabulary = Vocabulary(range(n_tokens))

        def fit(traces: Sequence[Codes]) -> Parameters:
            # No trace counts for more than one of median length.
            lengths = np.array(list(map(len, traces)))
            weights = np.repeat(np.minimum(np.median(lengths) / lengths, 1), lengths)
            counts = np.bincount(np.concatenate(traces), weights, n_tokens) + _BACKGROUND_COUNT
            background = counts / counts.sum()
            trainer = Trainer(vocabulary, Pseudocounts.of("background", background), background)
            starts = [codes[:aligned_tokens] for codes in traces]
            cells = trainer.by_spanning_tree(starts, None, GapCosts(), _PROFILE_ALIGNED)
            counted, _ = trainer.from_alignment(cells)
            return trainer.baum_welch(counted, starts, iterations=1)[0]

        return cls(_fit_each(fit, labels, threads), aligned_tokens)

    def score(self, sequences: Sequence[Codes], threads: int | None) -> Floats:
        starts = [codes[: self.aligned_tokens] for codes in sequences]
        rests = [codes[self.aligned_tokens :] for codes in sequences]
        weights = np.array([min(self.aligned_tokens / max(len(codes), 1), 1) for codes in rests])
        lengths = weights * list(map(len, rests)) + list(map(len, starts))

        def score(model: Parameters) -> Floats:
            aligned = log_likelihoods(model, starts, "global", threads)
            means: Floats = (aligned + weights * sums(model.log_background, rests)) / lengths
            return means

        return _best_of_each(score, self.labels)


def _fit_each(
    fit: Callable[[Sequence[Codes]], Model],
    labels: Sequence[Sequence[Sequence[Codes]]],
    threads: int | None,
) -> list[list[Model]]:
    models = iter(list(ordered_map(fit, [group for groups in labels for group in groups], threads)))
    return [[next(models) for _ in groups] for groups in labels]


def _best_of_each(score: Callable[[Model], Floats], labels: Sequence[Sequence[Model]]) -> Floats:
    return np.column_stack([np.max(list(map(score, own)), axis=0) for own in labels])
