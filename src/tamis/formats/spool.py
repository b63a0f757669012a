"""Reading an input several times, even a pipe."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tamis.formats.streams import Source, open_input

_CHUNK_BYTES = 1 << 20


@contextmanager
def rereadable(source: Source) -> Iterator[Callable[[], Source]]:
    """Give a function that returns the input at its start.

    All but ordinary files are first copied to a nameless temporary file, in TMPDIR.
    """
    # Opening /dev/stdin again does not rewind it everywhere, even if it is a file.
    is_path = isinstance(source, str | os.PathLike) and source != "-"
    path = os.fspath(source) if is_path else ""  # type: ignore[arg-type]
    if os.path.isfile(path) and not path.startswith(("/dev/stdin", "/dev/fd/")):
        yield lambda: source
        return

    import tempfile  # slow to import

    with tempfile.TemporaryFile() as copy:
        with open_input(source) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                copy.write(chunk)
        copy.raw.name = stream.name  # type: ignore[attr-defined]  # for messages

        def rewound() -> Source:
            copy.seek(0)
            return copy

        yield rewound
