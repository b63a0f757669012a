from types import SimpleNamespace

import numpy as np
import pytest
from dna.genomes import contig, copy_of, family, random_dna
from engine.synthetic import write_fasta

import tamis


@pytest.fixture(scope="session")
def genome(tmp_path_factory):
    """Profiles, the longest of which spans bundles at every vector width, and their targets.

    With a `block_length` of 50,000, copies straddle the ends of the chromosome's chunks.
    """
    folder = tmp_path_factory.mktemp("genome")
    rng = np.random.default_rng(7)
    kinds = [("short", 33), ("rich", 150, [0.4, 0.1, 0.1, 0.4]), ("middle", 301), ("long", 820)]
    profiles, ancestors = zip(*(family(rng, *kind) for kind in kinds), strict=True)
    chromosome = contig(rng, ancestors, 100_000, 50)
    for end, ancestor in [(50_000, ancestors[2]), (100_000, ancestors[3])]:
        chromosome = chromosome[: end - 120] + ancestor + chromosome[end - 120 :]
    sequences = {
        "before": contig(rng, ancestors, 3000, 4),
        "chromosome": chromosome,
        "tiny": "ACG",
        **{f"read{n}": copy_of(rng, ancestors[n % 4])[:150] for n in range(12)},
        "unrelated": random_dna(rng, 5000),
    }
    tamis.write_profiles(profiles, folder / "profiles.hmm")
    return SimpleNamespace(
        profiles=folder / "profiles.hmm",
        targets=write_fasta(sequences, folder / "targets.fa"),
        sequences=sequences,
        ancestors=ancestors,
    )
