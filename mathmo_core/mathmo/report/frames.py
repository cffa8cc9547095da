"""Trials as tables for other tools."""

from collections.abc import Sequence

import pandas as pd

from mathmo import summary
from mathmo.equations import latex_text
from mathmo.errors import printable
from mathmo.run import Run
from mathmo.trial import Trial


def frame(run: Run, trials: Sequence[Trial]) -> pd.DataFrame:
    front, best = {trial.id for trial in run.front}, run.recommended
    rows = [
        {"id": trial.id, "framework": trial.program.framework, "origin": trial.program.origin, "status": trial.status}
        | {"on_front": trial.id in front, "recommended": trial is best}
        | trial.search.scores.everything
        | {f"test_{name}": value for name, value in (trial.test.scores.everything if trial.test else {}).items()}
        | ({"equations": "; ".join(trial.structure.text)} if trial.structure else {})
        for trial in trials
    ]
    return pd.DataFrame(rows, columns=None if rows else ["id"])


def formatted(run: Run) -> pd.DataFrame:
    """The summary's table, as text."""
    trials, best = [*run.front, *summary.beside_the_front(run)], run.recommended
    names = [trial.id + " *" * (trial is best) for trial in trials]
    table = {"model": names, "framework": list(map(summary.framework_of, trials))}
    table["on front"] = ["yes" if index < len(run.front) else "" for index in range(len(trials))]
    return pd.DataFrame(table | summary.columns(run, trials))


def latex(run: Run) -> str:
    """A tabular for the booktabs package."""
    table = formatted(run)
    heading, *rows = (
        " & ".join(f"{{{latex_text(printable(cell))}}}" for cell in row) + r" \\"
        for row in [table.columns, *table.to_numpy()]
    )
    opening = rf"\begin{{tabular}}{{lll{'r' * (table.shape[1] - 3)}}}"
    return "\n".join([opening, r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])
