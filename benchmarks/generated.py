"""Inputs made from seeds, for when there is no real data."""

import numpy as np

import tamis
from tamis.core.alphabet import AMINO

LETTERS = np.frombuffer(AMINO.symbols[: AMINO.size].encode(), np.uint8)
BACKGROUND = np.array(AMINO.background) / sum(AMINO.background)


def family(seed, n_rows, n_columns):
    """Mutants of one ancestor, a quarter of whose columns are rare insertions."""
    random = np.random.default_rng(seed)
    shape = (n_rows, n_columns)
    letters = np.tile(random.choice(LETTERS, n_columns, p=BACKGROUND), (n_rows, 1))
    changed = random.random(shape, np.float32) < random.uniform(0.1, 0.8, n_columns)
    letters[changed] = random.choice(LETTERS, changed.sum(), p=BACKGROUND)
    gap_shares = random.choice([0.02, 0.02, 0.1, 0.9], n_columns)
    letters[random.random(shape, np.float32) < gap_shares] = ord("-")
    names = [f"row{number}" for number in range(n_rows)]
    return tamis.Alignment(names, letters, [("ID", f"family{seed}")])


def profiles(count, n_columns=None):
    """By default their lengths are spread about as Pfam's are."""
    widths = np.random.default_rng(0).lognormal(5.2, 0.6, count).astype(int) + 10
    return [tamis.build(family(seed, 30, n_columns or n)) for seed, n in enumerate(widths)]


def proteins(count, library=(), related_share=0.0):
    """Random proteins, of which a share holds a domain sampled from one of the profiles."""
    random = np.random.default_rng(1)
    for number, length in enumerate(random.lognormal(5.65, 0.7, count).astype(int) + 5):
        sequence = random.choice(LETTERS, length, p=BACKGROUND).tobytes().decode()
        if random.random() < related_share:
            [domain] = library[random.integers(len(library))].emit(1, seed=number + 1)
            sequence = sequence[: length // 4] + domain.sequence + sequence[-length // 4 :]
        yield tamis.Record(f"protein{number}", sequence)
