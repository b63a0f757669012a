"""Which kind of search a library and its options ask for. What a kind needs is imported on use."""

from collections.abc import Sequence
from dataclasses import fields
from math import inf
from typing import Any

from tamis.core.errors import InputError
from tamis.engine.engine import Engine
from tamis.engine.options import SearchKeywords, SearchOptions
from tamis.plan7.profile import Profile


def choose_search(
    profiles: Sequence[Profile], keywords: SearchKeywords
) -> tuple[type[Engine], SearchOptions]:
    given: dict[str, Any] = {key: value for key, value in keywords.items() if value is not None}
    nucleic = bool(profiles) and profiles[0].alphabet.is_nucleic
    per_sequence = given.pop("per_sequence", False)
    if given.get("translate") is False:
        del given["translate"]
    if given.get("cutoff") and ("mode" in given or any(profile.hmmer2 for profile in profiles)):
        from tamis.engine.modes.options import mode_for_cutoffs

        given["mode"] = mode_for_cutoffs(profiles, given.get("mode"))
    mode = given.get("mode", "local")
    if mode == "hmmer2" and not given.get("cutoff"):
        given.setdefault("domE", inf)  # HMMER2 shows every domain of a hit

    engine: type[Engine]
    options: type[SearchOptions]
    engine, options, name = Engine, SearchOptions, "a search of one strand or of proteins"
    if "translate" in given:
        from tamis.engine.dna.options import TranslatedOptions
        from tamis.engine.dna.translated import TranslatedEngine

        if nucleic:
            kind = profiles[0].alphabet.name
            raise InputError(f"a translated search needs protein profiles, but these are {kind}")
        engine, options, name = TranslatedEngine, TranslatedOptions, "a translated search"
    elif nucleic and not per_sequence and mode in ("glocal", "global"):
        from tamis.engine.modes.options import EachStrandOptions

        options = EachStrandOptions
    elif nucleic and not per_sequence and mode == "local":
        from tamis.engine.dna.long_targets import LongTargetEngine
        from tamis.engine.dna.options import LongTargetOptions

        engine, options = LongTargetEngine, LongTargetOptions
        name = "a search with nucleotide profiles"

    usable = {field.name for field in fields(options)}
    if options.long_targets:
        usable -= {"domE", "domT", "incdomE", "incdomT", "domZ"}
    if options.long_targets and given.get("multihit") is False:
        usable.remove("multihit")
    if mode != "local":
        usable, name = usable - {"F1", "F2", "F3", "seed"}, f"this search in {mode} mode"
    for key in given:
        if key not in usable and key in SearchKeywords.__annotations__:
            raise InputError(f"the option {key} does not apply to {name}")
    return engine, options(**given)
