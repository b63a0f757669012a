"""Viterbi in float64, cell by cell, straight from a profile's probabilities."""

import numpy as np

from tamis.plan7.profile import DD, DM, II, IM, MD, MI, MM


def flank_scores(length, mode, multihit):
    """In bits: J's loop and move, E to J, E to C, N's and C's loop and move, and the null."""
    n = 3 if multihit else 2
    loop, move = np.log2(length / (length + n)), np.log2(n / (length + n))
    null = length * np.log2(length / (length + 1)) - np.log2(length + 1)
    again, stop = (-1, -1) if multihit else (-np.inf, 0)
    return loop, move, again, stop, *((-np.inf, 0) if mode == "global" else (loop, move)), null


def scores_of(profile):
    """Match scores by letter, and transition scores, rounded as the product's are."""
    with np.errstate(divide="ignore"):
        odds = profile.match_emissions / np.array(profile.alphabet.background, np.float32)
        match, steps = (np.log2(x.astype(float)).round(3) for x in (odds, profile.transitions))
    steps[0, MM] = np.log2(1 - float(profile.transitions[0, MD])).round(3)
    steps[-1] = [0, -np.inf, 0, 0, -np.inf, 0, 0]
    steps[:, [MM, IM, DM, DD]] = steps[:, [MM, IM, DM, DD]].clip(-100)
    return dict(zip(profile.alphabet.symbols, match.T, strict=False)), steps


def viterbi(profile, sequence, mode, multihit):
    match, t = scores_of(profile)
    loop, move, again, stop, outer_loop, outer_move, null = flank_scores(
        len(sequence), mode, multihit
    )
    n_nodes, none = len(profile), -np.inf
    m = i = d = np.full(n_nodes + 1, none)
    entries = np.append(t[0, MM], t[0, MD] + np.append(0, t[1:, DD].cumsum())[:-1] + t[1:, DM])[:-1]
    n, j, c = 0, none, none
    for letter in sequence:
        begin = max(n + outer_move, j + move)
        into = np.max([m + t[:, MM], i + t[:, IM], d + t[:, DM]], axis=0)[:-1]
        i = np.maximum(m + t[:, MI], i + t[:, II]) + (none if letter == "*" else 0)
        m = np.append(none, np.maximum(into, begin + entries) + match.get(letter, none))
        d = np.full(n_nodes + 1, none)
        for k in range(1, n_nodes):
            d[k + 1] = max(m[k] + t[k, MD], d[k] + t[k, DD])
        end = max(m[-1], d[-1])
        n, j, c = n + outer_loop, max(j + loop, end + again), max(c + outer_loop, end + stop)
    return c + outer_move - null


def pass_score(profile, aligned):
    """Of a whole-model alignment, from B to E."""
    match, t = scores_of(profile)
    steps = {"MM": MM, "MI": MI, "MD": MD, "IM": IM, "II": II, "DM": DM, "DD": DD}
    total, node, last = 0, 0, "M"
    for letter in aligned:
        state = "D" if letter == "-" else "I" if letter.islower() else "M"
        total += t[node, steps[last + state]] + (match[letter][node] if state == "M" else 0)
        node, last = node + (state != "I"), state
    assert node == len(profile)
    return total


def bias(profile, aligned):
    rows, residues, node = [], [], 0
    background = np.array(profile.alphabet.background)
    for letter in aligned:
        if letter != "-":
            rows.append(background if letter.islower() else profile.match_emissions[node])
            residues.append(profile.alphabet.symbols.index(letter.upper()))
        node += not letter.islower()
    return np.logaddexp2(0, np.log2(np.mean(rows, axis=0) / background)[residues].sum() - 8)
