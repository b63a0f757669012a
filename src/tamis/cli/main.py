"""The `tamis` program: finds a command, and turns errors into messages and exit statuses."""

import os
import signal
import sys
import warnings
from importlib import import_module
from types import FrameType
from typing import NoReturn

import click

import tamis
from tamis.cli import rare_collections
from tamis.core.errors import TamisError

CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


class LazyCommands(click.Group):
    """Each module of `tamis.cli.commands` is a command, imported only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
        return sorted(name.removesuffix(".py") for name in files if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"tamis.cli.commands.{cmd_name}").command
        return command


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(f"tamis {tamis.__version__} ({tamis.instruction_set()} kernels)")
        context.exit()


@click.group(cls=LazyCommands, context_settings=CONTEXT_SETTINGS)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and the instruction set in use.",
)
def program() -> None:
    """Profile hidden Markov models: search, build, align and classify."""


def run(command: click.Command, name: str, *, usage_status: int = 2) -> NoReturn:
    """Run a command on the process's arguments, and exit."""
    # OpenBLAS starts a thread per core on import, which doubles NumPy's import time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.formatwarning = lambda message, *_, **__: f"{name}: warning: {message}\n"
    signal.signal(signal.SIGTERM, _terminate)
    _stand_in_for_closed_streams()
    try:
        with command.make_context(name, sys.argv[1:]) as context:
            command.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        sys.exit(stop.exit_code)
    except click.UsageError as error:
        error.show()
        sys.exit(usage_status)
    except BrokenPipeError:
        _discard_stdout()
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (TamisError, click.ClickException) as error:
        _fail(name, str(error))
    except MemoryError:
        _fail(name, "out of memory")
    except OSError as error:
        _discard_stdout()
        _fail(name, ": ".join(map(str, filter(None, [error.filename, error.strerror or error]))))
    sys.exit(0)


def _stand_in_for_closed_streams() -> None:
    """Python leaves these None. Opened the wrong way round, they fail when used, and only then."""
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:  # messages are not worth failing for
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


def _terminate(number: int, _: FrameType | None) -> NoReturn:
    """Unwind, so that partial output files are removed when a scheduler ends the job."""
    sys.exit(128 + number)


def _discard_stdout() -> None:
    """Keep the interpreter's last flush from raising the same error again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(name: str, message: str) -> NoReturn:
    click.echo(f"{name}: error: {message}", err=True)
    sys.exit(1)


def main() -> NoReturn:
    with rare_collections():
        run(program, "tamis")
