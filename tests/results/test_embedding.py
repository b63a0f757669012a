"""What a program that depends on tamis relies on."""

import logging
import pickle
import random
import signal
import warnings

import numpy as np
import pytest

import tamis
from tamis.results.columns import KINDS


def rows(tables, *names):
    return sorted(tuple(row.values()) for table in tables for row in table.select(*names))


def test_batches_with_both_sizes_are_the_whole_search(crowd):
    searcher = tamis.Searcher(crowd.profiles, Z=5000, domZ=40, E=1e-3)
    batches = list(searcher.search_batches(crowd.proteins, block_bytes=2000))
    whole = searcher.search(crowd.proteins).domains
    assert len(batches) > 5
    assert sum(batch.n_sequences for batch in batches) == len(crowd.sequences)
    assert rows((batch.domains for batch in batches), whole.columns) == rows([whole], whole.columns)


@pytest.mark.parametrize("Z", [None, 5000])
def test_batches_give_no_evalue_that_is_not_known(crowd, Z):
    searcher = tamis.Searcher(crowd.profiles, Z=Z, E=1e9, domE=1e9)
    batches = [hits.domains for hits in searcher.search_batches(crowd.proteins, block_bytes=2000)]
    names = ["sequence", "profile", "ali_from", "pvalue", "domain_pvalue"]
    assert rows(batches, names) == rows([searcher.search(crowd.proteins).domains], names)
    for table in batches:
        assert "pvalue" in table.columns
        np.testing.assert_allclose(table["evalue"], table["pvalue"] * (Z or np.nan))
        assert np.isnan(table["c_evalue"]).all()
        assert not table["included"].any()


def test_cutoffs_decide_batches_without_sizes(crowd, contigs):
    for sequences, options in [(crowd.proteins, {}), (contigs, {"translate": 1})]:
        searcher = tamis.Searcher(crowd.profiles, cutoff="ga", **options)
        batches = (hits.domains for hits in searcher.search_batches(sequences, block_bytes=2000))
        names = ["sequence", "profile", "ali_from", "included"]
        assert rows(batches, names) == rows([searcher.search(sequences).domains], names)


def test_batches_come_before_the_stream_ends(crowd):
    def endless():
        while True:
            yield from crowd.sequences.items()

    batches = tamis.Searcher(crowd.profiles).search_batches(endless(), block_bytes=5000)
    assert len(next(batches)) > 0
    batches.close()


def test_everything_pickles(crowd, any_hits):
    def copy(thing):
        return pickle.loads(pickle.dumps(thing))

    searcher = tamis.Searcher(crowd.profiles, thresholds={"head": 40}, cutoff="ga", seed=0)
    assert copy(searcher).options == searcher.options
    for hits in (searcher.search(crowd.proteins), next(searcher.scan_batches(crowd.proteins))):
        assert list(copy(hits).domains) == list(hits.domains)
    assert list(copy(searcher).search(crowd.proteins).domains) == list(
        searcher.search(crowd.proteins).domains
    )
    resolved = any_hits.resolve_overlaps()
    np.testing.assert_equal(list(copy(resolved).domains), list(resolved.domains))
    assert copy(resolved[0]).best_domain.aligned == resolved[0].best_domain.aligned
    assert str(copy(tamis.FormatError("file", "cause", line=3))) == "file: line 3: cause"


def test_nothing_is_printed_and_no_setting_of_the_process_changes(crowd, tmp_path, capfd):
    def settings():
        subnormals_survive = 5e-324 * len("a") > 0
        handlers = [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE)]
        generators = random.getstate(), np.random.get_state()[1].tolist()
        return subnormals_survive, handlers, generators, list(logging.root.handlers), np.geterr()

    before = settings()
    with warnings.catch_warnings(action="error"):
        hits = tamis.search(crowd.profiles, crowd.proteins, alignments=True).resolve_overlaps()
        for kind in KINDS:
            hits.table(kind).write(tmp_path / "table.csv")
        hits.write(tmp_path / "report.html")
    assert settings() == before
    assert capfd.readouterr() == ("", "")


def test_errors_have_one_base():
    errors = [getattr(tamis, name) for name in dir(tamis) if name.endswith("Error")]
    assert len(errors) > 3
    assert all(issubclass(error, tamis.TamisError) for error in errors)


def test_a_searcher_says_what_it_holds(crowd):
    assert (
        repr(tamis.Searcher(crowd.profiles, threads=2)) == "<Searcher of 5 profiles, on 2 threads>"
    )
