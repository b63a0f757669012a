"""NCBI's genetic codes, translation and reverse complement."""

import re
from functools import cache
from itertools import product

from tamis.core.alphabet import DNA
from tamis.core.errors import InputError

CODONS = tuple(map("".join, product("ACGT", repeat=3)))
"""A codon's index is its DNA codes read as a number in base 4."""

_STANDARD = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
# NCBI's number: name, differences from the standard code, start codons.
_TABLES = {
    1: ("standard", "", "ATG CTG TTG"),
    2: ("vertebrate mitochondrial", "AGA=* AGG=* ATA=M TGA=W", "ATA ATC ATG ATT GTG"),
    3: ("yeast mitochondrial", "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W", "ATA ATG GTG"),
    4: ("mould mitochondrial and Mycoplasma", "TGA=W", "ATA ATC ATG ATT CTG GTG TTA TTG"),
    5: ("invertebrate mitochondrial", "AGA=S AGG=S ATA=M TGA=W", "ATA ATC ATG ATT GTG TTG"),
    6: ("ciliate nuclear", "TAA=Q TAG=Q", "ATG"),
    9: ("echinoderm mitochondrial", "AAA=N AGA=S AGG=S TGA=W", "ATG GTG"),
    10: ("euplotid nuclear", "TGA=C", "ATG"),
    11: ("bacterial, archaeal and plastid", "", "ATA ATC ATG ATT CTG GTG TTG"),
    12: ("alternative yeast nuclear", "CTG=S", "ATG CTG"),
    13: ("ascidian mitochondrial", "AGA=G AGG=G ATA=M TGA=W", "ATA ATG GTG TTG"),
    14: ("alternative flatworm mitochondrial", "AAA=N AGA=S AGG=S TAA=Y TGA=W", "ATG"),
    15: ("Blepharisma nuclear", "TAG=Q", "ATG"),
    16: ("chlorophycean mitochondrial", "TAG=L", "ATG"),
    21: ("trematode mitochondrial", "AAA=N AGA=S AGG=S ATA=M TGA=W", "ATG GTG"),
    22: ("Scenedesmus mitochondrial", "TAG=L TCA=*", "ATG"),
    23: ("Thraustochytrium mitochondrial", "TTA=*", "ATG ATT GTG"),
    24: ("Rhabdopleuridae mitochondrial", "AGA=S AGG=K TGA=W", "ATG CTG GTG TTG"),
    25: ("SR1 and Gracilibacteria", "TGA=G", "ATG GTG TTG"),
    26: ("Pachysolen nuclear", "CTG=A", "ATG CTG"),
    27: ("karyorelict nuclear", "TAA=Q TAG=Q TGA=W", "ATG"),
    28: ("Condylostoma nuclear", "TAA=Q TAG=Q TGA=W", "ATG"),
    29: ("Mesodinium nuclear", "TAA=Y TAG=Y", "ATG"),
    30: ("peritrich nuclear", "TAA=E TAG=E", "ATG"),
    31: ("Blastocrithidia nuclear", "TAA=E TAG=E TGA=W", "ATG"),
    32: ("Balanophoraceae plastid", "TAG=W", "ATA ATC ATG ATT CTG GTG TTG"),
    33: ("Cephalodiscidae mitochondrial", "AGA=S AGG=K TAA=Y TGA=W", "ATG CTG GTG TTG"),
}
TABLE_NUMBERS = tuple(_TABLES)

_COMPLEMENT = str.maketrans("ACGTURYMKHBVDacgturymkhbvd", "TGCAAYRKMDVBHtgcaayrkmdvbh")
# A base's digit in base 5, where 4 is anything but A, C, G, T and U.
_DIGITS = bytes(min(code, 4) for code in DNA.sequence_table)


def reverse_complement(dna: str) -> str:
    """The other strand, as DNA. Case and degenerate bases are kept."""
    return dna.translate(_COMPLEMENT)[::-1]


class GeneticCode:
    """A translation table. Codons that are stops only in some contexts count as amino acids."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.name, differences, starts = _TABLES[number]
        meanings = dict(zip(CODONS, _STANDARD, strict=True))
        meanings.update(re.findall(r"(\w+)=(.)", differences))
        self.amino_acids = "".join(meanings.values())
        """The letter of each of `CODONS`, with `*` for a stop."""
        self.start_codons = tuple(starts.split())
        self.stop_codons = tuple(codon for codon in CODONS if meanings[codon] == "*")
        letters = (meanings.get("".join(codon), "X") for codon in product("ACGTN", repeat=3))
        self._letters = "".join(letters).encode().ljust(256, b"X")

    def translate(self, dna: str) -> str:
        """The protein of the whole codons; X where degenerate bases leave more than one meaning."""
        raw = dna.encode("ascii", "replace")
        n_codons = len(raw) // 3
        digits = raw[: 3 * n_codons].translate(_DIGITS)
        # No byte of this sum exceeds 124, so one long addition numbers every codon.
        first, second, third = (int.from_bytes(digits[at::3]) for at in range(3))
        numbers = (25 * first + 5 * second + third).to_bytes(n_codons)
        protein = numbers.translate(self._letters).decode()
        return re.sub("X", lambda x: self._resolve(raw[3 * x.start() : 3 * x.end()]), protein)

    def _resolve(self, codon: bytes) -> str:
        return _only_meaning(self.amino_acids, codon.translate(DNA.sequence_table))

    def __repr__(self) -> str:
        return f"<GeneticCode {self.number}: {self.name}>"


@cache
def _only_meaning(amino_acids: str, codes: bytes) -> str:
    members = (DNA.members[code] if code < len(DNA.members) else () for code in codes)
    meanings = {amino_acids[16 * a + 4 * b + c] for a, b, c in product(*members)}
    return meanings.pop() if len(meanings) == 1 else "X"


@cache
def get_genetic_code(number: int) -> GeneticCode:
    """The code with this NCBI number: 1 is the standard one, 11 that of bacteria."""
    if number not in _TABLES:
        known = ", ".join(map(str, _TABLES))
        raise InputError(f"unknown translation table {number!r}: choose one of {known}")
    return GeneticCode(number)
