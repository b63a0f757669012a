"""The Plan 7 profile: match, insert and delete states per node, as HMMER stores them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from tamis.core.sequences import Record
    from tamis.formats.streams import Destination
    from tamis.plan7.hmmer2 import Hmmer2Model
    from tamis.plan7.logo import Heights
    from tamis.plan7.sampling import Mode

MAX_NODES = 100_000
TRANSITIONS = ("MM", "MI", "MD", "IM", "II", "DM", "DD")
MM, MI, MD, IM, II, DM, DD = range(7)
CUTOFF_KINDS = ("ga", "tc", "nc")

Float32Bytes = bytes | memoryview


class Calibration(NamedTuple):
    """The STATS lines: Gumbel laws of the two integer filters, and Forward's exponential tail."""

    msv_mu: float
    msv_lambda: float
    viterbi_mu: float
    viterbi_lambda: float
    forward_tau: float
    forward_lambda: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile:
    """A profile HMM of `n_nodes` nodes. It is immutable: `dataclasses.replace` makes a variant.

    Probabilities are kept as the bytes of float32 rows, so that a search needs no NumPy;
    `match_emissions`, `insert_emissions` and `transitions` show them as arrays.
    """

    name: str
    alphabet: Alphabet
    match_bytes: Float32Bytes
    insert_bytes: Float32Bytes
    transition_bytes: Float32Bytes
    accession: str | None = None
    description: str | None = None
    calibration: Calibration | None = None
    composition: tuple[float, ...] | None = None
    cutoffs: dict[str, tuple[float, float]] = field(default_factory=dict)
    """`ga`, `tc` or `nc` → bit scores for a sequence and for a domain."""
    consensus: str | None = None
    """One character per node, as are `reference` (RF), `mask` (MM) and `structure` (CS)."""
    reference: str | None = None
    mask: str | None = None
    structure: str | None = None
    alignment_columns: Sequence[int] | None = None
    """MAP: each node's column in the training alignment, counted from 1."""
    max_length: int | None = None
    n_sequences: int | None = None
    n_effective: float | None = None
    checksum: int | None = None
    date: str | None = None
    commands: tuple[str, ...] = ()
    hmmer2: "Hmmer2Model | None" = None
    """What HMMER2's own scoring needs, for a profile read from a HMMER2 file."""

    def __post_init__(self) -> None:
        row_bytes = 4 * self.alphabet.size
        n_nodes = self.n_nodes
        if not 1 <= n_nodes <= MAX_NODES:
            raise InputError(f"profile {self.name}: {n_nodes} nodes; 1 to {MAX_NODES} are allowed")
        sizes = (len(self.match_bytes), len(self.insert_bytes), len(self.transition_bytes))
        lines = (self.consensus, self.reference, self.mask, self.structure, self.alignment_columns)
        if (
            sizes != (n_nodes * row_bytes, (n_nodes + 1) * row_bytes, (n_nodes + 1) * 28)
            or any(line is not None and len(line) != n_nodes for line in lines)
            or (self.composition is not None and len(self.composition) != self.alphabet.size)
        ):
            raise InputError(f"profile {self.name}: its tables do not all fit {n_nodes} nodes")

    @property
    def n_nodes(self) -> int:
        return len(self.match_bytes) // (4 * self.alphabet.size)

    def __len__(self) -> int:
        return self.n_nodes

    @property
    def match_emissions(self) -> "NDArray[np.float32]":
        """Nodes 1…M × canonical residues, so node k is row k − 1."""
        return _rows(self.match_bytes, self.alphabet.size)

    @property
    def insert_emissions(self) -> "NDArray[np.float32]":
        """Nodes 0…M × canonical residues."""
        return _rows(self.insert_bytes, self.alphabet.size)

    @property
    def transitions(self) -> "NDArray[np.float32]":
        """Nodes 0…M × `TRANSITIONS`, out of each node. Node 0's match state is the begin state."""
        return _rows(self.transition_bytes, len(TRANSITIONS))

    def save(self, destination: "Destination", format: str | None = None) -> None:
        """Write to a path or an open file: `hmmer3` text, or `binary` or `hmmer2`."""
        from tamis.formats.profiles import write_profiles

        write_profiles(self, destination, format)

    def emit(
        self, n: int = 1, *, seed: int | None = None, mode: "Mode" = "core", length: int = 400
    ) -> "list[Record]":
        """Sample n sequences; a seed gives those that hmmemit gives for it.

        The `core` mode walks the profile once. The modes `local`, `unilocal`, `glocal` and
        `uniglocal` put domains among about `length` residues of background.
        """
        from tamis.plan7.sampling import new_generator, sample_sequences

        return list(sample_sequences(self, n, new_generator(seed), mode, length))

    def logo(
        self,
        destination: "Destination | None" = None,
        *,
        format: str | None = None,
        heights: "Heights" = "information",
        nodes: tuple[int, int] | None = None,
        indels: bool = True,
    ) -> "Figure":
        """Draw the logo of all nodes, or of a first to a last one, and save it if asked.

        The format is SVG, PNG or PDF, by the destination's suffix unless it is given.
        """
        from tamis.plan7.logo import Logo
        from tamis.plots.figure import save_figure
        from tamis.plots.logo import draw_logo

        logo = Logo.of(self, heights)
        figure = draw_logo(logo, logo.node_range(nodes), indels=indels)
        if destination is not None:
            save_figure(figure, destination, format=format)
        return figure

    def __getstate__(self) -> dict[str, object]:
        # Views of a mapped file cannot be pickled.
        return {k: bytes(v) if isinstance(v, memoryview) else v for k, v in vars(self).items()}

    def _repr_html_(self) -> str:
        from tamis.plots.notebook import profile_html

        return profile_html(self)

    def __repr__(self) -> str:
        return f"<Profile {self.name}: {self.n_nodes} nodes, {self.alphabet.name}>"


def _rows(data: Float32Bytes, width: int) -> "NDArray[np.float32]":
    import numpy as np

    return np.frombuffer(data, np.float32).reshape(-1, width)
