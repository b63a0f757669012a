from enum import IntEnum

class Fault(IntEnum):
    NONE = 0
    TRUNCATED = 1
    BAD_NUMBER = 2
    FIELD_COUNT = 3
    NODE_NUMBER = 4
    EMISSION_SUM = 5
    TRANSITION_SUM = 6
    TOO_MANY_NODES = 7

class NodeParser:
    position: int
    n_nodes: int
    total: float
    def parse(
        self, text: bytes, start: int, n_symbols: int, n_annotations: int, max_nodes: int
    ) -> int: ...
    def probabilities(self) -> tuple[bytes, bytes, bytes, bytes]: ...
    def annotations(self) -> tuple[bytes, bytes]: ...
