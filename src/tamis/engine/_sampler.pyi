from tamis.engine._forward import ForwardMatrix
from tamis.engine._library import Workspace

class Sampler:
    def __init__(self, work: Workspace, matrix: ForwardMatrix) -> None: ...
