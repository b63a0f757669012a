"""From hits to tables, answers and a report, beside what a user of pyhmmer or HMMER would write."""

import io
from bisect import bisect_left
from collections import defaultdict

import generated
import pyhmmer
import pytest
from harness import python_command, tamis_command

import tamis
from tamis.formats import fasta

N_PROFILES = 10
SPAN = ["sequence", "profile", "ali_from", "ali_to"]


@pytest.fixture(scope="session")
def files(size, tmp_path_factory):
    """Ten related profiles, each of which hits every protein: 2,000 hits, or 100,000."""
    folder = tmp_path_factory.mktemp("results")
    family = generated.family(1, 10 * N_PROFILES, 60)
    profiles = [
        tamis.build(
            tamis.Alignment(family.names[n::N_PROFILES], family.letters[n::N_PROFILES, n:]),
            name=f"part{n}",
        )
        for n in range(N_PROFILES)
    ]
    tamis.write_profiles(profiles, folder / "profiles.hmm")
    with open(folder / "proteins.faa", "wb") as file:
        fasta.write(tamis.build(family).emit(200 if size == "small" else 10_000, seed=1), file)
    return folder / "profiles.hmm", folder / "proteins.faa"


@pytest.fixture(scope="session")
def hits(files):
    return tamis.search(*files, threads=1)


@pytest.fixture(scope="session")
def peer_hits(files):
    with (
        pyhmmer.plan7.HMMFile(files[0]) as profiles,
        pyhmmer.easel.SequenceFile(files[1], digital=True) as proteins,
    ):
        return list(pyhmmer.hmmsearch(profiles, proteins.read_block(), cpus=1))


def nearly_equal(ours, theirs):
    """Rounding may move the odd domain's end, or decide a near tie the other way."""
    return len(set(ours) ^ set(theirs)) <= 0.002 * len(ours)


def spans(text, columns):
    rows = (line.split() for line in text.splitlines() if not line.startswith(("#", "sequence")))
    return [tuple(row[at] for at in columns) for row in rows]


def written(results, format):
    results.write(file := io.BytesIO(), format)
    return file.getvalue()


def peer_rows(peer_hits):
    for top in peer_hits:
        profile = top.query.name
        for hit in top.reported:
            for domain in hit.domains.reported:
                alignment = domain.alignment
                yield hit.name, profile, alignment.target_from, alignment.target_to, domain.score


def test_tsv(race, hits, peer_hits):
    def peer():
        file = io.BytesIO()
        for top in peer_hits:
            top.write(file, format="domains")
        return file.getvalue()

    race(
        lambda: written(hits, "tsv"),
        peer,
        peer_name="pyhmmer's domtblout",
        same=lambda a, b: nearly_equal(
            spans(a.decode(), [0, 2, 15]), spans(b.decode(), [0, 3, 17])
        ),
    )


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "gff3", "html"])
def test_other_formats(race, hits, format):
    assert len(race(lambda: written(hits, format))) > len(hits)


def test_data_frame(race, hits, peer_hits):
    pandas = pytest.importorskip("pandas")
    race(
        hits.domains.select(*SPAN, "domain_score").to_pandas,
        lambda: pandas.DataFrame(peer_rows(peer_hits), columns=[*SPAN, "domain_score"]),
        peer_name="a loop over pyhmmer's hits",
        same=lambda *frames: nearly_equal(*(list(f[SPAN].itertuples(False)) for f in frames)),
    )


def test_resolve_overlaps(race, hits, peer_hits):
    def peer():
        by_sequence = defaultdict(list)
        for row in peer_rows(peer_hits):
            by_sequence[row[0]].append(row)
        kept = []
        for rows in by_sequence.values():
            rows.sort(key=lambda row: row[3])
            ends, best = [row[3] for row in rows], [(0, [])]
            for row in rows:
                total, chosen = best[bisect_left(ends, row[2])]
                best.append(max(best[-1], (total + max(row[4], 1e-6), [*chosen, row[:4]])))
            kept += best[-1][1]
        return kept

    def same(ours, theirs):
        return nearly_equal([tuple(row.values()) for row in ours.domains.select(SPAN)], theirs)

    race(hits.resolve_overlaps, peer, peer_name="a loop over pyhmmer's hits", same=same)


BEST_HITS_BY_PYHMMER = """
import sys, pyhmmer
proteins = pyhmmer.easel.SequenceFile(sys.argv[2], digital=True).read_block()
best = {}
for top in pyhmmer.hmmsearch(pyhmmer.plan7.HMMFile(sys.argv[1]), proteins, cpus=1):
    for hit in top.included:
        best[hit.name] = max(best.get(hit.name, ()), (hit.score, top.query.name))
for name, (_, profile) in best.items():
    print(name, profile)
"""


def test_assignments_command(race, files):
    race(
        tamis_command("search", *files, "--cpu=1", "--table=assignments"),
        python_command(BEST_HITS_BY_PYHMMER, *files),
        peer_name="pyhmmer",
        same=lambda ours, theirs: nearly_equal(spans(ours, [0, 2]), spans(theirs, [0, 1])),
    )


def test_report_command(race, hits, tmp_path):
    hits.write(tmp_path / "hits.tsv")
    assert race(tamis_command("report", tmp_path / "hits.tsv")).count("\tpart") == len(hits.domains)
