"""--amino, --dna and --rna, which reach a command as one `alphabet` argument."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from tamis.core.alphabet import get_alphabet

_KINDS = {"amino": "protein", "dna": "DNA", "rna": "RNA"}


def alphabet_options(function: Callable[..., None]) -> Callable[..., None]:
    @wraps(function)
    def command(*arguments: Any, **keywords: Any) -> None:
        given = [name for name in _KINDS if keywords.pop(name)]
        if len(given) > 1:
            raise click.UsageError(f"--{given[0]} and --{given[1]} cannot be used together")
        function(*arguments, alphabet=get_alphabet(given[0]) if given else None, **keywords)

    for name, kind in reversed(_KINDS.items()):
        click.option(f"--{name}", is_flag=True, help=f"The input is {kind}.")(command)
    return command
