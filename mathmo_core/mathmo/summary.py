"""A run as a table and a few plain sentences, for the terminal, the notebook and the report."""

import shlex
import textwrap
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

FEW_BASELINES, FEW_LINES = 3, 14


def number(name: str, value: float) -> str:
    if name != SECONDS.name:
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.{5 if abs(value) >= 1 else 4}g}"
    if value >= 0.9995:
        return f"{value:.3g} s" if value < 999 else f"{value:.0f} s"
    return f"{value * 1e3:.3g} ms" if value >= 1e-4 else f"{value * 1e3:.2g} ms"


def scores_line(trial: Trial, objectives: Sequence[Objective]) -> str:
    return ", ".join(f"{each.name} {number(each.name, trial.scores[each.name])}" for each in objectives)


def framework_of(trial: Trial) -> str:
    framework = trial.program.framework
    return {"baseline": "baseline", "llm": f"{framework} (LLM)"}.get(trial.program.origin, framework)


def beside_the_front(run: Run) -> list[Trial]:
    """The picks, the user's own models and each framework's best baselines, where they are not on the front."""
    first = run.objectives[0]
    baselines: dict[str, list[Trial]] = {}
    for trial in sorted((each for each in run.baselines if each.ok), key=lambda x: first.sign * x.scores[first.name]):
        baselines.setdefault(trial.program.framework, []).append(trial)
    best = [trial for alike in baselines.values() for trial in alike[:FEW_BASELINES]]
    own = [trial for trial in run.trials if trial.program.origin == "user" and trial.ok]
    others = {trial.id: trial for trial in [*run.picks.values(), *own, *best]}
    return [others[name] for name in others if name not in {trial.id for trial in run.front}]


def columns(run: Run, rows: Sequence[Trial]) -> dict[str, list[str]]:
    """The formatted scores of `rows` by heading, without the columns that would be empty."""
    first, *others = [*(objective.name for objective in run.objectives), *run.problem.shown]
    tested = [run.problem.rule.by, *(objective.name for objective in run.objectives if not objective.criterion)]
    found: dict[str, list[str]] = {}
    for split, prefix in (("search", ""), ("test", "test ")):
        gaps = run.gaps("search" if split == "search" else "test")
        results = [trial.search if split == "search" else trial.test for trial in rows]
        scores = [result.scores.everything if result else {} for result in results]
        for name in [first, *others]:
            if split == "search" or name in tested or not any(found[name]):
                found[prefix + name] = [number(name, each[name]) if name in each else "" for each in scores]
            if name == first:
                found[prefix + "gap"] = [
                    f"{round(gaps[each.id], 4) + 0:.2%}" if each.id in gaps else "" for each in rows
                ]
    if SECONDS.name in [first, *others]:
        found["set-up"] = [f"{trial.search.setup_seconds:.1f} s" for trial in rows]
    return {name: cells for name, cells in found.items() if any(cells)}


def headline(run: Run) -> str:
    problem, trials = run.problem, len(run.trials) - len(run.baselines)
    searched = f"{len(problem.search)} instance{'s' * (len(problem.search) > 1)}"
    return f"{problem.name}: {trials} trials on {searched}, with {len(problem.test) or 'none'} sealed for the test"


def reason(run: Run) -> str:
    """Why the recommended model is the one."""
    rule = run.problem.rule
    near = "noise" if rule.standard_errors else f"{100 * rule.margin:g}%"
    why = f"the best {rule.then} within {near} of the best {rule.by}" if rule.then else f"the best {rule.by}"
    return why + " within your bounds" * bool(run.header.settings.bounds)


def standing(run: Run) -> str:
    """How the recommended model does against the best baseline, or nothing if there is none."""
    if not (found := run.comparison):
        return ""
    ours, theirs = number(found.name, found.ours), number(found.name, found.theirs)
    where = "On the sealed test" if found.sealed else "In the search"
    return (
        f"{where} its {found.name} is {ours}, against {theirs} for the baseline {found.baseline.id}: {found.verdict}."
    )


