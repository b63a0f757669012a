"""The files of cases.tsv, as far as the readers decide their outcome."""

import numpy as np
import pytest
from formats import cases

import tamis
from tamis.core.alphabet import AMINO, DNA
from tamis.formats.sequences import read_blocks

MESSAGES = {
    "utf16.fa": "line 1: not UTF-8",
    "title_line.fa": "line 1: text before the first '>'",
    "nameless_record.fa": "line 15: record 4 has no name",
    "illegal_character.fa": "line 10, record t3: '%'",
    "no_header.fa": "line 1: residues with no '>'",
    "truncated.fa.gz": "ends early",
    "bad_checksum.fa.gz": "CRC",
    "reads.fastq": "line 1: FASTQ reads, not protein",
    "protein_for_dna.fa": "line 2, record t1: .*protein",
    "profile_as_targets.fa": "line 1: a profile.*swapped",
    "web_page.fa": "line 1: .*HTML",
    "truncated.hmm": r"line 111, profile 1 \(base\).*ends after node 30",
    "truncated_second.hmm": r"profile 2 \(second\).*ends after node 10",
    "truncated_header.hmm": r"profile 2 \(second\): the file ends inside the header",
    "truncated.hmm.gz": "ends early",
    "leng_small.hmm": "LENG is 54 but it has 59",
    "leng_large.hmm": "LENG is 64 but it has 59",
    "leng_absurd.hmm": "LENG is 2000000000 but it has 59",
    "nan_emission.hmm": "line 49, .*node 10: 'nan' is not a probability",
    "nan_transition.hmm": "line 51, .*node 10: 'nan' is not a probability",
    "decimal_commas.hmm": "line 19, .*decimal comma",
    "unnormalised.hmm": "line 49, .*node 10: emissions sum to 20",
    "empty.hmm": "no profiles",
    "targets_as_profile.hmm": "line 1: FASTA.*swapped",
    "no_terminator.sto": "ends without '//'",
    "ragged.afa": "line 19, record seq07: 76 columns, others have 80",
    "unaligned.afa": "record t2: lengths differ.*not aligned",
    "duplicate_names.sto": "line 8: seq04 twice in one block",
    "empty.sto": "no alignment in the file",
}
# Well-formed files, which a search or a build refuses.
UNUSABLE = [
    "dna_for_protein.fa",
    "no_stats.hmm",
    "no_ga.hmm",
    "mixed_alphabets.hmm",
    "only_gaps.afa",
]


def read_targets(path):
    alphabet = DNA if path.name in ("dna.fa", "dna.embl", "protein_for_dna.fa") else AMINO
    return [record[:2] for block in read_blocks(path, alphabet) for record in block]


READERS = {
    "sequences": read_targets,
    "profile": lambda path: list(tamis.read_profiles(path)),
    "alignment": lambda path: list(tamis.read_alignments(path)),
}


@pytest.mark.parametrize("case", cases.CASES, ids=lambda case: case["file"])
def test_is_read_or_refused(inputs, case):
    name, read = case["file"], READERS[case["kind"]]
    if case["expected"] == "error" and name not in UNUSABLE:
        with pytest.raises(tamis.FormatError, match=f"{name}: .*{MESSAGES[name]}"):
            read(inputs / name)
    else:
        assert bool(read(inputs / name)) == (name != "empty.fa")


@pytest.mark.parametrize(("name", "reference"), cases.pairs("sequences"))
def test_same_sequences(inputs, name, reference):
    assert read_targets(inputs / name) == read_targets(inputs / reference)


@pytest.mark.parametrize(("name", "reference"), cases.pairs("profile"))
def test_same_profiles(inputs, name, reference):
    read = READERS["profile"]
    for ours, expected in zip(read(inputs / name), read(inputs / reference), strict=True):
        assert (ours.name, ours.consensus) == (expected.name, expected.consensus)
        for table in ("match_emissions", "insert_emissions", "transitions", "calibration"):
            np.testing.assert_allclose(getattr(ours, table), getattr(expected, table), rtol=1e-5)


@pytest.mark.parametrize(("name", "reference"), cases.pairs("alignment"))
def test_same_alignment(inputs, name, reference):
    def core(alignment):
        """The residues, and the well-filled columns: A2M does not place those of insertions."""
        rows = [row.upper().replace(".", "-") for row in alignment.rows]
        columns = [c for c in zip(*rows, strict=True) if c.count("-") <= len(c) / 2]
        return [row.replace("-", "") for row in rows], columns

    ours, expected = (tamis.read_alignment(inputs / file) for file in (name, reference))
    assert core(ours) == core(expected)
