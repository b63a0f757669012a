"""HMMER 3.4, through pyhmmer, as the oracle; and random families to ask it about."""

import io

import numpy as np
import pyhmmer
import pytest

import tamis
from tamis.core.alphabet import get_alphabet


def read_hmm(path):
    with pyhmmer.plan7.HMMFile(path) as file:
        return file.read()


def as_profile(hmm):
    """The probabilities of a pyhmmer model, and nothing derived from them."""
    return tamis.Profile(
        name=hmm.name,
        alphabet=get_alphabet(hmm.alphabet.type),
        match_bytes=np.array(hmm.match_emissions)[1:].tobytes(),
        insert_bytes=np.array(hmm.insert_emissions).tobytes(),
        transition_bytes=np.array(hmm.transition_probabilities).tobytes(),
    )


def header(hmm):
    """The tagged lines that HMMER writes above a model."""
    text = io.BytesIO()
    hmm.write(text)
    lines = text.getvalue().decode().partition("\nHMM ")[0].splitlines()
    return dict(line.split(None, 1) for line in lines)


def peer_alphabet(name):
    return getattr(pyhmmer.easel.Alphabet, name.lower())()


def peer_msa(alignment, alphabet):
    text = io.BytesIO()
    tamis.write_alignments(alignment, text, "pfam")
    text.seek(0)
    with pyhmmer.easel.MSAFile(text, "stockholm", digital=True, alphabet=alphabet) as file:
        return file.read()


def peer_sequences(records, alphabet):
    sequences = [pyhmmer.easel.TextSequence(name=r.name, sequence=r.sequence) for r in records]
    return pyhmmer.easel.TextSequenceBlock(sequences).digitize(alphabet)


def peer_build(alignment, alphabet="amino", **options):
    alphabet = peer_alphabet(alphabet)
    msa = peer_msa(alignment, alphabet)
    msa.name = msa.name or "family"
    builder = pyhmmer.plan7.Builder(alphabet, **options)
    return builder.build_msa(msa, pyhmmer.plan7.Background(alphabet))[0]


def peer_stockholm(msa):
    text = io.BytesIO()
    msa.write(text, "stockholm")
    return text.getvalue().decode()


def assert_same_parameters(profile, hmm, tolerance=1e-5):
    assert profile.n_nodes == hmm.M
    expected = as_profile(hmm)
    for table in ("match_emissions", "insert_emissions", "transitions"):
        found, wanted = getattr(profile, table), getattr(expected, table)
        np.testing.assert_allclose(found, wanted, atol=tolerance, rtol=0, err_msg=table)
    assert profile.composition == pytest.approx(list(hmm.composition), abs=tolerance)
    assert profile.max_length == (int(header(hmm).get("MAXL", 0)) or None)
    for found, wanted in zip(profile.calibration, hmm.evalue_parameters.as_vector(), strict=True):
        # HMMER's fit overflows on a profile with next to no information.
        assert np.isfinite(found) if wanted == -np.inf else found == pytest.approx(wanted, abs=2e-3)


def assert_same_build(profile, hmm):
    assert_same_parameters(profile, hmm)
    assert (profile.n_sequences, profile.checksum) == (hmm.nseq, hmm.checksum)
    assert profile.n_effective == pytest.approx(hmm.nseq_effective, rel=1e-6)
    assert profile.consensus == hmm.consensus


def random_family(seed, letters="ACDEFGHIKLMNPQRSTVWY", odd="BZX*", n_rows=14, n_columns=70):
    """Related rows with gappy columns, fragments, a duplicate, and degenerate residues."""
    random = np.random.default_rng(seed)
    rows = [random.choice(list(letters), n_columns)]
    while len(rows) < n_rows:
        parent = rows[random.integers(len(rows))]
        changed = random.random(n_columns) < random.uniform(0.05, 0.5)
        rows.append(np.where(changed, random.choice(list(letters), n_columns), parent))
    table = np.array(rows)
    table[random.random(table.shape) < random.choice([0.05, 0.1, 0.8], n_columns)] = "-"
    is_odd = random.random(table.shape) < 0.02
    table[is_odd] = random.choice(list(odd), is_odd.sum())
    for row in table[: n_rows // 4]:
        start, end = np.sort(random.integers(0, n_columns + 1, 2))
        row[:start] = row[end:] = random.choice(list("-~"))
    table[-1] = table[-2]
    alignment = tamis.Alignment.from_rows(["".join(row) for row in table])
    alignment.file_markup.append(("ID", f"random{seed}"))
    return alignment
