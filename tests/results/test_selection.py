"""Filters, overlap resolution and summaries against slow, obvious versions."""

import io
from collections import defaultdict
from functools import cache
from itertools import combinations
from math import isnan

import pytest

import tamis
from tamis.results import sources

DAT = "".join(
    f"# STOCKHOLM 1.0\n#=GF ID   {name}\n#=GF AC   PF0000{number}.3\n#=GF GA   25; 12;\n{more}//\n"
    for number, (name, more) in enumerate(
        {
            "other": "",
            "head": "#=GF CL   CL0001\n",
            "middle": "#=GF CL   CL0001\n",
            "renamed": "#=GF CL   CL0002\n",
            "most": "#=GF NE   middle\n#=GF CL   CL0001\n",
        }.items()
    )
)


def by_sequence(table):
    groups = defaultdict(list)
    for row in table.select("+sequence_index"):
        groups[row["sequence_index"]].append(row)
    return dict(sorted(groups.items()))


def key(row):
    return row["sequence"], row["profile"], row["ali_from"], row["ali_to"]


def span(row, kind="ali"):
    return sorted([row[f"{kind}_from"], row[f"{kind}_to"]])


def clash(a, b, max_overlap=0, envelopes=False, by_strand=False):
    (a0, a1), (b0, b1) = (span(row, "env" if envelopes else "ali") for row in (a, b))
    meet = max(a0, b0) <= min(max(a0, a1 - max_overlap), max(b0, b1 - max_overlap))
    return meet and not (by_strand and a["strand"] != b["strand"])


def best_total(rows, **options):
    @cache
    def search(left):
        if not left:
            return 0
        first, *rest = left
        free = tuple(n for n in rest if not clash(rows[first], rows[n], **options))
        return max(search(tuple(rest)), rows[first]["domain_score"] + search(free))

    return search(tuple(sorted(range(len(rows)), key=lambda n: span(rows[n]))))


@pytest.mark.parametrize(
    "options", [{}, {"envelopes": True}, {"max_overlap": 25}, {"by_strand": True}], ids=str
)
def test_resolution_finds_the_best_total(any_hits, options):
    resolved = any_hits.resolve_overlaps(**options)
    before, after = by_sequence(any_hits.domains), by_sequence(resolved.domains)
    assert 0 < len(resolved.domains) < len(any_hits.domains)
    for index, rows in before.items():
        kept = after[index]
        assert not any(clash(a, b, **options) for a, b in combinations(kept, 2))
        total = sum(max(row["domain_score"], 0) for row in kept)
        assert total == pytest.approx(best_total(rows, **options))
        assert all(any(clash(row, other, **options) for other in kept) for row in rows)


def test_resolved_rows_are_unchanged_and_objects_agree(any_hits):
    def lines(hits):
        hits.write(file := io.StringIO())
        return file.getvalue().splitlines()

    whole = lines(any_hits)
    resolved = any_hits.resolve_overlaps()
    assert [line for line in whole if line in lines(resolved)] == lines(resolved)
    assert lines(any_hits) == whole
    assert lines(resolved.resolve_overlaps()) == lines(resolved)
    objects = [(h.name, h.profile.name, d.ali_from, d.ali_to) for h in resolved for d in h.domains]
    assert objects == list(map(key, resolved.domains))


def test_hmmers_formats_take_filtered_hits(any_hits):
    few = any_hits.filter(min_profile_coverage=0.95).best_hits()
    assert 0 < len(few) < len(any_hits)
    for query, group in few.by_query():
        assert all(query.name in (hit.name, hit.profile.name) for hit in group)
    few.write(file := io.StringIO(), "hmmer")
    assert file.getvalue().count("\n>> ") == len(few)


