from typing import Any

class Header:
    fields: dict[str, Any]
    """A `Profile`'s arguments, and `n_nodes`."""
    statistics: dict[str, list[float]]
    """The kind of a STATS LOCAL line → its numbers."""
    switches: set[str]
    """The tags that say yes."""
    others: dict[str, tuple[str, int]]
    """Any other tag → its text and position."""
    position: int
    def read(self, text: bytes, start: int) -> str | None: ...
