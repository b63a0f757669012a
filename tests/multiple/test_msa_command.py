import pytest
from Bio import Phylo

import tamis


def records(alignment):
    return list(alignment.records(gaps=False))


@pytest.mark.parametrize(
    "name", ["clean.fa", "empty_record.fa", "duplicate_names.fa", "lower_case.fa", "dna.fa"]
)
def test_output_is_aligned_fasta_of_the_input(cli, inputs, tmp_path, name):
    (tmp_path / "out").write_text(cli("msa", inputs / name, "--fast").stdout)
    assert records(tamis.read_alignment(tmp_path / "out", "afa")) == list(
        tamis.read_sequences(inputs / name)
    )


def test_suffix_picks_the_format_and_the_tree_is_written(cli, inputs, tmp_path):
    cli("msa", inputs / "crlf.fa", "-o", tmp_path / "out.sto", "--guide-tree", tmp_path / "tree")
    expected = tamis.msa(inputs / "clean.fa")
    assert tamis.read_alignment(tmp_path / "out.sto", "stockholm").rows == expected.rows
    assert {leaf.name for leaf in Phylo.read(tmp_path / "tree", "newick").get_terminals()} == set(
        expected.names
    )


def test_add(cli, inputs, tmp_path):
    cli("msa", inputs / "clean.fa", "--add", inputs / "base.sto", "-o", tmp_path / "out.afa")
    expected = [
        *records(tamis.read_alignment(inputs / "base.sto")),
        *tamis.read_sequences(inputs / "clean.fa"),
    ]
    assert records(tamis.read_alignment(tmp_path / "out.afa")) == expected


def test_spanning_tree_tables(cli, tmp_path):
    options = [
        "--method=spanning-tree",
        "--match=2",
        "--mismatch=-1",
        "--gap-open=1",
        "--gap-extend=1",
    ]
    text = ">a\nMKVLW\n>b\nMKLW\n>c\nKLW\n"
    result = cli("msa", "-", *options, "--scores=s", "--order=o", input=text, cwd=tmp_path)
    assert result.stdout == ">a\nMKVLW\n>b\nMK-LW\n>c\n-K-LW\n"
    assert (tmp_path / "s").read_text() == "name\ta\tb\tc\na\t10\t7\t4\nb\t7\t8\t5\nc\t4\t5\t6\n"
    assert (tmp_path / "o").read_text() == "step\tadded\tthrough\tscore\n1\tb\ta\t7\n2\tc\tb\t5\n"


def test_tokens_are_aligned_and_added(cli, tmp_path):
    cli("msa", "-", "--tokens", "-o", tmp_path / "old", input="cd ls vi make gdb\ncd ls make gdb\n")
    assert (tmp_path / "old").read_text() == ">seq1\ncd ls vi make gdb\n>seq2\ncd ls - make gdb\n"
    added = cli("msa", "-", "--tokens", "--add", tmp_path / "old", input=">new\ncd vi make gdb\n")
    assert added.stdout.endswith("cd ls - make gdb\n>new\ncd - vi make gdb\n")


def test_ids_and_labels_of_a_trace_table_are_no_tokens(cli, tmp_path):
    (tmp_path / "traces.tsv").write_text("day 1\tann\tcd ls vi make\nday 2\tbob\tcd ls make\n")
    result = cli("msa", tmp_path / "traces.tsv", "--tokens")
    assert result.stdout == ">day_1\ncd ls vi make\n>day_2\ncd ls - make\n"


def test_failures_leave_no_output(cli, inputs, tmp_path):
    out = tmp_path / "out"
    assert "no sequences" in cli("msa", inputs / "empty.fa", "-o", out, status=1).stderr
    assert "--gap-token" in cli("msa", "-", "--tokens", "-o", out, input="cd -\n", status=1).stderr
    swapped = cli("msa", inputs / "base.sto", "--add", inputs / "clean.fa", "-o", out, status=1)
    assert "not aligned" in swapped.stderr
    cli("msa", inputs / "clean.fa", "-o", out, "--guide-tree", out, status=2)
    assert not list(tmp_path.iterdir())
