"""Opening inputs by their content, and outputs so that they appear whole or not at all."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, BinaryIO, TypeGuard, cast

from tamis.core.errors import FormatError, InputError
from tamis.core.text import to_bytes, to_text

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

Source = str | os.PathLike[str] | IO[Any]
"""A path, `-` for standard input, or an open file in text or binary mode."""
Destination = Source

HEAD_BYTES = 4096
UTF8_BOM = b"\xef\xbb\xbf"
_GZIP, _BZIP2, _XZ = b"\x1f\x8b", b"BZh", b"\xfd7zXZ"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # pzstd starts with a skippable frame
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def is_source(item: object) -> TypeGuard[Source]:
    return isinstance(item, str | os.PathLike) or hasattr(item, "read")


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "open file"


def format_suffix(destination: Destination) -> str:
    """The suffix that tells a file's format: `tsv` for `hits.TSV.gz`."""
    stem, suffix = os.path.splitext(source_name(destination).lower())
    return (os.path.splitext(stem)[1] if suffix in _COMPRESSION_SUFFIXES else suffix)[1:]


class Input(io.RawIOBase):
    """A stream of decompressed bytes whose start can be inspected before it is read."""

    def __init__(self, name: str, stream: IO[Any], *, decompresses: bool = False) -> None:
        self.name = name
        self.descriptor: int | None = None
        """Set for an uncompressed regular file, which can be read at any offset."""
        # One system call at a time, or a stalled pipe would hold up Ctrl-C.
        self._read = stream.read if decompresses else getattr(stream, "read1", stream.read)
        self._decompresses = decompresses
        self._unread = b""
        self.head = self.read(HEAD_BYTES)
        """The first bytes, which `read` still returns."""
        self._unread = self.head + self._unread

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        """Read `size` bytes, or fewer only at the end."""
        parts, n_bytes = [self._unread], len(self._unread)
        while (size < 0 or n_bytes < size) and (part := self._fetch(max(size - n_bytes, -1))):
            parts.append(part)
            n_bytes += len(part)
        data = b"".join(filter(None, parts))
        self._unread = data[size:] if size >= 0 else b""
        return data[:size] if self._unread else data

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def _fetch(self, size: int) -> bytes:
        try:
            data: str | bytes = self._read(size)
        except Exception as error:  # each decompressor has exception types of its own
            if not self._decompresses or isinstance(error, MemoryError):
                raise
            damage = "ends early" if isinstance(error, EOFError) else f"is damaged ({error})"
            raise FormatError(self.name, f"the compressed stream {damage}") from error
        return to_bytes(data) if isinstance(data, str) else data

    def require_text(self) -> None:
        start = self.head.removesuffix(b"\0")[:256]
        if b"\0" in start or start.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise FormatError(self.name, "not UTF-8 or ASCII text (UTF-16 or binary?)", line=1)

    def text_chunks(self, size: int) -> Iterator[bytes]:
        """The text in pieces of about `size` bytes, with no byte order mark and only LF ends."""
        self.require_text()
        if self.head.startswith(UTF8_BOM):
            self.read(len(UTF8_BOM))
        while chunk := self.read(size):
            while chunk.endswith(b"\r") and (following := self.read(1)):
                chunk += following
            yield with_line_feeds(chunk)

    def lines(self) -> Iterator[bytes]:
        """The lines of the text, without their ends."""
        held: list[bytes] = []
        for chunk in self.text_chunks(1 << 20):
            *whole, rest = chunk.split(b"\n")
            if whole:
                whole[0] = b"".join([*held, whole[0]])
                held = []
            held.append(rest)
            yield from whole
        if last := b"".join(held):
            yield last

    def text(self) -> bytes:
        return b"".join(self.text_chunks(1 << 24))


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


@contextmanager
def open_input(source: Source) -> Iterator[Input]:
    """Open a plain, gzip, bzip2, xz or zstd file, whatever its name says."""
    name = source_name(source)
    with ExitStack() as stack:
        if source == "-":
            stream = Input(name, sys.stdin.buffer)
        elif isinstance(source, str | os.PathLike):
            file = stack.enter_context(open(source, "rb"))
            seekable = stat.S_ISREG(os.fstat(file.fileno()).st_mode) and file.tell() == 0
            stream = Input(name, file)
            stream.descriptor = file.fileno() if seekable else None
        else:
            stream = Input(name, source)
        if stream.head.startswith((_BZIP2, _XZ)):
            from tamis.formats.joined_streams import JoinedStreams

            joined = JoinedStreams(stream, is_bzip2=stream.head.startswith(_BZIP2))
            stream = Input(name, io.BufferedReader(joined), decompresses=True)
        elif stream.head.startswith((_GZIP, *_ZSTD)):
            from xopen import xopen  # slow to import

            kind = "gz" if stream.head.startswith(_GZIP) else "zst"
            packed = io.BufferedReader(stream)
            unpacked = stack.enter_context(xopen(packed, "rb", threads=0, format=kind))
            stream = Input(name, unpacked, decompresses=True)
        yield stream


