"""Classification, subgroups, anomaly scores and their thresholds."""

import json
import math

import numpy as np
import pytest
from family.test_training import WORDS, relatives

from tamis import FormatError, InputError, MarkovChain, TamisWarning
from tamis.family import Confusion, FamilyModel, RocCurve, pieces
from tamis.family.calibration import threshold_of
from tamis.family.grams import START, distinct_grams
from tamis.family.methods import METHODS, Settings

pytestmark = pytest.mark.filterwarnings("ignore:.*can only promise", "ignore:.*knows no token")


def ancestor(seed, length=40):
    return [WORDS[code] for code in np.random.default_rng(seed).integers(40, size=length)]


def labelled(seed, n, **ancestors):
    rng = np.random.default_rng(seed)
    return [
        (label, trace)
        for label, seeds in ancestors.items()
        for own in seeds
        for trace in relatives(rng, ancestor(own), n, rate=0.03)
    ]


def accuracy(model, test):
    labels, traces = zip(*test, strict=True)
    return Confusion.of(labels, [guess.label for guess in model.classify(traces)]).accuracy


@pytest.mark.parametrize("method", METHODS)
def test_subgroups_are_found_classified_and_saved(tmp_path, method):
    model = FamilyModel.train(labelled(0, 10, a=[1], b=[2, 3]), method=method, threads=2)
    assert list(map(len, model.scorer.labels)) == [1, 2]
    test = labelled(1, 5, a=[1], b=[2, 3])
    assert accuracy(model, test) == 1

    traces = [trace for _, trace in test] + [ancestor(9), ["never", "seen"]]
    scores = [anomaly.score for anomaly in model.anomalies(traces)]
    assert max(scores[:-2]) < min(scores[-2:]) < math.inf
    model.save(tmp_path / "model.json")
    loaded = FamilyModel.load(tmp_path / "model.json")
    assert loaded.classify(map(" ".join, traces), threads=2) == model.classify(traces)
    assert loaded.threshold(0.2) == model.threshold(0.2)


def test_a_large_label_is_clustered_on_a_sample(monkeypatch):
    monkeypatch.setattr("tamis.family.subgroups._MAX_CLUSTERED", 12)
    model = FamilyModel.train(labelled(0, 20, a=[1, 2]), max_subgroups=2)
    assert [group.counts.max() for group in model.scorer.labels[0]] == pytest.approx([19, 19], 0.1)


def test_with_repeats_a_chain_is_the_interpolated_markov_chain():
    training = labelled(0, 6, a=[1])
    model = FamilyModel.train(training, order=2, repeats=True, max_subgroups=1)
    symbols = [*model.vocabulary.tokens, "unseen"]
    n_seen = len(symbols) - 1
    chain = MarkovChain.fit(
        [trace for _, trace in training],
        2,
        symbols=symbols,
        pseudocount=n_seen / len(symbols),
        interpolate=True,
    )
    trace = [*training[0][1], "unseen", *training[1][1][::-1]]
    expected = -chain.log_likelihood(trace) / len(trace) / math.log(2)
    assert model.anomalies([trace])[0].score == pytest.approx(expected)


def test_without_repeats_a_chain_gives_the_values_worked_by_hand():
    model = FamilyModel.train([("x", "a b a b a"), ("x", "a b")], order=1, repeats=False)
    # Traces holding each pair: ^a 2, ab 2, ba 1. So a follows two tokens, and b one.
    p_a, p_b = (2 + 2 / 3) / 5, (1 + 2 / 3) / 5
    expected = -np.log2([(2 + p_a) / 3, (2 + p_b) / 3, p_b / 2]).mean()
    for trace in ("a b b", "a b b b b b b"):
        assert model.anomalies([trace])[0].score == pytest.approx(expected)


def test_long_grams_of_many_tokens_stay_distinct():
    codes = np.random.default_rng(0).choice([0, 1 << 16, 1 << 20], 500).astype(np.int32)
    padded = [START] * 7 + codes.tolist()
    expected = {tuple(padded[at : at + 8]) for at in range(500)}
    assert sorted(map(tuple, distinct_grams(codes, 8).rows.tolist())) == sorted(expected)


def test_counts_are_used_where_every_trace_holds_every_gram():
    rng = np.random.default_rng(0)
    shares = {"even": [1 / 3] * 3, "uneven": [0.4, 0.3, 0.3]}
    traces = [(label, rng.choice(3, 3000, p=p)) for _ in range(16) for label, p in shares.items()]
    model = FamilyModel.train(traces[:20])
    assert model.settings.repeats
    assert accuracy(model, traces[20:]) == 1
    assert FamilyModel.train(traces[::2]).settings.repeats
    assert not FamilyModel.train(labelled(0, 10, a=[1], b=[2])).settings.repeats


def test_scores_do_not_depend_on_the_batch(monkeypatch):
    model = FamilyModel.train(labelled(0, 5, a=[1], b=[2]))
    traces = [ancestor(1), [], ancestor(2), ["new"]]
    together = model.log_odds(traces)
    monkeypatch.setattr(pieces, "_BATCH_TOKENS", 1)
    np.testing.assert_array_equal(model.log_odds(traces), together)
    assert model.classify(traces)[1].label == ""


