from collections.abc import Sequence

from tamis.engine.modes._model import Model

class Law:
    def __init__(self, model: Model, fits: Sequence[tuple[float, float, float]]) -> None: ...
    def p_value(self, bits: float, length: int) -> float: ...
