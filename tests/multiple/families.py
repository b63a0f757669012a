"""Simulated families, whose true alignment is known."""

import numpy as np

PROTEIN, NUCLEOTIDES = "ACDEFGHIKLMNPQRSTVWY", "ACGT"


def random_text(random, length, letters=PROTEIN):
    return "".join(random.choice(list(letters), length))


def evolve(n, length, letters=PROTEIN, *, change=0.12, indel=0.01, seed=0, star=False):
    """Sequences from a random tree or a star, and each residue's place in the ancestor or -1."""
    random = np.random.default_rng(seed)

    def mutated(codes, places):
        codes = np.where(
            random.random(len(codes)) < change,
            random.integers(len(letters), size=len(codes)),
            codes,
        )
        for _ in range(random.poisson(indel * length)):
            at, size = random.integers(len(codes)), random.geometric(0.35)
            if random.random() < 0.5:
                codes, places = (np.delete(x, np.s_[at : at + size]) for x in (codes, places))
            else:
                codes = np.insert(codes, at, random.integers(len(letters), size=size))
                places = np.insert(places, at, [-1] * size)
        return codes, places

    family = [(random.integers(len(letters), size=length), np.arange(length))]
    if star:
        family = [mutated(*family[0]) for _ in range(n)]
    while len(family) < n:
        parent = family.pop(random.integers(min(len(family), 3)))
        family += mutated(*parent), mutated(*parent)
    symbols = np.array(list(letters))
    join = "".join if isinstance(letters, str) else np.ndarray.tolist
    return [join(symbols[codes]) for codes, _ in family], [places for _, places in family]


def share_of_true_pairs(rows, places):
    """The share of pairs of residues from one ancestral place that stand in one column."""
    columns = [at for row in rows for at, symbol in enumerate(row) if symbol not in ("-", None)]
    cells = np.column_stack([np.concatenate(places), columns])
    cells = cells[cells[:, 0] >= 0]
    found, true = (np.unique(x, axis=0, return_counts=True)[1] for x in (cells, cells[:, 0]))
    return (found @ (found - 1)) / (true @ (true - 1))


def without_gaps(rows):
    return [
        row.replace("-", "") if isinstance(row, str) else [x for x in row if x is not None]
        for row in rows
    ]
