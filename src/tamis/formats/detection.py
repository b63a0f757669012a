"""The names of the sequence and alignment formats, and telling them apart by how a file starts."""

import re

from tamis.core.errors import FormatError, InputError
from tamis.formats.streams import UTF8_BOM, Input, format_suffix, with_line_feeds

ALIGNMENT_FORMATS = (
    *("stockholm", "pfam", "afa", "a2m", "a3m", "clustal", "clustallike", "msf"),
    *("phylip", "phylips", "selex", "psiblast"),
)
SEQUENCE_FORMATS = ("fasta", "fastq", "genbank", "ddbj", "embl", "uniprot", *ALIGNMENT_FORMATS)

# Other names in use, as suffixes or in other programs.
_OTHER_NAMES = {
    "stockholm": "sto sth stk",
    "afa": "afasta fasta fa fas faa fna mfa",
    "clustal": "aln clw",
    "phylip": "phy ph phyi",
    "phylips": "phys",
    "selex": "slx",
    "psiblast": "pb psi",
    "genbank": "gb gbk gbff",
    "uniprot": "swiss swissprot",
}
_SYNONYMS = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}

_COMMENTS = rb"(?:#.*\n\s*)*"
_STARTS = {
    "stockholm": _COMMENTS + rb"#(?:\s*STOCKHOLM\b|=G[FSCR]\s)",
    "a3m": rb"(?:#.*\n\s*)+>",
    "fastq": rb"@",
    "genbank": rb"(?:\S+\.SEQ +Genetic Sequence Data Bank|LOCUS {2})",
    "uniprot": rb"ID {3}.* AA\.",
    "embl": rb"ID {3}.*;",
    "clustal": rb"(?i:CLUSTALW?\b|.*(?:in clustal|multiple sequence alignment).*\n\s*\n[^>])",
    "phylip": rb"\d+[ \t]+\d+[ \tA-Za-z]*\n",
    "msf": rb"!![AN]A_MULTIPLE_ALIGNMENT|(?:[^>\n].*\n|\n)*?.*\bMSF: *\d+.*\.\.",
    "selex": rb"(?:[^>\n].*\n|\n)*?#=(?:RF|CS|SS|SA|MM|SQ|AU)\s",
}
_NAMED_ROWS = _COMMENTS + rb"(?:[^\s>]+[ \t]+[-.~_*A-Za-z]+[ \t]*(?:\n\s*|\Z)){2,}+(?:\S*\s*\Z|#)"


def format_named(name: str, known: tuple[str, ...]) -> str:
    """One of the `known` formats, from its name in any case or a usual suffix."""
    for candidate in (name.lower(), _SYNONYMS.get(name.lower())):
        if candidate in known:
            return candidate
    raise InputError(f"unknown format {name!r}: choose from {', '.join(known)}")


def format_of_suffix(suffix: str) -> str | None:
    name = _SYNONYMS.get(suffix, suffix)
    return name if name in ALIGNMENT_FORMATS else None


def detect(stream: Input) -> str | None:
    """The format of a file of sequences; `fasta` stands for all that start as FASTA does."""
    head = with_line_feeds(stream.head.removeprefix(UTF8_BOM)).lstrip()
    if head.startswith((b">", b";")):
        return "fasta"
    if head.startswith((b"HMMER2", b"HMMER3")) or head[1:4] == b"\xed\xed\xe8":
        cause = "a profile, not sequences; are the arguments swapped?"
        raise FormatError(stream.name, cause, line=1)
    if head.startswith(b"<"):
        raise FormatError(stream.name, "not a sequence file (HTML or XML)", line=1)
    for name, start in _STARTS.items():
        if re.match(start, head):
            return name
    # SELEX and PSI-BLAST have no header. Only they take ragged lines or case to mean something.
    if (hint := format_of_suffix(format_suffix(stream.name))) in ("selex", "psiblast"):
        return hint
    return "rows" if re.match(_NAMED_ROWS, head) else None
