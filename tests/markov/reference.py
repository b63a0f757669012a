"""Slow, obvious versions of the HMM algorithms, and random models to try them on."""

import numpy as np

from tamis import HMM


def random_model(rng, n_states, n_symbols=3, *, density=1.0, n_silent=0, end=False):
    """Silent states are spread among the others; state 0 emits and every state can reach it."""
    silent = 1 + rng.permutation(n_states - 1)[:n_silent]
    rows = rng.random((n_states + 1, n_states + 1))
    rows *= rng.random(rows.shape) < density
    rows[:, 0] += 0.05
    for rank, state in enumerate(silent):
        rows[state, silent[: rank + 1]] = 0
    rows[0, -1] += 0.05
    rows[:, -1] *= end
    rows[-1, -1] = 0
    rows /= rows.sum(axis=1, keepdims=True)
    emissions = rng.dirichlet(np.ones(n_symbols), n_states)
    emissions[silent] = 0
    ends = rows[:-1, -1] if end else None
    return HMM(rows[-1, :-1], rows[:-1, :-1], emissions, end=ends, silent=silent.tolist())


def all_paths(model, x):
    """Every full path of non-zero probability, with its joint probability."""
    found = {}

    def extend(path, t, probability):
        if t == len(x) and model.end is None:
            found[path] = probability
            return
        if t == len(x) and path and model.end[path[-1]]:
            found[path] = probability * model.end[path[-1]]
        row = model.transitions[path[-1]] if path else model.start
        for state in np.flatnonzero(row).tolist():
            if state in model.silent:
                extend((*path, state), t, probability * row[state])
            elif t < len(x) and (emission := model.emissions[state, x[t]]):
                extend((*path, state), t + 1, probability * row[state] * emission)

    extend((), 0, 1.0)
    return found


def emitting(model, path):
    return [state for state in path if state not in model.silent]


def counts_of(model, x, weighted_paths):
    """Counts of starts, of transitions with ends as a last column, and of emissions."""
    n = model.n_states
    start, rows, emissions = np.zeros(n), np.zeros((n, n + 1)), np.zeros(model.emissions.shape)
    for path, weight in weighted_paths.items():
        start[path[0]] += weight
        steps = [*path, n] if model.end is not None else path
        np.add.at(rows, (steps[:-1], steps[1:]), weight)
        np.add.at(emissions, (emitting(model, path), x), weight)
    return start, rows, emissions


def log_tables(model, x):
    """Forward, Backward and Viterbi tables of a model with no silent state."""
    with np.errstate(divide="ignore"):
        start, transitions = np.log(model.start), np.log(model.transitions)
        emitted = np.log(model.emissions.T[x])
        end = np.zeros(model.n_states) if model.end is None else np.log(model.end)
    forward, viterbi, backward = [start + emitted[0]], [start + emitted[0]], [end]
    for row in emitted[1:]:
        forward.append(np.logaddexp.reduce(forward[-1][:, None] + transitions) + row)
        viterbi.append((viterbi[-1][:, None] + transitions).max(axis=0) + row)
    for row in emitted[:0:-1]:
        backward.append(np.logaddexp.reduce(transitions + row + backward[-1], axis=1))
    return np.array(forward), np.array(backward[::-1]), np.array(viterbi)
