"""What searches with nucleotide profiles promise, with no peer involved."""

import csv
import gzip
import io
from dataclasses import replace

import numpy as np
import pytest
from dna.genomes import family, random_dna
from hypothesis import given
from hypothesis import strategies as st

import tamis
from tamis.api.search import Searcher
from tamis.core.alphabet import DNA
from tamis.core.errors import FormatError, InputError
from tamis.core.genetic_code import reverse_complement
from tamis.engine.dna.chunks import cut
from tamis.formats.sequences import open_blocks, read_sequences


def text_of(hits, format="tsv"):
    file = io.BytesIO()
    hits.write(file, format)
    return file.getvalue()


def rows(process):
    return list(csv.DictReader(io.StringIO(process.stdout), delimiter="\t"))


def chunks_of(text, block_bytes, length, overlap):
    with open_blocks(io.BytesIO(text), DNA, block_bytes, whole_records=False) as readers:
        return list(cut((read() for read in readers), length, overlap))


@pytest.mark.parametrize("kind", ["search", "scan"])
def test_results_depend_on_neither_threads_nor_blocks(genome, kind, tmp_path):
    packed = tmp_path / "targets.fa.gz"
    packed.write_bytes(gzip.compress(genome.targets.read_bytes().replace(b"\n", b"\r\n")))
    results = []
    for threads, size, targets in [(1, None, genome.targets), (3, 999, packed), (2, 70000, packed)]:
        searcher = Searcher(genome.profiles, threads=threads, block_length=50_000, alignments=True)
        hits = getattr(searcher, kind)(targets, block_bytes=size)
        results.append((text_of(hits), text_of(hits, "aliscoresout"), list(hits.queries)))
    assert results[0][0].count(b"\n") > 50
    assert results[0] == results[1] == results[2]


def test_a_copy_across_two_chunks_is_reported_once_and_whole(genome):
    hits = tamis.search(genome.profiles, genome.targets, block_length=50_000)
    for end, name, length in [(50_000, "middle", 301), (100_000, "long", 820)]:
        [hit] = [
            hit
            for hit in hits
            if hit.profile.name == name and hit.domains[0].ali_from < end <= hit.domains[0].ali_to
        ]
        assert hit.domains[0].ali_from == pytest.approx(end - 119, abs=3)
        assert hit.domains[0].ali_to == pytest.approx(end - 120 + length, abs=3)
        assert hit.sequence_length == len(genome.sequences["chromosome"])


def test_coordinates_spell_the_alignment(genome):
    hits = list(tamis.search(genome.profiles, genome.sequences, alignments=True))
    assert {hit.domains[0].strand for hit in hits} == {"+", "-"}
    for hit in hits:
        [d] = hit.domains
        low, high = sorted([d.ali_from, d.ali_to])
        bases = genome.sequences[hit.name][low - 1 : high]
        expected = bases if d.strand == "+" else reverse_complement(bases)
        assert d.aligned.replace("-", "").upper() == expected
        assert d.c_evalue == d.i_evalue == hit.evalue


