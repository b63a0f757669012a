"""The residue alphabets. Codes and their order are HMMER's, since checksums depend on them."""

from collections.abc import Mapping

from tamis.core.errors import InputError

SKIPPED = 254
ILLEGAL = 255
# What surrounds residues in sequence text: blanks, position numbers and gaps.
_LAYOUT = b" \t\n\v\f\r0123456789-._"


class Alphabet:
    """Letters and their codes: canonical residues, the gap, degenerate residues, `*` and `~`."""

    def __init__(
        self,
        name: str,
        symbols: str,
        background: tuple[float, ...],
        degenerate: Mapping[str, str],
        synonyms: Mapping[str, str],
    ) -> None:
        self.name = name
        self.symbols = symbols
        self.background = background
        self.size = len(background)
        """The number of canonical residues, which is also the code of the gap."""
        self.gap = self.size
        self.unknown = len(symbols) - 3
        self.stop = len(symbols) - 2
        self.missing = len(symbols) - 1
        self.members = tuple(
            tuple(sorted(map(symbols.index, degenerate.get(symbol, symbol))))
            if symbol not in "-*~"
            else ()
            for symbol in symbols
        )
        """For each code, the canonical codes that it stands for."""

        table = bytearray([ILLEGAL] * 256)
        for letter, meaning in ({s: s for s in symbols} | dict(synonyms, **_GAPS)).items():
            table[ord(letter)] = table[ord(letter.lower())] = symbols.index(meaning)
        self.aligned_table = bytes(table)
        """Byte to code for `bytes.translate`, gaps kept; other bytes give `ILLEGAL`."""
        self.sequence_table = _skipping_layout(table)
        """The same for unaligned text: gaps, blanks and digits give `SKIPPED`."""
        self.letter_table = symbols.encode().ljust(256, b"?")

    @property
    def is_nucleic(self) -> bool:
        return self.size == 4

    def decode(self, codes: bytes) -> str:
        return codes.translate(self.letter_table).decode()

    def __repr__(self) -> str:
        return f"<Alphabet {self.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return get_alphabet, (self.name,)


def _skipping_layout(table: bytearray) -> bytes:
    return bytes(SKIPPED if byte in _LAYOUT else code for byte, code in enumerate(table))


def _nucleic(name: str, letters: str, other: str) -> Alphabet:
    sets = "AG CT AC GT CG AT ACT CGT ACG AGT ACGT".replace("T", letters[3]).split()
    return Alphabet(
        name,
        letters + "-RYMKSWHBVDN*~",
        (0.25,) * 4,
        dict(zip("RYMKSWHBVDN", sets, strict=True)),
        {other: letters[3], "X": "N", "I": "A"},
    )


_GAPS = {".": "-", "_": "-"}
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# Swiss-Prot frequencies, from Sean Eddy's HMMER.
_AMINO_BACKGROUND = (
    *(0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062, 0.0695071, 0.0229198),
    *(0.0590092, 0.0594422, 0.0963728, 0.0237718, 0.0414386, 0.0482904, 0.0395639),
    *(0.0540978, 0.0683364, 0.0540687, 0.0673417, 0.0114135, 0.0304133),
)

AMINO = Alphabet(
    "amino",
    _AMINO_ACIDS + "-BJZOUX*~",
    _AMINO_BACKGROUND,
    {"B": "DN", "J": "IL", "Z": "EQ", "O": "K", "U": "C", "X": _AMINO_ACIDS},
    {},
)
DNA = _nucleic("DNA", "ACGT", "U")
RNA = _nucleic("RNA", "ACGU", "T")

LETTERS_TABLE = _skipping_layout(
    bytearray(b if bytes([b]).isalpha() or b in b"*~" else ILLEGAL for b in range(256))
)
"""A `sequence_table` that keeps letters as they are, case included."""


def get_alphabet(alphabet: "str | Alphabet") -> Alphabet:
    """The alphabet named `amino` (or `protein`), `dna` or `rna`, in any case."""
    if isinstance(alphabet, Alphabet):
        return alphabet
    known = {"amino": AMINO, "protein": AMINO, "dna": DNA, "rna": RNA}
    if alphabet.lower() not in known:
        raise InputError(f"unknown alphabet {alphabet!r}: choose amino, dna or rna")
    return known[alphabet.lower()]


def guess_alphabet(text: bytes) -> Alphabet:
    """The alphabet of sequence or alignment text: nucleic if nine letters in ten are ACGTUN."""
    letters = text.translate(None, _LAYOUT + b"*~").upper()
    others = letters.translate(None, b"ACGTUN")
    if len(others) * 10 > len(letters) or others.translate(None, b"RYMKSWHBVDXI") or not letters:
        return AMINO
    return RNA if letters.count(b"U") > letters.count(b"T") else DNA
