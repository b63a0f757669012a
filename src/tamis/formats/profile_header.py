"""Writing the header lines that HMMER2's and HMMER3's text profiles have in common."""

from collections.abc import Iterable, Iterator

from tamis.plan7.profile import CUTOFF_KINDS, Profile


def naming_tags(profile: Profile) -> list[tuple[str, object]]:
    return [
        ("NAME", "_".join(profile.name.split())),
        ("ACC", "_".join((profile.accession or "").split()) or None),
        ("DESC", profile.description or None),
        ("LENG", profile.n_nodes),
    ]


def cutoff_tags(profile: Profile, n_values: int, n_decimals: int) -> list[tuple[str, object]]:
    return [
        (kind.upper(), " ".join(f"{x:.{n_decimals}f}" for x in profile.cutoffs[kind][:n_values]))
        for kind in CUTOFF_KINDS
        if kind in profile.cutoffs
    ]


def yes_no(value: object) -> str:
    return "no" if value is None else "yes"


def tag_lines(tags: Iterable[tuple[str, object]]) -> Iterator[str]:
    for tag, value in tags:
        if value is not None:
            yield f"{tag:<5} {' '.join(str(value).splitlines())}"
