"""Aligning to a profile, and the layout of paths."""

import io
from array import array

import numpy as np
import pyhmmer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plan7.peer import peer_sequences, peer_stockholm, read_hmm

import tamis
from tamis.plan7.layout import Path, lay_out


def peer_alignment(path, records, **options):
    hmm = read_hmm(path)
    msa = pyhmmer.hmmalign(hmm, peer_sequences(records, hmm.alphabet), cpus=1, **options)
    return tamis.read_alignment(io.StringIO(peer_stockholm(msa)))


def residue_nodes(row):
    """The node of each residue, or 0 for an inserted one."""
    states = [letter for letter in row if letter != "."]
    nodes = np.cumsum([not letter.islower() for letter in states])
    return [node * s.isupper() for node, s in zip(nodes, states, strict=True) if s != "-"]


@pytest.mark.parametrize("trim", [False, True])
@pytest.mark.parametrize("name", ["base.hmm", "dna.hmm"])
def test_alignment_is_hmmaligns(inputs, isa, name, trim):
    profile = tamis.read_profile(inputs / name)
    records = profile.emit(10, seed=1) + profile.emit(10, seed=2, mode="uniglocal", length=20)
    records = [tamis.Record(f"s{number}", r.sequence) for number, r in enumerate(records)]
    found = tamis.align(profile, records, trim=trim)
    expected = peer_alignment(inputs / name, records, trim=trim)
    assert (found.names, found.rows) == (expected.names, expected.rows)
    assert found.residue_markup == expected.residue_markup
    assert found.column_markup == expected.column_markup


def test_stops_keep_their_states(inputs):
    consensus = tamis.read_profile(inputs / "base.hmm").consensus.upper()
    texts = [
        consensus + "*",
        consensus[:30] + "*" + consensus[31:],
        consensus[:9] + "*" + consensus[9:],
    ]
    records = [tamis.Record(f"s{number}", text) for number, text in enumerate(texts)]
    expected = peer_alignment(inputs / "base.hmm", records)
    assert tamis.align(inputs / "base.hmm", records).rows == expected.rows


def test_sequences_that_cannot_match_are_kept(inputs):
    alignment = tamis.align(inputs / "base.hmm", {"empty": "", "stops": "**"})
    assert alignment.rows == [".." + "-" * 59, "**" + "-" * 59]


def test_real_proteins_get_hmmaligns_columns(data):
    folder = data / "formats"
    records = list(tamis.read_sequences(folder / "hmmer2/globins630.fa"))
    records = [tamis.Record(f"s{number}", r.sequence) for number, r in enumerate(records)]
    profile = folder / "hmmer3/globins4.hmm"
    found, expected = (
        np.concatenate([residue_nodes(row) for row in alignment.rows])
        for alignment in (tamis.align(profile, records), peer_alignment(profile, records))
    )
    assert np.mean(found == expected) >= 0.999


def test_threads_do_not_change_the_alignment(inputs):
    profile = tamis.read_profile(inputs / "base.hmm")
    records = profile.emit(3000, seed=3)
    one, several = (tamis.align(profile, records, threads=n) for n in (1, 3))
    assert (one.rows, one.column_markup) == (several.rows, several.column_markup)


def test_mapali_rows_come_first_in_their_own_columns(inputs):
    training = tamis.read_alignment(inputs / "base.sto")
    profile = tamis.build(training)
    alignment = tamis.align(profile, inputs / "clean.fa", mapali=inputs / "base.sto")
    n_rows = len(training)
    assert alignment.names[:n_rows] == training.names
    nodes = [mark == "x" for mark in alignment.column_markup["RF"]]
    expected = training.letters[:, np.array(profile.alignment_columns) - 1]
    assert alignment.letters[:n_rows, nodes].tobytes() == expected.tobytes().upper().replace(
        b".", b"-"
    )
    assert min(alignment.residue_markup["PP"]) == n_rows
    with pytest.raises(tamis.InputError, match="not built from this alignment"):
        tamis.align(profile, inputs / "clean.fa", mapali=inputs / "all_gap_row.afa")


def test_layout_of_flanks_and_insertions():
    paths = [
        Path("a", 1, "mkABcdefgC-", "12**56789*."),
        Path("b", 2, "qBxyCzz", array("f", [1, 0.5, 0.1, 0.2, 0.4, 0.94, 0.96])),
        Path("c", 3, "#*D"),
    ]
    alignment = lay_out(paths, 4)
    assert alignment.rows == ["mkABcdefgC.-..", ".q-Bx...yC.-zz", "..--.....**D.."]
    assert alignment.residue_markup == {"PP": {0: "12**56789*....", 1: ".*.51...24..9*"}}
    assert alignment.column_markup == {"PP_cons": "..*8.....7....", "RF": "..xx.....x.x.."}
    assert lay_out(paths, 4, trim=True).rows == ["ABcdefgC.-", "-Bx...yC.-", "--.....**D"]


@pytest.mark.parametrize(
    "path", [Path("a", 0, "A"), Path("a", 3, "ABC"), Path("a", 9, ""), Path("a", 1, "AB", "9")]
)
def test_a_path_that_does_not_fit_is_refused(path):
    with pytest.raises(tamis.InputError, match="record a"):
        lay_out([path], 4)


@given(st.lists(st.tuples(st.integers(1, 5), st.text("AB-ab", max_size=8)), min_size=1, max_size=5))
def test_layout_keeps_every_residue_at_its_node(walks):
    alignment = lay_out([Path("row", *walk) for walk in walks], 12)
    for (first_node, text), row in zip(walks, alignment.rows, strict=True):
        assert row.replace(".", "").replace("-", "") == text.replace("-", "")
        assert residue_nodes(row) == residue_nodes("-" * (first_node - 1) + text)
        for letter, mark in zip(row, alignment.column_markup["RF"], strict=True):
            assert (mark == "x") == (letter in "AB-")
