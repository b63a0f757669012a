"""The files that make up one library of profiles."""

import os
import re
from collections.abc import Iterable
from typing import TypeVar

from tamis.core.errors import InputError

Item = TypeVar("Item")
_PROFILE_FILE = re.compile(r"[^.].*\.(hmm[23]?|h3m)(\.(gz|bz2|xz|zst))?", re.IGNORECASE)


def profile_files(sources: Iterable[Item]) -> list[Item | str]:
    """The sources, with each folder replaced by its profile files in the order of their names."""
    files: list[Item | str] = []
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):
            files += _in_folder(source)
        else:
            files.append(source)
    seen = set()
    for file in files if len(files) > 1 else []:
        if isinstance(file, str | os.PathLike):
            if (path := os.path.realpath(file)) in seen:
                raise InputError(f"{os.fspath(file)}: given twice, which would double its hits")
            seen.add(path)
    return files


def _in_folder(folder: str | os.PathLike[str]) -> list[str]:
    """A pressed or compressed copy beside its original is not another file."""
    names = set(filter(_PROFILE_FILE.fullmatch, os.listdir(folder)))
    originals = sorted(name for name in names if os.path.splitext(name)[0] not in names)
    if not originals:
        raise InputError(f"{folder}: no profile files (.hmm, .hmm2 or .h3m) in this folder")
    return [os.path.join(folder, name) for name in originals]
