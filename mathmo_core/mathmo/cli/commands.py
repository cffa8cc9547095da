"""The commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import mathmo as api
from mathmo.cli.options import ProblemCommand, flags
from mathmo.errors import InputError, printable

if TYPE_CHECKING:
    from mathmo.run import Run
    from mathmo.trial import Trial

LLM_SESSION = ("base-url", "hint", "requests", "reply-tokens", "max-tokens", "max-cost", "prices")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="mathmo")
def mathmo() -> None:
    """Find a Pareto front of working mathematical models. Try: mathmo run tsp"""


@mathmo.command()
def problems() -> None:
    """List the problems that can be run by name."""
    from mathmo.registry import Registry

    registry = Registry()
    for adapter, _ in registry.adapters():
        click.echo(f"{adapter.name:14}{adapter.summary}")
    for warning in registry.warnings:
        click.echo(warning, err=True)


@mathmo.command(cls=ProblemCommand)
@click.argument("problem")
@click.argument("files", nargs=-1)
@flags("out", "iterations", "time", "timeout", "memory", "seed", "jobs", "scheduler", "strategy", "bound", "unconfined")
@flags("llm", "families", "frameworks", "candidates", "estimates", *LLM_SESSION)
def run(problem: str, files: tuple[str, ...], **options: Any) -> int:
    """Search for a front of models.

    PROBLEM is a name from `mathmo problems`, or a Python file that defines one. Put it before --help to see its own
    options.
    """
    return _summarise(api.search(problem, *files, **options))


@mathmo.command(cls=ProblemCommand)
@click.argument("problem")
@click.argument("files", nargs=-1)
@flags("out", "timeout", "memory", "jobs", "scheduler")
def baselines(problem: str, files: tuple[str, ...], **options: Any) -> int:
    """Run a problem's standard baselines alone."""
    return _summarise(api.search(problem, *files, iterations=0, **options))


@mathmo.command()
@click.argument("run")
@flags("iterations", "time", "jobs", "scheduler", "bound", "unconfined", "llm", *LLM_SESSION)
def resume(run: str, **options: Any) -> int:
    """Go on with a run, or extend it.

    --iterations and --time count from where the run stands.
    """
    return _summarise(api.resume(run, **options))


@mathmo.command()
@click.argument("problems", nargs=-1)
@click.option("--strategies", multiple=True, metavar="A,B", help="The strategies to compare. [default: all]")
@click.option("--seeds", type=int, metavar="N", help="Runs of each strategy on each problem. [default: 10]")
@click.option("--iterations", type=int, metavar="N", help="Models that each run evaluates. [default: 20]")
@click.option("--out", metavar="FOLDER", help="For the runs, tables and plots. [default: runs/bench]")
@flags("timeout", "memory", "jobs", "scheduler", "unconfined", "llm", "frameworks", "candidates", "estimates")
@flags(*LLM_SESSION)
def bench(problems: tuple[str, ...], **options: Any) -> None:
    """Compare strategies, as the MATHMO paper does.

    Each of PROBLEMS is a name or a Python file. Without any, the paper's: that takes about an hour of CPU time. The
    same command again goes on where it stopped.
    """
    results = api.bench(*problems, **options)
    click.echo(results.to_markdown(2), nl=False)
    click.echo(f"All the tables and plots are in {results.folder / 'results.md'}", err=True)


@mathmo.command()
@click.argument("run")
@click.option("--json", "form", flag_value="json", help="Print every trial as JSON.")
@click.option("--csv", "form", flag_value="csv", help="Print the front as CSV.")
@click.option("--latex", "form", flag_value="latex", help="Print the table as LaTeX.")
def show(run: str, form: str | None) -> None:
    """Print a run's front, even while it runs."""
    opened = api.open_run(run)
    if form == "json":
        click.echo(json.dumps(opened.as_json(), indent=1))
    elif form == "csv":
        from mathmo.tables import to_csv

        _deliver(to_csv(opened.to_frame(front=True)), None, opened)
    elif form == "latex":
        _deliver(opened.to_latex(), None, opened)
    else:
        _summarise(opened)


@mathmo.command()
@click.argument("run")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The file to write. [default: RUN/report.html]")
def report(run: str, output: Path | None) -> None:
    """Write a run's report as one HTML file."""
    opened = api.open_run(run)
    _deliver(opened.to_html(), output or opened.folder / "report.html", opened)


