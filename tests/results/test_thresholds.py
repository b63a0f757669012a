"""Thresholds by profile, their fallback, and libraries of several files."""

import dataclasses
import gzip
import io
from math import inf

import pytest

import tamis
from tamis import Threshold

KO_LIST = """\
knum\tthreshold\tscore_type\tprofile_type\tF-measure\tnseq\tdefinition
other\t40.50\tdomain\ttrim\t0.2\t14\tan enzyme [EC:1.1.1.1]
head\t45.00\tfull\tall\t0.9\t85\t"another" one, 5'-end
middle\t-\t-\t-\t-\t3\ta third
PF00003\t30.00\tfull\tall\t0.9\t85\tby accession
PF00004.7\t90.00\tdomain\tall\t0.9\t85\twith its version
"""


def pairs(hits):
    return {(hit.profile.name, hit.name) for hit in hits}


@pytest.mark.parametrize("function", [tamis.search, tamis.scan])
def test_ko_list_judges_by_its_score_type(crowd, hits, function):
    full, domain = {"head": 45, "tail": 30}, {"other": 40.5, "most": 90}
    expected = [
        hit
        for hit in hits
        if hit.score >= full.get(hit.profile.name, inf)
        or hit.best_domain.score >= domain.get(hit.profile.name, inf)
    ]
    assert any(h.score >= domain.get(h.profile.name, inf) > h.best_domain.score for h in hits)
    assert any(h.score >= full.get(h.profile.name, inf) > h.best_domain.score for h in hits)
    with pytest.warns(tamis.TamisWarning, match="nothing is reported for middle"):
        found = function(crowd.profiles, crowd.proteins, thresholds=io.StringIO(KO_LIST))
    assert pairs(found) == pairs(expected)
    assert all(hit.included for hit in found)
    assert all(row["domain_score"] >= domain.get(row["profile"], -inf) for row in found.domains)


@pytest.mark.parametrize(
    "text",
    [
        "a 25 20\nb 30\nc 1e2 domain\nd -\n",
        "\ufeff# ours\r\n\r\na\t25\t20\r\nb\t30\tfull\r\nc\t100\tDOMAIN\r\nd\t-\t-\r\n",
        'Profile,Threshold,Domain score\n"a",25,20\nb,30.0,\nc,-,100\nd,,\n,,\n',
        "note; id; score_type; threshold\nx; a; 20; 25\ny; b; full; 30\nz; c; domain; 100\n;d;;\n",
    ],
)
def test_plain_tables(text):
    expected = {"a": (25, 20), "b": (30, None), "c": (None, 100), "d": Threshold()}
    assert tamis.read_thresholds(io.StringIO(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no thresholds"),
        ("a 1\nb\n", "line 2: 1 fields"),
        ("a\t25,5\n", "line 1: '25,5' is not a bit score"),
        ("a 1e-5\n", "looks like an E-value"),
        ("name evalue\na 0.001\n", "line 1: expected a name and a bit score"),
        ("a 1\na 2\n", "line 2: a second, different threshold"),
        ("a 1 best\n", "neither"),
        (KO_LIST + "K1\t40\n", "line 7: 2 fields"),
    ],
)
def test_unclear_tables_are_refused(text, message):
    with pytest.raises(tamis.FormatError, match=message):
        tamis.read_thresholds(io.StringIO(text))


def test_the_fallback_must_be_stated(crowd, hits):
    bare = dataclasses.replace(hits.profiles[1], cutoffs={})
    library = [hits.profiles[0], bare]
    for options in ({"cutoff": "ga"}, {"thresholds": {"other": 25}}):
        with pytest.raises(tamis.InputError, match=r"profile 2 \(head\) has no .*--fallback-E"):
            tamis.search(library, crowd.proteins, **options)

    def rows(profiles, **options):
        return list(tamis.search(profiles, crowd.proteins, **options).domains)

    by_ga = rows(library[0], cutoff="ga")
    by_evalue = rows(bare, E=1e-9, domE=1e-9, incE=1e-9, incdomE=1e-9)
    assert rows(library, cutoff="ga", fallback_E=1e-9) == by_ga + by_evalue
    assert rows(library, cutoff="ga", fallback_T=inf) == by_ga
    by_score = rows(bare, T=33, domT=33, incT=33, incdomT=33)
    assert rows(library, cutoff="ga", fallback_T=33) == by_ga + by_score
    assert rows(library, cutoff="ga", thresholds={"head": (33, 33)}) == by_ga + by_score
    with pytest.warns(tamis.TamisWarning, match="name none of the profiles"):
        assert rows(bare, thresholds={"stranger": 1}, fallback_T=33) == by_score


@pytest.mark.parametrize(
    "options",
    [
        {"fallback_E": 1},
        {"cutoff": "ga", "fallback_E": 1, "fallback_T": 1},
        {"thresholds": {"head": "high"}},
        {"thresholds": {"head": 1}, "T": 3},
    ],
)
def test_contradictions_are_refused(crowd, options):
    with pytest.raises(tamis.InputError):
        tamis.Searcher(crowd.profiles, **options)


def test_threshold_flags(cli, crowd, tmp_path):
    path = tmp_path / "ko_list.gz"
    path.write_bytes(gzip.compress(KO_LIST.encode()))
    found = tamis.search(crowd.profiles, crowd.proteins, thresholds=path, fallback_E=1e-6)
    assert "middle" in found.domains["profile"]
    found.write(expected := io.StringIO())
    arguments = ["search", crowd.profiles, crowd.proteins, "--thresholds", path]
    assert cli(*arguments, "--fallback-E", "1e-6").stdout == expected.getvalue()
    assert "overwrite an input" in cli(*arguments, "-o", path, status=1).stderr


def test_files_and_folders_are_one_library(cli, crowd, hits, tmp_path):
    files = [tmp_path / name for name in ("a.hmm", "b.hmm.gz", "c.HMM")]
    for file, part in zip(files, [slice(2), slice(2, 3), slice(3, None)], strict=True):
        tamis.write_profiles(hits.profiles[part], file)
    cli("index", files[0])
    for name in ("README", "._a.hmm", "prokaryote.hal"):
        (tmp_path / name).write_text("not a profile")
    expected = cli("scan", crowd.profiles, crowd.proteins).stdout
    assert cli("scan", tmp_path, crowd.proteins).stdout == expected
    assert cli("scan", *files, crowd.proteins).stdout == expected
    for library in (tmp_path, files, [*files[:2], *hits.profiles[3:]]):
        assert pairs(tamis.search(library, crowd.proteins)) == pairs(hits)

    assert "given twice" in cli("scan", tmp_path, files[1], crowd.proteins, status=1).stderr
    assert "overwrite" in cli("scan", tmp_path, crowd.proteins, "-o", files[2], status=1).stderr
    (tmp_path / "empty").mkdir()
    assert "no profile files" in cli("scan", tmp_path / "empty", crowd.proteins, status=1).stderr


def test_shards_keep_thresholds_and_resolution(cli, crowd, tmp_path):
    (tmp_path / "ko_list").write_text(KO_LIST)
    search = ["search", crowd.profiles, crowd.proteins, "--thresholds", tmp_path / "ko_list"]
    search += ["--fallback-T=inf", "--resolve-overlaps", "--table=architectures"]
    for number in (1, 2):
        cli(*search, "--shard", f"{number}/2", "-o", tmp_path / f"{number}.shard")
    assert cli("merge", *tmp_path.glob("*.shard")).stdout == cli(*search).stdout
