"""A tamis command under the name, flags and defaults of one of HMMER's programs."""

import os
from importlib import import_module

import click

from tamis.cli.launchers.programs import HMMER2_PROGRAMS, PROGRAMS, Program
from tamis.cli.launchers.syntax import split_arguments
from tamis.cli.options import HMMER_THREADS
from tamis.formats.hmmer_banner import title_block

_CPU_HELP = f"Threads; 0 and 1 both mean one.  [default: HMMER_NCPU, or {HMMER_THREADS}]"


def command_named(name: str) -> click.Command:
    if name in PROGRAMS:
        return Launcher(name, PROGRAMS[name])
    command = _imported(f"launchers.hmmer2:{HMMER2_PROGRAMS[name]}")
    command.context_settings["default_map"] = {"threads": _default_threads()}
    return command


def _imported(place: str) -> click.Command:
    module, _, name = place.partition(":")
    command: click.Command = getattr(import_module(f"tamis.cli.{module}"), name or "command")
    return command


def _default_threads() -> str:
    return os.environ.get("HMMER_NCPU") or str(HMMER_THREADS)


class Launcher(click.Command):
    def __init__(self, name: str, program: Program) -> None:
        command = _imported(program.command)
        super().__init__(name, callback=command.callback, params=command.params)
        self._program = program
        self._options = {
            flag: option
            for option in self.params
            if isinstance(option, click.Option)
            for flag in option.opts
        }

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, self._command_line(ctx, args))
        except click.UsageError as error:
            error.ctx = ctx
            raise

    def _command_line(self, ctx: click.Context, words: list[str]) -> list[str]:
        program = self._program
        takes_value = {flag: not self._options[flag].is_flag for flag in program.flags.split()}
        flags, arguments = split_arguments(words, {"-h": False, **takes_value}, program.refused)
        if "-h" in flags:
            click.echo(self.get_help(ctx))
            ctx.exit()
        operands = program.operands.split()
        if not sum(name.startswith("<") for name in operands) <= len(arguments) <= len(operands):
            raise click.UsageError(f"expected {program.operands}, got {len(arguments)} arguments")

        defaults = {
            alternatives.split()[0]: value
            for alternatives, value in program.defaults.items()
            if flags.keys().isdisjoint(alternatives.split())
        }
        if "--cpu" in self._options:
            defaults["--cpu"] = _default_threads()
        pairs = (defaults | flags).items()
        return [*(word for pair in pairs for word in pair if word is not None), "--", *arguments]

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["-h"]

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[options]", self._program.operands]

    def get_help(self, ctx: click.Context) -> str:
        rows = {"-h": "Show this help."}
        own_help = {"--cpu": _CPU_HELP, **self._program.help}
        for flag, option in self._options.items():
            if flag in self._program.flags.split():
                kind = option.make_metavar(ctx).split()[0].lower()
                usage = flag if option.is_flag else f"{flag} <{kind}>"
                rows[usage] = own_help.get(flag, option.help or "")
        width = max(map(len, rows))
        return (
            title_block(f"{self.name} :: {self._program.title}")
            + f"{self.get_usage(ctx)}\n\nOptions:\n"
            + "\n".join(f"  {usage:{width}} : {text}" for usage, text in rows.items())
        )
