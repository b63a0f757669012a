from collections.abc import Sequence

def emission_sums(
    match_bytes: bytes | memoryview, occupancy: Sequence[float], size: int
) -> tuple[list[float], list[float]]: ...
def transition_bits(
    transition_bytes: bytes | memoryview, occupancy: Sequence[float], null_continue: float
) -> float: ...
