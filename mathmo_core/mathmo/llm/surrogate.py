"""The LLM as surrogate (4.3): it reads each candidate and estimates its scores, several times over."""

import contextlib
import itertools
import math
from collections.abc import Sequence

import numpy as np

from mathmo.algorithm.history import History
from mathmo.errors import Stopped
from mathmo.llm.chat import Chat, Question
from mathmo.llm.prompting import Prompts, schema
from mathmo.llm.replies import Reply
from mathmo.program import Program

FAILURES_IN_A_ROW, ENOUGH_PREDICTIONS = 3, 6


class LLMSurrogate:
    def __init__(self, chat: Chat, prompts: Prompts, estimates: int) -> None:
        self._chat, self._prompts, self._estimates = chat, prompts, estimates
        self._failures = 0
        self.warnings: list[str] = []

    def predict(self, programs: Sequence[Program], history: History, rng: np.random.Generator) -> dict[str, np.ndarray]:
        if self._failures >= FAILURES_IN_A_ROW:
            self.warnings = ["The LLM gave no usable estimates, so the search went on without screening."]
        elif _concordance(history) <= 0.5:
            self.warnings = ["The LLM's estimates were no better than chance, so the search went on without screening."]
        if self.warnings or len(programs) < 2 or not history.succeeded or not self._estimates:
            return {}
        names = [objective.name for objective in history.objectives]
        related = [trial for trial in history.succeeded if trial.program.framework == programs[0].framework]
        facts = {"names": names, "front": history.leaders, "related": related or history.succeeded}
        form = schema(**dict.fromkeys(names, "number"))
        questions = [
            Question(
                ("estimate", program.digest, index),
                self._prompts("estimate", **facts, program=program),
                form,
                optional=True,
            )
            for program, index in itertools.product(programs, range(self._estimates))
        ]
        estimates: dict[str, list[dict[str, float]]] = {program.digest: [] for program in programs}
        with contextlib.suppress(Stopped):  # if the server is really down, the next proposal will say so
            for question, reply in zip(questions, self._chat.ask(questions), strict=True):
                estimates[question.key[1]] += _scores(reply, names)
        self._failures = 0 if any(estimates.values()) else self._failures + 1
        return {
            each.identity: history.scale.to_unit(estimates[each.digest]) for each in programs if estimates[each.digest]
        }


def _scores(reply: Reply, names: list[str]) -> list[dict[str, float]]:
    """One estimate, or none if the reply does not give a number for every objective."""
    try:
        scores = {name: float(reply.fields(names[0])[name]) for name in names}
    except (KeyError, TypeError, ValueError, OverflowError):
        return []
    return [scores] if all(math.isfinite(value) and abs(value) < 1e100 for value in scores.values()) else []


def _concordance(history: History) -> float:
    """The share of pairs of trials that the estimates put in the right order, or 1 while there are too few to tell."""
    scored = [trial for trial in history.pulls(None) if trial.ok and trial.predicted]
    agreements = [
        np.sign((one.predicted[name] - other.predicted[name]) * (one.scores[name] - other.scores[name]))
        for one, other in itertools.combinations(scored[:50], 2)
        for name in one.scores
        if one.predicted and other.predicted and one.scores[name] != other.scores[name]
    ]
    return float(np.mean(agreements) + 1) / 2 if len(scored) >= ENOUGH_PREDICTIONS and agreements else 1.0
