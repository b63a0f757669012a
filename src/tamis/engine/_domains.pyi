from tamis.engine._library import Workspace
from tamis.engine._records import RecordWriter

class DomainScorer:
    def __init__(self, work: Workspace, writer: RecordWriter, null2: bool, seed: int) -> None: ...
