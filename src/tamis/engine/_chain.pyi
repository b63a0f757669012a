from tamis.engine._library import Library, Workspace

class Chain:
    first: int
    stop: int
    n_nodes: int

class DiagonalFinder:
    def __init__(self, work: Workspace) -> None: ...

def make_chains(library: Library, threshold: float) -> list[Chain]: ...
