from tamis.markov._lattice import Lattice
from tamis.markov.topology import Topology

class Dense(Lattice):
    def __init__(self, topology: Topology) -> None: ...
