"""HMMER2 text profiles."""

import re
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NoReturn

import numpy as np

import tamis
from tamis.core.alphabet import AMINO, DNA
from tamis.core.errors import FormatError
from tamis.core.text import to_bytes, to_text
from tamis.formats._profile_header import Header
from tamis.formats.profile_header import cutoff_tags, naming_tags, tag_lines, yes_no
from tamis.formats.streams import UTF8_BOM, Input
from tamis.plan7.hmmer2 import Hmmer2Model, Scores
from tamis.plan7.profile import MAX_NODES, Profile

_ALPHABETS = {"amino": AMINO, "nucleic": DNA, "dna": DNA, "rna": DNA}
_SCORE_TAGS = {"XT": "special", "NULT": "null_transitions", "NULE": "null_emissions"}
_SCORE = rb"(?:\*|-?\d{1,6})"
_SCORES = re.compile(rb"%s(?: %s)*+" % (_SCORE, _SCORE))
# No probability or emission odds of a real model come near 2¹⁰⁰.
_GREATEST_SCORE = 100_000


def read(stream: Input) -> Iterator[Profile]:
    """Profiles converted as HMMER3 converts them, each with its `hmmer2` model. Not calibrated."""
    return _Reader(stream).profiles()


class _Reader:
    def __init__(self, stream: Input) -> None:
        self.source = stream.name
        numbered = enumerate((line.removeprefix(UTF8_BOM).strip() for line in stream.lines()), 1)
        self.lines = ((number, line) for number, line in numbered if line)
        self.line_number = self.number = 0
        self.fields: dict[str, Any] = {}

    def fail(self, cause: str, line: int | None = None) -> NoReturn:
        name = f" ({self.fields['name']})" if "name" in self.fields else ""
        place = f"profile {self.number}{name}"
        raise FormatError(self.source, cause, line=line or self.line_number, place=place)

    def next_line(self) -> bytes:
        self.line_number, line = next(self.lines, (self.line_number, b""))
        return line or self.fail("the file ends before the profile's closing //")

    def profiles(self) -> Iterator[Profile]:
        for number, line in self.lines:
            if line.startswith(b"#"):
                continue
            self.number += 1
            self.fields = {}
            if not line.startswith(b"HMMER2"):
                self.fail("expected a line that starts a HMMER2 profile", number)
            flags, parts = self.read_header()
            parts.update(self.read_nodes(flags))
            model = Hmmer2Model(**parts)
            totals = model.emissions(model.match).sum(axis=1)
            for node in np.flatnonzero((totals < 0.5) | (totals > 2)):
                self.fail(f"the emissions of node {node + 1} sum to {totals[node]:.3g}")
            yield model.to_profile(**self.fields)

    def read_header(self) -> tuple[set[str], dict[str, Any]]:
        """Returns the tags that say yes, and the header's part of the model."""
        header = Header()
        self.fields = header.fields
        parts: dict[str, Any] = {}
        while True:
            line = self.next_line()
            try:
                if last_tag := header.read(line + b"\n", 0):
                    break
                while header.others:
                    tag, (value, _) = header.others.popitem()
                    self.read_own_tag(tag, value, parts)
            except FormatError:
                raise
            except (ValueError, KeyError):
                self.fail(f"bad value in the line '{to_text(line[:70])}'")
        if last_tag != "HMM":
            self.fail("the header ends before its HMM line")
        if not {"name", "n_nodes", "alphabet"} <= self.fields.keys():
            self.fail("the header needs a NAME, a LENG and an ALPH line")
        sizes = (8, 2, self.fields["alphabet"].size)
        for (tag, field), size in zip(_SCORE_TAGS.items(), sizes, strict=True):
            if len(parts.get(field, ())) != size:
                self.fail(f"the header needs a {tag} line of {size} numbers")
        return header.switches, parts | {"checksum": self.fields.pop("checksum", None)}

    def read_own_tag(self, tag: str, value: str, parts: dict[str, Any]) -> None:
        if tag == "ALPH":
            self.fields["alphabet"] = _ALPHABETS[value.lower()]
        elif tag in _SCORE_TAGS:
            parts[_SCORE_TAGS[tag]] = self.scores(to_bytes(value).split())
        elif tag == "EVD":
            location, slope = parts["gumbel"] = tuple(map(float, value.split()))
            if not (np.isfinite(location) and 0 < slope < np.inf):
                raise ValueError(value)

    def read_nodes(self, flags: set[str]) -> dict[str, Scores]:
        size, declared = self.fields["alphabet"].size, self.fields.pop("n_nodes")
        self.next_line()  # the titles of the transitions
        begin = self.scores(self.counted(self.next_line().split(), 3))
        nodes: list[Scores] = []
        columns, reference, structure = array("i"), bytearray(), bytearray()
        while (line := self.next_line()) != b"//":
            number, *words = line.split()
            if number != b"%d" % (len(nodes) + 1):
                self.fail(f"expected node {len(nodes) + 1} or //, found {to_text(number)!r}")
            if "MAP" in flags:
                if not re.fullmatch(rb"\d{1,9}", column := self.counted(words, size + 1).pop()):
                    self.fail(f"{to_text(column)!r} is not a column number")
                columns.append(int(column))
            match = self.scores(self.counted(words, size))
            nodes += [np.hstack([match, self.marked(size, reference), self.marked(9, structure)])]
        if len(nodes) != declared or not 1 <= declared <= MAX_NODES:
            self.fail(f"LENG is {declared} and it has {len(nodes)} nodes; 1 to {MAX_NODES} may be")
        self.fields["alignment_columns"] = columns or None
        self.fields["reference"] = reference.decode() if "RF" in flags else None
        self.fields["structure"] = structure.decode() if "CS" in flags else None
        table = np.array(nodes)
        return {
            "begin": begin,
            "match": table[:, :size],
            "insert": table[:, size:-9],
            "transitions": table[:, -9:-2],
            "entries": table[:, -2],
            "exits": table[:, -1],
        }

    def marked(self, n_scores: int, marks: bytearray) -> Scores:
        """A line of scores after one character of annotation, which may be a blank."""
        words = self.next_line().split()
        is_marked = len(words) > n_scores and len(words[0]) == 1 and words[0].isascii()
        marks += words.pop(0) if is_marked else b"."
        return self.scores(self.counted(words, n_scores))

    def counted(self, words: list[bytes], expected: int) -> list[bytes]:
        if len(words) != expected:
            self.fail(f"{len(words)} numbers on the line, where {expected} belong")
        return words

    def scores(self, words: list[bytes]) -> Scores:
        if not _SCORES.fullmatch(text := b" ".join(words)):
            word = next((word for word in words if not _SCORES.fullmatch(word)), b"")
            self.fail(f"{to_text(word)!r} is not a score")
        values = list(map(float, text.replace(b"*", b"-inf").split()))
        if max(values) > _GREATEST_SCORE:
            self.fail(f"{max(values):.0f} is too large for a score")
        return np.array(values)