@pytest.mark.parametrize("length", [24, 64, 65, 130, 385, 386, 771])
def test_a_short_copy_is_seeded_at_any_node_and_parity(isa, length):
    rng = np.random.default_rng(length)
    profile, _ = family(rng, "model", length)
    consensus, size = profile.consensus.upper(), min(length, 30)
    starts = {0, 1, length // 2, length - size - 1, length - size} & set(range(length - size + 1))
    targets = {
        f"{start}/{flank}": "N" * flank + consensus[start : start + size] + "N" * 30
        for start in starts
        for flank in (0, 1, 30, 31)
    }
    hits = tamis.search(profile, targets, strand="plus", T=-99, max=True, null2=False)
    assert {hit.name for hit in hits} == set(targets)


def test_evalues_follow_the_residues_searched(genome):
    def evalue(function=tamis.search, **options):
        hits = function(genome.profiles, {"a": target}, **options)
        return next(hit.evalue for hit in hits if hit.profile.name == "short")

    target = random_dna(np.random.default_rng(0), 967) + genome.ancestors[0]
    both = evalue()
    assert both / evalue(strand="plus") == pytest.approx(2)
    assert evalue(Z=3) / both == pytest.approx(3000)
    assert evalue(tamis.scan) / both == evalue(tamis.scan, Z=3) / both == pytest.approx(4)


def test_the_first_cutoff_decides(genome):
    library = [replace(p, cutoffs={"ga": (40, 90)}) for p in tamis.read_profiles(genome.profiles)]
    expected = text_of(tamis.search(library, genome.targets, T=40, incT=40))
    assert text_of(tamis.search(library, genome.targets, cutoff="ga")) == expected


_LINES = st.lists(st.text("ACGTn ", max_size=25) | st.just(";ACGT >x"), max_size=6)


@given(st.lists(_LINES, min_size=1, max_size=5), st.integers(1, 60), st.integers(1, 30))
def test_chunks_tile_each_sequence(records, block_bytes, length):
    text = "".join("\n".join([f">s{n} a>b", *lines, ""]) for n, lines in enumerate(records))
    expected = [(r.name, r.sequence.upper()) for r in read_sequences(io.BytesIO(text.encode()))]
    found, lengths = {}, []
    for chunks in chunks_of(text.encode(), block_bytes, length, 7):
        for index in range(chunks.size):
            key = chunks.first + index, chunks.block.label(index).split()[0].decode()
            bases, before = DNA.decode(chunks.block.sequence_codes(index)), found.get(key, "")
            assert len(before) % length == 0
            assert len(bases) - chunks.n_repeated <= length
            assert before[chunks.start :] == bases[: chunks.n_repeated] == before[-7:]
            found[key] = before[: chunks.start] + bases
        if chunks.finished:
            lengths += list(np.diff(chunks.finished.block.offsets))
    assert list(found.items()) == [((n, name), bases) for n, (name, bases) in enumerate(expected)]
    assert lengths == [len(bases) for _, bases in expected]


@pytest.mark.parametrize("line_end", [b"\n", b""])
def test_no_block_holds_a_whole_chromosome(line_end):
    text = b">chr\n" + (b"ACGT" * 15 + line_end) * 2000
    with open_blocks(io.BytesIO(text), DNA, 1000, whole_records=False) as readers:
        sizes = [read().n_residues for read in readers]
    assert sum(sizes) == 120_000
    assert max(sizes) <= 2000


@pytest.mark.parametrize("block_bytes", [1, 7, 64, 4096])
@pytest.mark.parametrize("fault", [b"AC!T", b"ACGTACGTACGT>c", b"ACGTACGTACGT;c"])
def test_a_fault_deep_in_a_record_is_placed(block_bytes, fault):
    text = b">a\nACGT\n>b\n" + b"ACGTACGT\n" * 40 + fault + b"\n"
    with pytest.raises(FormatError, match="line 44, record b"):
        chunks_of(text, block_bytes, 50, 5)


@pytest.mark.parametrize(
    ("profiles", "options", "message"),
    [
        ("base.hmm", {"strand": "plus"}, "strand does not apply"),
        ("dna.hmm", {"per_sequence": True, "w_length": 99}, "w_length does not apply"),
        ("dna.hmm", {"domE": 1}, "domE does not apply"),
        ("dna.hmm", {"translate": 11}, "needs protein profiles"),
        ("dna.hmm", {"strand": "top"}, "unknown strand"),
        ("dna.hmm", {"block_length": 10}, "block_length must be"),
        ("dna.hmm", {"background": (0.5, 0.5, 0, 0)}, "four positive"),
        ("base.hmm", {"translate": 7}, "^unknown translation table 7"),
    ],
)
def test_unusable_options_are_refused(inputs, profiles, options, message):
    with pytest.raises(InputError, match=message):
        tamis.search(inputs / profiles, inputs / "dna.fa", **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("amino\nA 1\n", "line 1: expected DNA"),
        ("DNA\nA 0.5\nC half\n", "line 3: expected a base"),
        ("DNA\nA 0.5\na 0.5\n", "line 3: each of the four"),
        ("DNA\nA .3\nC .3\nG .3\nT .3\n", "sum to 1"),
    ],
)
def test_a_bad_background_file_is_refused(cli, inputs, tmp_path, text, message):
    (tmp_path / "bg").write_text(text)
    files = inputs / "dna.hmm", inputs / "dna.fa"
    assert message in cli("search", "--bgfile", tmp_path / "bg", *files, status=1).stderr


@pytest.mark.parametrize("targets", ["dna.fa", "dna.embl"])
def test_the_cases_of_the_inputs_folder(cli, inputs, targets):
    files = inputs / "dna.hmm", inputs / targets
    best = {row["sequence"]: float(row["score"]) for row in rows(cli("search", *files))[::-1]}
    assert best == pytest.approx({"d1": 56.0, "d3": 56.0}, abs=0.06)

    domains = rows(cli("search", "--per-sequence", *files))
    assert [row["sequence"] + row["strand"] for row in domains] == ["d1", "d1", "d3", "d3"]
    assert [float(row["score"]) for row in domains] == pytest.approx([57.1] * 4, abs=0.06)


def test_proteins_are_refused_as_targets(cli, inputs):
    process = cli("search", inputs / "dna.hmm", inputs / "protein_for_dna.fa", status=1)
    [message] = process.stderr.splitlines()
    assert "protein_for_dna.fa: line 2, record t1" in message
    assert not process.stdout


def test_a_scan_of_nothing_still_has_its_table(inputs):
    file = io.StringIO()
    tamis.scan(inputs / "dna.hmm", []).write(file, "tblout")
    assert file.getvalue().startswith("# target name")
    assert file.getvalue().endswith("# [ok]\n")


def test_scores_of_columns_need_alignments(inputs):
    with pytest.raises(InputError, match="alignments=True"):
        text_of(tamis.search(inputs / "dna.hmm", inputs / "dna.fa"), "aliscoresout")
