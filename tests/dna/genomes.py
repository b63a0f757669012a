"""Random nucleotide families, and genomes that hold copies of them."""

import io

import numpy as np

import tamis
from tamis.core.genetic_code import reverse_complement


def random_dna(rng, length, p=None):
    return rng.choice(np.frombuffer(b"ACGT", np.uint8), length, p=p).tobytes().decode()


def mutate(rng, text, rate, gap="-"):
    bases = np.array(list(text))
    changed = rng.random(len(text)) < rate
    bases[changed] = list(random_dna(rng, changed.sum()))
    bases[rng.random(len(text)) < rate / 8] = gap
    return "".join(bases)


def family(rng, name, length, p=None):
    """A profile, and the ancestor of its family."""
    ancestor = random_dna(rng, length, p)
    rows = "".join(f">r{n}\n{mutate(rng, ancestor, 0.2)}\n" for n in range(12))
    return tamis.build(io.BytesIO(rows.encode()), name=name), ancestor


def copy_of(rng, ancestor):
    """Part of the ancestor, worn down, on either strand."""
    first, last = rng.integers(len(ancestor) // 3 + 1, size=2)
    text = mutate(rng, ancestor[first : len(ancestor) - last], rng.uniform(0.05, 0.4), gap="")
    at = rng.integers(len(text))
    text = text[:at] + rng.choice(["", "", "GATTACA", "NNN", "RY"]) + text[at:]
    return reverse_complement(text) if rng.random() < 0.5 else text


def contig(rng, ancestors, length, n_copies):
    """Some copies lie side by side, and some beside runs of N or of a repeat."""
    pieces, spacing = [], 3 * length // (2 * n_copies)
    for number in range(n_copies):
        pieces.append(random_dna(rng, spacing if number % 3 else 0))
        pieces.append(copy_of(rng, ancestors[rng.integers(len(ancestors))]))
        pieces.append(rng.choice(["", "", "", "N" * 60, "AT" * 30, "A" * 40]))
    return "".join(pieces)