def write(profiles: Iterable[Profile], file: BinaryIO) -> None:
    for profile in profiles:
        model = profile.hmmer2 or Hmmer2Model.from_profile(profile)
        lines = [*header_lines(profile, model), *_node_lines(profile, model), "//\n"]
        file.write(to_bytes("\n".join(lines)))


def header_lines(profile: Profile, model: Hmmer2Model) -> Iterator[str]:
    yield f"HMMER2.0  [tamis {tamis.__version__}]"
    yield from tag_lines(
        [
            *naming_tags(profile),
            ("ALPH", "Nucleic" if profile.alphabet.is_nucleic else "Amino"),
            ("RF", yes_no(profile.reference)),
            ("CS", yes_no(profile.structure)),
            ("MAP", yes_no(profile.alignment_columns)),
            *(("COM", line) for line in profile.commands),
            ("NSEQ", profile.n_sequences),
            ("DATE", profile.date),
            ("CKSUM", model.checksum),
            # HMMER2 writes one decimal, but its users' files also come with two.
            *cutoff_tags(profile, 2, 2 if profile.hmmer2 else 1),
            *((tag, _fields(getattr(model, field))) for tag, field in _SCORE_TAGS.items()),
            ("EVD", model.gumbel and "{:10f} {:10f}".format(*model.gumbel)),
        ]
    )


def _node_lines(profile: Profile, model: Hmmer2Model) -> Iterator[str]:
    alphabet, dashes = profile.alphabet, "-" * profile.n_nodes
    yield "HMM      " + "".join(f"  {letter}    " for letter in alphabet.symbols[: alphabet.size])
    yield "         m->m   m->i   m->d   i->m   i->i   d->m   d->d   b->m   m->e"
    yield "      " + _fields(model.begin)
    transitions = np.column_stack([model.transitions, model.entries, model.exits])
    for k in range(profile.n_nodes):
        column = f" {profile.alignment_columns[k]:5}" if profile.alignment_columns else ""
        yield f" {k + 1:5} {_fields(model.match[k])}{column}"
        yield f" {(profile.reference or dashes)[k]:>5} {_fields(model.insert[k])}"
        yield f" {(profile.structure or dashes)[k]:>5} {_fields(transitions[k])}"


def _fields(scores: Scores) -> str:
    return (" %6.0f" * len(scores) % tuple(scores.tolist())).replace("-inf", "   *")
