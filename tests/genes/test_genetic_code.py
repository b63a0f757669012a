import subprocess
import sys
from itertools import product

import pytest
from Bio import Seq
from Bio.Data import CodonTable, IUPACData
from hypothesis import given
from hypothesis import strategies as st

from tamis import InputError
from tamis.core.genetic_code import CODONS, TABLE_NUMBERS, get_genetic_code, reverse_complement


@pytest.mark.parametrize("number", TABLE_NUMBERS)
def test_tables_are_biopythons(number):
    code, table = get_genetic_code(number), CodonTable.unambiguous_dna_by_id[number]
    assert code.translate("".join(CODONS)) == "".join(
        table.forward_table.get(codon, "*") for codon in CODONS
    )
    assert set(code.start_codons) == set(table.start_codons)
    assert set(code.stop_codons) == set(table.stop_codons) - set(table.forward_table)


def test_a_degenerate_codon_is_translated_when_all_its_readings_agree():
    code, values = get_genetic_code(1), IUPACData.ambiguous_dna_values
    for codon in product("ACGTRYN", repeat=3):
        readings = {Seq.translate("".join(c)) for c in product(*map(values.get, codon))}
        assert code.translate("".join(codon)) == (readings.pop() if len(readings) == 1 else "X")


@pytest.mark.parametrize(
    ("dna", "protein"), [("", ""), ("AT", ""), ("augGCuUAAgg", "MA*"), ("A-Gé!?AAA", "XXK")]
)
def test_translation_of_odd_text(dna, protein):
    assert get_genetic_code(1).translate(dna) == protein


@given(st.text("ACGTRYMKSWHBVDNacgtryn"))
def test_reverse_complement(dna):
    assert reverse_complement(dna) == Seq.reverse_complement(dna)


def test_unknown_table():
    with pytest.raises(InputError, match="unknown translation table 7"):
        get_genetic_code(7)


def test_needs_no_numpy():
    program = (
        "import sys, tamis.core.genetic_code, tamis.formats.gff3; sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
