import os
import pickle
import tempfile

import pytest
from scale.comparing import UNIT_BYTES, contents, write_shards

import tamis
from tamis.engine import spool


@pytest.fixture
def little_memory(monkeypatch, tmp_path):
    def limit():
        for name in ("RUN_BYTES", "_MERGE_BYTES", "_RESIDENT_BYTES"):
            monkeypatch.setattr(spool, name, 2500)
        monkeypatch.setattr("tamis.engine.hits._MOST_LISTED", 30)
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    return limit


@pytest.mark.parametrize("method", ["search", "scan"])
@pytest.mark.parametrize("options", [{}, {"E": 1e-9, "domE": 1e-9}, {"incT": 30, "domZ": 7}])
def test_spilled_hits_are_the_same(world, little_memory, tmp_path, method, options):
    run = getattr(tamis.Searcher(world.profiles, threads=1, alignments=True, **options), method)
    expected = contents(run(world.proteins))
    little_memory()
    hits = run(world.proteins, block_bytes=UNIT_BYTES)
    assert isinstance(hits.records, spool.MappedRecords)
    assert contents(hits) == expected
    assert contents(pickle.loads(pickle.dumps(hits))) == expected
    assert not os.listdir(tmp_path)


def test_merging_spills_too(searcher, world, little_memory, tmp_path):
    expected = contents(searcher.search(world.proteins))
    little_memory()
    hits = tamis.merge(write_shards(searcher, world.proteins, tmp_path, 2))
    assert isinstance(hits.records, spool.MappedRecords)
    assert contents(hits) == expected


def test_spilled_candidates_that_all_fall_short(world, little_memory):
    profile = list(tamis.read_profiles(world.profiles))[-1]
    protein = profile.emit(1, seed=1)[0].sequence
    [hit] = tamis.search(profile, [protein])
    little_memory()
    searcher = tamis.Searcher(profile, threads=1, E=hit.evalue * 50)
    assert len(searcher.search([protein] * 40, block_bytes=100)) == 40
    assert len(searcher.search([protein] * 60, block_bytes=100)) == 0
