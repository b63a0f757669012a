"""Whole searches against HMMER: pyhmmer is version 3.4, and hmmsearch gives the text formats."""

import re
import shutil
import subprocess
from functools import cache

import pyhmmer
import pytest

import tamis

MAX = {"F1": 1, "F2": 1, "F3": 1, "bias_filter": False}
SETTINGS = {
    "default": ({}, {}),
    "cut_ga": ({"cutoff": "ga"}, {"bit_cutoffs": "gathering"}),
    "max": ({"max": True, "E": 50}, MAX | {"E": 50}),
    "nobias": ({"bias_filter": False, "null2": False},) * 2,
    "strict filters": ({"F1": 1e-5, "F2": 1e-7, "F3": 1e-9},) * 2,
    "loose filters": ({"F1": 0.6, "F2": 0.05, "F3": 0.01},) * 2,
    "scores": ({"T": 15, "domT": 8, "incT": 40, "incdomT": 30, "seed": 7},) * 2,
    "evalues": ({"E": 1e-3, "domE": 0.1, "incE": 1e-9, "incdomE": 1e-6, "Z": 1e4, "domZ": 9},) * 2,
}


@cache
def peer(program, profiles, proteins, setting):
    with pyhmmer.plan7.HMMFile(profiles) as file:
        models = list(file)
    with pyhmmer.easel.SequenceFile(proteins, digital=True, alphabet=models[0].alphabet) as file:
        sequences = file.read_block()
    arguments = (models, sequences) if program == "hmmsearch" else (sequences, models)
    return list(getattr(pyhmmer, program)(*arguments, cpus=1, **SETTINGS[setting][1]))


def assert_same_results(hits, peer_results):
    n_domains = n_same = 0
    for (query, ours), theirs in zip(hits.by_query(), peer_results, strict=True):
        state = theirs.__getstate__()["pipeline"]
        counts = tuple(state[f"n_past_{stage}"] for stage in ("msv", "bias", "vit", "fwd"))
        assert query.n_past_filters == counts
        theirs = {hit.name: hit for hit in theirs.reported}
        assert sorted(hit.name for hit in ours) == sorted(theirs)
        assert [hit.evalue for hit in ours] == sorted(hit.evalue for hit in ours)
        for hit in ours:
            other = theirs[hit.name]
            assert hit.score == pytest.approx(other.score, abs=0.1)
            assert hit.evalue == pytest.approx(other.evalue, rel=0.1, abs=1e-300)
            assert hit.included == other.included
            found = {(d.env_from, d.env_to): d for d in hit.domains}
            for domain in other.domains.reported:
                n_domains += 1
                n_same += is_same(found.get((domain.env_from, domain.env_to)), domain)
    assert n_domains > 100
    assert n_same >= 0.995 * n_domains


def is_same(ours, theirs):
    alignment = theirs.alignment
    return bool(
        ours
        and (ours.hmm_from, ours.hmm_to) == (alignment.hmm_from, alignment.hmm_to)
        and (ours.ali_from, ours.ali_to) == (alignment.target_from, alignment.target_to)
        and ours.included == theirs.included
        and ours.score == pytest.approx(theirs.score, abs=0.1)
        and ours.c_evalue == pytest.approx(theirs.c_evalue, rel=0.1, abs=1e-300)
    )


def test_default_search_on_each_instruction_set(isa, world):
    hits = tamis.search(world.profiles, world.proteins)
    assert sum(hit.n_sampled for hit in hits) > 20
    assert_same_results(hits, peer("hmmsearch", world.profiles, world.proteins, "default"))


@pytest.mark.parametrize("setting", SETTINGS)
def test_options_mean_what_they_do_in_hmmer(world, setting):
    hits = tamis.search(world.profiles, world.proteins, **SETTINGS[setting][0])
    assert_same_results(hits, peer("hmmsearch", world.profiles, world.proteins, setting))


def test_scan_counts_profiles_and_reports_by_sequence(world):
    theirs = peer("hmmscan", world.profiles, world.proteins, "default")
    expected = [(hits.query.name, hit) for hits in theirs for hit in hits.reported]
    ours = tamis.scan(world.profiles, world.proteins)
    assert [(h.name, h.profile.name) for h in ours] == [(name, h.name) for name, h in expected]
    assert [h.evalue for h in ours] == pytest.approx(
        [h.evalue for _, h in expected], rel=0.1, abs=1e-300
    )


def test_real_proteins(data):
    files = data / "profiles/pfam35_100.hmm.gz", data / "proteins/ecoli_k12.faa.gz"
    assert_same_results(tamis.search(*files), peer("hmmsearch", *files, "default"))


def without_run_details(text):
    details = "HMMER 3|Copyright|CPU time|Mc/sec|Version|Option settings|Date"
    return re.sub(rf"(?m)^# ({details}).*\n", "", text).splitlines()


@pytest.mark.skipif(not shutil.which("hmmsearch"), reason="HMMER is not installed")
@pytest.mark.parametrize("command", ["search", "scan"])
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--noali --acc -E 1e-9 --domT 24 --incT 28 -Z 100 --domZ 3",
        "--notextw --max --nonull2 --seed 3 --domE 0.001 --incE 1e-8 --incdomE 1e-9",
        "--textw 130 --F1 0.1 --F2 0.01 --F3 0.001 --nobias -T 500",
    ],
)
def test_report_and_tables_are_hmmers(cli, inputs, tmp_path, command, flags):
    library = shutil.copy(inputs / "two_models.hmm", tmp_path)
    subprocess.run(["hmmpress", library], check=True, capture_output=True)
    tables = [tmp_path / "hits", tmp_path / "domains"]
    arguments = [*flags.split(), "--tblout", tables[0], "--domtblout", tables[1]]
    arguments += [library, inputs / "internal_stop.fa"]

    def outputs(process):
        return [
            without_run_details(text) for text in (process.stdout, *(t.read_text() for t in tables))
        ]

    theirs = outputs(subprocess.run([f"hmm{command}", *arguments], capture_output=True, text=True))
    assert outputs(cli(command, "--format", "hmmer", *arguments)) == theirs
