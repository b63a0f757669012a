"""Profile HMMs over tokens, and models of labelled families, as JSON."""

from collections.abc import Hashable, Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tamis.core.alphabet import get_alphabet
from tamis.core.errors import InputError
from tamis.family.calibration import HeldOut
from tamis.family.chains import Chains, GramCounts
from tamis.family.emissions import Emissions, Floats, SparseTable
from tamis.family.grams import START
from tamis.family.methods import GeneralHMMs, Profiles, Scorer, Settings
from tamis.family.model import FamilyModel
from tamis.family.parameters import Parameters
from tamis.family.tokens import Vocabulary
from tamis.formats.model_json import Fields, read_document, write_document
from tamis.formats.streams import Destination, Source

if TYPE_CHECKING:
    from tamis.family.profile_hmm import ProfileHMM
    from tamis.markov.hmm import HMM

PROFILE_KIND, FAMILY_KIND, VERSION = "profile-hmm", "family", 1
_MAX_INDEX = (1 << 31) - 1


def write_profile_hmm(model: "ProfileHMM", destination: Destination) -> None:
    parameters = model.parameters
    alphabet = parameters.vocabulary.alphabet
    fields = {"alphabet": alphabet.name} if alphabet else {"tokens": _storable(model.tokens)}
    shared = {"background": parameters.background, "prior": parameters.emissions.prior}
    write_document(
        destination, PROFILE_KIND, VERSION, fields | shared | _profile_fields(parameters)
    )


def read_profile_hmm(source: Source) -> "ProfileHMM":
    from tamis.family.profile_hmm import ProfileHMM

    with read_document(source, PROFILE_KIND, VERSION) as fields:
        named = "alphabet" in fields
        vocabulary = Vocabulary(
            get_alphabet(fields.get("alphabet", str)) if named else _tokens(fields)
        )
        shared = fields.array("background", 1), fields.array("prior", 1)
        return ProfileHMM(_profile(fields, vocabulary, *shared))


def write_family_model(model: FamilyModel, destination: Destination) -> None:
    shared, models = _scorer_fields(model.scorer)
    fields = {
        "settings": asdict(model.settings),
        "tokens": _storable(model.vocabulary.tokens),
        **shared,
        "labels": [
            {"name": name, "models": own} for name, own in zip(model.labels, models, strict=True)
        ],
        "held_out": [asdict(part) for part in model.held_out],
    }
    write_document(destination, FAMILY_KIND, VERSION, fields)


def read_family_model(source: Source) -> FamilyModel:
    with read_document(source, FAMILY_KIND, VERSION) as fields:
        settings, tokens = _settings(fields.section("settings")), _tokens(fields)
        labels = fields.sections("labels")
        names = [label.get("name", str) for label in labels]
        models = [label.sections("models") for label in labels]
        if not (models and all(models)) or len(set(names)) < len(names):
            raise fields.error("labels", "must list distinct labels, each with a model")
        read = {"chain": _chains, "hmm": _general_hmms, "profile": _profiles}[settings.method]
        held_out = list(map(_held_out, fields.sections("held_out")))
        return FamilyModel(settings, tokens, names, read(fields, models, len(tokens)), held_out)


def _scorer_fields(scorer: Scorer) -> tuple[dict[str, object], list[list[dict[str, object]]]]:
    """What the models share, and each label's own."""
    if isinstance(scorer, Chains):
        return {"grams": scorer.grams.T}, [list(map(asdict, own)) for own in scorer.labels]
    if isinstance(scorer, Profiles):
        return {}, [
            [_profile_fields(model) | {"background": model.background} for model in own]
            for own in scorer.labels
        ]
    from tamis.formats.markov_json import hmm_fields

    assert isinstance(scorer, GeneralHMMs)
    return {}, [list(map(hmm_fields, o)) for o in scorer.labels]


