"""MOSE (4.4): the LLM compares a model with each of a fixed reference set, on a criterion given in words."""

import itertools
from collections.abc import Sequence
from statistics import fmean

from mathmo.llm.chat import Chat, Question
from mathmo.llm.prompting import Prompts
from mathmo.objective import Objective
from mathmo.program import Program
from mathmo.runner.process import Failure
from mathmo.structure import Structure
from mathmo.trial import Trial

VOTES = 3


class LLMJudge:
    def __init__(self, chat: Chat, prompts: Prompts) -> None:
        self._chat, self._prompts = chat, prompts
        self.references: list[str] = []
        self._set = ""

    def against(self, references: Sequence[Trial]) -> "LLMJudge":
        other = LLMJudge(self._chat, self._prompts)
        other.references = [trial.program.code for trial in references]
        other._set = "".join(trial.program.identity for trial in references)  # keeps its verdicts apart in the log
        return other

    def score(self, objective: Objective, program: Program, structure: Structure | None) -> float:
        """It is shown unfitted code, and not `structure`, whose fitted values come from the data."""

        def ask(
            pairs: list[tuple[int, bool]], votes: range
        ) -> list[tuple[tuple[int, bool], tuple[float, bool] | None]]:
            questions = []
            for (index, ours_first), vote in itertools.product(pairs, votes):
                a, b = (program.code, self.references[index])[:: 1 if ours_first else -1]
                key = "judge", objective.name + self._set, program.identity, index, ours_first, vote
                questions.append(Question(key, self._prompts("judge", objective=objective, a=a, b=b), logprobs=True))
            return [
                (each.key[3:5], reply.chance_of_a())
                for each, reply in zip(questions, self._chat.ask(questions), strict=True)
            ]

        # Asking in both orders cancels a liking for the first or the second place.
        pairs = list(itertools.product(range(len(self.references)), (True, False)))
        verdicts = ask(pairs, range(1))
        verdicts += ask([pair for pair, verdict in verdicts if not (verdict and verdict[1])], range(1, VOTES))
        wins = []
        for pair in pairs:
            chances = [verdict[0] for asked, verdict in verdicts if asked == pair and verdict]
            if not chances:
                raise Failure("unusable", f"the LLM gave no verdict on its {objective.name}")
            wins.append(fmean(chances) if pair[1] else 1 - fmean(chances))
        return fmean(wins)
