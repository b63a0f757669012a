"""Profile HMMs from unaligned sequences, alignment through a model, and model files."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from tamis import FormatError, InputError, ProfileHMM
from tamis.pairwise import SubstitutionMatrix

WORDS = [f"call{number}" for number in range(40)]
PROTEIN = "MKVLAAGIDEHWCRNPQSTYF"


def relatives(rng, ancestor, n, tokens=WORDS, rate=0.06):
    """Copies with substitutions, deletions and insertions, each at this rate."""

    def mutate(token):
        change, other = int(rng.random() / rate), tokens[rng.integers(len(tokens))]
        return {0: [other], 1: [], 2: [token, other]}.get(change, [token])

    return [[new for token in ancestor for new in mutate(token)] for _ in range(n)]


def consensus(model):
    return [model.likeliest(f"M{node}", 1)[0][0] for node in range(1, model.n_nodes + 1)]


def without_gaps(alignment):
    return [[token for token in row if token is not None] for row in alignment.rows]


@pytest.mark.parametrize(
    ("n_sequences", "options"),
    [
        (30, {}),
        (230, {"threads": 2}),
        (30, {"match_columns": "map"}),
        (30, {"method": "baum-welch", "threads": 2}),
        (30, {"matrix": SubstitutionMatrix.match_mismatch(WORDS, 3, -2), "gap_open": 3}),
    ],
)
def test_the_ancestor_is_recovered(n_sequences, options):
    rng = np.random.default_rng(0)
    ancestor = [WORDS[code] for code in rng.permutation(40)[:30]]
    family = relatives(rng, ancestor, n_sequences)
    model = ProfileHMM.from_sequences(family, **options)
    assert without_gaps(model.alignment) == family
    found = iter(consensus(model))
    assert all(token in found for token in ancestor)
    assert model.n_nodes <= (45 if "match_columns" in options else 30)
    members = relatives(rng, ancestor, 10)
    strangers = [list(rng.permutation(member)) for member in members]
    assert model.scores(members).min() > 0 > model.scores(strangers).max()


def test_baum_welch_never_lowers_the_likelihood():
    rng = np.random.default_rng(1)
    family = relatives(rng, WORDS[:12], 15, WORDS[:12], rate=0.12)
    start = ProfileHMM.from_alignment([WORDS[:12]])
    model = start.fit(family, 8, pseudocounts=0)
    assert model.history[0] == pytest.approx(start.scores(family, log_odds=False).sum())
    assert len(model.history) > 2
    assert np.diff(model.history).min() > 0


@pytest.mark.parametrize("first_guess", ["ACDKLM", "ACDEFGWWWHIKLM"])
def test_surgery_adds_and_removes_nodes(first_guess):
    family = ["ACDEFGHIKLM"] * 8 + ["ACDEFGHIKL", "CDEFGHIKLM"]
    start = ProfileHMM.from_alignment([first_guess] * 5, alphabet="amino", pseudocounts=0.1)
    assert start.fit(family).n_nodes == len(first_guess)
    assert "".join(consensus(start.fit(family, surgery=True))) == "ACDEFGHIKLM"


def test_local_mode_finds_each_copy_in_a_longer_sequence():
    model = ProfileHMM.from_alignment([PROTEIN] * 10, alphabet="amino", pseudocounts="background")
    text = "G" * 200 + PROTEIN + "S" * 50 + PROTEIN[5:] + "A" * 30
    path = model.viterbi(text, mode="local").path
    assert path[199:202] == ["flank", "M1", "M2"]
    assert path[270:273] == ["flank", "M6", "M7"]
    assert model.log_odds(text, mode="local") > 40 > 0 > model.log_odds("G" * 300, mode="local")


def test_proteins_come_as_files_records_or_strings(tmp_path):
    rng = np.random.default_rng(2)
    family = ["".join(letters) for letters in relatives(rng, PROTEIN, 6, PROTEIN + "X")]
    path = tmp_path / "family.faa"
    path.write_text("".join(f">s{n}\n{text.lower()}\n" for n, text in enumerate(family)))
    records = [SeqRecord(Seq(text), f"s{n}") for n, text in enumerate(family)]
    first, *others = (
        ProfileHMM.from_sequences(source, matrix="BLOSUM62", alphabet="amino")
        for source in (path, records, {record.id: str(record.seq) for record in records})
    )
    for model in others:
        assert model.alignment.names == first.alignment.names
        assert model.scores(family).tolist() == first.scores(path).tolist()


@pytest.mark.parametrize("method", ["msa", "baum-welch"])
@pytest.mark.parametrize(
    "family", [[["ls"]], [[], ["ls"], []], [[1, (2, 3)], [(2, 3), "x"]], ["A", "CCCCCCCC", "G"]]
)
def test_tiny_and_odd_families(family, method):
    model = ProfileHMM.from_sequences(family, method=method)
    assert without_gaps(model.alignment) == list(map(list, family))
    assert np.isfinite(model.scores(family)).all()


def test_fifty_thousand_tokens_can_be_aligned():
    rows = np.arange(50_400).reshape(240, 210)
    rows[:, ::100] = [0, 100, 200]
    rows = np.hstack([rows, 60_000 + np.arange(240 * 2).reshape(240, 2)])
    model = ProfileHMM.from_sequences(rows)
    assert len(model.tokens) > 50_000
    assert {0, 100, 200} <= set(consensus(model))


def test_added_sequences_leave_the_alignment_as_it_was():
    rows = ["EC----", "EC-E-G", "-CGEJG", "EG--JG", "EG---G"]
    model = ProfileHMM.from_alignment(rows)
    grown = model.add_to_alignment({"short": "ECG", "long": "ECJEJ?JG"})
    text = ["".join(token or "-" for token in row) for row in grown.rows]
    assert grown.names[-2:] == ["short", "long"]
    assert text == [row[:5] + "--" + row[5] for row in rows] + ["EC-----G", "ECJEJ?JG"]
    assert model.align(["ECG", "EG"]).n_columns == 3


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([[1, ("a", 2)], [1, "x"]], {"pseudocounts": "background"}),
        (["AC", "AN"], {"alphabet": "dna"}),
    ],
)
def test_a_saved_model_scores_the_same(tmp_path, rows, options):
    model = ProfileHMM.from_alignment(rows, **options)
    model.save(tmp_path / "model.json.gz")
    loaded = ProfileHMM.load(tmp_path / "model.json.gz")
    assert loaded.tokens == model.tokens
    assert loaded.scores([*rows, ["new"]]).tolist() == model.scores([*rows, ["new"]]).tolist()
    with pytest.raises(InputError, match="no alignment"):
        loaded.add_to_alignment(rows)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda fields: fields["transitions"][1].__setitem__(0, 0.9), "transitions of M1"),
        (lambda fields: fields["own"]["states"].__setitem__(0, 99), "a state or a token"),
        (lambda fields: fields["shares"].__setitem__(2, 0.01), "emissions of M1"),
        (lambda fields: fields["shares"].pop(), "shares"),
        (lambda fields: fields["prior"].pop(), "prior"),
        (lambda fields: fields.update(version=2), "version"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    path = tmp_path / "model.json"
    ProfileHMM.from_alignment(["AC", "AG"]).save(path)
    fields = json.loads(path.read_text())
    damage(fields)
    path.write_text(json.dumps(fields))
    with pytest.raises(FormatError, match=f"model.json.*{message}"):
        ProfileHMM.load(path)


def test_the_diagram_names_every_state_and_keeps_tokens_as_text(tmp_path):
    ProfileHMM.from_alignment([["$a$", "<b>"]]).plot(tmp_path / "model.svg")
    texts = set(ElementTree.parse(tmp_path / "model.svg").getroot().itertext())
    assert {"Begin", "I0", "M1", "D1", "I1", "M2", "D2", "I2", "End"} <= texts
    assert {"$a$  0.67", "<b>  0.67"} <= texts


@pytest.mark.parametrize(
    "matrix", [(5, -4), {(a, b): 5 if a == b else -4 for a in "ACGT" for b in "ACGT"}]
)
def test_a_matrix_is_given_as_for_pairs(matrix):
    model = ProfileHMM.from_sequences(["ACGT", "ACT"], matrix=matrix)
    assert model.alignment.rows[1] == ["A", "C", None, "T"]


def test_plain_spellings_of_options():
    rows = ["AC-", "ACG"]
    assert ProfileHMM.from_alignment(rows, match_columns=[1, 1, 0]).n_nodes == 2
    assert ProfileHMM.from_alignment(rows, alphabet=set("TGCA")).tokens == tuple("ACGT")
    with pytest.raises(InputError, match="True or False"):
        ProfileHMM.from_alignment(rows, match_columns=[0, 1, 2])
    with pytest.raises(InputError, match="D1 is silent"):
        ProfileHMM.from_alignment(rows).likeliest("D1", 1)
    with pytest.raises(InputError, match="can be saved"):
        ProfileHMM.from_sequences([[1.0, np.inf]]).save(io.BytesIO())