def _chains(fields: Fields, models: list[list[Fields]], n_tokens: int) -> Scorer:
    grams = _whole(fields, "grams", 2, START, n_tokens - 1).astype(np.int32).T
    repeats = fields.section("settings").get("repeats", bool)
    if grams.shape[1] != fields.section("settings").get("order", int) + 1:
        raise fields.error("grams", "must have one more row than the order")

    def counts(model: Fields) -> GramCounts:
        rows = _whole(model, "rows", 1, 0, len(grams) - 1)
        found = GramCounts(rows, _whole(model, "counts", 1, 1, 1 << 53))
        if not 0 < len(found.rows) == len(found.counts):
            raise model.error("counts", "must hold a number for each of the rows")
        return found

    return Chains(n_tokens, grams, [list(map(counts, own)) for own in models], repeats)


def _general_hmms(fields: Fields, models: list[list[Fields]], n_tokens: int) -> Scorer:
    from tamis.formats.markov_json import hmm_from_fields

    def read(section: Fields) -> "HMM":
        model = hmm_from_fields(section)
        if model.symbols != tuple(range(n_tokens + 1)):
            raise section.error("symbols", "must number the tokens, and one more")
        return model

    return GeneralHMMs([list(map(read, own)) for own in models])


def _profiles(fields: Fields, models: list[list[Fields]], n_tokens: int) -> Scorer:
    vocabulary = Vocabulary(range(n_tokens))

    def read(section: Fields) -> Parameters:
        background = section.array("background", 1)
        return _profile(section, vocabulary, background, background)

    aligned_tokens = _settings(fields.section("settings")).aligned_tokens
    return Profiles([list(map(read, own)) for own in models], aligned_tokens)


def _profile_fields(parameters: Parameters) -> dict[str, object]:
    own = parameters.emissions.own
    return {
        "transitions": parameters.transitions.reshape(-1, 9),
        "shares": parameters.emissions.shares,
        "own": {"states": own.states, "tokens": own.codes, "probabilities": own.values},
    }


def _profile(
    fields: Fields, vocabulary: Vocabulary, background: Floats, prior: Floats
) -> Parameters:
    transitions, own = fields.array("transitions", 2), fields.section("own")
    if transitions.shape[1] != 9:
        raise fields.error("transitions", "must have nine numbers for each node")
    states, codes = (_whole(own, key, 1, 0, _MAX_INDEX) for key in ("states", "tokens"))
    values = own.array("probabilities", 1)
    if not len(states) == len(codes) == len(values):
        raise fields.error("own", "must hold three lists of one length")
    table = SparseTable.summed(states, codes, values)
    emissions = Emissions(vocabulary, table, fields.array("shares", 1), prior)
    return Parameters(transitions.reshape(-1, 3, 3), emissions, background).checked()


def _settings(fields: Fields) -> Settings:
    types: dict[str, Any] = dict.fromkeys(asdict(Settings()), int) | {
        "method": str,
        "repeats": bool,
    }
    fields.allow_only(types)
    return Settings(**{key: fields.get(key, kind) for key, kind in types.items() if key in fields})


def _held_out(fields: Fields) -> HeldOut:
    block = fields.get("block", int) if "block" in fields else None
    if block is not None and block < 1:
        raise fields.error("block", "must be positive")
    scores = {key: fields.array(key, 1) for key in ("closest", "claimed")}
    for key, values in scores.items():
        if not np.isfinite(values).all():
            raise fields.error(key, "must hold finite numbers")
    return HeldOut(block, **scores)


def _whole(fields: Fields, key: str, n_dimensions: int, least: int, most: int) -> NDArray[np.intp]:
    values = fields.array(key, n_dimensions)
    if not ((values >= least) & (values <= most) & (values == values.round())).all():
        raise fields.error(key, f"must hold whole numbers from {least} to {most}")
    return values.astype(np.intp)


def _storable(tokens: Iterable[Hashable]) -> list[Any]:
    def stored(token: object) -> object:
        if isinstance(token, tuple):
            return list(map(stored, token))
        if isinstance(token, str | int | np.integer):
            return token
        if isinstance(token, float | np.floating) and np.isfinite(token):
            return token
        raise InputError(f"only strings, numbers and tuples can be saved as tokens, not {token!r}")

    return list(map(stored, tokens))


def _tokens(fields: Fields) -> list[Hashable]:
    def token(item: object) -> Hashable:
        if isinstance(item, list):
            return tuple(map(token, item))
        if isinstance(item, str | int | float):
            return item
        raise fields.error("tokens", "must hold strings, numbers and lists of them")

    return list(map(token, fields.get("tokens", list)))
