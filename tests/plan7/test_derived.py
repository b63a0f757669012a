import pyhmmer
import pytest
from plan7.peer import as_profile, header, read_hmm

from tamis.plan7 import derived


@pytest.mark.parametrize("name", ["base.hmm", "dna.hmm", "one_node.hmm"])
def test_derived_fields_are_hmmers(inputs, name):
    hmm = read_hmm(inputs / name)
    profile = as_profile(hmm)
    background = pyhmmer.plan7.Background(hmm.alphabet)
    assert derived.consensus(profile) == hmm.consensus
    assert derived.composition(profile) == pytest.approx(list(hmm.composition), abs=1e-5)
    # pyhmmer's vector starts at node 0 and lacks the last node.
    assert list(derived.occupancy(profile))[:-1] == pytest.approx(list(hmm.match_occupancy())[1:])
    assert derived.mean_relative_entropy(profile) == pytest.approx(
        hmm.mean_match_relative_entropy(background), abs=1e-5
    )


def test_max_length_is_hmmers(inputs):
    hmm = read_hmm(inputs / "dna.hmm")
    profile = as_profile(hmm)
    assert derived.max_length(profile) == int(header(hmm)["MAXL"])
    assert derived.max_length(profile, 0) == 4 * hmm.M
    assert hmm.M <= derived.max_length(profile, 1e-2) < int(header(hmm)["MAXL"])


def test_max_length_of_real_profiles(data):
    for name in ["dfam.hmm.gz", "rrna_bac.hmm.gz"]:
        with pyhmmer.plan7.HMMFile(data / "profiles" / name) as file:
            for hmm in file:
                assert derived.max_length(as_profile(hmm)) == int(header(hmm)["MAXL"]), hmm.name
