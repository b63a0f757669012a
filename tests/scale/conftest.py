from types import SimpleNamespace

import numpy as np
import pytest
from engine.synthetic import database, searchable_profile, write_fasta

import tamis


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Short profiles and proteins. Some proteins come twice, so that hits tie."""
    folder = tmp_path_factory.mktemp("scale")
    rng = np.random.default_rng(8)
    profiles = [searchable_profile(rng, size, f"model{size}") for size in (30, 55, 80, 110)]
    tamis.write_profiles(profiles, folder / "profiles.hmm")
    sequences = database(rng, profiles, n_related=110, n_random=50)
    sequences |= {f"a_{name}": sequences[name] for name in list(sequences)[:40]}
    proteins = write_fasta(sequences, folder / "proteins.faa")
    return SimpleNamespace(profiles=folder / "profiles.hmm", proteins=proteins, sequences=sequences)


@pytest.fixture(scope="session")
def searcher(world):
    return tamis.Searcher(world.profiles, threads=1, alignments=True)