def accounts(run: Run, private: bool = False) -> list[str]:
    """Failures, who judged, and what the LLM did. An error may quote data, so `private` leaves its text out."""
    failures = [trial for trial in run.trials if not trial.ok]
    counts = ", ".join(f"{count} {status}" for status, count in Counter(trial.status for trial in failures).items())
    last = f" The last, {failures[-1].id}: {failures[-1].search.error:.200}" if failures and not private else ""
    lines = [f"Failures: {counts or 'none'}.{last}"]
    if judge := run.operators.get("judge"):
        criteria = " and ".join(objective.name for objective in run.objectives if objective.criterion)
        choices = len(run.header.preferences)
        lines.append(
            f"The {judge} judge scored {criteria}{f', blended with {choices} of your choices' * bool(choices)}."
        )
    if model := run.header.settings.llm:
        written = [trial for trial in run.trials if trial.program.origin == "llm"]
        working, best = sum(trial.ok for trial in written), sum(trial.program.origin == "llm" for trial in run.front)
        lines.append(f"LLM {model}: {working} of {len(written)} programs work, {best} on the front. Used {run.usage}.")
        if errors := run.surrogate_errors("llm"):
            lines.append(f"Its predictions' NRMSE: {', '.join(f'{name} {errors[name]:.2f}' for name in errors)}.")
    return lines


def show(run: Run) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    table, best = _table(run), run.recommended
    # Let a long row overflow, where rich would cut off an id that the user needs to type.
    console.width = max(console.width, console.measure(table, options=console.options.update_width(1000)).maximum)
    console.print(printable(headline(run)), style="bold")
    lines = ["No model works."]
    if best:
        console.print(table)
        lines = [f"Recommended (*): {best.id}, for {reason(run)}.", *_statement(best)]
        lines += [standing(run), _other_measures(run, best)]
        unreadable = best.structure and not best.structure.complete
        for name, trial in ((name, trial) for name, trial in run.picks.items() if trial is not best):
            short = trial.structure and len(trial.structure.text) <= FEW_LINES
            lines += [f"{name.capitalize()}: {trial.id}.", *(_statement(trial) if unreadable and short else [])]
    lines += [*accounts(run), *(f"Warning: {warning}" for warning in run.warnings)]
    lines += [f"Report: {report}" if (report := run.folder / "report.html").exists() else "", _next_step(run)]
    for line in filter(None, lines):
        console.print(printable(line), soft_wrap=True)


def _table(run: Run) -> Table:
    front, recommended = run.front, run.recommended
    rows = [*front, *beside_the_front(run)]
    scores = columns(run, rows)
    table = Table("  model", "framework", box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for name in scores:
        table.add_column(
            Text(textwrap.fill(printable(name), max(len(name.split()[-1]), *map(len, scores[name]), 8))),
            justify="right",
        )
    for index, trial in enumerate(rows):
        if index == len(front):
            table.add_row(Text("  off the front:", style="dim"))
        cells = [f"{'*' if trial is recommended else ' '} {trial.id}", framework_of(trial)]
        cells += [column[index] for column in scores.values()]
        table.add_row(*(Text(printable(cell)) for cell in cells), style="bold green" if trial is recommended else "")
    return table


def _statement(trial: Trial) -> list[str]:
    text = trial.structure.text if trial.structure else []
    more = [f"and {len(text) - FEW_LINES} more lines, in the report"] * (len(text) > FEW_LINES)
    return [f"    {line:.400}" for line in [*text[:FEW_LINES], *more]]


def _other_measures(run: Run, trial: Trial) -> str:
    """Those that have no column in the table."""
    tested = trial.test if trial.test_scores else None
    measures = (tested or trial.search).scores.measures
    names = [name for name in measures if f"{'test ' * bool(tested)}{name}" not in columns(run, [trial])]
    listed = ", ".join(f"{name} {number(name, measures[name])}" for name in names)
    return listed and f"Its other {'test ' * bool(tested)}measures: {textwrap.shorten(listed, 600)}."


def _next_step(run: Run) -> str:
    folder, files = shlex.quote(str(run.folder)), run.header.recipe.files if run.header.recipe else []
    if not run.header.finished:
        return f"Next: mathmo resume {folder}"
    if run.front and files and not run.problem.test:
        return f"Next: mathmo apply {folder} {shlex.quote(files[0])} -o solution.csv"
    return f"Next: mathmo export {folder} -o model.py" if run.front else ""
