from tamis.engine._library import Workspace

class DiagonalMarker:
    def __init__(self, work: Workspace, unknown: int) -> None: ...
