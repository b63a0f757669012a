from collections.abc import Sequence

from tamis.results.columns import Column, Values

def format_rows(columns: Sequence[Column], batch: Sequence[Values], style_name: str) -> bytes: ...
