"""HMMER's file of background frequencies: the alphabet, then a base and a number a line."""

from math import isclose

from tamis.core.alphabet import DNA
from tamis.core.errors import FormatError
from tamis.core.text import to_text
from tamis.formats.streams import Source, open_input


def read_background(source: Source) -> tuple[float, ...]:
    """The frequencies of A, C, G and T."""
    with open_input(source) as stream:
        stream.require_text()
        name, text = stream.name, to_text(b"".join(stream.text_chunks(1 << 16)))
    lines = enumerate(text.split("\n"), 1)
    rows = [(n, words) for n, line in lines if (words := line.partition("#")[0].split())]
    if not rows or " ".join(rows[0][1]).upper() not in ("DNA", "RNA"):
        raise FormatError(name, "expected DNA or RNA", line=rows[0][0] if rows else None)

    frequencies: dict[int, float] = {}
    for number, words in rows[1:]:
        try:
            letter, value = words
            code, frequency = DNA.sequence_table[ord(letter)], float(value)
        except (ValueError, TypeError, IndexError):
            raise FormatError(name, "expected a base and its frequency", line=number) from None
        if code >= DNA.size or code in frequencies or not frequency > 0:
            cause = "each of the four bases needs one frequency, above 0"
            raise FormatError(name, cause, line=number)
        frequencies[code] = frequency
    if len(frequencies) < DNA.size or not isclose(sum(frequencies.values()), 1, abs_tol=1e-3):
        raise FormatError(name, "the four bases need frequencies that sum to 1")
    return tuple(frequencies[code] for code in range(DNA.size))
