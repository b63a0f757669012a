"""Tables against the hits as objects, and each format against an independent reader."""

import csv
import dataclasses
import io
import json
import math
import mmap
import pickle
import subprocess
import sys
from urllib.parse import unquote

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import tamis
from tamis.formats._table_text import format_rows
from tamis.formats.hmmer_alignment import AlignmentFormatter
from tamis.results import sources
from tamis.results.columns import KINDS, Column, Values


def written(results, format):
    file = io.BytesIO()
    results.write(file, format)
    return file.getvalue()


def text_rows(table):
    return [{c.name: c.text(row[c.name]) for c in table.definitions} for row in table]


def test_domain_columns_are_the_objects_fields(any_hits, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_SIZE", 7)
    pairs = [(hit, domain) for hit in any_hits for domain in hit.domains]
    assert len(any_hits.domains) == len(pairs) > 5
    formatter = AlignmentFormatter(None)
    for row, (hit, d) in zip(any_hits.domains.select("+pvalue"), pairs, strict=True):
        lines = formatter.lines(hit.profile, d)
        same_name = "c_evalue i_evalue hmm_from hmm_to ali_from ali_to env_from env_to strand"
        expected = {
            **{name: getattr(d, name) for name in [*same_name.split(), "accuracy", "identity"]},
            **{name: getattr(hit, name) for name in ("evalue", "score", "bias", "pvalue")},
            "sequence": hit.name,
            "sequence_length": hit.sequence_length,
            "description": hit.description,
            "profile": hit.profile.name,
            "profile_accession": hit.profile.accession or "",
            "profile_length": len(hit.profile),
            "domain": d.number,
            "n_domains": hit.n_reported,
            "domain_score": d.score,
            "domain_bias": d.bias,
            "profile_coverage": (d.hmm_to - d.hmm_from + 1) / len(hit.profile),
            "sequence_coverage": (abs(d.ali_to - d.ali_from) + 1) / hit.sequence_length,
            "included": bool(d.included),
            "aligned_profile": lines.model,
            "match_line": lines.match,
            "aligned_sequence": lines.target,
            "posteriors": lines.posteriors,
        }
        np.testing.assert_equal(row, expected)


def test_a_hits_coverage_is_the_union_of_its_domains(any_hits):
    resolved = any_hits.resolve_overlaps()
    for row, hit in zip(resolved.per_hit, resolved, strict=True):
        nodes = {n for d in hit.domains for n in range(d.hmm_from, d.hmm_to + 1)}
        spans = [sorted([d.ali_from, d.ali_to]) for d in hit.domains]
        positions = {n for low, high in spans for n in range(low, high + 1)}
        assert row["profile_coverage"] == len(nodes) / len(hit.profile)
        assert row["sequence_coverage"] == len(positions) / hit.sequence_length
        assert row["best_score"] == hit.best_domain.score == max(d.score for d in hit.domains)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("empty", [False, True])
def test_data_frame_libraries_take_tables(hits, kind, empty, monkeypatch):
    duckdb, pd, pl, pa = map(pytest.importorskip, ["duckdb", "pandas", "polars", "pyarrow"])
    monkeypatch.setattr(sources, "BATCH_SIZE", 16)
    table = hits.filter(min_identity=1.0 if empty else 0).table(kind)
    assert (len(table) == 0) == empty
    expected = [{k: None if v != v else v for k, v in row.items()} for row in table]
    pa.table(table).validate(full=True)
    assert pa.table(table).to_pylist() == pl.DataFrame(table).to_dicts() == expected
    assert table.to_polars().columns == list(table.to_pandas().columns) == table.columns
    assert duckdb.from_arrow(table).fetchall() == [tuple(row.values()) for row in expected]
    assert pl.read_parquet(written(table, "parquet")).to_dicts() == expected
    if not empty:
        pd.testing.assert_frame_equal(pd.DataFrame(table), table.to_pandas())
    assert table["sequence"].tolist() == [row["sequence"] for row in expected]


@pytest.mark.parametrize("kind", KINDS)
def test_text_formats_hold_the_same_table(any_hits, kind):
    table = any_hits.table(kind)
    expected = text_rows(table)
    for format, delimiter in [("tsv", "\t"), ("csv", ",")]:
        text = io.StringIO(written(table, format).decode(), newline="")
        rows = csv.DictReader(text, delimiter=delimiter)
        assert [{k: v.removeprefix("'") for k, v in row.items()} for row in rows] == expected
    lines = written(table, "jsonl").splitlines()
    rows = [json.loads(line, parse_float=str, parse_int=str) for line in lines]
    words = {None: "", True: "true", False: "false"}
    assert [{k: words.get(v, v) for k, v in row.items()} for row in rows] == expected


@given(st.lists(st.floats(allow_nan=False) | st.floats(-2000, 2000, width=32), max_size=200))
@example([0.125, 0.375, -0.001, 0.0625, 999.5, 9.995, 1000.0, 1e-4, 9.9996e-5, 1e-5, 5e-324, -0.0])
@example((10 ** np.random.default_rng(0).uniform(-310, 9, 20_000)).tolist())
@example([n / 2000 for n in range(20_000)])
def test_reals_are_rounded_as_python_rounds_them(numbers):
    for digits in (".2f", ".3f", ".3g"):
        column = Column("x", "real", digits)
        lines = format_rows([column], [Values.of(column, numbers)], "tsv").decode().split()
        assert lines == [format(number, digits) for number in numbers]


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", KINDS)
def test_tables_are_read_back(hits, awkward_hits, kind, format):
    if format == "parquet":
        pytest.importorskip("pyarrow")
    for table in (hits.table(kind), awkward_hits.table(kind)):
        read = tamis.read_table(io.BytesIO(written(table, format)))
        assert read.kind == kind
        assert written(read, "tsv") == written(table, "tsv")


@pytest.mark.parametrize("function", [tamis.search, tamis.scan])
def test_domtblout_is_read(crowd, function):
    hits = function(crowd.profiles, crowd.proteins)
    read = tamis.read_table(io.BytesIO(written(hits, "domtblout")))
    names = ["sequence", "profile", "sequence_length", "profile_accession", "ali_from", "env_to"]
    assert list(read.select(names)) == list(hits.domains.select(names))


def test_a_name_in_domtblout_may_start_like_a_comment(hits):
    profile = hits.profiles[0]
    found = tamis.search(profile, dict.fromkeys(["#1", "plain"], profile.consensus))
    read = tamis.read_table(io.BytesIO(written(found, "domtblout")))
    assert sorted(read["sequence"]) == ["#1", "plain"]


@pytest.mark.parametrize("format", ["tblout", "hmmer"])
def test_hmmers_other_formats_are_refused_by_name(any_hits, format):
    with pytest.raises(tamis.FormatError, match="only --domtblout"):
        tamis.read_table(io.BytesIO(written(any_hits, format)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        (">p1\nMKV\n", "line 1: not the header"),
        ("sequence\tscore\n\np1\t1\t2\n", "line 3: 3 fields"),
        ("sequence\tscore\np1\t1\np2\t1,5\np3\t1\n", "line 3: score cannot be '1,5'"),
        ('{"sequence": "a"}\n{"sequ', "line 2: expected a JSON object"),
        ("#   hmm coord   ali coord   env coord\n", "cut short"),
    ],
)
def test_damaged_tables_are_refused(text, message):
    with pytest.raises(tamis.FormatError, match=message):
        tamis.read_table(io.StringIO(text))


def test_tsv_rows_never_break(awkward_hits, awkward_texts):
    text = written(awkward_hits, "tsv").decode()
    assert {line.count("\t") for line in text.splitlines()} == {
        len(awkward_hits.domains.columns) - 1
    }
    rows = csv.DictReader(io.StringIO(text, newline=""), delimiter="\t")
    assert [row["description"] for row in rows] == [" ".join(t.split()) for t in awkward_texts]


def test_polars_reads_tsv_with_unpaired_quotes(hits):
    polars = pytest.importorskip("polars")
    profile, texts = hits.profiles[0], ['the 5" end', "plain", 'a "pair"', 'the 3" end']
    found = tamis.scan(profile, [tamis.Record("p", profile.consensus, text) for text in texts])
    frame = polars.read_csv(written(found, "tsv"), separator="\t")
    assert frame["description"].to_list() == texts


def test_csv_holds_no_formula(awkward_hits, awkward_texts):
    rows = list(csv.DictReader(io.StringIO(written(awkward_hits, "csv").decode(), newline="")))
    guarded = [f"'{text}" if text[0] in "=+-@" else text for text in awkward_texts]
    assert [row["sequence"] for row in rows] == [row["description"] for row in rows] == guarded
    assert {row["profile"] for row in rows} == {"'=<b>a;b</b>"}


def test_json_keeps_text(awkward_hits, awkward_texts):
    rows = map(json.loads, written(awkward_hits, "jsonl").splitlines())
    assert [row["description"] for row in rows] == awkward_texts


def test_bytes_of_another_encoding_survive_in_tsv_and_are_spelled_out_elsewhere(hits):
    profile = hits.profiles[0]
    found = tamis.search(profile, io.BytesIO(b">a caf\xe9\n" + profile.consensus.encode()))
    assert written(found, "tsv").endswith(b"\tcaf\xe9\n")
    assert json.loads(written(found, "jsonl"))["description"] == r"caf\xe9"
    assert (
        pytest.importorskip("pyarrow").table(found.domains)["description"][0].as_py() == r"caf\xe9"
    )


def features(hits):
    header, *lines = written(hits, "gff3").decode().splitlines()
    assert header == "##gff-version 3"
    for line in lines:
        name, _, _, start, end, _, strand, _, attributes = line.split("\t")
        pairs = dict(pair.split("=") for pair in attributes.split(";"))
        yield unquote(name), int(start), int(end), strand, {k: unquote(v) for k, v in pairs.items()}


def test_gff3_runs_upwards_on_either_strand(any_hits):
    pairs = [(hit, domain) for hit in any_hits for domain in hit.domains]
    found = list(features(any_hits))
    for (*place, attributes), (hit, d) in zip(found, pairs, strict=True):
        assert place == [hit.name, *sorted([d.ali_from, d.ali_to]), d.strand or "."]
        assert attributes["Target"] == f"{hit.profile.name} {d.hmm_from} {d.hmm_to}"
        assert attributes["domain_score"] == f"{d.score:.2f}"
    assert len({attributes["ID"] for *_, attributes in found}) == len(found)
    assert {feature[3] for feature in found} in ({"."}, {"+", "-"})


def test_gff3_leaves_out_unknown_numbers(crowd):
    *_, attributes = next(
        features(next(tamis.Searcher(crowd.profiles).search_batches(crowd.proteins)))
    )
    assert "pvalue" in attributes
    assert "evalue" not in attributes


def test_gff3_takes_any_choice_of_columns(hits):
    tags = [list(attributes) for *_, attributes in features(hits.domains.select("profile"))]
    assert tags == [["ID", "Name", "Target"]] * len(hits.domains)


def test_gff3_keeps_text(awkward_hits, awkward_texts):
    found = [(name, attributes["description"]) for name, *_, attributes in features(awkward_hits)]
    assert found == [(text, text) for text in awkward_texts]


def test_sequences_of_domains_and_of_hits(crowd, hits):
    for record, row in zip(hits.domain_sequences(), hits.domains, strict=True):
        assert record.name == "{sequence}/{ali_from}-{ali_to}".format(**row)
        whole = crowd.sequences[row["sequence"]]
        assert record.sequence == whole[row["ali_from"] - 1 : row["ali_to"]]
    names = set(hits.per_hit["sequence"])
    expected = [pair for pair in crowd.sequences.items() if pair[0] in names]
    assert [record[:2] for record in hits.sequences(crowd.proteins)] == expected
    with pytest.raises(tamis.InputError, match="not the sequences that were searched"):
        list(hits.sequences(expected))
    with pytest.raises(tamis.InputError, match="alignments=True"):
        list(tamis.search(crowd.profiles, crowd.proteins).domain_sequences())


def test_records_may_be_a_read_only_map(hits, tmp_path):
    (tmp_path / "records").write_bytes(hits.records)
    with open(tmp_path / "records", "rb") as file:
        records = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    mapped = dataclasses.replace(hits, records=records)
    assert written(mapped.resolve_overlaps(), "tsv") == written(hits.resolve_overlaps(), "tsv")


@pytest.mark.parametrize("kind", KINDS)
def test_tables_pickle(any_hits, kind):
    table = any_hits.resolve_overlaps().table(kind)
    assert written(pickle.loads(pickle.dumps(table)), "tsv") == written(table, "tsv")


def test_unknown_names_are_refused(hits):
    with pytest.raises(tamis.InputError, match="no column 'scor'"):
        hits.domains.select("scor")
    with pytest.raises(KeyError):
        hits.domains["scor"]
    with pytest.raises(tamis.InputError, match="can be written as"):
        written(hits.per_hit, "gff3")
    assert math.isclose(hits.domains["pvalue"][0] * hits.Z, hits[0].evalue)


def test_formats_go_by_their_usual_names(cli, crowd, hits, tmp_path):
    assert written(hits, "GFF") == written(hits, "gff3")
    hits.write(tmp_path / "hits.json")
    assert (tmp_path / "hits.json").read_bytes() == written(hits, "jsonl")
    output = cli("search", "--format", "JSON", "--alignments", crowd.profiles, crowd.proteins)
    assert output.stdout.encode() == written(hits, "jsonl")


def test_inclusion_is_true_or_false(hits):
    assert hits[0].included is hits[0].best_domain.included is True


def test_one_column_or_several(hits):
    assert hits.table("hits", "score").columns == ["score"]
    with pytest.raises(TypeError, match="select"):
        hits.domains[["score", "bias"]]


def test_tsv_needs_no_numpy(crowd):
    arguments = ["search", crowd.profiles, crowd.proteins, "--resolve-overlaps", "--best-hit"]
    command = [sys.executable, "-X", "importtime", "-m", "tamis", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "tamis.results.table" in imports
    assert "numpy" not in imports
