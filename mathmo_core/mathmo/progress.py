"""Live progress on standard error: a line for each trial, and in a terminal a status line below them."""

import sys
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import Progress as Display
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

from mathmo.errors import printable
from mathmo.run import Run
from mathmo.summary import scores_line
from mathmo.trial import Trial

if TYPE_CHECKING:
    from mathmo.llm.ledger import Ledger


class Progress:
    def __init__(self, run: Run, visible: bool, ledger: "Ledger | None") -> None:
        self._run, self._ledger, self._stage = run, ledger, ""
        self._console = Console(
            stderr=True, force_jupyter=False, quiet=not visible, highlight=False, markup=False, emoji=False
        )
        live = visible and sys.stderr.isatty()
        columns = (
            SpinnerColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description} {task.fields[usage]}", markup=False),
        )
        self._display = Display(*columns, console=self._console, transient=True, disable=not live, refresh_per_second=4)
        self._task = self._display.add_task("", usage=ledger.usage if ledger else "")

    def __enter__(self) -> Self:
        problem = self._run.problem
        for line in [f"{problem.name}: {problem.question}", *problem.notes, f"Saving to {self._run.folder}"]:
            self.say(line)
        self._display.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._display.disable:
            self._display.stop()

    def say(self, line: str, style: str = "") -> None:
        self._console.print(printable(line), style=style, soft_wrap=True)

    def stage(self, name: str) -> None:
        self._stage = name
        self.say(name, "bold")
        self._refresh()

    def trial(self, trial: Trial) -> None:
        outcome = scores_line(trial, self._run.objectives) if trial.ok else f"{trial.status}: {trial.search.error:.200}"
        on_front = trial.id in {member.id for member in self._run.front}
        spent = f" [{self._ledger.usage}]" if self._ledger and trial.program.origin == "llm" else ""
        self.say(f" {'+' if on_front else ' '} {trial.id:24} {outcome}{spent}", "" if on_front else "dim")
        self._refresh()

    def _refresh(self) -> None:
        if self._display.disable:
            return
        run, settings = self._run, self._run.header.settings
        done = f"{run.iterations} of {settings.iterations}" if settings.iterations else run.iterations
        clock = f", {run.elapsed:.0f} of {settings.time:.0f} s" if settings.time else ""
        self._display.update(
            self._task, description=f"{self._stage}: {done} trials{clock}, {len(run.front)} on the front."
        )
