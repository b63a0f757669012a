"""The header lines that HMMER2's and HMMER3's text profiles have in common."""

import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tamis.plan7.profile import CUTOFF_KINDS, Profile


def finite(text: str) -> float:
    if not math.isfinite(value := array("f", [float(text)])[0]):
        raise ValueError(text)
    return value


def _count(text: str) -> int:
    if abs(value := int(text)) >= 1 << 31:
        raise ValueError(text)
    return value


_SIMPLE_TAGS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "NAME": ("name", lambda text: text.split()[0]),
    "ACC": ("accession", lambda text: text.split()[0]),
    "DESC": ("description", str),
    "DATE": ("date", str),
    "LENG": ("n_nodes", int),
    "MAXL": ("max_length", _count),
    "NSEQ": ("n_sequences", _count),
    "EFFN": ("n_effective", finite),
    "CKSUM": ("checksum", lambda text: int(text) % (1 << 32)),
}
REQUIRED_TAGS = {"NAME": "name", "LENG": "n_nodes", "ALPH": "alphabet"}


def read_tag(fields: dict[str, Any], tag: str, value: str) -> None:
    """Store a line among a `Profile`'s fields; raises ValueError. Unknown tags are ignored."""
    if tag in _SIMPLE_TAGS:
        field, convert = _SIMPLE_TAGS[tag]
        fields[field] = convert(value)
    elif tag in ("GA", "TC", "NC"):
        cutoffs = list(map(finite, value.replace(";", " ").split()[:2] or [value]))
        fields["cutoffs"][tag.lower()] = (cutoffs[0], cutoffs[-1])
    elif tag == "COM":
        fields["commands"] += (re.sub(r"^\[\d+\]\s*", "", value),)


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
