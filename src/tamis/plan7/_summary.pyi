from collections.abc import Sequence

def summarise(
    match: bytes | memoryview,
    transitions: bytes | memoryview,
    occupancy: Sequence[float],
    background: tuple[float, ...],
) -> tuple[float, float, float, float]: ...
