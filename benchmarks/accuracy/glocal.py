"""Are E-values right? Counts the hits with E <= 10 in shuffled real proteins, where 10 are due.

python benchmarks/accuracy/glocal.py DATA [--mode global] [--unihit]
"""

import argparse
from itertools import islice
from pathlib import Path
from random import Random
from statistics import mean, quantiles

import tamis

# The least and greatest length of each set of targets, and how many it has.
TARGETS = [
    (1, 100_000, 4000),
    (1, 100, 2000),
    (100, 250, 2000),
    (250, 600, 2000),
    (1500, 100_000, 400),
]


def shuffled(records, least, greatest, count):
    random = Random(1)
    chosen = (r for r in records if least <= len(r.sequence) <= greatest)
    return {
        r.name: "".join(random.sample(r.sequence, len(r.sequence))) for r in islice(chosen, count)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mode", default="glocal")
    parser.add_argument("--unihit", action="store_true")
    parser.add_argument("--proteins", default="uniprot_20k.faa.gz")
    parser.add_argument("--skip", type=int, default=0, help="profiles to pass over")
    arguments = parser.parse_args()
    library = tamis.read_profiles(arguments.data / "profiles/pfam35_1000.hmm.gz")
    profiles = list(islice(library, arguments.skip, arguments.skip + 100))
    records = list(tamis.read_sequences(arguments.data / "proteins" / arguments.proteins))
    multihit = False if arguments.unihit else None
    searcher = tamis.Searcher(profiles, mode=arguments.mode, multihit=multihit, threads=1)

    print("lengths\ttargets\tmean E<=10\tdeciles 1, 5, 9\tmean E<=1\tmean E<=0.1")
    for least, greatest, count in TARGETS:
        hits = searcher.search(shuffled(records, least, greatest, count))
        evalues = [[hit.evalue for hit in group] for _, group in hits.by_query()]
        deciles = quantiles(map(len, evalues), n=10)[::4]
        means = [mean(sum(e <= limit for e in own) for own in evalues) for limit in (10, 1, 0.1)]
        spread = ", ".join(f"{decile:.0f}" for decile in deciles)
        row = [f"{least}-{greatest}", hits.n_sequences, f"{means[0]:.1f}", spread, *means[1:]]
        print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    main()
