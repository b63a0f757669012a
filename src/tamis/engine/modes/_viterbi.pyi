from array import array
from collections.abc import Callable

from tamis.engine._library import Targets
from tamis.engine.modes._model import Model

class Viterbi:
    model: Model
    def __init__(self, model: Model, checkpoint: Callable[[], object] | None = None) -> None: ...
    def bounds(self, targets: Targets) -> array[float]: ...
    def scores(self, targets: Targets) -> array[float]: ...
