from tamis.engine._library import Workspace

class SeedFinder:
    def __init__(self, work: Workspace, unknown: int) -> None: ...
