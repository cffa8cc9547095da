"""Subjective criteria: the built-in judge of interpretability, and blending in the user's own choices."""

from collections.abc import Mapping, Sequence

import numpy as np

from mathmo import equations
from mathmo.objective import INTERPRETABILITY, Objective
from mathmo.program import Program
from mathmo.structure import Structure
from mathmo.trial import Trial

REFERENCE_EFFORTS = (15, 60, 240)
"""The reference set: a one-line model, a small system of equations, and a page of them."""
PARAMETER_EFFORT, LINE_EFFORT, BLACK_BOX_EFFORT = 2, 4, 1000
JUDGE_WEIGHT, CHOICE_WEIGHT = 3, 6
"""In comparisons. One choice of the user's outweighs the judge on that pair, however sure the judge was."""


def reading_effort(structure: Structure | None) -> int:
    """Symbols to read, statements to follow and numbers to trust. It knows nothing of where a model came from."""
    if structure is None or not structure.text:
        structure = Structure(parameters=structure.parameters if structure else 0, complete=False)
    symbols = sum(equations.size(equation.right) for equation in structure.equations)
    effort = symbols + LINE_EFFORT * len(structure.lines) + PARAMETER_EFFORT * structure.parameters
    return effort if structure.complete else effort + BLACK_BOX_EFFORT


class StructureJudge:
    """MOSE's score with a rule for the preference: a model beats a reference by the ratio of their reading efforts."""

    def __init__(self, efforts: Sequence[int] = REFERENCE_EFFORTS) -> None:
        self.efforts = efforts

    @staticmethod
    def can_score(objective: Objective) -> bool:
        return objective == INTERPRETABILITY

    def score(self, objective: Objective, program: Program, structure: Structure | None) -> float:
        effort = reading_effort(structure)
        return sum(reference / (reference + effort) for reference in self.efforts) / len(self.efforts)

    def against(self, references: Sequence[Trial]) -> "StructureJudge":
        return StructureJudge([reading_effort(trial.structure) for trial in references])


def blend(judged: Mapping[str, float], choices: Sequence[tuple[str, str]]) -> dict[str, float]:
    """A Bradley-Terry fit, for the models named in (better, worse) choices.

    A judge's score enters as that share of wins against the reference set, whose strength is 0.
    """
    names = sorted({name for pair in choices for name in pair})
    shares = np.clip([judged[name] for name in names], 0.01, 0.99)
    contrasts = np.array([[(name == better) - (name == worse) for name in names] for better, worse in choices])
    design = np.vstack([np.eye(len(names)), contrasts])
    wins = np.concatenate([shares, np.ones(len(choices))])
    weights = np.repeat([JUDGE_WEIGHT, CHOICE_WEIGHT], [len(names), len(choices)])
    # Steps under Böhning's bound on the curvature always converge.
    step = np.linalg.solve(design.T * weights @ design / 4, design.T * weights)
    strengths = np.zeros(len(names))
    for _ in range(500):
        strengths += step @ (wins - _logistic(design @ strengths))
    return dict(zip(names, _logistic(strengths).tolist(), strict=True))


def _logistic(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-values))
