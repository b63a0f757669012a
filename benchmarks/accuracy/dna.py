"""How closely searches with nucleotide profiles agree with `nhmmer --cpu 0`.

    python benchmarks/accuracy/dna.py PROFILES SEQUENCES [--only NAME ...] [--peer pyhmmer]

pyhmmer is HMMER 3.4, but it cuts sequences of over 262,144 bases elsewhere than nhmmer does.
"""

import argparse
import hashlib
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import tamis
from tamis.formats import fasta

# A hit is its sequence, its hmm, ali and env coordinates, and its score.


def nhmmer_hits(profile_file, sequence_file):
    command = ["nhmmer", "--cpu", "0", "-o", "/dev/null", "--tblout", "/dev/stdout"]
    table = subprocess.check_output([*command, profile_file, sequence_file], text=True)
    rows = (line.split() for line in table.splitlines() if not line.startswith("#"))
    return [[row[0], *map(int, row[4:10]), float(row[13])] for row in rows]


def pyhmmer_hits(profile_file, sequence_file):
    import pyhmmer

    [model] = pyhmmer.plan7.HMMFile(profile_file)
    file = pyhmmer.easel.SequenceFile(sequence_file, digital=True, alphabet=model.alphabet)
    [hits] = pyhmmer.nhmmer(model, file.read_block(), cpus=1)
    return [
        [hit.name, a.hmm_from, a.hmm_to, a.target_from, a.target_to, d.env_from, d.env_to, d.score]
        for hit in hits.reported
        for d in hit.domains
        for a in [d.alignment]
    ]


def our_hits(profile_file, sequence_file):
    return [
        [hit.name, d.hmm_from, d.hmm_to, d.ali_from, d.ali_to, d.env_from, d.env_to, d.score]
        for hit in tamis.search(profile_file, sequence_file)
        for d in hit.domains
    ]


def unmatched(hits, others):
    """The hits of which no other covers half, on the same strand."""
    spans = defaultdict(list)
    for name, _, _, start, end, *_ in others:
        spans[name, start < end].append(sorted([start, end]))
    return [
        hit
        for hit in hits
        for low, high in [sorted(hit[3:5])]
        if not any(
            2 * (min(high, b) - max(low, a)) >= high - low
            for a, b in spans[hit[0], hit[3] < hit[4]]
        )
    ]


def compare(ours, theirs, verbose):
    scores = {tuple(hit[:7]): hit[7] for hit in ours}
    different = [hit for hit in theirs if abs(scores.get(tuple(hit[:7]), 1e9) - hit[7]) > 0.1]
    missed, extra = unmatched(theirs, ours), unmatched(ours, theirs)
    for kind, hits in [("missed", missed), ("extra", extra), ("different", different)]:
        for hit in hits if verbose else []:
            print(" ", kind, *hit)
    return Counter(hits=len(theirs), missed=len(missed), extra=len(extra), different=len(different))


def summary(tally):
    same = tally["hits"] - tally["different"]
    return (
        f"{tally['hits']} hits, {tally['missed']} missed, {tally['extra']} extra; {same} with the "
        f"same coordinates and a score within 0.1 bit ({same / max(tally['hits'], 1):.2%})"
    )


def main():
    peers = {"nhmmer": nhmmer_hits, "pyhmmer": pyhmmer_hits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles")
    parser.add_argument("sequences")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="use just these profiles")
    parser.add_argument("--peer", choices=peers, default="nhmmer")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the peer's results")
    parser.add_argument("--verbose", action="store_true", help="list each difference")
    arguments = parser.parse_args()

    total = Counter()
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "profile.hmm"), Path(folder, "sequences.fa")
        with open(files[1], "wb") as file:
            fasta.write(tamis.read_sequences(arguments.sequences), file)
        for profile in tamis.read_profiles(arguments.profiles):
            if arguments.only and profile.name not in arguments.only:
                continue
            tamis.write_profiles([profile], files[0])
            digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
            cached = (arguments.cache or Path(folder)) / f"{arguments.peer}-{digest}.json"
            if not cached.exists():
                cached.write_text(json.dumps(peers[arguments.peer](*files)))
            tally = compare(our_hits(*files), json.loads(cached.read_text()), arguments.verbose)
            print(f"{profile.name}: {summary(tally)}", flush=True)
            total += tally
    print(f"all: {summary(total)}")


if __name__ == "__main__":
    main()
