"""Models of several labelled families of traces: classification and anomaly scores."""

import math
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tamis.core.errors import InputError, TamisWarning
from tamis.family.calibration import HeldOut, choose_chain, held_out_threshold, hold_out
from tamis.family.emissions import Floats
from tamis.family.methods import Scorer, Settings
from tamis.family.pieces import block_spans, claimed_scores, score_pieces, train_on_pieces
from tamis.family.tokens import Codes, Vocabulary, as_tokens, number_tokens, word_pieces

if TYPE_CHECKING:
    from tamis.formats.streams import Destination, Source


class Prediction(NamedTuple):
    label: str
    score: float
    """Bits per token in favour of the label, against the average label."""
    margin: float
    """Bits per token in favour of the label, against the runner-up."""
    runner_up: str


class Anomaly(NamedTuple):
    score: float
    """In bits per token; higher is stranger."""
    against: str
    """The label whose model gave the score."""
    trace: int
    """Its place among the traces, from 0."""
    block: int
    """Its place in the trace, from 1."""
    start: int
    end: int
    """The tokens scored, from 0, with `end` excluded."""


class FamilyModel:
    """One or more models for each label. A trace is a list of tokens, or a string of words."""

    def __init__(
        self,
        settings: Settings,
        tokens: Iterable[Hashable],
        labels: Sequence[str],
        scorer: Scorer,
        held_out: Sequence[HeldOut],
    ) -> None:
        for label in (label for label in labels if set(label) & set("\t\r\n")):
            raise InputError(f"the label {label!r} would break a table: it has a tab or a line end")
        self.settings, self.labels, self.scorer = settings, tuple(labels), scorer
        self.vocabulary = Vocabulary(tokens, words=True)
        self.held_out = held_out

    @classmethod
    def train(
        cls,
        traces: Iterable[tuple[str, Any]] | Mapping[str, Any],
        *,
        threads: int | None = 1,
        **settings: Any,
    ) -> "FamilyModel":
        """Learn from (label, trace) pairs, or from a mapping of each label to its traces.

        `settings` are the fields of `Settings`.
        """
        chosen = Settings(**settings)
        if isinstance(traces, Mapping):
            traces = [(label, trace) for label, own in traces.items() for trace in _each(own)]
        labels: list[str] = []

        def token_streams() -> Iterator[Iterable[Hashable]]:
            for label, trace in traces:
                labels.append(str(label))
                is_text = isinstance(trace, str)
                yield chain.from_iterable(word_pieces(trace)) if is_text else as_tokens(trace)

        sequences, tokens = number_tokens(token_streams())
        by_label: dict[str, list[Codes]] = {label: [] for label in sorted(set(labels))}
        for label, codes in zip(labels, sequences, strict=True):
            by_label[label] += [codes] if len(codes) else []
        if not by_label:
            raise InputError("there are no traces to learn from")
        for label in (label for label, own in by_label.items() if not own):
            raise InputError(f"the label {label!r} has no tokens to learn from")
        grouped = list(by_label.values())
        if chosen.method == "chain":
            chosen = choose_chain(grouped, len(tokens), chosen, threads)
        held_out = hold_out(grouped, len(tokens), chosen, threads)
        scorer = train_on_pieces(grouped, len(tokens), chosen, threads)
        return cls(chosen, tokens, list(by_label), scorer, held_out)

    @classmethod
    def load(cls, source: "Source") -> "FamilyModel":
        from tamis.formats.family_model import read_family_model

        return read_family_model(source)

    def save(self, destination: "Destination") -> None:
        """Write the model as JSON."""
        from tamis.formats.family_model import write_family_model

        write_family_model(self, destination)

    def log_odds(self, traces: Iterable[Any], *, threads: int | None = 1) -> Floats:
        """Traces × labels: bits per token against the average label. An empty trace has NaN."""
        strangers = []

        def pieces() -> Iterator[Codes]:
            for number, trace in enumerate(_each(traces), 1):
                codes = self.vocabulary.encode(trace)[: self.settings.max_tokens]
                if len(codes) and codes.min() == self.vocabulary.unseen:
                    strangers.append(number)
                yield codes

        by_label = score_pieces(self.scorer, pieces(), threads)
        if strangers:
            message = (
                f"the model knows no token of {len(strangers)} traces, such as number "
                f"{strangers[0]}: their labels are guesses"
            )
            warnings.warn(message, TamisWarning, stacklevel=2)
        log_odds: Floats = by_label - by_label.mean(axis=1, keepdims=True)
        return log_odds

    def classify(self, traces: Iterable[Any], *, threads: int | None = 1) -> list[Prediction]:
        return self.predictions(self.log_odds(traces, threads=threads))

    def predictions(self, log_odds: Floats) -> list[Prediction]:
        """The best label in each row of `log_odds`; an empty trace has none."""
        self.require_choice()
        ranks = np.argsort(-log_odds, axis=1, kind="stable")[:, :2].tolist()
        return [
            Prediction("", math.nan, math.nan, "")
            if math.isnan(row[best])
            else Prediction(
                self.labels[best], row[best], row[best] - row[second], self.labels[second]
            )
            for row, (best, second) in zip(log_odds.tolist(), ranks, strict=True)
        ]

    def anomalies(
        self,
        traces: Iterable[Any],
        claims: Sequence[str] | str | None = None,
        *,
        block: int | None = None,
        threads: int | None = 1,
    ) -> list[Anomaly]:
        """Score each trace, or each of its blocks; `block` defaults to that of training.

        Without claims, the score is the surprise under the closest label. With a claimed label,
        for all traces or for each, it is the log-odds of the average label against that one.
        """
        if block is not None and block < 1:
            raise InputError(f"a block has at least one token, got {block}")
        spans: list[tuple[int, int, int, int]] = []

        def pieces() -> Iterator[Codes]:
            for number, trace in enumerate(_each(traces)):
                codes = self.vocabulary.encode(trace)
                own = block_spans(len(codes), block or self.settings.block, self.settings)
                for place, (start, end) in enumerate(own, 1):
                    spans.append((number, place, start, end))
                    yield codes[start:end]

        by_label = score_pieces(self.scorer, pieces(), threads, for_claims=claims is not None)
        if claims is None:
            against, scores = by_label.argmax(axis=1), -by_label.max(axis=1)
        else:
            n_traces = spans[-1][0] + 1 if spans else 0
            if not isinstance(claims, str) and len(claims) != n_traces:
                raise InputError(f"{len(claims)} claims were given for {n_traces} traces")
            named = (claims if isinstance(claims, str) else claims[span[0]] for span in spans)
            against = np.fromiter(map(self.label_number, map(str, named)), np.intp)
            scores = claimed_scores(by_label, against)
        return [
            Anomaly(score, self.labels[label], *span)
            for score, label, span in zip(scores.tolist(), against.tolist(), spans, strict=True)
        ]

    def threshold(
        self, false_alarm_rate: float, *, claimed: bool = False, block: int | None = None
    ) -> float:
        """The anomaly score that this share of held-out training traces, or blocks, exceeded."""
        block = block or self.settings.block
        return held_out_threshold(self.held_out, false_alarm_rate, claimed, block)

    def require_choice(self) -> None:
        if len(self.labels) < 2:
            raise InputError("a model of one label cannot classify: ask for anomaly scores instead")

    def label_number(self, label: str) -> int:
        if label not in self.labels:
            raise InputError(f"the model has no label {label!r}")
        return self.labels.index(label)

    def __repr__(self) -> str:
        return f"<FamilyModel of {len(self.labels)} labels, by {self.settings.method}>"


def _each(traces: Iterable[Any]) -> Iterable[Any]:
    """A lone string is one trace, and a mapping has names as its keys."""
    if isinstance(traces, Mapping):
        return traces.values()
    return [traces] if isinstance(traces, str) else traces
