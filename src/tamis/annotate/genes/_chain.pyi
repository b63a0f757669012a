from tamis.annotate.genes.arrays import Floats, Integers
from tamis.annotate.genes.chain import Grammar, Segments

def sweep(
    segments: Segments,
    grammar: Grammar,
    by_left: Integers,
    by_right: Integers,
    bounds: Integers,
    maximise: bool,
) -> tuple[Floats, Integers]: ...
