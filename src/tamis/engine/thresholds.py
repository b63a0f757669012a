"""From a search's options and its profiles' cutoffs to the rule that ranks its hits."""

from array import array
from collections.abc import Sequence
from math import inf

from tamis.core.errors import InputError
from tamis.core.text import to_bytes
from tamis.engine._ranking import Rule
from tamis.engine.options import SearchOptions
from tamis.plan7.profile import Profile


def make_rule(profiles: Sequence[Profile], options: SearchOptions) -> Rule:
    scores = [options.T, options.incT, options.domT, options.incdomT]
    evalues = [options.E, options.incE, options.domE, options.incdomE]
    if options.long_targets:  # a hit is its one domain
        scores[2:], evalues[2:] = scores[:2], evalues[:2]
    names = [to_bytes(profile.name) + b"\n" for profile in profiles]
    if not options.cutoff:
        least = array("f", [-inf if score is None else score for score in scores]) * len(profiles)
        greatest = [e if score is None else inf for e, score in zip(evalues, scores, strict=True)]
        return Rule(least, greatest, options.incT is not None, names)

    least = array("f")
    for number, profile in enumerate(profiles, 1):
        if options.cutoff not in profile.cutoffs:
            kind = options.cutoff.upper()
            raise InputError(f"profile {number} ({profile.name}) has no {kind} line")
        for_sequence, for_domain = profile.cutoffs[options.cutoff]
        for_domain = for_sequence if options.long_targets else for_domain
        least.extend([for_sequence, for_sequence, for_domain, for_domain])
    return Rule(least, [inf] * 4, True, names)
