"""From a search's options and its profiles' cutoffs to the rule that ranks its hits."""

import warnings
from array import array
from collections.abc import Mapping, Sequence
from math import inf
from typing import TypeVar

from tamis.core.errors import InputError, TamisWarning
from tamis.core.text import to_bytes
from tamis.engine._ranking import Rule
from tamis.engine.options import SearchOptions, Threshold
from tamis.plan7.profile import Profile

Value = TypeVar("Value")
Bounds = tuple[float, float]
"""A least score and a greatest E-value."""
_ANY: Bounds = (-inf, inf)
_ADVICE = "--fallback-E or --fallback-T states a threshold for such profiles"


def make_rule(profiles: Sequence[Profile], options: SearchOptions) -> Rule:
    scores = [options.T, options.incT, options.domT, options.incdomT]
    evalues = [options.E, options.incE, options.domE, options.incdomE]
    usual = [(-inf, e) if t is None else (t, inf) for e, t in zip(evalues, scores, strict=True)]
    rows = _own_bounds(profiles, options, usual) if options.per_profile else [[*usual, _ANY]]
    if options.long_targets:  # a hit is its one domain
        rows = [row[:2] * 2 + row[4:] for row in rows]
    repeats = len(profiles) // len(rows)
    return Rule(
        array("f", [score for row in rows for score, _ in row]) * repeats,
        array("d", [evalue for row in rows for _, evalue in row]) * repeats,
        options.per_profile or options.incT is not None,
        [to_bytes(profile.name) + b"\n" for profile in profiles],
    )


def look_up(table: Mapping[str, Value], profile: Profile) -> Value | None:
    """By the profile's name, or its accession with or without the version."""
    accession = profile.accession or ""
    keys = (profile.name, accession, accession.partition(".")[0])
    return next((table[key] for key in keys if key and key in table), None)


def _own_bounds(
    profiles: Sequence[Profile], options: SearchOptions, usual: list[Bounds]
) -> list[list[Bounds]]:
    """For each profile, the bounds of each of a `Rule`'s decisions."""
    table = dict(options.thresholds or ())
    fallback = None
    if options.fallback_E is not None or options.fallback_T is not None:
        least = -inf if options.fallback_T is None else options.fallback_T
        fallback = (least, options.fallback_E or inf)
    rows, unusable = [], []
    for number, profile in enumerate(profiles, 1):
        listed = look_up(table, profile) if table else None
        for_hit, for_domain = listed or Threshold()
        if for_hit is None and for_domain is None and options.cutoff in profile.cutoffs:
            for_hit, for_domain = profile.cutoffs[options.cutoff]
        if for_hit is not None:
            of_domains = usual[2:] if for_domain is None else [(for_domain, inf)] * 2
            rows.append([(for_hit, inf), (for_hit, inf), *of_domains, _ANY])
        elif for_domain is not None:
            rows.append([_ANY, _ANY, *[(for_domain, inf)] * 3])
        elif fallback:
            rows.append([*[fallback] * 4, _ANY])
        elif listed:  # as in KOfam, a family that is listed with no threshold is never assigned
            rows.append([(inf, inf)] * 5)
            unusable.append(profile.name)
        else:
            lack = f"{options.cutoff.upper()} line" if options.cutoff else "entry in the thresholds"
            raise InputError(f"profile {number} ({profile.name}) has no {lack}; {_ADVICE}")
    if table and all(look_up(table, profile) is None for profile in profiles):
        message = "the thresholds name none of the profiles, by name or by accession"
        warnings.warn(message, TamisWarning, stacklevel=1)
    if unusable:
        which = unusable[0] + (f" and {len(unusable) - 1} more" if unusable[1:] else "")
        message = f"nothing is reported for {which}, listed with no threshold; {_ADVICE}"
        warnings.warn(message, TamisWarning, stacklevel=1)
    return rows
