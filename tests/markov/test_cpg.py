import gzip
import json
from functools import cache

import numpy as np
import pytest

import tamis
from tamis import FormatError, InputError, MarkovChain, TamisWarning
from tamis.annotate import cpg, cpg_training
from tamis.api.cpg import classify_cpg, human_cpg_model, train_cpg_model
from tamis.formats.bed import read_bed

PLANTED = [(3000, 3800), (9000, 9500), (15000, 16200)]


def dna(length, rng, *, is_island):
    if is_island:
        return "".join(rng.choice(list("ACGT"), length, p=[0.14, 0.36, 0.36, 0.14]))
    rows = [
        [0.3, 0.2, 0.2, 0.3],
        [0.35, 0.27, 0.04, 0.34],
        [0.3, 0.2, 0.2, 0.3],
        [0.3, 0.2, 0.2, 0.3],
    ]
    return "".join(MarkovChain([0.25] * 4, rows, "ACGT").sample(length, seed=rng))


@cache
def genome(seed=0):
    rng = np.random.default_rng(seed)
    sequence = dna(20_000, rng, is_island=False)
    for start, end in PLANTED:
        sequence = sequence[:start] + dna(end - start, rng, is_island=True) + sequence[end:]
    return sequence


def spans(sequence, **options):
    return [(one.start, one.end) for one in tamis.find_cpg_islands({"x": sequence}, **options)]


def assert_planted(found):
    np.testing.assert_allclose(found, PLANTED, atol=80)


def test_planted_islands_and_their_composition():
    islands = tamis.find_cpg_islands(genome())
    assert_planted([island[1:3] for island in islands])
    for island in islands:
        text = genome()[island.start : island.end]
        assert text[:2] == text[-2:] == "CG"
        assert island.n_cpg == text.count("CG")
        assert island.gc_content == (text.count("C") + text.count("G")) / len(text)
        assert island.cpg_ratio == text.count("CG") * len(text) / (
            text.count("C") * text.count("G")
        )
    assert spans(genome(), min_length=600) == spans(genome())[::2]


def test_both_strands_give_the_same_islands():
    reverse = genome()[::-1].translate(str.maketrans("ACGT", "TGCA"))
    assert [(20_000 - end, 20_000 - start) for start, end in spans(reverse)[::-1]] == spans(
        genome()
    )


def test_soft_masking_is_ignored_unless_asked_for():
    masked = genome()[:8000] + genome()[8000:10_000].lower() + genome()[10_000:]
    assert tamis.find_cpg_islands(masked) == tamis.find_cpg_islands(genome())
    assert spans(masked, mask=True) == spans(genome())[::2]


def test_a_run_of_n_splits_an_island_and_a_single_one_does_not():
    assert spans(genome()[:15_600] + "R" + genome()[15_601:]) == spans(genome())
    found = spans(genome()[:15_600] + "N" * 5000 + genome()[15_600:])
    assert len(found) == 4
    assert found[2][1] <= 15_600 < 20_600 <= found[3][0]
    assert spans("N" * 1000) == spans("") == spans("C") == []


def test_records_windows_and_threads_change_nothing(monkeypatch):
    records = {"a": genome()[:3500], "b": "", "c": genome()[3500:], "d": "CG" * 100}
    expected = [(name, *span) for name, text in records.items() for span in spans(text)]
    assert expected[-1] == ("d", 0, 200)
    monkeypatch.setattr(cpg, "_WINDOW", 3100)
    assert [one[:3] for one in tamis.find_cpg_islands(records, threads=3)] == expected


@pytest.mark.parametrize("mask", [False, True])
def test_protein_is_refused(mask):
    with pytest.raises(InputError, match="record p: 'L' is not a nucleotide"):
        tamis.find_cpg_islands({"d": "ACGT", "p": "MKVL"}, mask=mask)


def test_classification_is_the_log_odds_of_two_chains():
    model, text = human_cpg_model(), genome()[3000:3300]
    inside, outside = (
        MarkovChain([0.25] * 4, table / table.sum(axis=1, keepdims=True), "ACGT")
        for table in (model.island, model.background)
    )
    first, second = classify_cpg({"in": text + "NNN", "out": genome()[:300]})
    assert first.log_odds_bits == pytest.approx(inside.log_odds(text, outside) / np.log(2))
    assert (first.is_island, second.is_island) == (True, False)


