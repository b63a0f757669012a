"""Random profiles, and sequences that do and do not match them."""

import dataclasses

import numpy as np

from tamis.core.alphabet import AMINO
from tamis.core.sequences import Record, SequenceBlock
from tamis.plan7.calibration import calibrate
from tamis.plan7.derived import composition
from tamis.plan7.profile import Profile

LETTERS = np.array(list(AMINO.symbols[:20]))
BACKGROUND = np.array(AMINO.background) / sum(AMINO.background)


def random_profile(rng, n_nodes, *, name="model", gappy=False, closed=0.0):
    """`closed` is the share of transitions that are made impossible."""
    match = 0.75 * rng.dirichlet(BACKGROUND * 3, n_nodes) + 0.25 * BACKGROUND
    groups = [[3, 1, 1] if gappy else [60, 1.5, 1.5], [4, 3], [1, 6] if gappy else [4, 3]]
    parts = [rng.dirichlet(alphas, n_nodes + 1) + 1e-4 for alphas in groups]
    for part in parts:
        shut = np.flatnonzero(rng.random(n_nodes + 1) < closed)
        part[shut, rng.integers(part.shape[1], size=len(shut))] = 0
    parts[1][parts[1][:, 0] == 0] = 0.5  # an insertion must be able to end
    parts[0][[0, -1], 0] += 0.1
    parts[0][-1, 2] = 0
    parts[2][[0, -1]] = [1, 0]
    transitions = np.hstack([part / part.sum(1, keepdims=True) for part in parts])
    return Profile(
        name=name,
        alphabet=AMINO,
        match_bytes=match.astype("f4").tobytes(),
        insert_bytes=np.tile(BACKGROUND, n_nodes + 1).astype("f4").tobytes(),
        transition_bytes=transitions.astype("f4").tobytes(),
        consensus="".join(LETTERS[match.argmax(1)]).lower(),
    )


def searchable_profile(rng, n_nodes, name, **options):
    profile = random_profile(rng, n_nodes, name=name, **options)
    cutoffs = {"ga": (25.0, 12.0)}
    return calibrate(
        dataclasses.replace(profile, composition=composition(profile), cutoffs=cutoffs)
    )


def random_protein(rng, length):
    return "".join(rng.choice(LETTERS, length, p=BACKGROUND))


def domain_of(rng, profile, noise=0.2):
    """Residues from a stretch of the profile, with some replaced, dropped and inserted."""
    emissions = profile.match_emissions.astype(float)
    first, last = rng.integers(len(profile) // 4 + 1, size=2)
    rows = (1 - noise) * emissions[first : len(profile) - last] + noise * BACKGROUND
    picks = (rng.random((len(rows), 1)) * rows.sum(1, keepdims=True) > rows.cumsum(1)).sum(1)
    residues = list(LETTERS[picks])
    for at in rng.integers(len(rows) + 1, size=len(rows) // 40):
        residues[at : at + rng.integers(5)] = random_protein(rng, rng.integers(5))
    return "".join(residues)


def database(rng, profiles, n_related, n_random):
    """Related proteins hold one to four domains; some have ambiguous or biased stretches."""
    sequences = [random_protein(rng, rng.integers(1, 500)) for _ in range(n_random)]
    for number in range(n_related):
        profile = profiles[number % len(profiles)]
        pieces = [random_protein(rng, rng.integers(60))]
        for _ in range(rng.choice([1, 1, 1, 2, 4])):
            pieces.append(domain_of(rng, profile, rng.uniform(0, 0.55)))
            pieces.append(rng.choice(["", "", "XXBZ", "UJO", "*", "Q" * 25]))
            pieces.append(random_protein(rng, rng.choice([0, 3, 40])))
        sequences.append("".join(pieces))
    return {
        f"p{number}": sequences[at] for number, at in enumerate(rng.permutation(len(sequences)))
    }


def block_of(sequences):
    return SequenceBlock.from_records((Record("s", s) for s in sequences), AMINO)


def write_fasta(sequences, path):
    path.write_text("".join(f">{name} about {name}\n{text}\n" for name, text in sequences.items()))
    return path
