"""Command lines as HMMER's programs read them, through the Easel library."""

from collections.abc import Iterator, Mapping, Sequence

import click


def split_arguments(
    words: Sequence[str], takes_value: Mapping[str, bool], refused: Mapping[str, str]
) -> tuple[dict[str, str | None], list[str]]:
    """The flags by their full names, with their values, and then the other arguments.

    A long flag may be cut to any unique start, and take its value after `=`. Short flags may be
    joined, and the last may have its value attached. `refused` gives a reason for known flags.
    """
    flags: dict[str, str | None] = {}
    arguments: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments += rest
        elif word == "-" or not word.startswith("-"):
            arguments.append(word)
        else:
            for flag, value in _flags_of(word, takes_value, refused):
                if flag in flags:
                    raise click.UsageError(f"{flag} is given twice")
                if value is not None and not takes_value[flag]:
                    raise click.UsageError(f"{flag} takes no value")
                flags[flag] = _value(flag, rest) if value is None and takes_value[flag] else value
    return flags, arguments


def _flags_of(
    word: str, takes_value: Mapping[str, bool], refused: Mapping[str, str]
) -> Iterator[tuple[str, str | None]]:
    if word.startswith("--"):
        start, equals, value = word.partition("=")
        yield _full_name(start, takes_value, refused), value if equals else None
        return
    for at, letter in enumerate(word[1:], 2):
        if (flag := f"-{letter}") not in takes_value:
            raise click.UsageError(f"no such option: {flag}")
        if takes_value[flag]:
            yield flag, word[at:] or None
            return
        yield flag, None


def _full_name(start: str, known: Mapping[str, bool], refused: Mapping[str, str]) -> str:
    if start in known:
        return start
    if len(matches := [flag for flag in known if flag.startswith(start)]) > 1:
        raise click.UsageError(f"{start} is ambiguous: it could be {' or '.join(matches)}")
    if matches:
        return matches[0]
    for flag, reason in refused.items():
        if flag.startswith(start):
            raise click.UsageError(f"{flag} is not supported: {reason}")
    raise click.UsageError(f"no such option: {start}")


def _value(flag: str, rest: Iterator[str]) -> str:
    value = next(rest, None)
    if value is None:
        raise click.UsageError(f"{flag} needs a value")
    is_negative_number = value.lstrip("-.")[:1].isdigit()
    if value.startswith("-") and value != "-" and not is_negative_number:
        raise click.UsageError(f"{flag} needs a value, but {value} looks like an option")
    return value
