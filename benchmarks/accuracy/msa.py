"""Accuracy and CPU time of multiple aligners on reference alignments, on one thread.

    TAMIS_DATA=data python benchmarks/accuracy/msa.py balibase3 tamis tamis-fast kalign famsa

SP and TC are the shares of the reference's residue pairs and columns that an aligner recovers,
counted on upper-case columns and averaged over families. In name order, families 1, 3, 5 ... are
the half on which tamis's parameters were fitted; the others are held out.
"""

import argparse
import os
import subprocess
import tarfile
import time
from pathlib import Path

import numpy as np

SETS = ["balibase3", "balifam100", "balifam1000", "balifam10000"]
GAPS = np.frombuffer(b"-.", np.uint8)


def parse_fasta(text):
    records = (record.partition("\n") for record in text.split(">")[1:])
    return {header.split()[0]: "".join(body.split()) for header, _, body in records}


def read_families(archive):
    """Each family's name, sequences and reference rows, in name order."""
    parts = {"in": {}, "ref": {}}
    with tarfile.open(archive) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            path = Path(member.name)
            if path.parent.name in parts:
                text = tar.extractfile(member).read().decode()
                parts[path.parent.name][path.stem] = parse_fasta(text)
    return [(name, parts["in"][name], parts["ref"][name]) for name in sorted(parts["in"])]


def as_matrix(rows):
    return np.array([np.frombuffer(row.encode(), np.uint8) for row in rows])


def recovered_shares(reference, rows):
    """SP and TC of aligned `rows` against the `reference`; both map names to gapped strings."""
    truth, found = as_matrix(reference.values()), as_matrix(rows[name] for name in reference)
    placed = np.full(truth.shape, -1)
    placed[~np.isin(truth, GAPS)] = np.nonzero(~np.isin(found, GAPS))[1]
    placed[(truth < ord("A")) | (truth > ord("Z"))] = -1
    n_residues = (placed >= 0).sum(axis=0)
    placed, n_residues = placed[:, n_residues > 1], n_residues[n_residues > 1]
    n_pairs = n_residues * (n_residues - 1)
    n_found = sum(((placed == row) & (row >= 0)).sum(axis=0) for row in placed) - n_residues
    return n_found.sum() / n_pairs.sum(), np.mean(n_found == n_pairs)


def run_tamis(sequences, **options):
    import tamis

    return dict(zip(sequences, tamis.msa(sequences, threads=1, **options).rows, strict=True))


def run_kalign(sequences):
    import kalign

    return dict(zip(sequences, kalign.align(list(sequences.values()), n_threads=1), strict=True))


def run_famsa(sequences):
    import pyfamsa

    inputs = [pyfamsa.Sequence(name.encode(), text.encode()) for name, text in sequences.items()]
    return {
        row.id.decode(): row.sequence.decode() for row in pyfamsa.Aligner(threads=1).align(inputs)
    }


def run_clustalo(sequences):
    text = "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())
    command = ["clustalo", "--threads=1", "-i", "-"]
    return parse_fasta(subprocess.check_output(command, input=text, text=True))


ALIGNERS = {
    "tamis": run_tamis,
    "tamis-fast": lambda sequences: run_tamis(sequences, fast=True),
    "tamis-spanning-tree": lambda sequences: run_tamis(sequences, method="spanning-tree"),
    "kalign": run_kalign,
    "famsa": run_famsa,
    "clustalo": run_clustalo,
}


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def evaluate(aligner, families):
    """SP, TC and CPU seconds for each family."""
    aligner({"a": "MKVLAAGIVG", "b": "MKVLAGIVG"})  # imports are not timed
    results = []
    for _, sequences, reference in families:
        start = cpu_seconds()
        rows = aligner(sequences)
        seconds = cpu_seconds() - start
        results.append((*recovered_shares(reference, rows), seconds))
    return np.array(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("set", choices=SETS)
    parser.add_argument("aligners", nargs="+", choices=ALIGNERS)
    arguments = parser.parse_args()
    families = read_families(
        Path(os.environ["TAMIS_DATA"], "alignments", f"{arguments.set}.tar.xz")
    )
    print(f"{arguments.set:20}  all: SP    TC  fitted: SP    TC  held out: SP    TC   CPU s")
    for name in arguments.aligners:
        results = evaluate(ALIGNERS[name], families)
        parts = (results, results[::2], results[1::2])
        shares = ["{:.3f} {:.3f}".format(*part.mean(axis=0)) for part in parts]
        print(f"{name:20}{shares[0]:>15}{shares[1]:>18}{shares[2]:>20}{results[:, 2].sum():8.2f}")


if __name__ == "__main__":
    main()
