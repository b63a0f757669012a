"""The search recurrences as plainly as they can be written, in float64 and Python integers."""

import math

import numpy as np

from tamis.plan7.profile import DD, DM, II, IM, MD, MI, MM

f32 = np.float32


def log32(values):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, float)).astype(f32)


def match_scores(profile):
    """Codes × nodes."""
    background = np.array(profile.alphabet.background, f32)
    canonical = log32(profile.match_emissions / background.astype(float)).T
    rows = list(canonical)
    for members in profile.alphabet.members[len(rows) :]:
        total = sum((canonical[a] * background[a] for a in members), f32(0))
        weight = sum((background[a] for a in members), f32(0))
        rows.append(total / weight if members else np.full(len(profile), -np.inf, f32))
    return np.array(rows)


def entries(profile):
    t = profile.transitions
    occupancy = [t[0, MM] + t[0, MI]]
    for row in t[1:-1]:
        stays = occupancy[-1] * (row[MM] + row[MI])
        occupancy.append(f32(float(stays) + (1 - float(occupancy[-1])) * float(row[DM])))
    total = sum((o * f32(len(profile) - k) for k, o in enumerate(occupancy)), f32(0))
    return np.array(occupancy) / total


def steps(profile):
    """Transitions × nodes; nothing leaves the last node."""
    t = profile.transitions[1:].T.copy()
    t[:, -1] = 0
    return t


def rounded(scores, per_bit, lowest):
    scaled = np.maximum(f32(per_bit / math.log(2)) * np.asarray(scores, f32), lowest).astype(float)
    return np.trunc(scaled + np.copysign(0.5, scaled)).astype(int)


def msv(profile, codes):
    n_nodes, length = len(profile), len(codes)
    u = rounded(match_scores(profile), 3, -1000)
    offset = max(0, u[: profile.alphabet.size].max())
    entry = -rounded(log32(f32(2) / f32(n_nodes * (n_nodes + 1))), 3, -1000)
    move = -rounded(log32(f32(3) / f32(length + 3)), 3, -1000)
    row, j = np.zeros(n_nodes, int), 0
    for code in codes:
        begin = max(max(190, j) - move - entry, 0)
        row = np.maximum(np.maximum(np.r_[0, row[:-1]], begin) + u[code], 0)
        if row.max() >= 255 - offset:
            return math.inf
        j = max(j, row.max() - 3)
    return float(f32(j - move - 190) / f32(3 / math.log(2)) - f32(3))


def viterbi(profile, codes):
    none = -(10**9)
    emit = rounded(match_scores(profile), 500, none)
    t, entry = (rounded(log32(x), 500, none) for x in (steps(profile), entries(profile)))
    t[II] = np.minimum(t[II], -1)
    move = rounded(log32(f32(3) / f32(len(codes) + 3)), 500, none)
    m = i = d = np.full(len(profile), none)
    c = none
    for code in codes:
        diagonal = np.r_[none, np.max([m + t[MM], i + t[IM], d + t[DM]], 0)[:-1]]
        i = np.maximum(m + t[MI], i + t[II])
        m = emit[code] + np.maximum(diagonal, max(12000, c) + move + entry)
        d = np.full(len(profile), none)
        for k in range(1, len(profile)):
            d[k] = max(m[k - 1] + t[MD, k - 1], d[k - 1] + t[DD, k - 1])
        if m.max() >= 32767:
            return math.inf
        c = max(c, m.max() - 500)
    return float(f32(c + move - 12000) / f32(500 / math.log(2)) - f32(3))


def bias(profile, codes):
    f, c = np.array(profile.alphabet.background), np.array(profile.composition)
    odds = [c[list(m)].sum() / f[list(m)].sum() if m else 1 for m in profile.alphabet.members]
    p, h = float(f32(len(codes)) / f32(len(codes) + 1)), len(profile) / 8
    step = np.array([[p, 1 - p], [1 / (h + 1), h / (h + 1)]])
    states, total = np.array([0.999, 0.001]), 0.0
    for position, code in enumerate(codes):
        states = (states @ step if position else states) * [1, odds[code]]
        total += math.log(states.sum())
        states /= states.sum()
    return total + len(codes) * math.log(p) + math.log(1 - p)


def flanks(length, multihit):
    """Loop, move, E → C and E → J."""
    move = (2 + multihit) / (length + 2 + multihit)
    return (1 - move, move, 0.5, 0.5) if multihit else (1 - move, move, 1, 0)


def forward(profile, codes):
    odds, t, entry = np.exp(match_scores(profile).astype(float)), steps(profile), entries(profile)
    loop, move, to_c, to_j = flanks(len(codes), multihit=True)
    m = i = d = np.zeros(len(profile))
    n, j, c = 1.0, 0.0, 0.0
    for code in codes:
        diagonal = np.r_[0, (m * t[MM] + i * t[IM] + d * t[DM])[:-1]]
        i = m * t[MI] + i * t[II]
        m = odds[code] * (diagonal + (n + j) * move * entry.astype(float))
        d = np.zeros(len(profile))
        for k in range(1, len(profile)):
            d[k] = m[k - 1] * t[MD, k - 1] + d[k - 1] * t[DD, k - 1]
        end = m.sum() + d.sum()
        n, j, c = n * loop, j * loop + end * to_j, c * loop + end * to_c
    return math.log(c * move)


def paths(profile, codes, multihit):
    """Every path's odds, and the state that emits each residue: a flank, or (M or I, node)."""
    odds, entry = np.exp(match_scores(profile).astype(float)), entries(profile).astype(float)
    t = steps(profile).astype(float)
    loop, move, to_c, to_j = flanks(len(codes), multihit)

    def successors(state):
        if state in ("N", "J"):
            return [(state, loop), *((("M", k), move * b) for k, b in enumerate(entry))]
        if state == "C":
            return [("C", loop)]
        if state == "E":
            return [(s, to_j * p) for s, p in successors("J")] + [("C", to_c * loop)]
        kind, k = state
        onward = {
            "M": [(("M", k + 1), t[MM, k]), (("I", k), t[MI, k]), (("D", k + 1), t[MD, k])],
            "I": [(("M", k + 1), t[IM, k]), (("I", k), t[II, k])],
            "D": [(("M", k + 1), t[DM, k]), (("D", k + 1), t[DD, k])],
        }
        return onward[kind] + [("E", 1.0)] * (kind != "I")

    def walk(state, weight, emitters):
        if len(emitters) == len(codes) and state in ("E", "C"):
            yield weight * move * (to_c if state == "E" else 1), emitters
        for following, chance in successors(state):
            if chance and following[0] in "DE":
                yield from walk(following, weight * chance, emitters)
            elif chance and len(emitters) < len(codes):
                emission = odds[codes[len(emitters)], following[1]] if following[0] == "M" else 1
                yield from walk(following, weight * chance * emission, (*emitters, following))

    return list(walk("N", 1.0, ()))
