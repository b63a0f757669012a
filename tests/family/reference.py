"""Slow, obvious profile HMM algorithms, on dense tables."""

import numpy as np

from tamis import ProfileHMM

M, I, D = range(3)  # noqa: E741


def random_model(rng, n_nodes, tokens="ACGT", *, zeros=0.0, concentration=1.0):
    def rows(*shape):
        values = rng.dirichlet(np.full(shape[-1], concentration), shape[:-1]) + 1e-4
        kept = (rng.random(shape) >= zeros) | (np.arange(shape[-1]) == 0)
        return values * kept

    def normalised(values):
        totals = values.sum(axis=-1, keepdims=True)
        return values / np.where(totals > 0, totals, 1)

    transitions = rows(n_nodes + 1, 3, 3)
    transitions[0, D] = transitions[-1, :, D] = 0
    tables = transitions, rows(n_nodes, len(tokens)), rows(n_nodes + 1, len(tokens))
    background = rng.dirichlet(np.full(len(tokens), 5.0))
    return ProfileHMM.from_probabilities(list(tokens), *map(normalised, tables), background)


def _steps(model, kind, node, sequence):
    """Each possible next state: its name, kind, node, probability and the tokens left."""
    for to_kind in (M, I, D):
        to_node = node + (to_kind != I)
        name = f"{'MID'[to_kind]}{to_node}"
        if to_node > model.n_nodes or (to_kind != D and not sequence):
            continue
        p = model.transitions[node, kind, to_kind]
        if to_kind != D:
            p *= model.emission(name, sequence[0])
        yield name, to_kind, to_node, p, sequence[to_kind != D :]


def global_paths(model, sequence, kind=M, node=0):
    """Every path with its probability."""
    if node == model.n_nodes and not sequence:
        yield [], model.transitions[node, kind, M]
    for name, to_kind, to_node, p, rest in _steps(model, kind, node, sequence):
        for path, q in global_paths(model, rest, to_kind, to_node):
            yield [name, *path], p * q


def local_paths(model, sequence):
    n = model.n_nodes
    leaving = 1 / (len(sequence) + 1)
    background = dict(zip(model.tokens, model.background, strict=True))

    def from_flank(tokens):
        if not tokens:
            yield [], 1.0
            return
        for path, p in from_flank(tokens[1:]):
            yield ["flank", *path], p * (1 - leaving) * background[tokens[0]]
        for node in range(1, n + 1):
            entry = leaving * 2 / (n * (n + 1)) * model.emission(f"M{node}", tokens[0])
            for path, p in from_state(M, node, tokens[1:]):
                yield [f"M{node}", *path], entry * p

    def from_state(kind, node, tokens):
        if kind == M:
            yield from from_flank(tokens)
        for name, to_kind, to_node, p, rest in _steps(model, kind, node, tokens):
            for path, q in from_state(to_kind, to_node, rest):
                yield [name, *path], p * q

    return from_flank(sequence)


def log_forward(model, sequences):
    """Global Forward in logs for sequences of one length, with NumPy across anti-diagonals."""
    number = {token: code for code, token in enumerate(model.tokens)}
    codes = np.array([[number[token] for token in sequence] for sequence in sequences])
    n, (n_sequences, length) = model.n_nodes, codes.shape
    with np.errstate(divide="ignore"):
        t = np.log(model.transitions)[..., None]
        match, insert = np.log(model.match_emissions), np.log(model.insert_emissions)

    def leaving(cells, nodes, to):
        terms = [cells[kind, nodes] + t[nodes, kind, to] for kind in (M, I, D)]
        return np.logaddexp(np.logaddexp(terms[0], terms[1]), terms[2])

    older, old = np.full((2, 3, n + 1, n_sequences), -np.inf)
    old[M, 0] = 0
    for diagonal in range(1, length + n + 1):
        new = np.full_like(old, -np.inf)
        k = np.arange(max(diagonal - length, 0), min(diagonal - 1, n) + 1)
        new[I, k] = leaving(old, k, I) + insert[k[:, None], codes.T[diagonal - k - 1]]
        k = k[k > 0]
        new[M, k] = leaving(older, k - 1, M) + match[k[:, None] - 1, codes.T[diagonal - k - 1]]
        k = np.arange(max(diagonal - length, 1), min(diagonal, n) + 1)
        new[D, k] = leaving(old, k - 1, D)
        older, old = old, new
    return leaving(old, n, M)
