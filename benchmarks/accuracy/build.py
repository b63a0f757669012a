"""How closely building and aligning agree with HMMER 3.4 (pyhmmer), and --map with HMMER2.

python benchmarks/accuracy/build.py [profiles] [align] [map]

The data comes from TAMIS_DATA; `map` needs hmm2build.
"""

import gzip
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pyhmmer

import tamis

DATA = Path(os.environ["TAMIS_DATA"])


def family_texts():
    """Each alignment of the Pfam, Rfam and smCOG sets, as its file has it, and its format."""
    for name in ("pfam_seeds", "rfam_seeds"):
        text = gzip.decompress((DATA / f"alignments/{name}.sto.gz").read_bytes())
        yield from ((piece + b"\n//\n", "stockholm") for piece in text.split(b"\n//\n")[:-1])
    with tarfile.open(DATA / "alignments/smcog.tar.xz") as archive:
        yield from ((archive.extractfile(m).read(), "afa") for m in archive if m.isfile())


def compare_profiles():
    counts, worst = Counter(), Counter()
    for text, format in family_texts():
        profile = tamis.build(io.BytesIO(text))
        alphabet = getattr(pyhmmer.easel.Alphabet, profile.alphabet.name.lower())()
        with pyhmmer.easel.MSAFile(
            io.BytesIO(text), format, digital=True, alphabet=alphabet
        ) as file:
            msa = file.read()
        msa.name = profile.name
        hmm = pyhmmer.plan7.Builder(alphabet).build_msa(msa, pyhmmer.plan7.Background(alphabet))[0]
        counts["alignments"] += 1
        counts["same checksum"] += profile.checksum == hmm.checksum
        counts["same EFFN"] += f"{profile.n_effective:f}" == f"{hmm.nseq_effective:f}"
        counts["same length"] += profile.n_nodes == hmm.M
        if profile.n_nodes != hmm.M:
            continue
        for kind, ours, theirs in [
            ("probability", profile.match_emissions, np.array(hmm.match_emissions)[1:]),
            ("probability", profile.insert_emissions, hmm.insert_emissions),
            ("probability", profile.transitions, hmm.transition_probabilities),
            ("STATS", profile.calibration, hmm.evalue_parameters.as_vector()),
        ]:
            worst[kind] = max(worst[kind], float(abs(np.array(ours) - np.array(theirs)).max()))
    print("profiles:", dict(counts), "largest differences:", dict(worst))


def residue_nodes(row):
    """The node of each residue, or 0 for an inserted one."""
    states = np.frombuffer(row.replace(".", "").encode(), np.uint8)
    takes_node = states < ord("a")
    return (np.cumsum(takes_node) * takes_node)[states != ord("-")]


def compare_alignments():
    """Each of 100 Pfam profiles, with up to 50 of the Swiss-Prot proteins that it finds."""
    profiles, proteins = DATA / "profiles/pfam35_100.hmm.gz", DATA / "proteins/swissprot_40k.faa.gz"
    sequences = {record.name: record.sequence for record in tamis.read_sequences(proteins)}
    hits = tamis.search(profiles, proteins, E=1e-3)
    counts = Counter()
    hmms = pyhmmer.plan7.HMMFile(io.BytesIO(gzip.decompress(profiles.read_bytes())))
    for profile, hmm, (_, found) in zip(hits.profiles, hmms, hits.by_query(), strict=True):
        members = {hit.name: sequences[hit.name] for hit in islice(found, 50)}
        if not members:
            continue
        texts = [pyhmmer.easel.TextSequence(name=n, sequence=s) for n, s in members.items()]
        block = pyhmmer.easel.TextSequenceBlock(texts).digitize(hmm.alphabet)
        expected = pyhmmer.hmmalign(hmm, block, cpus=1).alignment
        for ours, theirs in zip(tamis.align(profile, members).rows, expected, strict=True):
            same = residue_nodes(ours) == residue_nodes(theirs)
            counts.update(sequences=1, identical=int(same.all()))
            counts.update(residues=len(same), agreeing=int(same.sum()))
    print("align:", dict(counts), f"{counts['agreeing'] / counts['residues']:.4%}")


def compare_map():
    """Every other protein family of under 600 columns, and the globins of the HMMER2 tutorial."""
    families = [tamis.read_alignment(io.BytesIO(text)) for text, _ in family_texts()]
    families = [family for family in families[:21] + families[26:] if family.n_columns < 600]
    counts = Counter()
    for family in [*families[::2], tamis.read_alignment(DATA / "formats/hmmer2/globins50.msf")]:
        with tempfile.TemporaryDirectory() as folder:
            family.save(f"{folder}/family.afa")
            command = ["hmm2build", "--amino", "out.hmm", "family.afa"]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            theirs = set(tamis.read_profile(f"{folder}/out.hmm").alignment_columns)
        ours = set(tamis.build(family, architecture="map").alignment_columns)
        counts.update(families=1, ours=len(ours), theirs=len(theirs), shared=len(ours & theirs))
    print("map:", dict(counts), f"globins50: {len(ours)} nodes, HMMER2 {len(theirs)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", tamis.TamisWarning)
    parts = {"profiles": compare_profiles, "align": compare_alignments, "map": compare_map}
    for part in sys.argv[1:] or parts:
        parts[part]()
