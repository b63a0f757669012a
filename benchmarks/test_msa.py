"""Multiple alignment beside FAMSA, and --fast beside Kalign.

Aligners differ, so the two agree if tamis recovers about as much of the reference, or more.
"""

import numpy as np
import pytest
from accuracy.msa import (
    parse_fasta,
    read_families,
    recovered_shares,
    run_famsa,
    run_kalign,
    run_tamis,
)
from generated import family
from harness import python_command, tamis_command

import tamis

PEER_PROGRAM = """
import sys
names, texts = zip(*(record.split() for record in open(sys.argv[1]).read().split(">")[1:]))
if sys.argv[2] == "kalign":
    import kalign
    rows = zip(names, kalign.align(list(texts), n_threads=1))
else:
    import pyfamsa
    inputs = [pyfamsa.Sequence(name.encode(), text.encode()) for name, text in zip(names, texts)]
    rows = ((r.id.decode(), r.sequence.decode()) for r in pyfamsa.Aligner(threads=1).align(inputs))
sys.stdout.writelines(f">{name}\\n{row}\\n" for name, row in rows)
"""
MODES = pytest.mark.parametrize(("fast", "peer"), [(False, "famsa"), (True, "kalign")])


def generated_family(seed, n_rows, n_columns):
    truth = family(seed, n_rows, n_columns)
    sequences = {record.name: record.sequence for record in truth.records(gaps=False)}
    return sequences, dict(zip(truth.names[:20], truth.rows, strict=False))


@pytest.fixture(scope="session")
def families(size, data):
    """Sequences and reference rows of several families: of tens of sequences, or of a thousand."""
    if not data:
        return [generated_family(seed, 30 if size == "small" else 1000, 300) for seed in range(4)]
    name = "balibase3" if size == "small" else "balifam1000"
    return [parts for _, *parts in read_families(data / "alignments" / f"{name}.tar.xz")[1::6]]


def mean_sp(families, results):
    pairs = zip(families, results, strict=True)
    return np.mean([recovered_shares(reference, rows)[0] for (_, reference), rows in pairs])


@MODES
def test_msa_python(race, families, fast, peer):
    run_peer = {"famsa": run_famsa, "kalign": run_kalign}[peer]
    race(
        lambda: [run_tamis(sequences, fast=fast) for sequences, _ in families],
        lambda: [run_peer(sequences) for sequences, _ in families],
        peer_name=peer,
        same=lambda ours, theirs: mean_sp(families, ours) > mean_sp(families, theirs) - 0.02,
    )


@MODES
def test_msa_command(race, families, tmp_path, fast, peer):
    largest = max(families, key=lambda parts: sum(map(len, parts[0].values())))
    path = tmp_path / "family.faa"
    path.write_text("".join(f">{name}\n{text}\n" for name, text in largest[0].items()))

    def sp(output):
        return mean_sp([largest], [parse_fasta(output)])

    race(
        tamis_command("msa", path, "--cpu=1", *["--fast"] * fast),
        python_command(PEER_PROGRAM, path, peer),
        peer_name=peer,
        same=lambda ours, theirs: sp(ours) > sp(theirs) - 0.05,
    )


def test_msa_add(race, families):
    sequences, _ = families[0]
    old, new = (dict(list(sequences.items())[start::2]) for start in (0, 1))
    existing = tamis.msa(old, fast=True)
    whole = race(lambda: tamis.msa(new, add_to=existing, threads=1))
    assert {record.name: record.sequence for record in whole.records(gaps=False)} == sequences


def test_msa_tokens(race, size):
    """Traces that each drop a tenth of one program's calls, and replace another tenth."""
    n_traces, length = (20, 300) if size == "small" else (200, 3000)
    random = np.random.default_rng(0)
    calls = np.tile(random.zipf(1.3, length) % 400, (n_traces, 1))
    calls = np.where(random.random(calls.shape) < 0.1, random.permuted(calls, axis=1), calls)
    traces = [trace[random.random(length) > 0.1].tolist() for trace in calls]
    assert race(lambda: tamis.msa(traces, threads=1)).n_columns < 1.5 * length
