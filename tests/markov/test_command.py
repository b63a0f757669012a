"""`tamis hmm`, its file formats and its pictures."""

import io
import json
from math import log
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from markov.examples import WORDS, casino, gc_rich, weather, word

from tamis import HMM, FormatError, MarkovChain
from tamis.cli.commands.hmm import command
from tamis.formats import symbol_sequences
from tamis.markov import paths


@pytest.fixture
def hmm(tmp_path, monkeypatch):
    """Runs `tamis hmm` in this process, beside the textbook models, and gives rows of fields."""
    monkeypatch.chdir(tmp_path)
    for model in (weather, casino, gc_rich):
        model().save(f"{model.__name__}.json")

    def run(line, text=None):
        result = CliRunner().invoke(command, line, input=text, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [row.split("\t") for row in result.stdout.splitlines()]

    return run


@pytest.mark.parametrize("chunk_bytes", [1, 2, 3, 1000])
def test_layouts_of_sequence_files(chunk_bytes, monkeypatch):
    def read(text):
        found = symbol_sequences.read_symbol_sequences(io.BytesIO(text.encode()))
        return [(name, b"".join(symbols.split())) for name, symbols in found]

    monkeypatch.setattr(symbol_sequences, "_CHUNK_BYTES", chunk_bytes)
    assert read("\ufeff\r\n>a b\r\n01\r\n\r\n1\r\n>c\n>d\n0>") == [
        ("a", b"011"),
        ("c", b""),
        ("d", b"0>"),
    ]
    assert read("\n01\n\n \n1 0\n") == [(1, b"01"), (2, b"10")]


def test_score(hmm):
    header, first, second = hmm("score weather.json -", "walk shop clean\nwalk\n")
    assert (header, first[0], second[0]) == (["name", "log_likelihood"], "1", "2")
    assert float(first[1]) == pytest.approx(log(0.033612))


def test_decode(hmm, monkeypatch):
    [_, (name, score, path)] = hmm("decode gc_rich.json -", ">x\nTGC\nCG\n")
    assert (name, float(score), path) == ("x", pytest.approx(log(0.000393216)), "NRRRR")
    assert [row[2] for row in hmm("decode gc_rich.json - --best 2", "TGCCG")[1:]] == [
        "NRRRR",
        "NNNNN",
    ]
    assert hmm("decode weather.json - --beam 0", "walk shop clean")[1][2] == "SSR"
    assert hmm("decode weather.json - --posterior", "walk shop clean")[1][2] == "SRR"
    rows = hmm("decode gc_rich.json - --format posteriors", "TGCCG")
    assert rows[0] == ["name", "position", "N", "R"]
    assert np.array(rows[1:], float)[:, 2:] == pytest.approx(
        gc_rich().posteriors("TGCCG"), abs=1e-6
    )
    for piece in range(1, 7):
        monkeypatch.setattr(paths, "PIECE", piece)
        assert hmm("decode gc_rich.json - --format bed", ">x\nTGCCG") == [
            list("x01N"),
            list("x15R"),
        ]


@pytest.mark.parametrize("name", ["weather", "casino"])
def test_sample_then_train(hmm, name):
    truth = HMM.load(f"{name}.json")
    hmm(f"sample {name}.json -N 20 -L 2000 --seed 1 -o x.fa.gz --paths paths.fa")
    hmm(f"train {name}.json x.fa.gz --paths paths.fa -o counted.json")
    assert HMM.load("counted.json").emissions == pytest.approx(truth.emissions, abs=0.02)
    hmm("train x.fa.gz --paths paths.fa -o new.json")
    assert set(HMM.load("new.json").states) == set(truth.states)

    hmm(f"train {name}.json x.fa.gz --iterations 2 --freeze start -o fitted.json")
    expected = truth.fit("x.fa.gz", 2, frozen="start")
    assert (HMM.load("fitted.json").emissions == expected.emissions).all()
    hmm("train x.fa.gz --states 3 --iterations 2 -o three.json")
    assert HMM.load("three.json").emissions.shape == (3, truth.n_symbols)


def test_chains(hmm):
    hmm("train - --order 2 --symbols ABC --end -o chain.json", "ABAB\nABAB\n")
    assert MarkovChain.load("chain.json").symbols == tuple("ABC")
    assert hmm("score chain.json -", "AB\nC\n")[1:] == [["1", repr(log(0.5))], ["2", "-inf"]]
    assert hmm("sample chain.json -L 2") == [[">sample1"], ["AB"]]


def test_a_model_written_by_hand(hmm, tmp_path):
    fields = {"start": {"a": 1}, "transitions": {"a": {"a": 1}}, "emissions": {"a": {"x": 1}}}
    (tmp_path / "m.json").write_text(json.dumps({"kind": "hmm", "version": 1, **fields}))
    assert hmm("score m.json -", "xx")[1] == ["1", "0.0"]
    (tmp_path / "m.json").write_text(
        json.dumps({"kind": "hmm", "version": 1, **fields, "start": [2]})
    )
    with pytest.raises(FormatError, match=r"m\.json: start probabilities hold 2"):
        hmm("score m.json -", "xx")


def test_errors_are_one_line_and_leave_no_output(cli, tmp_path):
    gc_rich().save(model := tmp_path / "m.json")
    (tmp_path / "x.fa").write_text(">a\nACGT\n>b\nAC\nNT\n")
    for action in ("score", "decode", "train"):
        error = cli(
            "hmm", action, model, tmp_path / "x.fa", "-o", tmp_path / "out", status=1
        ).stderr
        assert "x.fa: sequence b: unknown symbol 'N' at position 3" in error
        assert error.count("\n") == 1
        assert not (tmp_path / "out").exists()


def texts(svg):
    return {text.text for text in ElementTree.parse(svg).iterfind(".//{*}text")}


def test_pictures(hmm, tmp_path):
    odd = ["$a$ <b>", "_&"]
    HMM([0.5, 0.5], casino().transitions, casino().emissions, odd).save("odd.json")
    hmm("plot odd.json -o diagram.svg")
    assert texts("diagram.svg") >= {*odd, "0.9", "0.1"}
    hmm("plot odd.json - -o track.svg", "0110" * 1000)
    assert texts("track.svg") >= {*odd, "Viterbi"}
    HMM.alternatives({name: word(name) for name in WORDS}, repeat=0.1).plot("words.svg")
    assert texts("words.svg") >= {"begin", "end", "THREE"}


@pytest.mark.parametrize("line", ["--order 1 --restarts 2", "--paths - --method viterbi"])
def test_options_of_iteration_are_refused_where_training_only_counts(line):
    result = CliRunner().invoke(command, f"train flips.txt {line}")
    assert result.exit_code == 2
    assert "only count" in result.output
