"""Flags that commands share, and the flags that an adapter declares."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def _bounds(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float] | None:
    bounds = {}
    for text in texts:
        if not (
            match := re.fullmatch(r"\s*(.+?)\s*[<>=]=?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(ms|s)?", text)
        ):
            raise click.BadParameter(f"{text!r} must look like seconds=10ms or auroc=0.8.")
        bounds[match[1]] = float(match[2]) / (1000 if match[3] == "ms" else 1)
    return bounds or None


FLAGS = {
    "out": click.option("--out", metavar="RUN", help="A new folder for the run. [default: runs/PROBLEM-N]"),
    "iterations": click.option("--iterations", type=int, metavar="N", help="Evaluate this many models."),
    "time": click.option("--time", type=float, metavar="S", help="Search for this many seconds."),
    "timeout": click.option("--timeout", type=float, metavar="S", help="Seconds for one instance. [default: 300]"),
    "memory": click.option("--memory", type=int, metavar="MB", help="Memory for one program. [default: 4096]"),
    "seed": click.option("--seed", type=int, metavar="N", help="Seed of the search. [default: 0]"),
    "jobs": click.option("--jobs", type=int, metavar="N", help="Trials at once. [default: one a core, up to 8]"),
    "scheduler": click.option("--scheduler", metavar="ADDRESS", help="Run trials on this Dask cluster."),
    "strategy": click.option(
        "--strategy", metavar="NAME", help="gain, paper, random, flat, naive, meoh or funsearch. [default: gain]"
    ),
    "unconfined": click.option(
        "--unconfined", is_flag=True, help="Where the system cannot confine, run code that is not built in anyway."
    ),
    "bound": click.option(
        "--bound",
        "bounds",
        multiple=True,
        callback=_bounds,
        metavar="NAME=VALUE",
        help="The worst acceptable value of an objective, such as seconds=10ms. Repeat it for more.",
    ),
    "llm": click.option("--llm", metavar="MODEL", help="Let this LLM write models too. The key is OPENAI_API_KEY."),
    "base-url": click.option("--base-url", metavar="URL", help="An OpenAI-compatible server. [default: OpenAI's]"),
    "hint": click.option("--hint", metavar="TEXT", help="Advice for the LLM."),
    "families": click.option("--families/--no-families", default=None, help="Whether built-in families run as well."),
    "frameworks": click.option("--frameworks", type=int, metavar="N", help="Frameworks to ask for. [default: 5]"),
    "candidates": click.option("--candidates", type=int, metavar="N", help="Programs an iteration. [default: 3]"),
    "estimates": click.option("--estimates", type=int, metavar="N", help="Estimates of each candidate. [default: 3]"),
    "requests": click.option("--requests", type=int, metavar="N", help="Requests at once. [default: 16]"),
    "reply-tokens": click.option("--reply-tokens", type=int, metavar="N", help="For one program. [default: 8000]"),
    "max-tokens": click.option("--max-tokens", type=int, metavar="N", help="Stop before using more tokens in all."),
    "max-cost": click.option("--max-cost", type=float, metavar="X", help="Stop before spending more in all."),
    "prices": click.option("--prices", type=(float, float), metavar="IN OUT", help="Of a million tokens each way."),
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
        # Looking the options up runs a problem file, which may be slow, so that waits until one may be wanted.
        files = given if isinstance(given := found.get("files"), tuple) else ()
        wanted = {*args} & {*ctx.help_option_names} or any(word.startswith("-") for word in files)
        if isinstance(name, str) and not name.startswith("-") and wanted:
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
