import io

import pytest
from scale.comparing import UNIT_BYTES, contents, write_shards

import tamis
from tamis.scale import workers


@pytest.fixture
def searched(monkeypatch):
    """The numbers of the units that are searched."""
    numbers, search_unit = [], workers.search_unit

    def spy(search, unit, *rest):
        numbers.append(unit.number)
        return search_unit(search, unit, *rest)

    monkeypatch.setattr(workers, "search_unit", spy)
    return numbers


@pytest.fixture
def resume(tmp_path):
    return {"resume": tmp_path / "progress", "block_bytes": UNIT_BYTES}


@pytest.mark.parametrize("method", ["search", "scan"])
def test_a_run_goes_on_from_wherever_it_was_cut(searcher, world, resume, searched, method):
    run = getattr(searcher, method)
    expected = contents(run(world.proteins))
    assert contents(run(world.proteins, **resume)) == expected
    journal, n_units = resume["resume"] / "1.journal", len(searched)
    whole, n_repeated = journal.read_bytes(), []
    for size in [0, 5, 100, len(whole) // 3, 2 * len(whole) // 3, len(whole) - 1, len(whole)]:
        journal.write_bytes(whole[:size])
        searched.clear()
        assert contents(run(world.proteins, **resume)) == expected
        assert journal.read_bytes() == whole
        n_repeated.append(len(searched))
    assert n_units == n_repeated[2] > n_repeated[3] > n_repeated[4] > n_repeated[5] == 0


def test_damage_is_searched_again(searcher, world, resume):
    expected = contents(searcher.search(world.proteins, **resume))
    journal = resume["resume"] / "1.journal"
    damaged = bytearray(journal.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    journal.write_bytes(damaged)
    with pytest.warns(tamis.TamisWarning, match="checksum is wrong; searching again"):
        assert contents(searcher.search(world.proteins, **resume)) == expected


def test_threads_may_change_but_not_options_or_profiles(searcher, world, resume):
    expected = contents(searcher.search(world.proteins, **resume))
    before = (resume["resume"] / "1.journal").read_bytes()
    profiles = list(tamis.read_profiles(world.profiles))
    for run, cause in [
        (tamis.Searcher(profiles, alignments=True, E=1).search, "option E differs"),
        (tamis.Searcher(profiles[::-1], alignments=True).search, "profiles differ"),
        (searcher.scan, "a scan"),
    ]:
        with pytest.raises(tamis.InputError, match=cause):
            run(world.proteins, **resume)
    threaded = tamis.Searcher(profiles, threads=2, alignments=True)
    assert contents(threaded.search(world.proteins, **resume)) == expected
    assert (resume["resume"] / "1.journal").read_bytes() == before


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"about p150", b"about q150"),
        lambda text: text + b">more\nACDEF\n" * 1000,
        lambda text: text[: text.index(b"\n>", UNIT_BYTES - 1) + 1],
    ],
    ids=["edited", "longer", "shorter"],
)
def test_changed_sequences_are_refused(searcher, world, resume, tmp_path, piped, change):
    def run(text):
        (path := tmp_path / "db").write_bytes(text)
        return searcher.search(io.BytesIO(text) if piped else path, **resume)

    text = world.proteins.read_bytes()
    expected = contents(run(text))
    with pytest.raises(tamis.InputError, match="the sequences differ"):
        run(change(text))
    assert contents(run(text)) == expected


def test_shards_share_a_folder(searcher, world, resume, tmp_path, searched):
    first = [p.read_bytes() for p in write_shards(searcher, world.proteins, tmp_path, 3, **resume)]
    searched.clear()
    again = [p.read_bytes() for p in write_shards(searcher, world.proteins, tmp_path, 3, **resume)]
    assert (again, searched) == (first, [])


def test_two_runs_cannot_share_a_journal(searcher, world, resume):
    next(batches := searcher.scan_batches(world.proteins, **resume))
    with pytest.raises(tamis.InputError, match="another run"):
        searcher.scan(world.proteins, **resume)
    batches.close()


def test_a_foreign_file_is_left_alone(searcher, world, resume):
    resume["resume"].mkdir()
    (path := resume["resume"] / "1.journal").write_text("dear diary")
    with pytest.raises(tamis.FormatError, match="not a shard or journal"):
        searcher.search(world.proteins, **resume)
    assert path.read_text() == "dear diary"


def test_a_journal_is_not_taken_for_a_shard(searcher, world, resume):
    searcher.search(world.proteins, **resume)
    with pytest.raises(tamis.FormatError, match="not a shard"):
        tamis.merge(resume["resume"] / "1.journal")
