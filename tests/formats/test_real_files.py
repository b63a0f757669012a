"""Files from the test suites of Biopython, Easel, HMMER and HH-suite, read as those read them."""

import gzip
import io

import numpy as np
from Bio import AlignIO, SeqIO
from pyhmmer.easel import MSAFile, SequenceFile
from pyhmmer.plan7 import HMMFile

import tamis

EASEL_ALIGNMENTS = {
    "a2m": ["easel/a2m.*", "*/*/*.a2m", "hhsuite/*"],
    "afa": ["easel/afa.*", "*/Clustalw/*.fa"],
    "clustallike": ["easel/clustal.*", "*/*/[!k]*.aln"],
    "phylip": ["easel/phylip.good.*", "*/Phylip/[!s]*"],
    "phylips": ["easel/phylips.*", "*/Phylip/seq*"],
    "selex": ["easel/selex.*", "easel/psiblast.*"],
    "stockholm": ["easel/stockholm.*", "*/Stockholm/[!f]*", "*/*.sto", "*/*.seed"],
}
BIOPYTHON_ALIGNMENTS = {"clustal": ["*/*/kalign.aln"], "msf": ["**/*.msf"]}
BIOPYTHON_ALIGNMENTS |= {"stockholm": ["*/*/funny.sth"]}
EASEL_SEQUENCES = {
    "fasta": ["easel/fasta*", "*/Fasta/[!f]*", "*/Fasta/f00?", "hmmer?/*.fa", "*/HBB_HUMAN"],
    "genbank": ["easel/genbank*", "*/GenBank/*"],
    "embl": ["easel/embl", "*/EMBL/*"],
    "uniprot": ["easel/uniprot", "*/SwissProt/*", "*/7LESS_DROME"],
}


def matching(data, table):
    for format, patterns in table.items():
        for pattern in patterns:
            paths = sorted((data / "formats").glob(pattern))
            assert paths, pattern
            yield from ((format, path) for path in paths)


def filled_columns(rows):
    return [column for column in zip(*rows, strict=True) if set(column) != {"."}]


def test_alignments_as_easel_reads_them(data):
    for format, path in matching(data, EASEL_ALIGNMENTS):
        with MSAFile(path, format) as file:
            for ours, theirs in zip(tamis.read_alignments(path), file, strict=True):
                assert ours.names == list(theirs.names), path
                # Easel adds empty columns to a SELEX block that has a line with only a name.
                assert filled_columns(ours.rows) == filled_columns(theirs.alignment), path


def test_alignments_that_only_biopython_reads(data):
    for format, path in matching(data, BIOPYTHON_ALIGNMENTS):
        expected = [(record.id, str(record.seq)) for record in AlignIO.read(path, format)]
        ours = tamis.read_alignment(path)
        assert [(r.name, r.sequence.replace(".", "-")) for r in ours] == expected, path


def test_sequences_as_easel_reads_them(data):
    for format, path in matching(data, EASEL_SEQUENCES):
        with SequenceFile(path, format) as file:
            for ours, theirs in zip(tamis.read_sequences(path), file, strict=True):
                assert (ours.name, ours.sequence.upper()) == (theirs.name, theirs.sequence.upper())
                assert ours.accession == theirs.accession or not theirs.accession, path


def test_sequences_as_biopython_reads_them(data):
    table = {"fastq": ["*/Quality/*"], "fasta-pearson": ["*/Fasta/fa01", "*/Fasta/*.gz"]}
    for format, path in matching(data, table):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            expected = [(r.id, str(r.seq).replace("-", "")) for r in SeqIO.parse(file, format)]
        assert [record[:2] for record in tamis.read_sequences(path)] == expected, path


def test_profiles_as_hmmer_reads_them(data):
    libraries = ["tigrfam.hmm.gz", "rrna_bac.hmm.gz", "tigrfam_10.hmm2.gz", "pks.hmm2.gz"]
    for path in [*data.glob("formats/*/*.hmm"), *(data / "profiles" / name for name in libraries)]:
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for ours, theirs in zip(tamis.read_profiles(path), HMMFile(io.BytesIO(text)), strict=True):
            assert ours.name == theirs.name
            # HMMER2's rounded scores tie, and the last bit then picks the consensus.
            assert ours.hmmer2 or ours.consensus == theirs.consensus
            tolerance = {"rtol": 1e-5 if ours.hmmer2 else 0, "err_msg": str(path)}
            for table, expected in [
                (ours.match_emissions, np.asarray(theirs.match_emissions)[1:]),
                (ours.insert_emissions, theirs.insert_emissions),
                (ours.transitions, theirs.transition_probabilities),
            ]:
                np.testing.assert_allclose(table, expected, **tolerance)
