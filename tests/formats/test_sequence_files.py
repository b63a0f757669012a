import io
from pathlib import Path

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import tamis
from tamis import FormatError, InputError, Record, read_sequences
from tamis.core.alphabet import DNA
from tamis.formats import flat_files
from tamis.formats.sequences import read_blocks

FLAT_FILES = ["genpept.gp", "uniprot.dat", "dna.embl"]


def read(text, format=None):
    return list(read_sequences(io.BytesIO(text), format))


@pytest.mark.parametrize("name", FLAT_FILES)
def test_flat_files_in_small_chunks_with_other_line_ends(inputs, monkeypatch, name):
    text = (inputs / name).read_bytes()
    expected = read(text)
    monkeypatch.setattr(flat_files, "_CHUNK_BYTES", 7)
    assert read(b"\xef\xbb\xbf\n" + text.rstrip().replace(b"\n", b"\r\n")) == expected


@pytest.mark.parametrize("name", FLAT_FILES)
def test_damaged_flat_files(inputs, name):
    lines = (inputs / name).read_bytes().splitlines(keepends=True)
    end = lines.index(b"//\n")
    with pytest.raises(FormatError, match=f"line {end + 2}: the last entry has no '//'"):
        read(b"".join(lines[: end + 4]))
    with pytest.raises(FormatError, match=r"line 1\b"):
        read(b"".join(lines[: end - 1] + lines[end:]))
    with pytest.raises(FormatError, match=r"line 1\b"):
        read(b"".join(lines[:end] + lines[end + 1 :]))


def test_genbank_with_a_name_too_long_for_its_columns():
    text = b"""\
LOCUS       NODE_1_length_8_cov_12.3456789_ID_1008 bp   DNA linear   01-JAN-2020
DEFINITION  A contig.
ORIGIN
        1 acgtacgt
//
"""
    (record,) = read(text)
    assert (record.name[:13], record.sequence.upper()) == ("NODE_1_length", "ACGTACGT")


def test_fastq():
    text = b"@r1 first\nACGT\nAC\n+\n@III\n+I\n@r2\nGG\n+r2\nII\n"
    assert read(text) == [Record("r1", "ACGTAC", "first"), Record("r2", "GG")]
    assert next(read_blocks(io.BytesIO(text), DNA)).n_residues == 8
    with pytest.raises(FormatError, match="record 2"):
        read(text[:-2])
    with pytest.raises(FormatError, match="open file: record r1: 'E' is not a nucleotide"):
        list(read_blocks(io.BytesIO(text.replace(b"ACGT", b"EFIL")), DNA))


def test_a3m_with_its_length_line():
    assert read(b"#3\t1\n>q\nMKV\n>t hit\nMaaK-\n") == [
        Record("q", "MKV"),
        Record("t", "MaaK", "hit"),
    ]


def test_a_given_format_is_binding(inputs):
    assert read(b"a AC-D\n", "SELEX") == [Record("a", "ACD")]
    with pytest.raises(FormatError, match="before the first '>'"):
        read((inputs / "uniprot.dat").read_bytes(), "fasta")
    with pytest.raises(InputError, match="unknown format 'word'"):
        read(b">a\nAC\n", "word")


PEPTIDE = "MKVLAWGHCDEFYKR" * 4


@pytest.mark.parametrize("given", [Seq(PEPTIDE), PEPTIDE.lower(), bytearray(PEPTIDE, "ascii")])
def test_a_lone_sequence_is_not_split_into_letters(given):
    assert [record.sequence.upper() for record in read_sequences(given)] == [PEPTIDE]


def test_fasta_text_is_read(inputs):
    path = inputs / "clean.fa"
    assert list(read_sequences(path.read_text())) == list(read_sequences(path))


def test_listed_files_are_read_and_not_taken_for_residues(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    records = list(read_sequences("clean.fa"))
    assert list(read_sequences(["clean.fa", Path("clean.fa")])) == records * 2
    with pytest.raises(InputError, match=r"base\.sto is a file"):
        tamis.build(["base.sto"])
    with pytest.raises(InputError, match="expected a string of residues"):
        list(read_sequences({"a": Path("clean.fa")}))


def test_a_series_keeps_its_names_and_a_frame_is_refused():
    pandas = pytest.importorskip("pandas")
    assert list(read_sequences(pandas.Series({"a": PEPTIDE}))) == [Record("a", PEPTIDE)]
    with pytest.raises(InputError, match="got Series"):
        list(read_sequences(pandas.DataFrame({"name": ["a"], "sequence": [PEPTIDE]})))


@pytest.mark.parametrize("row", [Seq(PEPTIDE), SeqRecord(Seq(PEPTIDE)), Record("a", PEPTIDE)])
def test_a_lone_sequence_is_an_alignment_of_one_row(row):
    profile = tamis.build(row)
    assert (profile.n_nodes, profile.n_sequences) == (len(PEPTIDE), 1)
