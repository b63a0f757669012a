"""HMMER3 text profiles: revisions 3/a to 3/f are read, in any mix, and written."""

import re
from array import array
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NoReturn

import tamis
from tamis.core.alphabet import Alphabet, get_alphabet
from tamis.core.errors import FormatError, InputError
from tamis.core.text import to_bytes, to_text
from tamis.core.threads import ordered_map
from tamis.formats._fasta import count_lines
from tamis.formats._hmmer3 import Fault, NodeParser
from tamis.formats._hmmer3_writer import format_rows
from tamis.formats._profile_header import Header
from tamis.formats.profile_header import cutoff_tags, naming_tags, tag_lines, yes_no
from tamis.formats.streams import Input
from tamis.plan7 import derived
from tamis.plan7.profile import MAX_NODES, TRANSITIONS, Calibration, Profile

_CHUNK_BYTES = 1 << 20
_FIRST_LINE = re.compile(rb"(?:\s|\xef\xbb\xbf|#.*\n)*+(HMMER3/([a-f])\b.*\n)?")
_COLUMN_TITLES = re.compile(rb"[ \t]*HMM[ \t].*\n\s*m->m.*\n")
# The one-character annotations that follow MAP on a match line, by revision.
_ANNOTATIONS = dict.fromkeys("abcd", ("RF", "CS")) | {
    "e": ("CONS", "RF", "CS"),
    "f": ("CONS", "RF", "MM", "CS"),
}
_ANNOTATION_FIELDS = {"CONS": "consensus", "RF": "reference", "MM": "mask", "CS": "structure"}


def read(stream: Input, threads: int | None = 1) -> Iterator[Profile]:
    for profiles in ordered_map(_Chunk.profiles, _chunks(stream), threads):
        yield from profiles


def _chunks(stream: Input) -> Iterator["_Chunk"]:
    """Cut the text after `//` lines."""
    held: list[bytes | memoryview] = []
    n_lines = n_profiles = 0
    for piece in stream.text_chunks(_CHUNK_BYTES):
        terminator = piece.rfind(b"\n//")
        if terminator >= 0 and (cut := piece.find(b"\n", terminator + 1) + 1):
            text = b"".join([*held, memoryview(piece)[:cut]])
            yield _Chunk(stream.name, text, n_lines, n_profiles)
            n_lines += count_lines(text)[0]
            n_profiles += _count_terminators(text)
            held, piece = [], piece[cut:]
        held.append(piece)
    yield _Chunk(stream.name, b"".join([*held, b"\n"]), n_lines, n_profiles)


def _count_terminators(text: bytes) -> int:
    # Searching for the rare byte alone is many times faster than bytes.count.
    count = at = 0
    while at := text.find(b"/", at) + 1:
        count += text.startswith(b"\n//", at - 2)
    return count


