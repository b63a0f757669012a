"""What the parts of one search must have in common, and saying how two of them differ."""

import json
from dataclasses import asdict, dataclass, fields
from hashlib import sha256
from importlib import import_module
from typing import Any, TypeVar

import tamis
from tamis.core.errors import FormatError, InputError
from tamis.engine._candidates import LAYOUT
from tamis.engine.engine import Engine
from tamis.engine.options import SearchOptions
from tamis.formats import shard
from tamis.plan7.profile import Profile

Base = TypeVar("Base")
_ENGINES = "tamis.engine."


@dataclass(frozen=True)
class Job:
    """The header of a shard or of a journal. Its values are those of JSON."""

    program: str
    """The version of tamis, and the layout of its records."""
    by_sequence: bool
    engine: str
    options_type: str
    options: dict[str, Any]
    library: str
    """A digest of the profiles."""
    unit_bytes: int
    """0 for the usual sizes."""
    index: int
    """This is shard `index` of `count`, from 1."""
    count: int
    notes: dict[str, Any]
    """What the writer wants to know again when it reads the file."""

    @classmethod
    def of(
        cls, engine: Engine, by_sequence: bool, unit_bytes: int | None, part: tuple[int, int]
    ) -> "Job":
        if not 1 <= part[0] <= part[1]:
            raise InputError(f"there is no shard {part[0]} of {part[1]}: they count from 1")
        library = sha256()
        for profile in engine.profiles:
            library.update(shard.profile_frames(profile))
        options = {f.name: getattr(engine.options, f.name) for f in fields(engine.options)}
        return cls(
            this_program(),
            by_sequence,
            _name_of(type(engine)),
            _name_of(type(engine.options)),
            json.loads(json.dumps(options, default=float)),
            library.hexdigest(),
            unit_bytes or 0,
            *part,
            {},
        )

    @classmethod
    def read(cls, reader: shard.FrameReader, frame: shard.Frame) -> "Job":
        types: dict[str, Any] = {f.name: getattr(f.type, "__origin__", f.type) for f in fields(cls)}
        job = cls(**reader.json(frame, **types))
        if frame.kind != shard.JOB or not 1 <= job.index <= job.count:
            raise reader.damage("a header is not as expected", frame)
        if job.program != this_program():
            raise FormatError(reader.name, f"written by {job.program}; this is {this_program()}")
        return job

    def header(self) -> bytes:
        return shard.PREAMBLE + shard.json_frame(shard.JOB, asdict(self))

    def difference(self, other: "Job") -> str | None:
        """How this search differs from another, leaving aside which shard of it each is."""
        if self.by_sequence != other.by_sequence:
            return "one is a search and the other a scan"
        if self.library != other.library:
            return "the profiles differ"
        for name in sorted(self.options.keys() & other.options.keys()):
            ours, theirs = self.options[name], other.options[name]
            if ours != theirs:
                values = f" ({ours}, not {theirs})" if len(f"{ours}{theirs}") < 50 else ""
                return f"the option {name} differs{values}"
        if (self.engine, self.options_type) != (other.engine, other.options_type):
            return "they are different kinds of search"
        if self.unit_bytes != other.unit_bytes:
            return "the block size differs"
        if self.count != other.count:
            return f"the number of shards differs ({self.count}, not {other.count})"
        return None

    def make_engine(self, profiles: list[Profile], alignments: bool | None, source: str) -> Engine:
        """An engine that ranks as the job's did."""
        values = dict(self.options)
        if alignments is not None:
            values["alignments"] = alignments
        try:
            options = _subclass(self.options_type, SearchOptions)(**values)
            return _subclass(self.engine, Engine)(profiles, options)
        except (AttributeError, ImportError, TypeError, ValueError) as error:
            raise FormatError(source, f"its search cannot be restored: {error}") from error


def this_program() -> str:
    return f"tamis {tamis.__version__} (records {LAYOUT})"


def _name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}".removeprefix(_ENGINES)


def _subclass(name: str, base: type[Base]) -> type[Base]:
    """A file can name nothing but one of our own engines, or its options."""
    module, _, attribute = f"{_ENGINES}{name}".rpartition(".")
    kind: type[Base] = getattr(import_module(module), attribute)
    if not issubclass(kind, base):
        raise InputError(f"{name} is no kind of {base.__name__}")
    return kind
