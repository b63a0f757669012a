from tamis.multiple._profile import ColumnProfile
from tamis.multiple._sparse import Sparse
from tamis.multiple.scoring import Scoring

class PairModel:
    stopped: bool
    def __init__(
        self, scoring: Scoring, min_posterior: float = ..., checkpoint_bytes: int = ...
    ) -> None: ...
    def posteriors(self, first: ColumnProfile, second: ColumnProfile) -> Sparse: ...