class _Chunk:
    """Whole profiles as text, and the numbers of lines and profiles before them."""

    def __init__(self, source: str, text: bytes, n_lines: int, n_profiles: int) -> None:
        self.source, self.text = source, text
        self.n_lines, self.number = n_lines, n_profiles
        self.header, self.parser = Header(), NodeParser()

    def profiles(self) -> list[Profile]:
        profiles = []
        at = 0
        while (first := _FIRST_LINE.match(self.text, at)) and first.start() < len(self.text):
            if not first[1] and first.end() == len(self.text):
                break
            self.number += 1
            self.header = Header()
            if not first[1]:
                self.fail(first.end(), "expected a line that starts a profile (HMMER3/a to 3/f)")
            at = self.read_nodes(self.read_header(first.end()), _ANNOTATIONS[first[2].decode()])
            profiles.append(Profile(**self.header.fields))
        return profiles

    def fail(self, position: int, cause: str, node: int | None = None) -> NoReturn:
        line = self.n_lines + self.text.count(b"\n", 0, min(position, len(self.text.rstrip()))) + 1
        name = f" ({self.header.fields['name']})" if "name" in self.header.fields else ""
        place = f"profile {self.number}{name}" + ("" if node is None else f", node {node}")
        raise FormatError(self.source, cause, line=line, place=place)

    def read_header(self, start: int) -> int:
        header = self.header
        try:
            last_tag = header.read(self.text, start)
        except ValueError:
            line, _, rest = self.text[header.position :].partition(b"\n")
            if rest.strip():
                cause = f"bad number in the line '{to_text(line[:70]).strip()}'{_comma(line)}"
                self.fail(header.position, cause)
            last_tag = None
        end = header.position
        if last_tag not in ("HMM", None):
            self.fail(end, "the header ends before its HMM line")
        if not (titles := _COLUMN_TITLES.match(self.text, end)):
            if last_tag and self.text[end:].strip().count(b"\n") > 1:
                self.fail(end, "the HMM line is not followed by the titles of the transitions")
            self.fail(len(self.text), "the file ends inside the header")
        if "name" not in header.fields or "n_nodes" not in header.fields:
            self.fail(end, "the header needs a NAME and a LENG line")
        alphabet, position = header.others.get("ALPH", ("", end))
        try:
            header.fields["alphabet"] = get_alphabet(alphabet)
        except InputError as error:
            self.fail(position, str(error) if alphabet else "the header has no ALPH line")
        if header.statistics:
            header.fields["calibration"] = self.calibration(header.statistics, end)
        return titles.end()

    def calibration(self, statistics: dict[str, list[float]], position: int) -> Calibration:
        kinds = ["MSV", "VITERBI", "FORWARD"]
        if "VLAMBDA" in statistics:  # revision a: one slope, and one location for both filters
            kinds = ["VMU", "VLAMBDA", "VMU", "VLAMBDA", "FTAU", "VLAMBDA"]
        numbers = [number for kind in kinds for number in statistics.get(kind, [])]
        if len(numbers) != 6 or min(numbers[1::2]) <= 0:
            self.fail(position, "STATS needs a location and a positive slope for all three scores")
        return Calibration(*numbers)

    def read_nodes(self, start: int, annotations: tuple[str, ...]) -> int:
        fields, parser = self.header.fields, self.parser
        alphabet: Alphabet = fields["alphabet"]
        if fault := parser.parse(self.text, start, alphabet.size, len(annotations), MAX_NODES):
            self.report(Fault(fault), parser)
        if (declared := fields.pop("n_nodes")) != parser.n_nodes or not declared:
            self.fail(parser.position - 1, f"LENG is {declared} but it has {parser.n_nodes} nodes")

        match, insert, transitions, composition = parser.probabilities()
        fields.update(match_bytes=match, insert_bytes=insert, transition_bytes=transitions)
        fields["composition"] = tuple(array("f", composition)) or None
        columns, marks = parser.annotations()
        if "MAP" in self.header.switches:
            fields["alignment_columns"] = array("i", columns)
        for index, tag in enumerate(annotations):
            if tag in self.header.switches:
                fields[_ANNOTATION_FIELDS[tag]] = marks[index :: len(annotations)].decode()
        if "consensus" not in fields:
            fields["consensus"] = derived.consensus(Profile(**fields))
        return parser.position

    def report(self, fault: Fault, parser: NodeParser) -> NoReturn:
        at, node = parser.position, parser.n_nodes
        word = to_text(b"".join(self.text[at : at + 40].split()[:1]))
        if fault == Fault.TRUNCATED or not self.text[at:].partition(b"\n")[2].strip():
            self.fail(len(self.text), f"the file ends after node {node}, with no closing //")
        cause = {
            Fault.BAD_NUMBER: f"{word!r} is not a probability{_comma(to_bytes(word))}",
            Fault.FIELD_COUNT: "the line has the wrong number of fields",
            Fault.NODE_NUMBER: f"expected node {node + 1} or // after it, found {word!r}",
            Fault.EMISSION_SUM: f"emissions sum to {parser.total:.3g}",
            Fault.TRANSITION_SUM: f"transitions sum to {parser.total:.3g}",
            Fault.TOO_MANY_NODES: f"a profile may have at most {MAX_NODES} nodes",
        }[fault]
        self.fail(at, cause, node)