def test_training_on_a_sample_of_a_long_input(monkeypatch):
    monkeypatch.setattr(cpg_training, "_TUNING_PIECE", 10_000)
    monkeypatch.setattr(cpg_training, "_TUNING_BASES", 50_000)
    known = [(name, *span) for name in "abcz" for span in PLANTED]
    with pytest.warns(TamisWarning, match="1 record.* such as z"):
        model = train_cpg_model({"a": genome(1), "b": genome(2), "c": genome(3)}, known)
    assert_planted(spans(genome(), model=model))


@pytest.mark.parametrize(
    ("islands", "message"),
    [
        ([("x", 0, 20_001)], "does not lie in x"),
        ([("y", 0, 10)], "no island lies on a record"),
        ([("x", 0, 20_000)], "some outside"),
        ([("x", 0, 2000)], "no richer in CpG"),
    ],
)
def test_training_errors(islands, message):
    with pytest.raises(InputError, match=message):
        train_cpg_model({"x": genome()}, islands)


def test_bed_as_people_save_it(tmp_path):
    head = "\ufefftrack name=x\r\n# note\r\nchrom\tchromStart\tchromEnd\r\n\r\n"
    text = head + "a 1 5\r\ntrack\t0\t2\tCpG: 7"
    (tmp_path / "a.bed").write_bytes(gzip.compress(text.encode()))
    assert list(read_bed(tmp_path / "a.bed")) == [("a", 1, 5, 5), ("track", 0, 2, 6)]


@pytest.mark.parametrize("row", ["a\t1", "a\t5\t1", "a\t-1\t5", "a\t1.5\t7", "a,1,5", ">a"])
def test_damaged_bed(tmp_path, row):
    (tmp_path / "a.bed").write_text(f"a\t0\t1\n{row}\n")
    with pytest.raises(FormatError, match=r"a\.bed: line 2"):
        list(read_bed(tmp_path / "a.bed"))


def test_command(cli, tmp_path):
    fasta, bed, model = tmp_path / "x.fa", tmp_path / "x.bed", tmp_path / "model.json"
    fasta.write_text(f">x some words\n{genome()}\n")
    cli("cpg", fasta, "-o", bed)
    assert [interval[:3] for interval in read_bed(bed)] == [("x", *one) for one in spans(genome())]

    trained = cli("cpg", fasta, "--train", fasta, bed, "--save-model", model, "--stats").stdout
    assert cli("cpg", fasta, "--model", model, "--stats").stdout == trained
    assert_planted([list(map(int, line.split("\t")[1:3])) for line in trained.splitlines()])
    table = cli("cpg", "-", "--classify", input=f">a\n{genome()[3000:3300]}\n>b\nATTA\n").stdout
    assert [line.split("\t")[3] for line in table.splitlines()] == ["label", "island", "background"]

    model.write_text(json.dumps(json.loads(model.read_text()) | {"switch_nats": -1}))
    assert "model.json: switch_nats must be" in cli("cpg", fasta, "--model", model, status=1).stderr
    assert "overwrite" in cli("cpg", fasta, "--train", fasta, bed, "-o", bed, status=1).stderr


def test_accuracy_on_held_out_records(data):
    records = list(tamis.read_sequences(data / "genomes/cpg_chr19.fa.gz"))[::3]
    names = {record.name for record in records}

    def bases(intervals):
        return {(x[0], at) for x in intervals if x[0] in names for at in range(x[1], x[2])}

    known, called = (
        bases(read_bed(data / "genomes/cpg_chr19.bed")),
        bases(tamis.find_cpg_islands(records)),
    )
    assert 2 * len(known & called) / (len(known) + len(called)) >= 0.85
    islands = tamis.find_cpg_islands(data / "genomes/human_chr3_2mb.fa.gz")
    assert 0.005 < sum(island.end - island.start for island in islands) / 2e6 < 0.015
