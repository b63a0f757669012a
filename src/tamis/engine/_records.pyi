from typing import Any

from typing_extensions import Buffer

class RecordWriter:
    def __init__(self, keep_alignments: bool) -> None: ...

def read_record(
    records: Buffer, offset: int
) -> tuple[dict[str, Any], list[dict[str, Any]], bytes, list[bytes]]: ...
