"""The exceptions and the warning that tamis raises."""

from importlib import import_module
from types import ModuleType


class TamisError(Exception):
    """Base of every error that tamis raises on purpose."""


class InputError(TamisError, ValueError):
    """An argument, sequence or model that cannot be used."""


class FormatError(InputError):
    """A damaged or ambiguous file: which one, where in it, and why."""

    def __init__(self, source: str, cause: str, *, line: int | None = None, place: str = ""):
        where = ", ".join(filter(None, [f"line {line}" if line else "", place]))
        super().__init__(": ".join(filter(None, [source, where, cause])))
        self.source, self.cause, self.line, self.place = source, cause, line, place

    def __reduce__(self) -> tuple[object, ...]:
        return Exception.__new__, (type(self), *self.args), self.__dict__


class MissingExtraError(TamisError, ImportError):
    """A feature needs an optional dependency that is not installed."""


class ClusterError(TamisError, RuntimeError):
    """A Dask cluster cannot be reached, or cannot finish a search."""


class TamisWarning(UserWarning):
    """Input that is usable, but probably not what was meant."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module.partition('.')[0]}: install tamis with its '{extra}' extra "
            f"(pip install '.[{extra}]' in a clone)"
        ) from error