@pytest.mark.parametrize("block", [None, 30, 50])
def test_the_threshold_gives_the_wanted_false_alarm_rate(block):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(30))
    traces = [rng.choice(30, 150, p=shares) for _ in range(600)]
    model = FamilyModel.train(("normal", trace) for trace in traces[:300])
    scores = np.array([anomaly.score for anomaly in model.anomalies(traces[300:], block=block)])
    assert 0.03 < (scores > model.threshold(0.1, block=block)).mean() < 0.15


def test_thresholds_by_rank():
    assert threshold_of(np.arange(99), 0.05) == pytest.approx(94)
    with pytest.warns(TamisWarning, match="only promise a false-alarm rate of 0.25"):
        assert threshold_of([3, 1, math.nan, 2], 0.01) == pytest.approx(3)


def test_a_masquerade_stands_out_among_a_users_blocks():
    users = {name: ancestor(seed, 20) * 20 for seed, name in enumerate(["ann", "bob", "eve"])}
    model = FamilyModel.train(users.items())
    session = users["ann"][:100] + users["eve"][:50] + users["ann"][:60]
    found = model.anomalies([session], "ann", block=50)
    assert [(a.block, a.start, a.end) for a in found][2:] == [(3, 100, 150), (4, 150, 210)]
    assert [a.score > 0 for a in found] == [False, False, True, False]


def test_auc_counts_ordered_pairs_and_half_the_ties():
    rng = np.random.default_rng(0)
    scores, is_positive = rng.integers(6, size=80), rng.random(80) < 0.3
    signs = np.sign(scores[is_positive, None] - scores[~is_positive])
    assert RocCurve.of(scores, is_positive).auc == pytest.approx((signs.mean() + 1) / 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FamilyModel.train([]), "no traces"),
        (lambda: FamilyModel.train([("a", "x"), ("b", "")]), "'b' has no tokens"),
        (lambda: FamilyModel.train([("a", "x")]).classify(["x"]), "one label"),
        (lambda: FamilyModel.train([("a", "x")]).threshold(0.1), "too few"),
        (lambda: FamilyModel.train([("a", "x")]).anomalies(["x"], "b"), "no label 'b'"),
        (lambda: FamilyModel.train([("a\tb", "x")]), "break a table"),
        (lambda: Settings(order=99), "order must be"),
    ],
)
def test_unusable_requests_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    "damage",
    [
        lambda fields: fields["grams"][0].__setitem__(0, 10**6),
        lambda fields: fields["labels"][0]["models"][0]["rows"].append(0),
        lambda fields: fields["labels"][0].update(models=[]),
        lambda fields: fields["settings"].update(method="forest"),
        lambda fields: fields["settings"].update(order=1),
        lambda fields: fields["held_out"][0]["closest"].append(math.inf),
        lambda fields: fields["tokens"].append({}),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    path = tmp_path / "model.json"
    FamilyModel.train(labelled(0, 2, a=[1], b=[2]), order=3).save(path)
    fields = json.loads(path.read_text())
    damage(fields)
    path.write_text(json.dumps(fields).replace("Infinity", "1e999"))
    with pytest.raises(FormatError, match=r"model\.json"):
        FamilyModel.load(path)


def test_a_profile_reads_past_its_nodes():
    start = ancestor(0, 320)
    training = [(label, start + ancestor(seed, 10) * 30) for seed, label in enumerate("ab")]
    model = FamilyModel.train(training * 4, method="profile")
    assert accuracy(model, training) == 1
    usual, changed = model.anomalies([training[0][1], start + ["new"] * 300])
    assert (usual.end, changed.end) == (620, 620)
    assert changed.score > usual.score + 1


def test_a_new_habit_costs_a_claim_a_bounded_amount():
    def claim(n_repeats):
        users = [("ann", "ls cd " * n_repeats), ("bob", "ssh top " * n_repeats)]
        model = FamilyModel.train(users, order=0, repeats=True)
        return model.anomalies(["ssh top"], "ann")[0].score

    # Tempered, ann gives bob's tokens a third of his probability, and the average log is halfway.
    assert claim(50) < claim(5000) == pytest.approx(math.log2(3) / 2, abs=1e-3)


def test_the_threshold_allows_for_drift():
    rng = np.random.default_rng(0)
    traces = [rng.integers(20, size=60) + time // 4 for time in range(240)]
    model = FamilyModel.train(("normal", trace) for trace in traces[:200])
    scores = np.array([anomaly.score for anomaly in model.anomalies(traces[200:])])
    assert (scores > model.threshold(0.05)).mean() < 0.1


def test_traces_sorted_by_subgroup_do_not_hide_strangers():
    model = FamilyModel.train(labelled(0, 12, normal=[1, 2, 3, 4]))
    strangers = model.anomalies([ancestor(seed) for seed in range(10, 30)])
    assert min(anomaly.score for anomaly in strangers) > model.threshold(0.05)


def test_traces_may_be_a_mapping_or_one_string():
    model = FamilyModel.train({1: ["ls cd", "ls vi"], 2: "ssh top"})
    assert [guess.label for guess in model.classify("ssh top")] == ["2"]
    assert [guess.label for guess in model.classify({"ssh": "ls cd"})] == ["1"]
    assert model.anomalies(["ls"], [2])[0].against == "2"
    with pytest.raises(InputError, match="2 claims were given for 1 traces"):
        model.anomalies(["ls"], ["1", "2"])
    with pytest.warns(TamisWarning, match="no token of 1 traces, such as number 2"):
        model.classify(["ls new", "ls,cd"])
