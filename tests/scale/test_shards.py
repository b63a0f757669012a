import gzip
import io
import json
import os
import shutil

import numpy as np
import pytest
from scale.comparing import UNIT_BYTES, contents, write_shards

import tamis
from tamis.formats import shard

BOTH = pytest.mark.parametrize("by_sequence", [False, True], ids=["search", "scan"])


def unsplit(searcher, sequences, by_sequence):
    return contents((searcher.scan if by_sequence else searcher.search)(sequences))


def assert_merges(searcher, sequences, folder, by_sequence, count=3, **options):
    expected = unsplit(searcher, sequences, by_sequence)
    paths = write_shards(searcher, sequences, folder, count, by_sequence=by_sequence, **options)
    assert contents(tamis.merge(paths[::-1])) == expected
    return expected[0]


@BOTH
@pytest.mark.parametrize("count", [1, 3, 20])
def test_merged_shards_are_the_unsplit_run(searcher, world, tmp_path, by_sequence, count):
    assert len(assert_merges(searcher, world.proteins, tmp_path, by_sequence, count)) > 50


@BOTH
@pytest.mark.parametrize(
    "options",
    [
        {"E": 1e-8, "domE": 1e-8},
        {"Z": 5, "domZ": 3, "threads": 2},
        {"cutoff": "ga"},
        {"multihit": False},
        {"mode": "glocal", "E": 0.5, "alignments": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_options_travel_with_the_shards(world, tmp_path, by_sequence, options):
    searcher = tamis.Searcher(world.profiles, **{"threads": 1} | options)
    assert assert_merges(searcher, world.proteins, tmp_path, by_sequence)


@BOTH
def test_hmmer2_profiles(inputs, tmp_path, by_sequence):
    searcher = tamis.Searcher(inputs / "hmmer2.hmm", mode="hmmer2", threads=1, alignments=True)
    assert assert_merges(searcher, inputs / "clean.fa", tmp_path, by_sequence, block_bytes=100)


def random_bases(rng, length):
    return "".join(rng.choice(list("ACGT"), length))


@BOTH
@pytest.mark.parametrize("options", [{"block_length": 50_000}, {"per_sequence": True}])
def test_nucleotide_profiles(inputs, tmp_path, by_sequence, options):
    rng, profile = np.random.default_rng(1), tamis.read_profile(inputs / "dna.hmm")
    flanks = [300, 2000, 30_000, 50, 4000, 10]
    text = "".join(
        f">c{n}\n{random_bases(rng, flank)}{copy.sequence}{random_bases(rng, flank)}\n"
        for n, (flank, copy) in enumerate(zip(flanks, profile.emit(6, seed=1), strict=True))
    )
    (genome := tmp_path / "genome.fa").write_text(text)
    searcher = tamis.Searcher(profile, threads=1, alignments=True, **options)
    assert len(assert_merges(searcher, genome, tmp_path, by_sequence)) > 1


@BOTH
def test_translated_searches(world, tmp_path, by_sequence):
    codons = "GCT TGT GAT GAA TTT GGT CAT ATT AAA CTG ATG AAT CCT CAA CGT TCT ACT GTT TGG TAT"
    codon = dict(zip("ACDEFGHIKLMNPQRSTVWY", codons.split(), strict=True))
    genes = {
        name: "".join(codon.get(letter, "TAA") for letter in protein)
        for name, protein in list(world.sequences.items())[:60]
    }
    searcher = tamis.Searcher(world.profiles, threads=1, translate=11, alignments=True)
    assert len(assert_merges(searcher, genes, tmp_path, by_sequence)) > 10


@pytest.mark.parametrize(
    "name",
    ["crlf.fa", "cr_only.fa", "utf8_bom.fa", "empty_record.fa", "uniprot.dat", "clean.fa.zst"],
)
def test_files_as_people_bring_them(inputs, tmp_path, name):
    searcher = tamis.Searcher(inputs / "base.hmm", threads=1)
    assert assert_merges(searcher, inputs / name, tmp_path, False, block_bytes=50)


@pytest.mark.parametrize("unit_bytes", [None, 1, 777])
def test_plain_compressed_and_piped_copies_are_one_database(searcher, world, tmp_path, unit_bytes):
    text = world.proteins.read_bytes() * (1 if unit_bytes else 4)
    (plain := tmp_path / "db.fa").write_bytes(text)
    (packed := tmp_path / "db.gz").write_bytes(gzip.compress(text, 1))
    paths = [tmp_path / "1.shard", tmp_path / "2.shard.gz", tmp_path / "3.shard"]
    for index, source in enumerate([plain, packed, io.BytesIO(text)]):
        searcher.write_shard(source, paths[index], (index + 1, 3), block_bytes=unit_bytes)
    merged = tamis.merge([io.BytesIO(paths[0].read_bytes()), *paths[1:]])
    assert contents(merged) == unsplit(searcher, plain, False)


def test_alignments_can_be_left_out(world, searcher, tmp_path):
    paths = write_shards(searcher, world.proteins, tmp_path, 2)
    expected = tamis.search(world.profiles, world.proteins, threads=1)
    assert contents(tamis.merge(paths, alignments=False)) == contents(expected)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_fault_in_the_database_is_placed_as_without_shards(searcher, world, tmp_path, pack):
    (path := tmp_path / "db").write_bytes(pack(world.proteins.read_bytes() + b">bad\nAC!D\n"))
    with pytest.raises(tamis.FormatError, match="line 402, record bad"):
        write_shards(searcher, path, tmp_path, 2)


@pytest.fixture
def paths(searcher, world, tmp_path):
    return write_shards(searcher, world.proteins, tmp_path, 3)


def test_missing_and_repeated_shards(paths, tmp_path):
    with pytest.raises(tamis.InputError, match="1 of 3 shards is missing: 2/3"):
        tamis.merge(paths[::2])
    with pytest.raises(tamis.InputError, match="shard 2/3 is repeated"):
        tamis.merge([*paths, shutil.copy(paths[1], tmp_path / "copy")])
    with pytest.raises(tamis.InputError, match="no shards"):
        tamis.merge([])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"options": {"E": 1}}, "the option E differs"),
        ({"options": {"seed": 1}}, "the option seed differs"),
        ({"profiles": slice(1, None)}, "the profiles differ"),
        ({"by_sequence": True}, "the other a scan"),
        ({"shard": (2, 4)}, "the number of shards differs"),
        ({"block_bytes": 1000}, "the block size differs"),
        ({"text": (b"about p0\n", b"about P0\n")}, "the sequences differ"),
    ],
)
def test_mismatched_shards(world, paths, change, cause):
    change = {"shard": (2, 3), "block_bytes": UNIT_BYTES} | change
    profiles = list(tamis.read_profiles(world.profiles))[change.pop("profiles", slice(None))]
    other = tamis.Searcher(profiles, threads=1, alignments=True, **change.pop("options", {}))
    text = world.proteins.read_bytes().replace(*change.pop("text", (b"", b"")))
    other.write_shard(io.BytesIO(text), paths[1], **change)
    with pytest.raises(tamis.FormatError, match=f"2.shard: not from the same search.*{cause}"):
        tamis.merge(paths)


