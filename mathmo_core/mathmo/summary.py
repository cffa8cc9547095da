"""A run as a table and a few plain sentences."""

import shlex
from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mathmo.errors import printable
from mathmo.objective import SECONDS, Objective
from mathmo.run import Run
from mathmo.trial import Trial


def duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:.3g} s" if seconds < 999 else f"{seconds:.0f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-4 else f"{seconds * 1e3:.2g} ms"


def number(objective: Objective, value: float) -> str:
    if objective.name == SECONDS.name:
        return duration(value)
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"


def scores_line(trial: Trial, objectives: Sequence[Objective]) -> str:
    return ", ".join(f"{each.name} {number(each, trial.scores[each.name])}" for each in objectives)


def show(run: Run) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    table = _table(run)
    # Let a long row overflow, where rich would cut off an id that the user needs to type.
    console.width = max(console.width, console.measure(table, options=console.options.update_width(1000)).maximum)
    problem = run.problem
    sealed = f"{len(problem.test)} sealed for the test" if problem.test else "none sealed"
    instances = f"{len(problem.search)} instance{'s' * (len(problem.search) > 1)}"
    console.print(printable(f"{problem.name}: {run.iterations} trials on {instances}, {sealed}"), style="bold")
    if table.rows:
        console.print(table)
    for line in _sentences(run):
        console.print(printable(line), soft_wrap=True)


def _table(run: Run) -> Table:
    first, front, recommended = run.objectives[0], run.front, run.recommended
    on_front = {trial.id for trial in front}
    others = [
        trial for trial in run.trials if trial.program.origin in ("baseline", "user") and trial.id not in on_front
    ]
    others = [trial for trial in others if trial.ok]
    rows = [*front, *others]

    def scores(objective: Objective, of: Sequence[dict[str, float] | None]) -> list[str]:
        return [number(objective, each[objective.name]) if each and objective.name in each else "" for each in of]

    def percentages(gaps: dict[str, float]) -> list[str]:
        return [f"{round(gaps[trial.id], 4) + 0:.2%}" if trial.id in gaps else "" for trial in rows]

    searched, tested = [trial.scores for trial in rows], [trial.test_scores for trial in rows]
    timed = SECONDS.name in [objective.name for objective in run.objectives]
    columns = {
        first.name: scores(first, searched),
        "gap": percentages(run.gaps("search")),
        **{each.name: scores(each, searched) for each in run.objectives[1:]},
        f"test {first.name}": scores(first, tested),
        "test gap": percentages(run.gaps("test")),
        **{f"test {each.name}": scores(each, tested) for each in run.objectives[1:]},
        "set-up": [f"{trial.search.setup_seconds:.1f} s" if timed else "" for trial in rows],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    table = Table("model", "framework", box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for name in columns:
        table.add_column(Text(printable(name).replace("test ", "test\n")), justify="right")
    for index, trial in enumerate(rows):
        if index == len(front):
            table.add_row(Text("  off the front:", style="dim"))
        origin = {"baseline": "baseline", "llm": f"{trial.program.framework} (LLM)"}.get(trial.program.origin)
        cells = [f"{'*' if trial is recommended else ' '} {trial.id}", origin or trial.program.framework]
        cells += [column[index] for column in columns.values()]
        table.add_row(*(Text(printable(cell)) for cell in cells), style="bold green" if trial is recommended else "")
    return table


def _sentences(run: Run) -> list[str]:
    folder, rule, lines = shlex.quote(str(run.folder)), run.problem.rule, []
    if best := run.recommended:
        near = f"within {100 * rule.margin:g}%" if not rule.standard_errors else "within noise"
        why = f"best {rule.then} {near} of the best {rule.by}" if rule.then else f"best {rule.by}"
        lines.append(f"Recommended (*): {best.id}, for the {why}.")
    else:
        lines.append("No model works.")
    failures = [trial for trial in run.trials if not trial.ok]
    counts = ", ".join(f"{count} {status}" for status, count in Counter(trial.status for trial in failures).items())
    lines.append(
        f"Failures: {counts}. The last, {failures[-1].id}: {failures[-1].search.error:.200}"
        if failures
        else "Failures: none."
    )
    lines += [f"Warning: {warning}" for warning in run.warnings]
    files = run.header.recipe.files if run.header.recipe else []
    if not run.header.finished:
        lines.append(f"Next: mathmo resume {folder}")
    elif best and files and not run.problem.test:
        lines.append(f"Next: mathmo apply {folder} {shlex.quote(files[0])} -o solution.csv")
    elif best:
        lines.append(f"Next: mathmo export {folder} -o model.py")
    return lines
