"""The columns of every table of results. All formats take their names, types and digits here."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import isnan
from typing import Any, Literal, NamedTuple

from tamis.core.errors import InputError
from tamis.core.text import to_bytes, to_text


class Column(NamedTuple):
    name: str
    type: Literal["text", "integer", "real", "boolean"]
    digits: str = ""
    """How the text formats round a real, as `format` has it."""
    field: str = ""
    """What to gather from a hit's record, if not the column's name."""

    def text(self, value: Any) -> str:
        if self.type == "real":
            return "" if isnan(value) else format(value, self.digits)
        return str(value).lower() if self.type == "boolean" else str(value)


class Values(NamedTuple):
    """One column of some rows: int64, float64 (NaN if unknown), a byte per boolean, or text."""

    data: "array[Any] | bytes"
    offsets: "array[int] | None" = None
    """For text: value i is `data[offsets[i]:offsets[i + 1]]`."""

    @classmethod
    def of(cls, column: Column, items: Iterable[Any]) -> "Values":
        if column.type != "text":
            return cls(array({"integer": "q", "real": "d", "boolean": "B"}[column.type], items))
        texts = list(map(to_bytes, items))
        return cls(b"".join(texts), array("q", accumulate(map(len, texts), initial=0)))

    def to_list(self) -> list[Any]:
        data, offsets = self
        if isinstance(data, array):
            return list(map(bool, data)) if data.typecode == "B" else data.tolist()
        spans = pairwise(offsets or ())
        if data.isascii():
            text = data.decode()
            return [text[start:stop] for start, stop in spans]
        return [to_text(data[start:stop]) for start, stop in spans]

    def as_utf8(self) -> "Values":
        r"""For formats that must be UTF-8: a stray byte of another encoding becomes `\xe9`."""
        if isinstance(self.data, array) or self.data.isascii():
            return self
        texts = (to_bytes(text).decode(errors="backslashreplace") for text in self.to_list())
        return Values.of(Column("", "text"), texts)


def _texts(*names: str) -> list[Column]:
    return [Column(name, "text") for name in names]


def _integers(*names: str) -> list[Column]:
    return [Column(name, "integer") for name in names]


def _reals(digits: str, *names: str) -> list[Column]:
    return [Column(name, "real", digits) for name in names]


_SEQUENCE = [*_texts("sequence"), *_integers("sequence_length")]
_PAIR = [
    *_SEQUENCE,
    *_texts("profile", "profile_accession"),
    *_integers("profile_length"),
    *_reals(".3g", "evalue"),
    *_reals(".2f", "score", "bias"),
]
_MORE_OF_PAIR = [
    *_reals(".3g", "pvalue"),
    *_texts("sequence_accession", "profile_description"),
    *_integers("sequence_index", "profile_index"),
]
ALIGNMENT_COLUMNS = ("aligned_profile", "match_line", "aligned_sequence", "posteriors")

_SHOWN = {
    "domains": [
        *_PAIR,
        *_integers("domain", "n_domains"),
        *_reals(".3g", "c_evalue", "i_evalue"),
        *_reals(".2f", "domain_score", "domain_bias"),
        *_integers("hmm_from", "hmm_to", "ali_from", "ali_to", "env_from", "env_to"),
        *_texts("strand"),
        *_reals(".2f", "accuracy"),
        *_reals(".3f", "profile_coverage", "sequence_coverage", "identity"),
        Column("included", "boolean"),
        *_texts("description"),
    ],
    "hits": [
        *_PAIR,
        *_integers("n_domains"),
        Column("best_evalue", "real", ".3g", "i_evalue"),
        Column("best_score", "real", ".2f", "domain_score"),
        Column("best_from", "integer", field="ali_from"),
        Column("best_to", "integer", field="ali_to"),
        *_texts("strand"),
        Column("profile_coverage", "real", ".3f", "joint_profile_coverage"),
        Column("sequence_coverage", "real", ".3f", "joint_sequence_coverage"),
        Column("included", "boolean", field="hit_included"),
        *_texts("description"),
    ],
    "architectures": [
        *_SEQUENCE,
        *_integers("n_domains"),
        *_texts("architecture", "coordinates"),
        *_reals(".2f", "total_score"),
        *_texts("description"),
    ],
    "assignments": [
        *_SEQUENCE,
        *_texts("profile", "profile_accession"),
        *_reals(".3g", "evalue"),
        *_reals(".2f", "score"),
        *_texts("runner_up"),
        *_reals(".2f", "runner_up_score", "margin"),
        *_texts("description"),
    ],
}
_ON_REQUEST = {
    "domains": [
        *_MORE_OF_PAIR,
        *_reals(".3g", "domain_pvalue"),
        *_texts(*ALIGNMENT_COLUMNS, "residues"),
    ],
    "hits": _MORE_OF_PAIR,
    "architectures": [*_texts("sequence_accession"), *_integers("sequence_index")],
    "assignments": _MORE_OF_PAIR,
}
KINDS = tuple(_SHOWN)


def all_columns(kind: str) -> dict[str, Column]:
    if kind not in KINDS:
        raise InputError(f"unknown table {kind!r}: choose {', '.join(KINDS)}")
    return {column.name: column for column in _SHOWN[kind] + _ON_REQUEST[kind]}


def choose_columns(kind: str, names: Sequence[str] = ()) -> list[Column]:
    """The named columns. With no names, or with a first one like `+pvalue`, also the usual ones."""
    known = all_columns(kind)
    if not names or names[0].startswith("+"):
        names = [*(column.name for column in _SHOWN[kind]), *names]
    wanted = dict.fromkeys(name.removeprefix("+") for name in names)
    for name in wanted:
        if name not in known:
            raise InputError(f"no column {name!r} in a table of {kind}: it has {', '.join(known)}")
    return [known[name] for name in wanted]


def need_alignments(names: Iterable[str]) -> bool:
    return any(name.removeprefix("+") in (*ALIGNMENT_COLUMNS, "residues") for name in names)
