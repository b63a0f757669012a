from tamis.engine._library import Library, Workspace

class Chain:
    n_cells: int

class DiagonalFinder:
    def __init__(self, work: Workspace) -> None: ...

def make_chains(library: Library, threshold: float) -> list[Chain]: ...
