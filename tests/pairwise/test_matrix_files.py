import gzip
import io

import pytest

from tamis import FormatError
from tamis.formats.matrix import read_matrix

NCBI = "# made up\n   ls  cd  vi\nls  2  -1   0\ncd -1   3 0.5\nvi  0 0.5   4\n"
SCORES = [[2, -1, 0], [-1, 3, 0.5], [0, 0.5, 4]]


@pytest.mark.parametrize(
    "text",
    [
        NCBI,
        "\ufeff" + NCBI.replace("\n", "\r\n\r\n"),
        "ls cd vi\n2 -1 0\n-1 3 .5\n0 .5 4",
        "ls cd vi\nvi 0 .5 4\nls 2 -1 0\ncd -1 3 .5",
        "ls cd vi\nls 2\ncd -1 3\nvi 0 .5 4",
        ",ls,cd,vi\nls,2,-1,0\ncd,-1,3,.5\nvi,0,.5,4\n,,,\n",
        '"token";"ls";"cd";"vi"\n"ls";2;-1;0\n"cd";-1;3;.5\n"vi";0;.5;4',
        "\tls\tcd\tvi\nls\t2\t\t\ncd\t-1\t3\t\nvi\t0\t.5\t4\n",
    ],
)
def test_layouts_of_one_matrix(text):
    matrix = read_matrix(io.BytesIO(gzip.compress(text.encode())))
    assert (matrix.tokens, matrix.scores.tolist()) == (("ls", "cd", "vi"), SCORES)


def test_tokens_may_be_numbers_or_punctuation():
    matrix = read_matrix(io.StringIO("7 1\n1 3 4\n7 1 2\n"))
    assert (matrix.tokens, matrix.scores.tolist()) == (("7", "1"), [[1, 2], [3, 4]])
    assert read_matrix(io.StringIO("a ,\na 1 2\n, 3 4\n"))[",", "a"] == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no matrix"),
        (NCBI.rpartition("vi")[0], "line 2: .* 3 tokens, 2 rows"),
        (NCBI.replace("3 0.5", "3"), "line 4: expected 3 scores, found 2"),
        (NCBI.removesuffix("   4\n"), "line 5: expected 3 scores, found 2"),
        (NCBI.replace("3 0.5", "3 0,5"), "line 4: '0,5' is not a finite number"),
        (NCBI.replace("3 0.5", "3 nan"), "line 4: 'nan' is not a finite number"),
        (NCBI.replace("\ncd", "\nls"), "line 4: 'ls' is not a token, or has a row already"),
        (NCBI.replace("cd  vi", "cd  cd"), "line 2: a token is listed twice"),
        ("1 2\n1 5 -1\n2 -1", "line 3: expected 2 scores, found 1"),
    ],
)
def test_damage_is_located(text, message):
    with pytest.raises(FormatError, match=message):
        read_matrix(io.StringIO(text))


def test_bare_scores_are_not_taken_for_tokens():
    with pytest.raises(FormatError, match="line 1: the scores need a line of tokens"):
        read_matrix(io.StringIO("2 -1 0\n-1 2 -1\n0 -1 2\n"))
