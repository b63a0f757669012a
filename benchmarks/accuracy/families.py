"""Classification and anomaly detection on public traces: each method beside hmmlearn.

python benchmarks/accuracy/families.py $TAMIS_DATA [--methods chain hmm profile hmmlearn]
"""

import argparse
import tarfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from tamis.family import FamilyModel, RocCurve
from tamis.formats.traces import read_traces

BLOCK = 100
FALSE_ALARM_RATE = 0.05


class Tamis:
    def __init__(self, method, training, block=None):
        # A profile needs sequences to align, so it alone is told the size of the blocks.
        options = {"block": block} if method == "profile" else {}
        self.model = FamilyModel.train(training, method=method, **options)

    def classify(self, traces):
        return [prediction.label for prediction in self.model.classify(traces)]

    def anomalies(self, traces, claims=None):
        return np.array([anomaly.score for anomaly in self.model.anomalies(traces, claims)])

    def threshold(self, **options):
        return self.model.threshold(FALSE_ALARM_RATE, **options)


class Hmmlearn:
    """Four states on the first 1,000 tokens; for blocks, two states against all users."""

    def __init__(self, _, training, block=None):
        self.limit = None if block else 1000
        self.n_states = 2 if block else 4
        tokens = sorted({token for _, text in training for token in text.split()[: self.limit]})
        self.codes = {token: code for code, token in enumerate(tokens)}
        self.models = {
            label: self.fit([text for other, text in training if other == label])
            for label in sorted({label for label, _ in training})
        }
        self.pooled = self.fit([text for _, text in training]) if block else None

    def encode(self, text):
        words = text.split(maxsplit=self.limit or -1)[: self.limit]
        return np.array([[self.codes.get(word, len(self.codes))] for word in words])

    def fit(self, texts):
        from hmmlearn.hmm import CategoricalHMM

        sequences = list(map(self.encode, texts))
        return CategoricalHMM(
            self.n_states,
            n_features=len(self.codes) + 1,
            n_iter=30,
            startprob_prior=1.01,
            transmat_prior=1.01,
            emissionprob_prior=1.01,
            random_state=0,
            implementation="scaling",
        ).fit(np.vstack(sequences), list(map(len, sequences)))

    def classify(self, traces):
        sequences = map(self.encode, traces)
        return [max(self.models, key=lambda label: self.models[label].score(x)) for x in sequences]

    def anomalies(self, traces, claims=None):
        def score(x, label):
            reference = self.pooled.score(x) if self.pooled else 0
            return (reference - self.models[label].score(x)) / len(x)

        claims = claims or list(self.models) * len(traces)
        return np.array(list(map(score, map(self.encode, traces), claims)))

    def threshold(self, **_):
        return None


def alternate(path):
    """Each label's first, third … trace for training, and the others for testing."""
    seen, halves = Counter(), ([], [])
    for trace in read_traces(path):
        halves[seen[trace.label] % 2].append((trace.label, trace.text))
        seen[trace.label] += 1
    return halves


def accuracy(make, path):
    training, test = alternate(path)
    labels, texts = zip(*test, strict=True)
    return np.mean(np.array(make(training).classify(texts)) == labels)


def detection(name, scores, is_anomaly, threshold):
    yield f"{name}: AUC", RocCurve.of(scores, is_anomaly).auc
    if threshold is not None:
        alarms, is_anomaly = scores > threshold, np.array(is_anomaly)
        yield f"{name}: false alarms, {FALSE_ALARM_RATE} wanted", alarms[~is_anomaly].mean()
        yield f"{name}: detected", alarms[is_anomaly].mean()


def malicia(make, folder):
    yield "Malicia: accuracy", accuracy(make, folder / "malicia_opcodes.tsv.xz")
    training, test = alternate(folder / "malicia_opcodes.tsv.xz")
    for family in sorted({label for label, _ in training}):
        detector = make([pair for pair in training if pair[0] == family])
        scores = detector.anomalies([text for _, text in test])
        is_stranger = [label != family for label, _ in test]
        yield f"Malicia, {family} against the others: AUC", RocCurve.of(scores, is_stranger).auc


def malapi(make, folder):
    yield "Mal-API-2019: accuracy", accuracy(make, folder / "malapi2019.tsv.xz")


def schonlau(make, folder):
    with tarfile.open(folder / "schonlau.tar.xz") as archive:
        files = {
            Path(member.name).name: archive.extractfile(member).read().decode().split()
            for member in archive
            if member.isfile()
        }
    users = [f"User{number}" for number in range(1, 51)]
    is_masquerade = np.array(files["masquerade_summary.txt"], int).reshape(100, 50).T.ravel() == 1
    detector = make([(user, " ".join(files[user][:5000])) for user in users], block=BLOCK)
    starts = range(5000, 15_000, BLOCK)
    blocks = [" ".join(files[user][at : at + BLOCK]) for user in users for at in starts]
    scores = detector.anomalies(blocks, [user for user in users for _ in starts])
    threshold = detector.threshold(claimed=True, block=BLOCK)
    yield from detection("Schonlau", scores, is_masquerade, threshold)


def adfa(make, folder):
    traces = list(read_traces(folder / "adfa_ld.tsv.xz"))
    detector = make([("normal", trace.text) for trace in traces if trace.label == "normal_train"])
    test = [trace for trace in traces if trace.label != "normal_train"]
    scores = detector.anomalies([trace.text for trace in test])
    is_attack = [trace.label != "normal_validation" for trace in test]
    yield from detection("ADFA-LD", scores, is_attack, detector.threshold())


def main():
    data_sets = {run.__name__: run for run in (malicia, malapi, schonlau, adfa)}
    methods = ["chain", "hmm", "profile", "hmmlearn"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds tokens/")
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--sets", nargs="+", choices=data_sets, default=list(data_sets))
    arguments = parser.parse_args()

    print("| |", " | ".join(arguments.methods), "|")
    print("| --- " * (len(arguments.methods) + 1) + "|")
    for name in arguments.sets:
        rows = {}
        for method in arguments.methods:
            make = partial(Hmmlearn if method == "hmmlearn" else Tamis, method)
            for row, value in data_sets[name](make, arguments.data / "tokens"):
                rows.setdefault(row, dict.fromkeys(arguments.methods, ""))[method] = f"{value:.3f}"
        for row, values in rows.items():
            print("|", " | ".join([row, *values.values()]), "|", flush=True)


if __name__ == "__main__":
    main()
