"""Sequence queries against pyhmmer, and the ways of giving queries and targets."""

import io
import random
from pathlib import Path

import pyhmmer
import pytest

import tamis
from tamis.api import similar as similar_module
from tamis.cli.commands.similar import command
from tamis.core.alphabet import AMINO
from tamis.formats import fasta

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def targets():
    """Real proteins, and ever further descendants of one, which take rounds to reach."""
    records = [*tamis.read_sequences(EXAMPLES / "proteins.faa")]
    records += tamis.read_sequences(EXAMPLES / "family.faa")
    generator, letters = random.Random(2), list(records[-1].sequence)
    for step in range(24):
        for at in generator.sample(range(len(letters)), 18):
            letters[at] = generator.choices(AMINO.symbols[:20], AMINO.background)[0]
        records.append(tamis.Record(f"descendant{step}", "".join(letters)))
    return records


@pytest.fixture(scope="module")
def queries(targets):
    return [targets[-25], tamis.Record("alone", "WWCCHHWMWCMHW"), targets[0], targets[-1]]


def digital(records):
    amino = pyhmmer.easel.Alphabet.amino()
    texts = (pyhmmer.easel.TextSequence(name=r.name, sequence=r.sequence) for r in records)
    return pyhmmer.easel.DigitalSequenceBlock(amino, [text.digitize(amino) for text in texts])


def as_fasta(records):
    file = io.BytesIO()
    fasta.write(records, file)
    return file.getvalue().decode()


def table(hits):
    file = io.StringIO()
    hits.write(file, "tsv")
    return file.getvalue()


def assert_same_hits(ours, theirs):
    assert [(hit.name, bool(hit.included)) for hit in ours] == [
        (hit.name, hit.included) for hit in theirs.reported
    ]
    for hit, peer in zip(ours, theirs.reported, strict=True):
        assert hit.score == pytest.approx(peer.score, abs=0.05)
        assert [(d.ali_from, d.ali_to) for d in hit.domains] == [
            (d.alignment.target_from, d.alignment.target_to) for d in peer.domains.reported
        ]


def test_one_pass_agrees_with_phmmer(queries, targets):
    hits = tamis.similar(queries, targets)
    theirs = pyhmmer.phmmer(digital(queries), digital(targets), cpus=1)
    assert len(hits) > 30
    for (_, group), peer in zip(hits.by_query(), theirs, strict=True):
        assert_same_hits(group, peer)


def test_every_round_agrees_with_jackhmmer(queries, targets):
    hits = tamis.similar(queries, targets, rounds=4)
    theirs = pyhmmer.jackhmmer(
        digital(queries),
        digital(targets),
        max_iterations=4,
        checkpoints=True,
        incE=0.001,
        incdomE=0.001,
        cpus=1,
    )
    assert len({last.number for last in hits.last_rounds}) >= 3
    for last, results in zip(hits.last_rounds, theirs, strict=True):
        for current, peer in zip(last.history(), results, strict=True):
            assert_same_hits(list(current.hits), peer.hits)
            assert current.converged == peer.converged
            assert current.alignment().names == list(peer.msa.names)
    for (query, group), last in zip(hits.by_query(), hits.last_rounds, strict=True):
        assert {query.name, *(hit.profile.name for hit in group)} == {last.query.name}
        assert [hit.score for hit in group] == [hit.score for hit in last.hits]


@pytest.mark.parametrize("rounds", [None, 3])
def test_batches_threads_and_streams_change_nothing(queries, targets, rounds, monkeypatch):
    expected = table(tamis.similar(queries, targets, rounds=rounds, threads=1))
    monkeypatch.setattr(similar_module, "BATCH_RESIDUES", 100)
    for database in (iter(targets), io.StringIO(as_fasta(targets))):
        assert table(tamis.similar(queries, database, rounds=rounds, threads=2)) == expected


def test_rounds_over_a_pipe_with_checkpoints(cli, queries, targets, tmp_path):
    (tmp_path / "queries.faa").write_text(as_fasta(queries))
    flags = ["-N", 2, "--alignments", "--chkhmm", "saved", "--chkali", "saved", "-A", "last.sto"]
    process = cli("similar", *flags, "queries.faa", "-", input=as_fasta(targets), cwd=tmp_path)
    hits = tamis.similar(queries, targets, rounds=2)
    assert process.stdout == table(hits)

    first = list(tamis.read_alignments(tmp_path / "saved-1.sto"))
    assert [alignment.tag("ID") for alignment in first] == [f"{q.name}-i1" for q in queries]
    second = next(tamis.read_profiles(tmp_path / "saved-2.hmm"))
    rebuilt = tamis.build(first[0], architecture="hand")
    assert second.match_emissions == pytest.approx(rebuilt.match_emissions, abs=1e-4)
    last = tamis.read_alignments(tmp_path / "last.sto")
    assert [alignment.rows for alignment in last] == [each.rows for each in hits.alignments()]


def test_filters_reach_the_alignment_of_the_last_round(queries, targets):
    hits = tamis.similar(queries[0], targets, rounds=2)
    close = hits.filter(min_identity=0.6)
    assert 1 < len(close.alignment()) == 1 + len(close.domains) < len(hits.alignment())