def test_clans_compete_by_evalue_unless_nested(hits):
    clan = {"head": 1, "middle": 1, "most": 1, "tail": 2}
    expected = set()
    for rows in by_sequence(hits.domains).values():
        kept = []
        for row in sorted(rows, key=lambda row: row["i_evalue"]):
            rivals = (k for k in kept if clan.get(k["profile"], 0) == clan.get(row["profile"]))
            nested = ({"most", "middle"} - {row["profile"]}) if row["profile"] != "head" else ()
            if not any(clash(row, rival) and rival["profile"] not in nested for rival in rivals):
                kept.append(row)
        expected.update(map(key, kept))
    resolved = hits.resolve_overlaps(io.StringIO("\ufeff" + DAT.replace("\n", "\r\n")))
    assert set(map(key, resolved.domains)) == expected
    assert len(hits.resolve_overlaps().domains) < len(expected) < len(hits.domains)
    assert len(hits.resolve_overlaps({"head": "a", "middle": "a", "PF00004": "a"}).domains) < len(
        expected
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DAT[:-3], "does not end with //"),
        (DAT.replace("//\n", "", 1), "needs one ID"),
        ("HMMER3/f\n", "line 1: expected a #=GF line"),
        ("#=GF ID   stranger\n//\n", "none of the profiles"),
    ],
)
def test_unusable_clans_are_refused(hits, text, message):
    with pytest.raises(tamis.InputError, match=message):
        hits.resolve_overlaps(io.StringIO(text))