def _comma(text: bytes) -> str:
    return " (a decimal comma?)" if re.search(rb"\d,\d", text) else ""


def write(profiles: Iterable[Profile], file: BinaryIO, revision: str = "f") -> None:
    for profile in profiles:
        lines = [*header_lines(profile, revision), *_node_lines(profile, revision), "//\n"]
        file.write(to_bytes("\n".join(lines)))


def header_lines(profile: Profile, revision: str) -> Iterator[str]:
    marked = [tag for tag in ("RF", "MM", "CONS", "CS") if tag in _ANNOTATIONS[revision]]
    yield f"HMMER3/{revision} [tamis {tamis.__version__}]"
    yield from tag_lines(
        [
            *naming_tags(profile),
            ("MAXL", profile.max_length if revision >= "c" else None),
            ("ALPH", profile.alphabet.name),
            *((tag, yes_no(getattr(profile, _ANNOTATION_FIELDS[tag]))) for tag in marked),
            ("MAP", yes_no(profile.alignment_columns)),
            ("DATE", profile.date),
            *(("COM", f"[{number}] {line}") for number, line in enumerate(profile.commands, 1)),
            ("NSEQ", profile.n_sequences),
            ("EFFN", None if profile.n_effective is None else f"{profile.n_effective:f}"),
            ("CKSUM", profile.checksum),
            *cutoff_tags(profile, 1 if profile.alphabet.is_nucleic else 2, 2),
        ]
    )
    if (laws := profile.calibration) and revision == "a":
        values = {"VLAMBDA": laws.msv_lambda, "VMU": laws.msv_mu, "FTAU": laws.forward_tau}
        yield from (f"STATS LOCAL {kind:>11} {value:f}" for kind, value in values.items())
    elif laws:
        for index, kind in enumerate(["MSV", "VITERBI", "FORWARD"]):
            location, slope = laws[2 * index : 2 * index + 2]
            yield f"STATS LOCAL {kind:<8} {location:8.4f} {slope:8.5f}"


def _node_lines(profile: Profile, revision: str) -> Iterator[str]:
    alphabet, size = profile.alphabet, profile.alphabet.size
    yield "HMM     " + "".join(f"     {letter}   " for letter in alphabet.symbols[:size])
    yield "            m->m     m->i     m->d     i->m     i->i     d->m     d->d"
    if profile.composition:
        yield "  COMPO " + format_rows(array("f", profile.composition).tobytes(), size)[0]
    insert = format_rows(profile.insert_bytes, size)
    transitions = format_rows(profile.transition_bytes, len(TRANSITIONS))
    yield f"        {insert[0]}\n        {transitions[0]}"
    match = format_rows(profile.match_bytes, size)
    columns = profile.alignment_columns or "-" * profile.n_nodes
    for k, (row, column, marks) in enumerate(
        zip(match, columns, _marks(profile, revision), strict=True), 1
    ):
        yield f" {k:6} {row} {column:>6} {marks}\n        {insert[k]}\n        {transitions[k]}"


def _marks(profile: Profile, revision: str) -> Iterator[str]:
    """The annotation characters of each node's match line."""
    lines = {
        tag: (getattr(profile, field) or "-" * profile.n_nodes).replace(" ", ".")
        for tag, field in _ANNOTATION_FIELDS.items()
    }
    if profile.mask and profile.consensus:
        unknown = profile.alphabet.symbols[profile.alphabet.unknown].lower()
        pairs = zip(profile.consensus, profile.mask, strict=True)
        lines["CONS"] = "".join(unknown if mark == "m" else letter for letter, mark in pairs)
    return map(" ".join, zip(*(lines[tag] for tag in _ANNOTATIONS[revision]), strict=True))