def test_the_best_hit_is_the_best_of_all_batches(queries, targets, tmp_path, monkeypatch):
    expected = table(tamis.similar(queries, targets).best_hits())
    monkeypatch.setattr(similar_module, "BATCH_RESIDUES", 100)
    monkeypatch.chdir(tmp_path)
    Path("queries.faa").write_text(as_fasta(queries))
    Path("targets.faa").write_text(as_fasta(targets))
    command.main(["--best-hit", "-o", "best", "queries.faa", "targets.faa"], standalone_mode=False)
    assert Path("best").read_text() == expected


def test_the_alignment_of_a_search_holds_its_included_domains(inputs):
    hits = tamis.search(inputs / "base.hmm", inputs / "clean.fa", alignments=True)
    sequences = {r.name: r.sequence for r in tamis.read_sequences(inputs / "clean.fa")}
    rows = list(hits.alignment().records(gaps=False))
    assert len(rows) == sum(hit.n_included for hit in hits) > 3
    for row in rows:
        name, _, span = row.name.rpartition("/")
        first, last = map(int, span.split("-"))
        assert row.sequence.upper() == sequences[name][first - 1 : last]


def test_alignments_that_cannot_be_made(inputs):
    files = inputs / "base.hmm", inputs / "clean.fa"
    assert len(tamis.search(*files, alignments=True, incT=1e6).alignment()) == 0
    with pytest.raises(tamis.InputError, match="alignments=True"):
        tamis.search(*files).alignment()
    with pytest.raises(tamis.InputError, match="not a scan"):
        tamis.scan(*files, alignments=True).alignment()
    with pytest.raises(tamis.InputError, match="several queries"):
        tamis.similar(files[1], files[1], alignments=True).alignment()


def test_nucleotide_queries_search_both_strands():
    genome = "".join(random.Random(3).choices("ACGT", k=2000))
    query = genome[500:580][::-1].translate(str.maketrans("ACGT", "TGCA"))
    [domain] = tamis.similar(query, {"genome": genome})[0].domains
    assert (domain.strand, domain.ali_from, domain.ali_to) == ("-", 580, 501)
    with pytest.raises(tamis.InputError, match="rounds are for proteins"):
        tamis.similar(query, {"genome": genome}, rounds=2)


def test_a_matrix_and_gap_probabilities_reach_the_profile(queries, targets):
    amino = pyhmmer.easel.Alphabet.amino()
    builder = pyhmmer.plan7.Builder(amino, score_matrix="PAM120", popen=0.1, pextend=0.2)
    peer = pyhmmer.plan7.Pipeline(amino).search_seq(digital(queries)[0], digital(targets), builder)
    hits = tamis.similar(queries[0], targets, matrix="PAM120", popen=0.1, pextend=0.2)
    assert_same_hits(list(hits), peer)


def test_a_matrix_may_be_a_file(queries, targets, tmp_path):
    letters, matrix = AMINO.symbols[:20], tamis.pairwise.SubstitutionMatrix.named("PAM120")
    rows = [[a, *(f"{matrix[a, b]:g}" for b in letters)] for a in letters]
    path = tmp_path / "scores"
    path.write_text("\n".join(map(" ".join, [letters, *rows])))
    expected = table(tamis.similar(queries[0], targets, matrix="PAM120"))
    for given in (path, str(path)):
        assert table(tamis.similar(queries[0], targets, matrix=given)) == expected


def test_a_repeat_of_three_kinds_of_base_is_dna():
    [hit, *_] = tamis.similar("TTAGGG" * 6, {"end": "ACGATCGTAC" * 40 + "CCCTAA" * 6}, null2=False)
    assert hit.best_domain.strand == "-"


def test_rounds_keep_their_own_inclusion_threshold(queries, targets):
    assert tamis.similar(queries[1], targets, rounds=1, incE=None).options.incE == 0.001


def test_thresholds_by_query(cli, queries, targets, tmp_path):
    (tmp_path / "queries.faa").write_text(as_fasta(queries))
    (tmp_path / "least").write_text(f"{queries[0].name} 150\n")
    line = ["similar", "--thresholds", "least", "--fallback-T", "inf", "queries.faa", "-"]
    process = cli(*line, input=as_fasta(targets), cwd=tmp_path)
    expected = tamis.similar(queries[0], targets, T=150, incT=150)
    assert process.stdout == table(expected)
    assert 0 < len(expected) < len(tamis.similar(queries[0], targets))
    assert "later rounds" in cli(*line, "-N", 2, input="", status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize("letters", ["", "***"])
def test_an_empty_query_is_left_out_with_a_warning(targets, letters):
    with pytest.warns(tamis.TamisWarning, match="query none has no residues"):
        hits = tamis.similar({"none": letters, "some": targets[0].sequence}, targets)
    assert [query.name for query in hits.queries] == ["some"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("empty.fa clean.fa", 1, "empty.fa: no query sequences"),
        ("base.hmm clean.fa", 1, "a profile, not sequences"),
        ("--mx NONE clean.fa clean.fa", 1, "no amino matrix is named NONE"),
        ("--wgsc clean.fa clean.fa", 2, "--wgsc works only with -N"),
        ("-N 2 --chkali no/x clean.fa clean.fa", 1, "no/x: not in a folder where checkpoints"),
        ("- -", 2, "standard input"),
    ],
)
def test_refusals(cli, inputs, line, status, message):
    assert message in cli("similar", *line.split(), status=status, cwd=inputs).stderr
