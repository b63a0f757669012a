"""Pfam's clans and nested families, from Pfam-A.hmm.dat."""

from collections.abc import Mapping

from tamis.core.errors import FormatError
from tamis.formats.streams import Source, read_text, source_name
from tamis.results.selection import Clans


def as_clans(clans: Source | Clans | Mapping[str, str]) -> Clans:
    if isinstance(clans, Mapping):
        return Clans(clans)
    return clans if isinstance(clans, Clans) else read_clans(clans)


def read_clans(source: Source) -> Clans:
    """Each family is a Stockholm record with no rows, of which ID, AC, CL and NE are read."""
    name = source_name(source)
    clan_of: dict[str, str] = {}
    nested: dict[str, list[str]] = {}
    tags: dict[str, list[str]] = {}
    for number, line in enumerate(read_text(source).split("\n"), 1):
        words = line.replace(";", " ").split()
        if words == ["//"]:
            keys = tags.get("ID", []) + [ac.partition(".")[0] for ac in tags.get("AC", [])]
            if not keys or any(len(tags.get(tag, [])) > 1 for tag in ("ID", "AC", "CL")):
                cause = "this record needs one ID or AC line, and at most one CL line"
                raise FormatError(name, cause, line=number)
            clan_of.update(dict.fromkeys(keys, "".join(tags.get("CL", []))))
            nested.update(dict.fromkeys(keys if "NE" in tags else [], tags.get("NE", [])))
            tags = {}
        elif words[:1] == ["#=GF"] and len(words) > 2:
            tags.setdefault(words[1], []).append(words[2])
        elif words and not words[0].startswith("#"):
            raise FormatError(name, "expected a #=GF line, as in Pfam-A.hmm.dat", line=number)
    if tags or not clan_of:
        cause = "the last record does not end with //" if tags else "no families in the file"
        raise FormatError(name, cause)
    return Clans(clan_of, nested)
