"""B.7: the surrogate's choice against a random one, on the same history and among the same candidates."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mathmo import pareto
from mathmo.algorithm.history import History
from mathmo.algorithm.study import Study
from mathmo.experiments.plan import SCREENING, save_json
from mathmo.experiments.replay import Replay
from mathmo.operators.roles import Surrogate
from mathmo.program import Program
from mathmo.run import Run

STRATEGY, SEEDS = "paper", 5


@dataclass
class Controlled:
    """A surrogate that also has a random candidate evaluated. The search never learns how that one did."""

    surrogate: Surrogate
    study: Study
    replay: Replay

    def predict(self, programs: Sequence[Program], history: History, rng: np.random.Generator) -> dict[str, np.ndarray]:
        estimates = self.surrogate.predict(programs, history, rng)
        if 1 < len(programs) == len(estimates):
            control = programs[int(rng.integers(len(programs)))]  # the iteration's last draw, so it changes no other
            with self.replay.off_the_clock():
                scores = self.study.score(control).result.scores.values
                predicted = history.scale.from_unit(estimates[control.identity].mean(axis=0))
                file = self.study.run.folder / SCREENING / f"{history.number}.json"
                save_json(file, {"scores": scores, "predicted": predicted})
        return estimates


@dataclass(frozen=True)
class Step:
    """Gains are relative to the hypervolume before the step. `errors` has a row for each prediction."""

    evaluated: int
    screened: float
    random: float
    errors: np.ndarray


def steps(run: Run, iterations: int, scale: pareto.Scale) -> list[Step]:
    found = []
    for evaluated, trial in enumerate(run.trials[:iterations]):
        file = run.folder / SCREENING / f"{trial.number}.json"
        if file.exists():
            control = json.loads(file.read_bytes())
            before = scale.to_unit([each.scores for each in run.trials[:evaluated] if each.ok])
            pairs = [(trial.scores, trial.predicted), (control["scores"], control["predicted"])]
            gains = [pareto.improvements(scale.to_unit([real] if real else []), before).sum() for real, _ in pairs]
            errors = [np.subtract(*scale.to_unit([real, said])) for real, said in pairs if real and said]
            screened, random = np.divide(gains, pareto.hypervolume(before))
            found.append(Step(evaluated, screened, random, np.reshape(errors, (-1, before.shape[1]))))
    return found


def nrmse(among: Sequence[Step]) -> float | None:
    """Equation 8 on the shared scale, whose range is 1, averaged over the objectives."""
    errors = np.vstack([step.errors for step in among]) if among else np.empty(0)
    return float(np.sqrt((errors**2).mean(axis=0)).mean()) if len(errors) else None
