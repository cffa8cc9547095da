"""A finished benchmark: its tables, and the files that hold them."""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mathmo.errors import printable
from mathmo.experiments.plan import Plan, save_json
from mathmo.experiments.plots import plots
from mathmo.experiments.pool import Pool
from mathmo.experiments.tables import TABLES, Row, baselines, instances
from mathmo.report.figure import Figure
from mathmo.store import write_whole

BUILT_IN = (
    "The models come from the built-in proposer and no LLM, so these figures are not comparable with the paper's. "
    "The built-in judge counts parameters, so it is bound to correlate with them."
)


class Results:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder, self.plan = folder, plan
        self._pools = [Pool(folder / name, plan) for name in plan.problems]
        self.tables: dict[str, list[Row]] = {
            title: [{"Problem": pool.name} | row for pool in self._pools for row in rows(pool)]
            for title, rows in TABLES.items()
        }
        """By title. `pandas.DataFrame` takes any of them."""

    def __repr__(self) -> str:
        return f"<Benchmark of {', '.join(self.plan.problems)} in {self.folder}>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown(2)

    def to_markdown(self, count: int | None = None) -> str:
        """All the tables, or the first few."""
        plan, llm = self.plan, self.plan.settings["llm"]
        parts = [
            f"{plan.iterations} evaluations a run, on {plan.seeds} seed{'s' * (plan.seeds > 1)}. Scores are on the "
            f"search instances, and intervals are 95%. {f'The LLM is {_cell(llm)}.' if llm else BUILT_IN}"
        ]
        for title, rows in [(title, rows) for title, rows in self.tables.items() if rows][:count]:
            apart = TABLES[title] in (baselines, instances)
            groups = [[row for row in rows if row["Problem"] == name] for name in plan.problems] if apart else [rows]
            parts += [f"## {title}", " ".join(str(inspect.getdoc(TABLES[title])).split())]
            for group in filter(None, groups):
                columns = list(dict.fromkeys(name for row in group for name in row))
                parts.append(markdown_table(columns, ([row.get(name) for name in columns] for row in group)))
        return "\n\n".join(parts) + "\n"

    def save(self) -> None:
        pictures = {f"{pool.name}/{name}.svg": spec for pool in self._pools for name, spec in plots(pool)}
        for name, spec in pictures.items():
            Figure(spec).save(self.folder / name)
        page = ["# Benchmark", self.to_markdown(), "## Plots", *(f"![{name}]({name})" for name in pictures)]
        write_whole(self.folder / "results.md", ["\n\n".join(page).encode(errors="replace") + b"\n"])
        volumes = {pool.name: {name: each.tolist() for name, each in pool.growth.items()} for pool in self._pools}
        save_json(self.folder / "results.json", {"plan": self.plan, "tables": self.tables, "hypervolumes": volumes})


def markdown_table(heading: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in [heading, ["---"] * len(heading), *rows])


def _cell(value: Any) -> str:
    """Names stay text, whatever marks they hold."""
    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
    return re.sub(r"([\\|<&`*\[])", r"\\\1", printable(text))
