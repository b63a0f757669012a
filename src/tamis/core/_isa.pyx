"""The choice of instruction set: the best the processor has, unless TAMIS_ISA names another."""

from libc.stdlib cimport getenv

from tamis.core.errors import InputError

# In the order of `enum isa`.
NAMES = ("portable", "neon", "sse4.1", "avx2", "avx512")
cdef tuple SUPPORTED = tuple([name for isa, name in enumerate(NAMES) if isa_supported(isa)])
cdef int BEST = NAMES.index(SUPPORTED[len(SUPPORTED) - 1])


def supported_instruction_sets():
    """The instruction sets that this machine runs, best first."""
    return SUPPORTED[::-1]


def instruction_set():
    """The name of the instruction set that the kernels use."""
    return NAMES[active_isa()]


cdef int active_isa() except -1:
    cdef const char* wanted = getenv("TAMIS_ISA")
    if not wanted:
        return BEST
    name = wanted.decode("utf-8", "replace").lower().replace("sse41", "sse4.1")
    if name and name not in SUPPORTED:
        choices = ", ".join(SUPPORTED)
        raise InputError(f"TAMIS_ISA={name} is not available on this machine: choose {choices}")
    return NAMES.index(name) if name else BEST
