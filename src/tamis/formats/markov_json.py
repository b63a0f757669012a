"""HMMs and Markov chains as JSON. The `fields` functions let other documents embed them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tamis.core.errors import InputError
from tamis.formats.model_json import Fields, read_document, write_document
from tamis.formats.streams import Destination, Source
from tamis.markov.chain import MarkovChain
from tamis.markov.hmm import HMM
from tamis.markov.names import Names
from tamis.markov.ngrams import Ngrams

HMM_KIND, CHAIN_KIND, VERSION = "hmm", "markov-chain", 1


def read_model(source: Source) -> HMM | MarkovChain:
    with read_document(source, [HMM_KIND, CHAIN_KIND], VERSION) as fields:
        is_hmm = fields.get("kind", str) == HMM_KIND
        return hmm_from_fields(fields) if is_hmm else chain_from_fields(fields)


def read_hmm(source: Source) -> HMM:
    with read_document(source, HMM_KIND, VERSION) as fields:
        return hmm_from_fields(fields)


def write_hmm(model: HMM, destination: Destination) -> None:
    write_document(destination, HMM_KIND, VERSION, hmm_fields(model))


def read_chain(source: Source) -> MarkovChain:
    with read_document(source, CHAIN_KIND, VERSION) as fields:
        return chain_from_fields(fields)


def write_chain(chain: MarkovChain, destination: Destination) -> None:
    write_document(destination, CHAIN_KIND, VERSION, chain_fields(chain))


def hmm_fields(model: HMM) -> dict[str, object]:
    """Transitions are a table, or objects by state name if most of them are zero."""
    topology = model.parameters.topology
    fields: dict[str, object] = {"states": _storable(model.states), "start": model.start}
    if 4 * len(topology.sources) >= model.n_states**2:
        fields["transitions"] = model.transitions
    else:
        names = [str(name) for name in model.states]
        fields["transitions"] = rows = {name: dict[str, float]() for name in names}
        edges = topology.sources.tolist(), topology.targets.tolist(), topology.probabilities
        for source, target, probability in zip(*edges, strict=True):
            if max(source, target) < model.n_states:
                rows[names[source]][names[target]] = probability
    if model.end is not None:
        fields["end"] = model.end
    if model.silent:
        fields["silent"] = model.silent
    if model.n_symbols:
        fields |= {"symbols": _storable(model.symbols), "emissions": model.emissions}
    if model.symbol_names.missing:
        fields["missing"] = _storable(model.symbol_names.missing)
    if model.history:
        fields["history"] = model.history
    return fields


def hmm_from_fields(fields: Fields) -> HMM:
    names = "states", "symbols", "silent", "missing"
    fields.allow_only([*names, "start", "transitions", "end", "emissions", "history"])
    model = HMM(
        _probabilities(fields, "start", 1),
        _probabilities(fields, "transitions", 2),
        _probabilities(fields, "emissions", 2) if "emissions" in fields else None,
        end=_probabilities(fields, "end", 1) if "end" in fields else None,
        **{key: _names(fields, key) for key in names if key in fields},
    )
    if "history" in fields:
        model.history = tuple(fields.list_of("history", float))
    return model


def chain_fields(chain: MarkovChain) -> dict[str, object]:
    ngrams = chain.ngrams
    return {
        "symbols": _storable(chain.symbols),
        "end": ngrams.has_end,
        "pseudocount": ngrams.pseudocount,
        "interpolate": ngrams.interpolate,
        "ngrams": ngrams.grams,
        "weights": ngrams.weights,
    }


def chain_from_fields(fields: Fields) -> MarkovChain:
    fields.allow_only(["symbols", "end", "pseudocount", "interpolate", "ngrams", "weights"])
    symbols, has_end = Names("symbol", _names(fields, "symbols")), fields.get("end", bool)
    grams, weights = fields.array("ngrams", 2), fields.array("weights", 1)
    are_indices = ((grams >= 0) & (grams <= len(symbols)) & (grams == grams.round())).all()
    if not grams.size or not are_indices or grams[-1].max() >= len(symbols) + has_end:
        raise fields.error("ngrams", "must hold indices of symbols")
    if len(weights) != grams.shape[1] or not ((weights > 0) & (weights < np.inf)).all():
        raise fields.error("weights", "must hold a positive number for each n-gram")
    smoothing = fields.get("pseudocount", float), fields.get("interpolate", bool)
    ngrams = Ngrams(grams.astype(np.intp), weights, len(symbols), has_end, *smoothing)
    return MarkovChain.from_ngrams(symbols, ngrams)


def _storable(names: Iterable[Any]) -> list[Any]:
    names = list(names)
    if not set(map(type, names)) <= {str, int} or len(set(map(str, names))) < len(names):
        raise InputError("only names that are distinct strings or whole numbers can be saved")
    return names


def _names(fields: Fields, key: str) -> list[Any]:
    names = fields.get(key, list)
    if not set(map(type, names)) <= {str, int}:
        raise fields.error(key, "must be a list of strings or whole numbers")
    return names


def _probabilities(fields: Fields, key: str, depth: int) -> Any:
    """Nested lists, or objects by name."""
    if not isinstance(fields.values.get(key), dict):
        return fields.array(key, depth)
    section = fields.section(key)
    if depth == 1:
        return {name: section.get(name, float) for name in section.values}
    return {name: _probabilities(section, name, 1) for name in section.values}