@pytest.mark.parametrize("unit", [0, 1], ids=["another's", "its own"])
def test_a_shard_knows_the_last_byte_of_any_unit(searcher, world, tmp_path, unit):
    text = bytearray(world.proteins.read_bytes())
    (path := tmp_path / "db").write_bytes(text)
    paths, status = write_shards(searcher, path, tmp_path, 2, block_bytes=8000), path.stat()
    end = 0
    for _ in range(unit + 1):
        end = text.index(b"\n>", end + 8000 - 1) + 1
    text[end - 2] = ord("X")
    path.write_bytes(text)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    searcher.write_shard(path, paths[1], (2, 2), block_bytes=8000)
    with pytest.raises(tamis.FormatError, match="the sequences differ"):
        tamis.merge(paths)


def test_a_file_that_is_replaced_during_the_search(searcher, world, tmp_path):
    text = world.proteins.read_bytes()
    (path := tmp_path / "db").write_bytes(text)

    def replace_file(_):
        (new := tmp_path / "new").write_bytes(text.replace(b"about p150", b"about q150"))
        new.replace(path)

    with pytest.raises(tamis.FormatError, match="changed during the search"):
        write_shards(searcher, path, tmp_path, 1, progress=replace_file)


def test_every_cut_and_every_changed_byte_is_noticed(paths):
    whole = paths[0].read_bytes()
    places = [*range(40), *range(40, len(whole), 997), *range(len(whole) - 20, len(whole))]
    for at in places:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            paths[0].write_bytes(damaged)
            with pytest.raises(tamis.FormatError, match=r"1\.shard"):
                tamis.merge(paths)


def test_other_files_and_versions(paths, world):
    with pytest.raises(tamis.FormatError, match="not a shard"):
        tamis.merge(world.proteins)
    whole = paths[0].read_bytes()
    paths[0].write_bytes(whole + whole)
    with pytest.raises(tamis.FormatError, match="follows the shard's end"):
        tamis.merge(paths)
    paths[0].write_bytes(shard.MAGIC + (99).to_bytes(4, "little") + whole[len(shard.PREAMBLE) :])
    with pytest.raises(tamis.FormatError, match="format version 99"):
        tamis.merge(paths)


def frames_of(path):
    with open(path, "rb") as file:
        reader = shard.FrameReader("", file.fileno(), 0, path.stat().st_size)
        return [(frame.kind, reader.body(frame)) for frame in reader.frames()]


def write_frames(path, frames):
    path.write_bytes(shard.PREAMBLE + b"".join(shard.frame(*frame) for frame in frames))


@pytest.mark.parametrize(
    "change", [{"engine": "spool.Spool"}, {"options": {"E": "x"}}, {"count": "1"}, {"program": ""}]
)
def test_a_wrong_header_with_a_right_checksum(searcher, world, tmp_path, change):
    [path] = write_shards(searcher, world.proteins, tmp_path, 1)
    (kind, job), *others = frames_of(path)
    write_frames(path, [(kind, json.dumps(json.loads(job) | change).encode()), *others])
    with pytest.raises(tamis.FormatError, match=r"1\.shard"):
        tamis.merge(path)


@BOTH
def test_wrong_records_with_a_right_checksum(searcher, world, tmp_path, by_sequence):
    """Each is refused, or is harmless enough to be written out."""
    profiles = list(tamis.read_profiles(world.profiles))
    sequences = [profile.emit(1, seed=3)[0].sequence for profile in profiles[1:3]]
    [path] = write_shards(searcher, sequences, tmp_path, 1, by_sequence=by_sequence)
    *first, (kind, unit), last = frames_of(path)
    causes = set()
    for at in range(0, len(unit) - 3, 4):
        for word in (b"\xff\xff\xff\xff", b"AAAA"):
            write_frames(path, [*first, (kind, unit[:at] + word + unit[at + 4 :]), last])
            try:
                contents(tamis.merge(path))
            except tamis.FormatError as error:
                causes.add(error.cause)
    assert len(causes) >= 9
