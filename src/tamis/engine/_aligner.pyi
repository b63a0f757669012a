from tamis.engine._library import Workspace

class Aligner:
    def __init__(self, work: Workspace) -> None: ...
