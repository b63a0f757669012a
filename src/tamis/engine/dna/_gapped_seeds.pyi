from tamis.engine._library import Workspace

class GappedSeedFinder:
    def __init__(self, work: Workspace) -> None: ...
