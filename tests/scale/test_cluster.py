"""On a scheduler and workers of the tests' own, on 127.0.0.1."""

import gzip
import os
import signal
import socket
from dataclasses import replace

import pytest
from scale.comparing import UNIT_BYTES, contents, write_shards

import tamis
from tamis.scale import cluster, units

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as local,
        distributed.Client(local, set_as_default=False) as connection,
    ):
        yield connection


@pytest.mark.parametrize("method", ["search", "scan"])
def test_a_cluster_gives_the_same_hits(searcher, world, client, tmp_path, method):
    run = getattr(searcher, method)
    (packed := tmp_path / "db.gz").write_bytes(gzip.compress(world.proteins.read_bytes()))
    for source in (world.proteins, packed, world.sequences):
        assert contents(run(source, client=client, block_bytes=UNIT_BYTES)) == contents(run(source))


def test_the_command_takes_an_address(cli, world, client):
    files = world.profiles, world.proteins
    process = cli("search", "--scheduler", client.scheduler.address, *files)
    assert (process.stdout, process.stderr) == (cli("search", *files).stdout, "")


def test_with_shards_and_resuming(searcher, world, client, tmp_path):
    for _ in range(2):
        paths = write_shards(searcher, world.proteins, tmp_path, 2, client=client, resume=tmp_path)
        assert contents(tamis.merge(paths)) == contents(searcher.search(world.proteins))


@pytest.mark.parametrize("there", [None, b">other\nACDEF\n" * 5000], ids=["absent", "different"])
def test_workers_that_do_not_share_the_file(searcher, world, client, tmp_path, monkeypatch, there):
    elsewhere = tmp_path / "on_the_workers"
    if there:
        elsewhere.write_bytes(there)
    submit, n_ranges = client.submit, []

    def submit_elsewhere(call, *arguments, **options):
        if isinstance(call, cluster._UnitSearch) and isinstance(call.unit.content, units.FileRange):
            n_ranges.append(1)
            moved = call.unit.content._replace(path=str(elsewhere))
            call.unit = replace(call.unit, content=moved)
        return submit(call, *arguments, **options)

    monkeypatch.setattr(client, "submit", submit_elsewhere)
    hits = searcher.search(world.proteins, client=client, block_bytes=UNIT_BYTES)
    assert n_ranges
    assert contents(hits) == contents(searcher.search(world.proteins))


def test_a_workers_error_comes_back_as_it_is(searcher, world, client, tmp_path):
    (path := tmp_path / "db").write_bytes(world.proteins.read_bytes() + b">bad\nAC!D\n")
    with pytest.raises(tamis.FormatError, match="line 402, record bad"):
        searcher.search(path, client=client, block_bytes=UNIT_BYTES)


def test_a_worker_is_killed_midway(searcher, world, client):
    victims, n_done = [min(client.run(os.getpid).values())], []

    def kill_one(n_sequences):
        n_done.append(n_sequences)
        if len(n_done) == 5:
            os.kill(victims.pop(), signal.SIGKILL)

    hits = searcher.search(world.proteins, client=client, block_bytes=800, progress=kill_one)
    assert not victims
    assert contents(hits) == contents(searcher.search(world.proteins))


def test_no_scheduler_at_the_address(searcher, world, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(tamis.ClusterError, match="cannot reach a Dask scheduler"):
            searcher.search(world.proteins, client=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