def read_text(source: Source) -> str:
    """The whole of a small text file, with LF line ends."""
    with open_input(source) as stream:
        return to_text(stream.text())


class _TextSink(io.RawIOBase):
    """Lets writers send bytes to a file that was opened in text mode."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        raw = bytes(data)
        self._file.write(to_text(raw))
        return len(raw)


@contextmanager
def open_output(destination: Destination, *, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Open a binary output, compressed if its suffix says so; `-` is standard output.

    An ordinary file replaces its destination only when the block ends without an error. Devices
    and pipes are written directly. A path that names one of `inputs` is refused.
    """
    if destination == "-":
        sys.stdout.flush()
        destination = getattr(sys.stdout, "buffer", sys.stdout)
    if not isinstance(destination, str | os.PathLike):
        is_text = isinstance(destination, io.TextIOBase) or hasattr(destination, "encoding")
        yield cast(BinaryIO, _TextSink(destination) if is_text else destination)
        destination.flush()
        return

    path = os.fspath(destination)
    with ExitStack() as stack:
        file = stack.enter_context(_open_path(path, inputs))
        if path.endswith(_COMPRESSION_SUFFIXES):
            from xopen import xopen

            compression = path.rpartition(".")[2]
            file = stack.enter_context(xopen(file, "wb", threads=0, format=compression))
        yield file


@contextmanager
def _open_path(path: str, inputs: Iterable[object]) -> Iterator[BinaryIO]:
    if (descriptor := _named_descriptor(path)) is not None:
        # Opening the name anew would truncate a redirected file, and lose its position.
        with _blaming(path), open(os.dup(descriptor), "wb") as file:
            yield file
        return
    existing = os.stat(path) if os.path.exists(path) else None
    if existing and not stat.S_ISREG(existing.st_mode):
        with _blaming(path), open(path, "wb") as file:
            yield file
        return
    if existing and any(_is_file(source, existing) for source in inputs):
        raise InputError(f"{path}: this output would overwrite an input")

    if not os.path.basename(path):
        raise InputError(f"{path!r} is not a name for a file")
    final = os.path.realpath(path)
    if existing and not os.access(final, os.W_OK):
        raise PermissionError(13, "Permission denied", path)
    partial = os.path.join(os.path.dirname(final), f".tamis-{os.urandom(6).hex()}.partial")
    try:
        with _blaming(path, partial):
            with _new_file(partial) as file:
                if existing:
                    os.chmod(file.fileno(), stat.S_IMODE(existing.st_mode))
                yield file
            os.replace(partial, final)
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)


@contextmanager
def _new_file(path: str) -> Iterator[BinaryIO]:
    """Where possible it has no name until it is written, so that even kill -9 leaves nothing."""
    try:
        with _named_at_the_end(path):  # a trial, since to fail after the work would lose it
            pass
        os.remove(path)
        opened: AbstractContextManager[BinaryIO] = _named_at_the_end(path)
    except (AttributeError, OSError):  # not Linux, or a file system such as NFS
        opened = open(path, "xb")  # noqa: SIM115
    with opened as file:
        yield file


@contextmanager
def _named_at_the_end(path: str) -> Iterator[BinaryIO]:
    descriptor = os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, 0o666)
    try:
        with open(descriptor, "wb", closefd=False) as file:
            yield file
        # Python follows the link in /proc only if it is given a descriptor, which goes unused.
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
    finally:
        os.close(descriptor)


def _named_descriptor(path: str) -> int | None:
    folder, name = os.path.split(os.path.abspath(path))
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdigit():
        return int(name)
    return {"stdout": 1, "stderr": 2}.get(name) if folder == "/dev" else None


def _is_file(source: object, status: os.stat_result) -> bool:
    with suppress(OSError, ValueError):
        if isinstance(source, str | os.PathLike):
            return os.path.samestat(os.fstat(0) if source == "-" else os.stat(source), status)
    return False


@contextmanager
def _blaming(path: str, stand_in: str | None = None) -> Iterator[None]:
    """Name the user's path in errors that name no file, or the temporary one."""
    try:
        yield
    except OSError as error:
        if error.filename in (None, stand_in):
            error.filename = path
        raise