@pytest.mark.parametrize("name", ["profile_coverage", "sequence_coverage", "identity"])
def test_filters_keep_what_reaches_the_limit(any_hits, name):
    values = sorted(any_hits.domains[name])
    limit = values[len(values) // 2]
    kept = any_hits.filter(**{f"min_{name}": limit})
    assert list(map(key, kept.domains)) == [key(r) for r in any_hits.domains if r[name] >= limit]
    assert all(hit.domains for hit in kept)
    with pytest.raises(tamis.InputError, match="from 0 to 1"):
        any_hits.filter(**{f"min_{name}": 70})


def test_significant(hits):
    kept = hits.filter(significant=True)
    assert list(kept.domains) == [row for row in hits.domains if row["included"]]
    assert len(kept) == sum(hit.included for hit in hits)
    assert len(kept.domains) < len(hits.domains)


def test_best_hits(any_hits):
    best = by_sequence(any_hits.best_hits().per_hit)
    for index, rows in by_sequence(any_hits.per_hit).items():
        assert [row["score"] for row in best[index]] == [max(row["score"] for row in rows)]


def test_architectures(any_hits, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_SIZE", 3)
    groups = by_sequence(any_hits.filter(significant=True).resolve_overlaps().domains).values()
    for found, rows in zip(any_hits.architectures(), groups, strict=True):
        rows.sort(key=span)
        names = [r["profile"] + (r["strand"] and f"({r['strand']})") for r in rows]
        assert (found["sequence"], found["n_domains"]) == (rows[0]["sequence"], len(rows))
        assert found["architecture"].split("~") == names
        assert found["coordinates"].split("~") == [f"{r['ali_from']}..{r['ali_to']}" for r in rows]
        assert found["total_score"] == pytest.approx(sum(r["domain_score"] for r in rows))


def test_architectures_keep_what_clans_allow(hits):
    resolved = hits.filter(significant=True).resolve_overlaps(io.StringIO(DAT))
    assert resolved.architectures()["n_domains"].sum() == len(resolved.domains)


def test_assignments(any_hits, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_SIZE", 3)
    groups = [g for g in by_sequence(any_hits.per_hit).values() if any(r["included"] for r in g)]
    for found, rows in zip(any_hits.assignments(), groups, strict=True):
        rows.sort(key=lambda row: -row["score"])
        best = next(row for row in rows if row["included"])
        assert (found["profile"], found["score"]) == (best["profile"], best["score"])
        if rivals := [row for row in rows if row["profile"] != best["profile"]]:
            assert found["runner_up"] == rivals[0]["profile"]
            assert found["margin"] == best["score"] - rivals[0]["score"]
        else:
            assert not found["runner_up"]
            assert isnan(found["margin"])


def test_no_hits(crowd):
    none = tamis.search(crowd.profiles, ["MKV"])
    none = none.filter(significant=True).resolve_overlaps().best_hits()
    assert [len(t) for t in (none.domains, none.architectures(), none.assignments())] == [0] * 3


@pytest.mark.parametrize("command", ["search", "scan"])
def test_flags_do_what_methods_do(cli, crowd, tmp_path, command):
    hits = getattr(tamis, command)(crowd.profiles, crowd.proteins)
    (tmp_path / "clans.dat").write_text(DAT)
    limits = {"min_profile_coverage": 0.6, "min_sequence_coverage": 0.2, "min_identity": 0.3}
    filters = [f"--{name.replace('_', '-')}={limit}" for name, limit in limits.items()]
    cases = [
        ([*filters, "--significant"], hits.filter(**limits, significant=True).domains),
        (
            ["--resolve-overlaps", "--max-overlap=5", "--overlap-envelopes", "--columns=+pvalue"],
            hits.resolve_overlaps(max_overlap=5, envelopes=True).domains.select("+pvalue"),
        ),
        (
            ["--clans", tmp_path / "clans.dat", "--table=architectures"],
            hits.resolve_overlaps(tmp_path / "clans.dat").architectures(),
        ),
        (["--best-hit", "--table=hits"], hits.best_hits().per_hit),
        (
            ["--table=assignments", "--columns=margin,sequence"],
            hits.assignments().select("margin", "sequence"),
        ),
    ]
    for flags, table in cases:
        table.write(expected := io.StringIO())
        found = cli(command, crowd.profiles, crowd.proteins, "--block-size=3000", *flags).stdout
        assert found == expected.getvalue()


def test_flags_write_alignments_and_sequences(cli, crowd, tmp_path):
    hits = tamis.scan(crowd.profiles, crowd.proteins, alignments=True).best_hits()
    table, domains, whole = (tmp_path / name for name in ("t.jsonl.gz", "d.faa", "w.faa"))
    outputs = ["-o", table, "--domain-sequences", domains, "--hit-sequences", whole]
    flags = ["--best-hit", "--alignments", "--block-size=3000", *outputs]
    cli("scan", crowd.profiles, crowd.proteins, *flags)
    assert list(tamis.read_table(table)["match_line"]) == list(hits.domains["match_line"])
    assert list(tamis.read_sequences(domains)) == list(hits.domain_sequences())
    assert list(tamis.read_sequences(whole)) == list(hits.sequences(crowd.proteins))


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--max-overlap=3"], 2, "needs --resolve-overlaps"),
        (["--table=hits", "--format=domtblout"], 2, "is for the formats"),
        (["--table=hits", "--format=gff3"], 1, "can be written as"),
        (["--columns=nothing"], 1, "no column 'nothing'"),
        (["--hit-sequences=hit.faa"], 1, "read twice"),
    ],
)
def test_flags_that_cannot_work_are_refused(cli, crowd, tmp_path, flags, status, message):
    process = cli("search", crowd.profiles, "-", *flags, status=status, input="", cwd=tmp_path)
    assert message in process.stderr
    assert not process.stdout
    assert not list(tmp_path.iterdir())


def test_the_report_counts_the_rows_of_a_filtered_alignment(cli, crowd, tmp_path):
    flags = ["--format", "hmmer", "--resolve-overlaps", "-A", tmp_path / "kept.sto"]
    lines = cli("search", *flags, crowd.profiles, crowd.proteins).stdout.splitlines()
    counts = [int(line.split()[3]) for line in lines if line.startswith("# Alignment of")]
    assert counts == list(map(len, tamis.read_alignments(tmp_path / "kept.sto"))) != []
