"""How closely sequence queries agree with phmmer and jackhmmer 3.4, as run by pyhmmer.

    python benchmarks/accuracy/similar.py [--queries A.faa.gz] [--proteins B.faa.gz]

By default the queries are spread evenly over swissprot_40k, and search uniprot_20k.
"""

import argparse
import json
import os
import time
from pathlib import Path

import pyhmmer
from search import compare, summary

import tamis


def digital(records):
    amino = pyhmmer.easel.Alphabet.amino()
    texts = (pyhmmer.easel.TextSequence(name=r.name, sequence=r.sequence) for r in records)
    return pyhmmer.easel.DigitalSequenceBlock(amino, [text.digitize(amino) for text in texts])


def peer_hits(queries, targets):
    return {
        f"{query.name} {hit.name}": [
            hit.score,
            *(
                [a.hmm_from, a.hmm_to, a.target_from, a.target_to, d.env_from, d.env_to, d.score]
                for d in hit.domains.reported
                for a in [d.alignment]
            ),
        ]
        for query, hits in zip(queries, pyhmmer.phmmer(queries, targets, cpus=1), strict=True)
        for hit in hits.reported
    }


def our_hits(queries, targets):
    return {
        f"{hit.profile.name} {hit.name}": [
            hit.score,
            *(
                [d.hmm_from, d.hmm_to, d.ali_from, d.ali_to, d.env_from, d.env_to, d.score]
                for d in hit.domains
            ),
        ]
        for hit in tamis.similar(queries, targets, threads=1)
    }


def peer_included(queries, targets, rounds):
    results = pyhmmer.jackhmmer(
        queries, targets, max_iterations=rounds, incE=0.001, incdomE=0.001, cpus=1
    )
    return [
        f"{query.name} {hit.name}"
        for query, last in zip(queries, results, strict=True)
        for hit in last.hits.included
    ]


def our_included(queries, targets, rounds):
    hits = tamis.similar(queries, targets, rounds=rounds, threads=1)
    return [f"{hit.profile.name} {hit.name}" for hit in hits if hit.included]


def timed(function, *arguments, cache=None):
    if cache and cache.exists():
        return json.loads(cache.read_text())
    start = time.process_time()
    result = function(*arguments), time.process_time() - start
    if cache:
        cache.write_text(json.dumps(result))
    return result


def main():
    folder = Path(os.environ.get("TAMIS_DATA", ".")) / "proteins"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=Path, default=folder / "swissprot_40k.faa.gz")
    parser.add_argument("--proteins", type=Path, default=folder / "uniprot_20k.faa.gz")
    parser.add_argument("--count", type=int, default=100, help="queries; a fifth are iterated")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the peer's results")
    parser.add_argument("--verbose", action="store_true", help="list each difference")
    given = parser.parse_args()

    queries = list(tamis.read_sequences(given.queries))
    queries = queries[:: max(1, len(queries) // given.count)][: given.count]
    targets = digital(tamis.read_sequences(given.proteins))
    stem = f"{given.queries.name}-{given.proteins.name}-{given.count}"

    cache = given.cache and given.cache / stem
    theirs, peer_seconds = timed(peer_hits, digital(queries), targets, cache=cache)
    ours, seconds = timed(our_hits, queries, given.proteins)
    print(f"phmmer: {summary(compare(ours, theirs, given.verbose))}")
    print(f"  {seconds:.1f} s against {peer_seconds:.1f} s", flush=True)

    queries, rounds = queries[::5], given.rounds
    cache = given.cache and given.cache / f"{stem}-{rounds}"
    theirs, peer_seconds = timed(peer_included, digital(queries), targets, rounds, cache=cache)
    ours, seconds = timed(our_included, queries, given.proteins, rounds)
    ours, theirs = set(ours), set(theirs)
    print(
        f"jackhmmer: {len(theirs)} included, {len(theirs - ours)} missed, {len(ours - theirs)} "
        f"extra ({len(ours & theirs) / len(ours | theirs):.2%} agree)"
    )
    print(f"  {seconds:.1f} s against {peer_seconds:.1f} s")


if __name__ == "__main__":
    main()
