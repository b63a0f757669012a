"""General HMMs beside hmmlearn, and CpG islands."""

from functools import partial

import numpy as np
import pytest
from harness import python_command, tamis_command
from hmmlearn.hmm import CategoricalHMM

from tamis import HMM, MarkovChain, find_cpg_islands

N_SYMBOLS = 20
TOTAL = {"small": 20_000, "large": 1_000_000}
LETTERS = "ACDEFGHIKLMNPQRSTVWY"

states = pytest.mark.parametrize("n_states", [2, 8, 64])
shapes = pytest.mark.parametrize("length", [None, 100], ids=["one", "many"])

PEER_PROGRAM = """
import json, sys
import numpy as np
from hmmlearn.hmm import CategoricalHMM
fields = json.load(open(sys.argv[2]))
peer = CategoricalHMM(len(fields["states"]), implementation="scaling")
peer.startprob_, peer.transmat_, peer.emissionprob_ = (
    np.array(fields[key]) for key in ("start", "transitions", "emissions")
)
table = bytes.maketrans("".join(fields["symbols"]).encode(), bytes(range(len(fields["symbols"]))))
column = np.frombuffer(open(sys.argv[3], "rb").read().translate(table), np.uint8)[:, None]
print(peer.score(column) if sys.argv[1] == "score" else peer.decode(column)[0])
"""


class Problem:
    def __init__(self, n_states, length, size, model=None):
        self.model = model or HMM.random(n_states, N_SYMBOLS, seed=n_states)
        self.column = np.random.default_rng(0).integers(N_SYMBOLS, size=(TOTAL[size], 1))
        self.sequences = list(self.column.reshape(-1, length or TOTAL[size]))
        self.lengths = [len(sequence) for sequence in self.sequences]

    def peer(self, method):
        def run():
            options = {"n_features": N_SYMBOLS, "n_iter": 1, "init_params": ""}
            peer = CategoricalHMM(self.model.n_states, implementation="scaling", **options)
            peer.startprob_, peer.transmat_ = self.model.start, self.model.transitions
            peer.emissionprob_ = self.model.emissions
            return getattr(peer, method)(self.column, self.lengths)

        return run


def same_total(ours, theirs):
    return np.isclose(np.sum(ours), theirs, rtol=1e-10)


def same_paths(ours, theirs):
    return np.array_equal(np.concatenate([one.path for one in ours]), theirs[1])


@states
@shapes
def test_score(race, size, n_states, length):
    problem = Problem(n_states, length, size)
    ours = partial(problem.model.log_likelihoods, problem.sequences)
    race(ours, problem.peer("score"), peer_name="hmmlearn", same=same_total)


@states
@shapes
def test_decode(race, size, n_states, length):
    problem = Problem(n_states, length, size)
    ours = partial(problem.model.viterbi_all, problem.sequences)
    race(ours, problem.peer("decode"), peer_name="hmmlearn", same=same_paths)


@states
@shapes
def test_em_step(race, size, n_states, length):
    problem = Problem(n_states, length, size)
    race(
        lambda: problem.model.fit(problem.sequences, iterations=1),
        problem.peer("fit"),
        peer_name="hmmlearn",
        same=lambda ours, theirs: (
            np.allclose(ours.transitions, theirs.transmat_)
            and np.allclose(ours.emissions, theirs.emissionprob_)
        ),
    )


@pytest.mark.parametrize("n_states", [2, 8])
@pytest.mark.parametrize("action", ["score", "decode"])
def test_one_call_for_each_short_sequence(race, size, n_states, action):
    problem = Problem(n_states, 100, size)
    method = problem.model.log_likelihood if action == "score" else problem.model.viterbi
    race(
        lambda: [method(sequence) for sequence in problem.sequences],
        problem.peer(action),
        peer_name="hmmlearn",
        same=same_total if action == "score" else same_paths,
    )


@pytest.mark.parametrize("action", ["score", "decode"])
def test_left_to_right_of_300_states(race, action):
    rows = 0.6 * np.eye(300) + 0.3 * np.eye(300, k=1) + 0.1 * np.eye(300, k=2)
    rows /= rows.sum(axis=1, keepdims=True)
    model = HMM(np.eye(300)[0], rows, HMM.random(300, N_SYMBOLS).emissions)
    problem = Problem(300, 200, "small", model)
    method = model.log_likelihoods if action == "score" else model.viterbi_all
    race(
        lambda: method(problem.sequences),
        problem.peer(action),
        peer_name="hmmlearn",
        same=same_total if action == "score" else same_paths,
    )


@pytest.mark.parametrize("action", ["score", "decode"])
def test_command(race, size, action, tmp_path):
    model, sequences = tmp_path / "model.json", tmp_path / "sequence.txt"
    HMM.random(8, LETTERS).save(model)
    letters = np.frombuffer(LETTERS.encode(), np.uint8)
    sequences.write_bytes(np.random.default_rng(0).choice(letters, 10 * TOTAL[size]).tobytes())
    race(
        tamis_command("hmm", action, model, sequences),
        python_command(PEER_PROGRAM, action, model, sequences),
        peer_name="hmmlearn",
        same=lambda ours, theirs: same_total(float(ours.splitlines()[1].split()[1]), float(theirs)),
    )


@pytest.mark.parametrize(("n_symbols", "order"), [(4, 5), (10_000, 2)])
def test_markov_chain(race, size, n_symbols, order):
    sequences = list(np.random.default_rng(0).zipf(1.3, (TOTAL[size] // 1000, 1000)) % n_symbols)
    race(lambda: MarkovChain.fit(sequences, order, symbols=n_symbols).log_likelihoods(sequences))


@pytest.fixture(scope="session")
def genome(size, tmp_path_factory):
    """DNA poor in CpG, with an island in each 100 kb: 200 kb, or a 250 Mb chromosome."""
    rng = np.random.default_rng(0)
    background = "".join(rng.choice(list("AACGTT"), 99_000)).replace("CG", "TG")
    unit = background + "".join(rng.choice(list("ACCGGT"), 1000))
    path = tmp_path_factory.mktemp("cpg") / "genome.fa"
    n_units = 2 if size == "small" else 2500
    path.write_text(">chr\n" + (unit + "\n") * n_units)
    return path, n_units


def test_cpg_command(race, genome):
    path, n_islands = genome
    assert race(tamis_command("cpg", "--cpu", 1, path)).count("\n") == n_islands


def test_cpg(race, genome):
    path, n_islands = genome
    assert len(race(lambda: find_cpg_islands(path, threads=1))) == n_islands


def test_decode_a_chromosome(race, genome, tmp_path):
    path, n_islands = genome
    rows = [[1 - 1e-6, 1e-6], [1e-3, 1 - 1e-3]]
    emissions = np.array([[2, 1, 1, 2], [1, 2, 2, 1]]) / 6
    HMM([1, 0], rows, emissions, "NR", "ACGT").save(model := tmp_path / "model.json")
    bed = race(tamis_command("hmm", "decode", model, path, "--format", "bed"))
    assert bed.count("\tR\n") == n_islands
