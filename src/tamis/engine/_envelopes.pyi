from tamis.engine._forward import ForwardMatrix
from tamis.engine._library import Workspace

class EnvelopeFinder:
    def __init__(self, work: Workspace, scratch: ForwardMatrix, seed: int) -> None: ...
