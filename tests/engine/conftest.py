from types import SimpleNamespace

import numpy as np
import pytest
from engine.synthetic import database, searchable_profile, write_fasta

import tamis


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Files of profiles and proteins. The longest profile spans bundles at every vector width."""
    folder = tmp_path_factory.mktemp("world")
    rng = np.random.default_rng(2027)
    sizes = [12, 31, 47, 64, 90, 133, 200, 420, 1350]
    profiles = [searchable_profile(rng, size, f"model{size}") for size in sizes]
    profiles.append(searchable_profile(rng, 75, "gappy", gappy=True))
    profiles.append(searchable_profile(rng, 60, "closed", closed=0.1))
    tamis.write_profiles(profiles, folder / "profiles.hmm")
    sequences = database(rng, profiles, n_related=132, n_random=200)
    proteins = write_fasta(sequences, folder / "proteins.faa")
    return SimpleNamespace(profiles=folder / "profiles.hmm", proteins=proteins, sequences=sequences)
