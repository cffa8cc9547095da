"""Flags that commands share, and the flags that an adapter declares."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FLAGS = {
    "iterations": click.option("--iterations", type=int, metavar="N", help="Evaluate this many models."),
    "time": click.option("--time", type=float, metavar="S", help="Search for this many seconds."),
    "timeout": click.option("--timeout", type=float, metavar="S", help="Seconds for one instance. [default: 300]"),
    "memory": click.option("--memory", type=int, metavar="MB", help="Memory for one program. [default: 4096]"),
    "seed": click.option("--seed", type=int, metavar="N", help="Seed of the search. [default: 0]"),
    "jobs": click.option("--jobs", type=int, metavar="N", help="Trials at once. [default: one a core, up to 8]"),
    "strategy": click.option("--strategy", metavar="NAME", help="How frameworks are chosen."),
    "unconfined": click.option(
        "--unconfined", is_flag=True, help="Where the system cannot confine, run code that is not built in anyway."
    ),
    "json": click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    "model": click.option("--model", metavar="ID", help="A model's id. [default: the recommended one]"),
    "output": click.option(
        "-o", "--output", type=click.Path(path_type=Path), help="The file to write. [default: standard output]"
    ),
}


def flags(*names: str) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for name in reversed(names):
            command = FLAGS[name](command)
        return command

    return decorate


class ProblemCommand(click.Command):
    """A command whose PROBLEM argument brings more options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        scout = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
        found = self.make_parser(scout).parse_args(list(args))[0]
        name = found.get("problem")
        if isinstance(name, str) and not name.startswith("-"):
            from mathmo.registry import Registry

            ctx.meta["adapter options"] = [
                click.Option(
                    [f"--{option.name.replace('_', '-')}"],
                    type=click.Path(path_type=Path, resolve_path=True) if option.type is Path else option.type,
                    is_flag=option.type is bool or None,
                    multiple=option.many,
                    default=None,
                    help=option.help,
                    callback=lambda _, __, value: None if value == () else value,
                )
                for option in Registry().adapter(name).options
            ]
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get("adapter options", []), *super().get_params(ctx)]
