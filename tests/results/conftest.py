import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
from engine.synthetic import domain_of, random_protein, searchable_profile, write_fasta

import tamis
from tamis.core.genetic_code import get_genetic_code
from tamis.plan7.calibration import calibrate


def stretch(profile, name, first, last):
    """A profile of some of another's nodes, so that the two compete for the same residues."""
    transitions = profile.transitions[first : last + 1].copy()
    transitions[[0, -1]] = profile.transitions[[0, -1]]
    return calibrate(
        dataclasses.replace(
            profile,
            name=name,
            match_bytes=profile.match_emissions[first:last].tobytes(),
            insert_bytes=profile.insert_emissions[first : last + 1].tobytes(),
            transition_bytes=transitions.tobytes(),
            consensus=profile.consensus[first:last],
        )
    )


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """Profiles whose domains overlap in many ways, and proteins with several of them."""
    folder = tmp_path_factory.mktemp("crowd")
    rng = np.random.default_rng(8)
    long, other = searchable_profile(rng, 130, "long"), searchable_profile(rng, 50, "other")
    spans = {"head": (0, 60), "middle": (40, 90), "tail": (62, 130), "most": (10, 120)}
    profiles = [other, *(stretch(long, name, *span) for name, span in spans.items())]
    profiles = [
        dataclasses.replace(profile, accession=f"PF0000{n}.7") for n, profile in enumerate(profiles)
    ]
    sequences = {
        f"p{number}": "".join(
            domain_of(rng, [long, other][rng.integers(2)], rng.uniform(0.05, 0.65))
            + random_protein(rng, rng.integers(30))
            for _ in range(rng.integers(1, 4))
        )
        if number % 4
        else random_protein(rng, 200)
        for number in range(80)
    }
    tamis.write_profiles(profiles, folder / "profiles.hmm")
    return SimpleNamespace(
        profiles=folder / "profiles.hmm",
        proteins=write_fasta(sequences, folder / "proteins.faa"),
        sequences=sequences,
    )


@pytest.fixture(scope="session")
def hits(crowd):
    return tamis.search(crowd.profiles, crowd.proteins, threads=1, alignments=True)


@pytest.fixture(scope="session")
def contigs(crowd):
    """Each codes for one protein on the plus strand and for the next on the minus strand."""
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]
    codon_of = dict(zip(get_genetic_code(1).amino_acids, codons, strict=True))
    genes = ["".join(map(codon_of.get, text)) for text in list(crowd.sequences.values())[:16]]
    complement = str.maketrans("ACGT", "TGCA")
    return {
        f"contig{n}": f"{plus}TAAC{minus.translate(complement)[::-1]}"
        for n, (plus, minus) in enumerate(zip(genes[::2], genes[1::2], strict=True))
    }


@pytest.fixture(scope="session", params=["search", "scan", "glocal", "translated", "nucleotide"])
def any_hits(request, crowd, hits, contigs):
    options = {"threads": 1, "alignments": True}
    if request.param == "scan":
        return tamis.scan(crowd.profiles, crowd.proteins, **options)
    if request.param == "glocal":
        return tamis.search(crowd.profiles, crowd.proteins, mode="glocal", **options)
    if request.param == "translated":
        return tamis.search(crowd.profiles, contigs, translate=1, **options)
    if request.param == "nucleotide":
        text = contigs["contig1"]
        turned = text.translate(str.maketrans("ACGT", "TGCA"))[::-1]
        pieces = {"a": text[:150], "b": text[100:220], "c": turned[-260:-170]}
        library = [
            tamis.build(tamis.Alignment.from_rows([piece, piece]), name=name)
            for name, piece in pieces.items()
        ]
        return tamis.search(library, {**contigs, "turned": turned}, **options)
    return hits


@pytest.fixture(scope="session")
def awkward_texts():
    return [
        "=SUM(A1:A9)",
        "+1-2",
        "-2+3",
        "@home",
        '"an open quote',
        'a "quoted", word; and=more & 100%',
        "a\ttab and a\rreturn",
        "<b>bold</b> &lt; </script><i id=markup> <!--",
        "back\\slash",
        "β-barrel 蛋白",
    ]


@pytest.fixture(scope="session")
def awkward_hits(crowd, hits, awkward_texts):
    """Each text is the name and the description of a sequence with one domain."""
    profile = dataclasses.replace(hits.profiles[0], name="=<b>a;b</b>", description="<i>it</i>")
    records = [tamis.Record(text, profile.consensus.upper(), text) for text in awkward_texts]
    return tamis.scan(profile, records, alignments=True)
