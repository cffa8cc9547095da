"""The three LLM operators of one run, sharing one connection."""

import ast
import contextlib
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np

from mathmo.algorithm.history import History, Request
from mathmo.errors import Stopped
from mathmo.family import Family
from mathmo.llm.chat import Chat
from mathmo.llm.judge import LLMJudge
from mathmo.llm.prompting import Prompts
from mathmo.llm.proposer import LLMProposer
from mathmo.llm.surrogate import LLMSurrogate
from mathmo.problem import Problem
from mathmo.run import Run
from mathmo.runner.machines import Machines
from mathmo.settings import Settings
from mathmo.source import parse

REFERENCES, REFERENCE_ATTEMPTS = 3, 6


class Operators:
    def __init__(self, problem: Problem, settings: Settings, run: Run, machines: Machines, families: Sequence[Family]):
        self._problem, self._run, self._families = problem, run, families
        self.chat, prompts = Chat(settings, run.store, machines.cancelled), Prompts(problem, settings)
        known = list(dict.fromkeys(family.framework for family in families))
        self.proposer = LLMProposer(self.chat, prompts, problem, settings, machines, known)
        self.surrogate = LLMSurrogate(self.chat, prompts, settings.estimates)
        self.judge = LLMJudge(self.chat, prompts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.chat.close(patiently=isinstance(error, Stopped))

    def prepare(self) -> None:
        """Sample the frameworks and, where there is a subjective objective, fix the run's reference set."""
        self.proposer.sampled()
        if any(objective.criterion for objective in self._problem.kind.objectives) and not self._run.header.references:
            self._run.revise(references=self._references())
        self.judge.references = self._run.header.references

    def _references(self) -> list[str]:
        """One model from each of three frameworks: the families' first ones, and new ones if those are too few."""
        firsts: dict[str, str] = {}
        for program in filter(None, (family.first() for family in self._families)):
            firsts.setdefault(program.framework, program.code)
        references = list(firsts.values())[:REFERENCES]
        frameworks = itertools.cycle(self.proposer.sampled())
        # Numbers below 1 keep these requests apart from the search's, and a resumed run goes on to new ones.
        spent = min((key[1] for key in list(self.chat.answered) if key[0] == "program"), default=0)
        for number in range(-1, min(spent, 0) - 1 - REFERENCE_ATTEMPTS, -1):
            if len(references) < REFERENCES:
                history = History(self._problem.kind.objectives, [], origin="llm", number=number)
                written = self.proposer.propose(Request(next(frameworks)), history, np.random.default_rng(0))
                for program in written[:1]:
                    with contextlib.suppress(SyntaxError, ValueError):
                        references.append(ast.unparse(parse(program.source)))
        if len(references) < REFERENCES:
            raise Stopped("The LLM wrote too few programs to serve as the reference set for the subjective criterion.")
        return references
