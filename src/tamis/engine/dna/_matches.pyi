from tamis.engine._library import Library, Workspace
from tamis.engine._records import RecordWriter

class MatchScorer:
    def __init__(
        self, library: Library, work: Workspace, writer: RecordWriter, null2: bool, seed: int
    ) -> None: ...