@mathmo.command(cls=ProblemCommand)
@click.argument("problem")
@click.argument("files", nargs=-1)
@click.option("--program", required=True, metavar="FILE.py", help="The program to score.")
@flags("timeout", "memory", "unconfined", "json")
def evaluate(problem: str, files: tuple[str, ...], as_json: bool, **options: Any) -> int:
    """Score your own program on a problem."""
    return _tell(api.evaluate(problem, *files, **options), False, as_json)


@mathmo.command()
@click.argument("run")
@click.argument("file", metavar="FILE.py")
@flags("unconfined", "json")
def add(run: str, file: str, as_json: bool, **options: Any) -> int:
    """Score your own model, and place it among a run's."""
    trial = api.add(run, file, **options)
    opened = api.open_run(run)
    status = _tell(trial, trial.id in [member.id for member in opened.front], as_json)
    return status if as_json or status else _summarise(opened)


@mathmo.command()
@click.argument("run")
@click.argument("better", metavar="ID_A")
@click.argument("worse", metavar="ID_B")
def prefer(run: str, better: str, worse: str) -> None:
    """Say that you find A better than B on the subjective criterion."""
    opened = api.open_run(run)
    opened.prefer(better, worse)
    _summarise(opened)


@mathmo.command()
@click.argument("run")
@flags("model", "output")
def export(run: str, model: str | None, output: Path | None) -> None:
    """Write a model as a file that runs without mathmo."""
    opened = api.open_run(run)
    _deliver(opened.export(model), output, opened)


@mathmo.command()
@click.argument("run")
@click.argument("file")
@flags("model", "output", "timeout", "memory", "unconfined")
def apply(run: str, file: str, output: Path | None, **options: Any) -> None:
    """Solve FILE with a model, and write the answer as CSV.

    For a file that the run searched on, this writes the best solution that any model found.
    """
    from mathmo.tables import to_csv

    opened = api.open_run(run)
    _deliver(to_csv(opened.apply(file, **options)), output, opened, file)


@mathmo.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a plugin with a working problem, to edit into your own."""
    folder = api.new_plugin(name)
    click.echo(f"Wrote {folder}/. Next: pip install -e ./{folder} && mathmo run {name}")


@mathmo.command(cls=ProblemCommand)
@click.argument("problem")
@click.argument("files", nargs=-1)
def check(problem: str, files: tuple[str, ...], **options: Any) -> int:
    """Test an adapter, and say how to mend it."""
    failed = False
    for each in api.checks_for(problem, *files, **options):
        complaints = each.complaints()
        click.echo("\n      ".join([f"{'FAIL' if complaints else 'ok':6}{each}", *map(printable, complaints)]))
        failed |= bool(complaints)
    return int(failed)


def _tell(trial: "Trial", on_front: bool, as_json: bool) -> int:
    if as_json:
        click.echo(json.dumps(trial.as_json(on_front), indent=1))
    elif trial.ok:
        scores = ", ".join(f"{name} {value:.8g}" for name, value in trial.search.scores.everything.items())
        click.echo(printable(f"{trial.id}: {scores} (set-up {trial.search.setup_seconds:.2f} s)"))
    else:
        click.echo(printable(f"{trial.id}: {trial.status}: {trial.search.error}"))
    return 0 if trial.ok else 1


def _summarise(run: "Run") -> int:
    from mathmo import summary

    summary.show(run)
    return 0 if run.front else 1


def _deliver(text: str, output: Path | None, run: "Run", *inputs: str) -> None:
    from mathmo.store import write_whole

    if output is None or str(output) == "-":
        click.echo(text.encode(), nl=False)
        return
    recipe = run.header.recipe
    sources = [*inputs, str(run.folder / "run.json"), *([recipe.name, *recipe.files] if recipe else [])]
    if output.exists() and any(Path(source).exists() and output.samefile(source) for source in sources):
        raise InputError(f"Writing to {output} would overwrite an input. Choose another name.")
    try:
        if output.exists() and not output.is_file():  # a pipe or a device must not be replaced
            output.write_bytes(text.encode())
        else:
            write_whole(output.resolve(), [text.encode()])
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None
    click.echo(f"Wrote {output}", err=True)
