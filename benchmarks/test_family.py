"""Batch Forward beside NumPy, and `tamis family` beside a script on hmmlearn."""

from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from harness import python_command, tamis_command

from tamis import ProfileHMM
from tamis.family import FamilyModel
from tamis.formats.traces import read_traces

REFERENCE = run_path(Path(__file__).parent.parent / "tests/family/reference.py")
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
HMMLEARN_PREAMBLE = """
import pickle, sys
import numpy as np
from hmmlearn.hmm import CategoricalHMM
rows = [line.rstrip("\\n").split("\\t") for line in open(sys.argv[1])]
def encode(text):
    return np.array([[codes.get(word, len(codes))] for word in text.split()[:1000]])
"""
HMMLEARN_TRAIN = f"""{HMMLEARN_PREAMBLE}
words = sorted({{word for row in rows for word in row[2].split()}})
codes = {{word: code for code, word in enumerate(words)}}
models = {{}}
for label in sorted({{row[1] for row in rows}}):
    xs = [encode(text) for _, own, text in rows if own == label]
    model = CategoricalHMM(4, n_features=len(codes) + 1, n_iter=30, emissionprob_prior=1.01,
                           random_state=0, implementation="scaling")
    models[label] = model.fit(np.vstack(xs), list(map(len, xs)))
pickle.dump((codes, models), open(sys.argv[2], "wb"))
"""
HMMLEARN_CLASSIFY = f"""{HMMLEARN_PREAMBLE}
codes, models = pickle.load(open(sys.argv[2], "rb"))
print("id\\tpredicted")
for name, _, text in rows:
    x = encode(text)
    print(name, max(models, key=lambda label: models[label].score(x)), sep="\\t")
"""


@pytest.fixture(scope="session")
def traces(size, data, tmp_path_factory):
    """Malicia's opcodes, or three families that differ in which of 200 tokens they favour."""
    if data:
        found = list(read_traces(data / "tokens/malicia_opcodes.tsv.xz"))
        rows = found[:: 1 if size == "large" else 20]
    else:
        rng = np.random.default_rng(0)
        shares = rng.dirichlet(np.full(200, 0.05), 3)
        draws = (
            rng.choice(200, 3000, p=shares[n % 3]) for n in range(840 if size == "large" else 42)
        )
        rows = [(f"t{n}", f"f{n % 3}", " ".join(map(str, x))) for n, x in enumerate(draws)]
    path = tmp_path_factory.mktemp("family") / "traces.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def predicted(table):
    return np.array([line.split("\t")[1] for line in table.splitlines()[1:]])


def mostly_agree(ours, theirs):
    """The models differ, and the peer's is wrong about one real trace in twenty."""
    return (predicted(ours) == predicted(theirs)).mean() > 0.8


def test_batch_forward(race, size):
    n_nodes, length, n_sequences = {"small": (100, 100, 64), "large": (300, 400, 256)}[size]
    rng = np.random.default_rng(0)
    model = REFERENCE["random_model"](rng, n_nodes, AMINO_ACIDS)
    sequences = ["".join(rng.choice(list(AMINO_ACIDS), length)) for _ in range(n_sequences)]
    race(
        lambda: model.scores(sequences, log_odds=False),
        lambda: REFERENCE["log_forward"](model, sequences),
        peer_name="NumPy",
        same=lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-10),
        cells=n_nodes * length * n_sequences,
    )


@pytest.mark.parametrize("mode", ["global", "local"])
def test_forward_over_many_tokens(race, size, mode):
    rng = np.random.default_rng(0)
    n_rows, n_sequences = {"small": (20, 32), "large": (400, 512)}[size]
    model = ProfileHMM.from_alignment(rng.integers(60_000, size=(n_rows, 400)))
    sequences = rng.choice(model.tokens, (n_sequences, 400)).tolist()
    scores = race(
        lambda: model.scores(sequences, mode=mode, log_odds=False),
        cells=400 * 400 * n_sequences,
        tokens=len(model.tokens),
    )
    assert scores[0] == pytest.approx(model.backward(sequences[0], mode=mode).log_likelihood)


@pytest.mark.parametrize("method", ["chain", "hmm", "profile"])
def test_train_command(race, traces, method, tmp_path):
    ours, theirs = tmp_path / "model.json", tmp_path / "peer.pickle"

    def classify_alike(*_):
        table = tamis_command("family", "classify", ours, traces)()
        return mostly_agree(table, python_command(HMMLEARN_CLASSIFY, traces, theirs)())

    race(
        tamis_command("family", "train", traces, "-o", ours, "--method", method, "--cpu", 1),
        python_command(HMMLEARN_TRAIN, traces, theirs),
        peer_name="hmmlearn, 4 states on 1,000 tokens",
        same=classify_alike,
    )


def test_classify_command(race, traces, tmp_path):
    ours, theirs = tmp_path / "model.json", tmp_path / "peer.pickle"
    tamis_command("family", "train", traces, "-o", ours)()
    python_command(HMMLEARN_TRAIN, traces, theirs)()
    race(
        tamis_command("family", "classify", ours, traces, "--cpu", 1),
        python_command(HMMLEARN_CLASSIFY, traces, theirs),
        peer_name="hmmlearn, 4 states on 1,000 tokens",
        same=mostly_agree,
    )


def test_classify_in_python(race, traces):
    _, labels, texts = zip(*read_traces(traces), strict=True)
    model = FamilyModel.train(zip(labels, texts, strict=True))
    predictions = race(lambda: model.classify(texts))
    assert np.mean(np.array([prediction.label for prediction in predictions]) == labels) > 0.95


def test_score_a_long_trace(race, size, traces, tmp_path):
    model, long = tmp_path / "model.json", tmp_path / "long.tsv"
    words = [word for trace in read_traces(traces) for word in trace.text.split()]
    words = words[: 1_500_000 if size == "large" else 50_000]
    long.write_text(f"long\t{' '.join(words)}\n")
    tamis_command("family", "train", traces, "-o", model)()
    table = race(tamis_command("family", "score", model, long, "--cpu", 1), tokens=len(words))
    assert table.splitlines()[1].split("\t")[5] == str(len(words))
