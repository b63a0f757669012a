"""The HTML report: one page that holds its data, style and script, and loads nothing else.

The rows go between the two halves of the page as TSV in inert script elements, so a report is
written as a stream. report.js makes elements only for what is in view, and only from text nodes.
"""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment

import tamis
from tamis.core.text import to_bytes
from tamis.results.columns import Column

_DATA_MARK = "<!-- rows -->\n"


def page_halves(title: str, columns: Sequence[Column]) -> tuple[str, str]:
    template, style, script = (
        files("tamis.plots").joinpath(f"report.{suffix}").read_text("utf-8")
        for suffix in ("html", "css", "js")
    )
    page = (
        Environment(autoescape=True)
        .from_string(template)
        .render(
            title=to_bytes(title).decode(errors="backslashreplace") or "Domains",
            version=tamis.__version__,
            columns=[[column.name, column.type] for column in columns],
            style=style,
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )
    opening, closing = page.split(_DATA_MARK)
    return opening, closing


def data_element(tsv: bytes) -> bytes:
    """Only `<` could end the element. The script undoes these two escapes."""
    text = tsv.replace(b"&", b"&amp;").replace(b"<", b"&lt;")
    return b'<script type="text/tab-separated-values">' + text + b"</script>\n"
