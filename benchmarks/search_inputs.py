"""The workloads of the search benchmarks, as a profile file and a protein file each."""

import io
import tarfile
from itertools import islice

import generated

import tamis
from tamis.formats import fasta

# Profiles and proteins in TAMIS_DATA, and the numbers to generate in their place.
_PAIRS = {
    "many_profiles": ("pfam35_1000", "ecoli_k12", 1000, 4300),
    "swissprot": ("pfam35_100", "swissprot_40k", 100, 40_000),
    "dolphin": ("pfam35_100", "dolphin", 100, 25_000),
    "long_profiles": ("very_long", "uniprot_20k", 7, 20_000),
    "long_proteins": ("tigrfam", "swissprot_longest", 72, 2000),
}
MAIN = ["many_profiles", "swissprot", "dolphin"]
OTHERS = ["hit_rich", "long_profiles", "long_proteins", "fragments", "low_complexity"]


def workload(name, size, data, folder):
    if size == "large" and data and name in _PAIRS:
        profiles, proteins, *_ = _PAIRS[name]
        return data / f"profiles/{profiles}.hmm.gz", data / f"proteins/{proteins}.faa.gz"
    files = folder / f"{name}-{size}.hmm", folder / f"{name}-{size}.faa"
    if not files[0].exists():
        profiles, proteins = _contents(name, 1 if size == "large" else 0.05, data)
        tamis.write_profiles(profiles, files[0])
        with open(files[1], "wb") as file:
            fasta.write(proteins, file)
    return files


def _contents(name, scale, data):
    if name == "hit_rich":
        return _one_family(round(1000 * scale), data)
    if name == "one_profile":
        profiles, proteins = _pair("swissprot", 1, 40_000 * scale**2, data)
        copies = range(round(20 * scale))
        return profiles, (r._replace(name=f"{r.name}.{n}") for n in copies for r in proteins)
    if name in _PAIRS:
        return _pair(name, _PAIRS[name][2] * scale, _PAIRS[name][3] * scale, data)

    profiles, proteins = _pair("swissprot", 100 * scale, 10_000 * scale, data)
    if name == "fragments":  # as translated short reads are
        return profiles, (
            tamis.Record(f"{record.name}.{at}", record.sequence[at : at + 40])
            for record in proteins
            for at in range(0, len(record.sequence), 40)
        )
    return profiles, (
        r._replace(sequence=r.sequence[:150] + r.sequence[-5:] * 30) for r in proteins
    )


def _pair(name, n_profiles, n_proteins, data):
    n_profiles, n_proteins = max(round(n_profiles), 1), round(n_proteins)
    if not data:
        profiles = generated.profiles(n_profiles, 2500 if name == "long_profiles" else None)
        return profiles, list(generated.proteins(n_proteins, profiles, min(n_profiles / 1500, 0.5)))
    files = workload(name, "large", data, None)
    return (
        list(islice(tamis.read_profiles(files[0]), n_profiles)),
        list(islice(tamis.read_sequences(files[1]), n_proteins)),
    )


def _one_family(count, data):
    if not data:
        profiles = generated.profiles(1, 340)
        return profiles, generated.proteins(count, profiles, 1)
    with tarfile.open(data / "alignments/balifam1000.tar.xz") as archive:
        [member] = [m for m in archive if "/in/" in f"/{m.name}" and "PF00224" in m.name]
        members = list(tamis.read_sequences(io.BytesIO(archive.extractfile(member).read())))
    alignment = tamis.msa(members[::10])
    alignment.file_markup = [("ID", "PF00224")]
    return [tamis.build(alignment)], islice(members, count)
