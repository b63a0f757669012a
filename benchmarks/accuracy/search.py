"""How closely protein searches agree with HMMER 3.4, as run by pyhmmer.

    python benchmarks/accuracy/search.py --profiles A.hmm.gz ... --proteins B.faa.gz ...

With no files, all protein profiles and proteins under TAMIS_DATA are used.
"""

import argparse
import gzip
import io
import json
import os
from collections import Counter
from pathlib import Path

import pyhmmer

import tamis

PROFILES = ["pfam35_1000", "tigrfam", "tigrfam_3f", "kofam", "very_long"]
SETTINGS = {
    "default": ({}, {}),
    "cut_ga": ({"cutoff": "ga"}, {"bit_cutoffs": "gathering"}),
    "max": ({"max": True}, {"F1": 1, "F2": 1, "F3": 1, "bias_filter": False}),
}


def peer_hits(profiles, proteins, setting):
    """Profile and sequence → score, then each domain's coordinates and score."""
    with pyhmmer.plan7.HMMFile(profiles) as file:
        models = [m for m in file if setting != "cut_ga" or m.cutoffs.gathering_available()]
    text = (
        gzip.decompress(proteins.read_bytes())
        if proteins.suffix == ".gz"
        else proteins.read_bytes()
    )
    amino = pyhmmer.easel.Alphabet.amino()
    targets = pyhmmer.easel.SequenceFile(io.BytesIO(text), "fasta", digital=True, alphabet=amino)
    return {
        f"{hits.query.name} {hit.name}": [
            hit.score,
            *(
                [a.hmm_from, a.hmm_to, a.target_from, a.target_to, d.env_from, d.env_to, d.score]
                for d in hit.domains.reported
                for a in [d.alignment]
            ),
        ]
        for hits in pyhmmer.hmmsearch(models, targets.read_block(), cpus=1, **SETTINGS[setting][1])
        for hit in hits.reported
    }


def our_hits(profiles, proteins, setting):
    models = [m for m in tamis.read_profiles(profiles) if setting != "cut_ga" or "ga" in m.cutoffs]
    return {
        f"{hit.profile.name} {hit.name}": [
            hit.score,
            *(
                [d.hmm_from, d.hmm_to, d.ali_from, d.ali_to, d.env_from, d.env_to, d.score]
                for d in hit.domains
            ),
        ]
        for hit in (tamis.search(models, proteins, **SETTINGS[setting][0]) if models else [])
    }


def compare(ours, theirs, verbose):
    tally = Counter(hits=len(theirs), domains=sum(len(hit) - 1 for hit in theirs.values()))
    for key in ours.keys() | theirs.keys():
        mine, peer = ours.get(key), theirs.get(key)
        if mine and peer:
            scores = {tuple(domain[:6]): domain[6] for domain in mine[1:]}
            n_same = sum(abs(scores.get(tuple(d[:6]), 1e9) - d[6]) <= 0.1 for d in peer[1:])
            tally["same domains"] += n_same
            tally["hit scores off"] += abs(mine[0] - peer[0]) > 0.1
        tally["missed"] += not mine
        tally["extra"] += not peer
        if verbose and not (mine and peer and n_same == len(peer) - 1 == len(mine) - 1):
            print(f"  {key}\n    tamis {mine}\n    HMMER {peer}")
    return tally


def summary(tally):
    share = tally["same domains"] / max(tally["domains"], 1)
    return (
        f"{tally['hits']} hits, {tally['missed']} missed, {tally['extra']} extra, "
        f"{tally['hit scores off']} off by over 0.1 bit; {tally['same domains']} of "
        f"{tally['domains']} domains the same ({share:.3%})"
    )


def main():
    data = Path(os.environ.get("TAMIS_DATA", "."))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--profiles",
        nargs="+",
        type=Path,
        default=[data / f"profiles/{n}.hmm.gz" for n in PROFILES],
    )
    parser.add_argument("--proteins", nargs="+", type=Path, default=sorted(data.glob("proteins/*")))
    parser.add_argument("--setting", choices=SETTINGS, default="default")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the peer's results")
    parser.add_argument("--verbose", action="store_true", help="list each difference")
    arguments = parser.parse_args()

    total = Counter()
    for profiles in arguments.profiles:
        for proteins in arguments.proteins:
            job = (profiles, proteins, arguments.setting)
            cached = (
                arguments.cache and arguments.cache / f"{profiles.name}-{proteins.name}-{job[2]}"
            )
            theirs = (
                json.loads(cached.read_text()) if cached and cached.exists() else peer_hits(*job)
            )
            if cached:
                cached.write_text(json.dumps(theirs))
            tally = compare(our_hits(*job), theirs, arguments.verbose)
            print(f"{profiles.name} × {proteins.name}: {summary(tally)}", flush=True)
            total += tally
    print(f"all: {summary(total)}")


if __name__ == "__main__":
    main()
