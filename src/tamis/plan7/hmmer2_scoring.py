"""The scores that HMMER 2.3.2 searches with, from the numbers in one of its files."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.core.alphabet import AMINO
from tamis.plan7.derived import cased_by_conservation
from tamis.plan7.hmmer2 import SPECIAL_TRANSITIONS, Hmmer2Model, Scores, odds, to_scores
from tamis.plan7.profile import DD, DM, IM, MD, Profile

# A path is shown with its deletions at an end if they beat the direct step by this much.
_WING_MARGIN = 1000
_LN_2 = 0.69314718


class Configuration(NamedTuple):
    """Scores are thousandths of a bit. Those into an emitting state include the null's step."""

    match: NDArray[np.float32]
    """Probabilities, nodes × residues, as is `insert`."""
    insert: NDArray[np.float32]
    background: list[float]
    letters: bytes
    """For each code, the symbol that HMMER2 reads."""
    members: list[tuple[int, ...]]
    """For each code, the residues that it is scored as."""
    steps: NDArray[np.float32]
    """Nodes × the seven transitions, then the best entry and exit, direct or by deletions."""
    wings: list[list[bool]]
    """For each node, whether its entry, and its exit, are by deletions."""
    first_deletion: float
    flanks: dict[str, float]


def configure(profile: Profile, multihit: bool = True) -> Configuration:
    """A HMMER3 profile is scored as its conversion to HMMER2 would be."""
    model: Hmmer2Model = profile.hmmer2 or Hmmer2Model.from_profile(profile)
    stay, _ = _normalised(odds(model.null_transitions))
    from_match = _normalised(odds(np.column_stack([model.transitions[:, :IM], model.exits])))
    transitions = np.hstack(
        [
            from_match[:, :IM],
            _normalised(odds(model.transitions[:, IM:DM])),
            _normalised(odds(model.transitions[:, DM:])),
        ]
    )
    from_begin = _normalised(odds(np.append(model.entries, model.begin[MD])))
    entries, first_deletion, exits = from_begin[:-1], from_begin[-1], from_match[:, -1]
    exits[-1] = 1

    with np.errstate(divide="ignore"):
        md, dm, dd = 1000 * np.log2(transitions[:-1, [MD, DM, DD]].T)
        opening = 1000 * np.log2([first_deletion, stay])
    left = opening[0] + np.cumsum(np.append(0, dd))[:-1] + dm - opening[1]
    right = md + np.cumsum(np.append(0, dd[::-1]))[-2::-1][: len(md)]
    direct = np.column_stack([to_scores(entries / stay), to_scores(exits)])
    by_deletions = np.column_stack([np.append(-np.inf, left), np.append(right, -np.inf)])
    best = np.maximum(direct, np.floor(by_deletions + 0.5))

    alphabet = profile.alphabet
    unknown = alphabet.symbols[alphabet.unknown]
    letters = "".join(unknown if symbol in "-*~JO" else symbol for symbol in alphabet.symbols)
    members = dict(zip(alphabet.symbols, alphabet.members, strict=True))
    if alphabet is AMINO:
        members["U"] = members["S"]

    null_steps = np.where(np.isin(range(DD + 1), (MD, DD)), 1, stay)
    return Configuration(
        match=_normalised(model.emissions(model.match)).astype(np.float32),
        insert=_normalised(model.emissions(model.insert)).astype(np.float32),
        background=_normalised(model.null_frequencies).tolist(),
        letters=letters.encode(),
        members=[members[letter] for letter in letters],
        steps=np.hstack([to_scores(transitions / null_steps), best]).astype(np.float32, order="C"),
        wings=(direct + _WING_MARGIN <= best).tolist(),
        first_deletion=float(to_scores(first_deletion)),
        flanks=_flanks(model, stay, multihit),
    )


def consensus(profile: Profile) -> str:
    """As HMMER2 shows it: residues that a file makes equally likely differ by its rounding."""
    model: Hmmer2Model = profile.hmmer2 or Hmmer2Model.from_profile(profile)
    uniform = float(np.float32(1 / profile.alphabet.size))
    null = (uniform * np.exp(model.null_emissions / 1000 * _LN_2)).astype(np.float32)
    match = (null * np.exp(model.match / 1000 * _LN_2)).astype(np.float32)
    match /= match.cumsum(axis=1)[:, -1:]
    codes = match.argmax(axis=1).astype(np.uint8).tobytes()
    return cased_by_conservation(profile.alphabet, codes, match.max(axis=1))


def _flanks(model: Hmmer2Model, stay: float, multihit: bool) -> dict[str, float]:
    pairs = _normalised(odds(model.special).reshape(-1, 2))
    special = dict(zip(SPECIAL_TRANSITIONS, pairs.ravel().tolist(), strict=True))
    if not multihit:
        special.update(EC=1, EJ=0)
    ratios = {
        "n_loop": special["NN"] / stay,
        "n_to_b": special["NB"],
        "j_loop": special["JJ"] / stay,
        "j_to_b": special["JB"],
        "e_to_j": special["EJ"],
        "e_to_c": special["EC"],
        "c_loop": special["CC"] / stay,
        "c_to_end": special["CT"] / (1 - stay),
    }
    return dict(zip(ratios, to_scores(list(ratios.values())).tolist(), strict=True))


def _normalised(rows: Scores) -> Scores:
    """Rows that sum to 1; one that is all zero becomes uniform."""
    rows = np.where(rows.any(axis=-1, keepdims=True), rows, 1.0)
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))
