"""The LLM as proposer (4.1 and C.2): it names frameworks, and writes and repairs whole programs."""

import builtins
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mathmo import pareto
from mathmo.algorithm.history import History, Request
from mathmo.evaluation import measure
from mathmo.llm.chat import Chat, Question
from mathmo.llm.privacy import scrambled
from mathmo.llm.prompting import Prompts, schema
from mathmo.llm.replies import Reply
from mathmo.problem import Problem
from mathmo.program import Framework, Program
from mathmo.runner.machines import Machines
from mathmo.settings import Settings
from mathmo.trial import Result

FRAMEWORK = schema(modeling_framework="string", framework_description="string")
PROGRAM = schema(
    model="string", dependencies={"type": "array", "items": {"type": "string"}}, model_explanation="string"
)
ANY = Framework("any approach", "Whatever suits the problem.")
STALL = 5
"""After this many trials in a row that miss the front, one more framework is asked for (A.2.3)."""
FILLER = {"a", "algorithm", "and", "approach", "based", "framework", "method", "model", "modeling", "modelling", "the"}


class LLMProposer:
    def __init__(
        self,
        chat: Chat,
        prompts: Prompts,
        problem: Problem,
        settings: Settings,
        machines: Machines,
        known: list[Framework],
    ) -> None:
        self._chat, self._prompts, self._problem = chat, prompts, problem
        self._settings, self._machines, self._known = settings, machines, known
        self._excuses: dict[int, str] = {}

    def sampled(self, extra: int = 0) -> list[Framework]:
        """The first frameworks and `extra` more, with duplicates merged into each other and into the families'."""
        count = self._settings.frameworks
        prompts = [self._prompts("framework", taken=[], number=index + 1, count=count) for index in range(count)]
        replies = self._chat.ask([Question(("framework", i), prompt, FRAMEWORK) for i, prompt in enumerate(prompts)])
        frameworks = self._merged(replies)
        for index in range(count, count + min(extra, count)):
            prompt = self._prompts("framework", taken=list(dict.fromkeys([*frameworks, *self._known])))
            replies += self._chat.ask([Question(("framework", index), prompt, FRAMEWORK)])
            frameworks = self._merged(replies)
        return frameworks

    def _merged(self, replies: Sequence[Reply]) -> list[Framework]:
        frameworks: list[Framework] = []
        for fields in (reply.fields("modeling_framework") for reply in replies):
            name = " ".join(str(fields.get("modeling_framework") or "").encode(errors="replace").decode().split())[:60]
            if _words(name):
                new = Framework(name, str(fields.get("framework_description") or "")[:600])
                frameworks.append(next((each for each in [*self._known, *frameworks] if _same(each.name, name)), new))
        return list(dict.fromkeys(frameworks)) or [ANY]

    def frameworks(self, history: History) -> list[Framework]:
        leading = {trial.program.framework for trial in history.leaders}
        offered = [*self.sampled(_stalls(history)), *(each for each in self._known if each.name in leading)]
        # An iteration that was interrupted keeps its framework, so that the replies it paid for still serve.
        begun = {key[2] for key in list(self._chat.answered) if key[:2] == ("program", history.number)}
        return [each for each in [*offered, *self._known] if each.name in begun][:1] or list(dict.fromkeys(offered))

    def propose(self, request: Request, history: History, rng: np.random.Generator) -> list[Program]:
        framework = request.framework or ANY
        if request.operation:
            prompts = [self._prompts("offspring", operation=request.operation, parents=request.parents)]
        else:
            prompts = [self._prompts("program", **facts) for facts in self._briefs(request, history, rng)]
        questions = [
            Question(("program", history.number, framework.name, index), prompt, PROGRAM, long=True)
            for index, prompt in enumerate(prompts)
        ]
        replies = self._chat.ask(questions)
        programs = [program for reply in replies if (program := _program(reply, framework.name))]
        self._excuses[history.number] = "the LLM repeated earlier programs" if programs else _excuse(replies)
        return list({each.identity: each for each in programs if each.identity not in history.claimed}.values())

    def _briefs(self, request: Request, history: History, rng: np.random.Generator) -> list[dict[str, Any]]:
        """One for each candidate. They differ in their aim: a gap in the front, or one objective."""
        front, own = history.leaders, history.within(request.framework)
        best = history.best_of(own)
        parents = [best[rng.integers(len(best))]] if best else []
        widths = np.linalg.norm(np.diff(history.points(front), axis=0), axis=1)
        gaps = [{"between": front[index : index + 2]} for index in np.argsort(-widths)[:2].tolist()]
        aims = [*gaps[:1], *({"objective": objective} for objective in history.objectives), *gaps[1:]]
        facts = {"framework": request.framework or ANY, "front": front, "trials": own, "parents": parents}
        return [facts | {"aim": aims[(history.number + i) % len(aims)]} for i in range(self._settings.candidates)]

    def excuse(self, history: History) -> str:
        return self._excuses[history.number]

    def repair(self, program: Program, failure: Result) -> Program | None:
        """An error on real data may quote it. So its text is sent only if made-up data gives the same error."""
        if failure.status == "unusable":  # the judge failed, and not the program
            return None
        details = ""
        if failure.status not in ("timeout", "memory"):
            made_up = self._problem.stand_in or scrambled(self._problem.search[0], np.random.default_rng(0))
            rehearsal = measure(program, self._problem, [made_up], self._machines).result
            details = rehearsal.error if rehearsal.cause == failure.cause else ""
        cause = _harmless(failure.cause, program.source)
        line = re.search(r" at line (\d+)$", cause)
        quoted = program.source.split("\n")[int(line[1]) - 1].strip() if line else ""
        prompt = self._prompts(
            "repair", program=program, status=failure.status, cause=cause, line=quoted, details=details
        )
        reply = self._chat.ask([Question(("repair", program.digest), prompt, PROGRAM, long=True)])[0]
        return _program(reply, program.framework)


def _program(reply: Reply, framework: str) -> Program | None:
    code, declared, explanation = reply.program()
    return Program("llm", code, framework, "llm", explanation=explanation, declared=declared) if code.strip() else None


def _excuse(replies: Sequence[Reply]) -> str:
    if refusals := [reply.refusal for reply in replies if reply.refusal]:
        return f"the LLM refused: {refusals[0]!r:.200}"
    if any(reply.cut_off for reply in replies):
        return "the LLM's replies were cut off before a program was complete; --reply-tokens raises their limit"
    return "the LLM's replies held no program"


def _harmless(cause: str, source: str) -> str:
    """A program chooses what its process reports, so even the name of an exception could be made of data."""
    if not (raised := re.fullmatch(r"raised (.*?)(?: at line (-?\d+))?", cause, re.DOTALL)):
        return cause
    name, line = raised[1], int(raised[2] or 0)
    familiar = hasattr(builtins, name) or name in ("LinAlgError", "TypingError", "ForbiddenImport")
    where = f" at line {line}" if 0 < line <= source.count("\n") + 1 else ""
    return f"raised {name if familiar or f'class {name}(' in source else 'an exception'}{where}"


def _stalls(history: History) -> int:
    """How many times `STALL` trials in a row have failed to reach the front as it then stood."""
    costs, stalls, misses = np.empty((0, len(history.objectives))), 0, 0
    for trial in history.trials:
        point = pareto.costs(history.objectives, [trial.scores] if trial.ok else [])
        if trial.program.origin == "llm":
            misses = 0 if trial.ok and pareto.shortfall(point[0], costs) < 0 else misses + 1
            stalls += misses > 0 and misses % STALL == 0
        costs = np.vstack([costs, point])
    return stalls


def _words(name: str) -> set[str]:
    """The telling words of a framework's name, without an abbreviation in brackets."""
    words = re.findall(
        r"\w+", re.sub(r"\(.*?\)", "", name).lower().replace("-heur", "heur").replace("sation", "zation")
    )
    return {word.removesuffix("s") for word in words} - FILLER


def _same(first: str, second: str) -> bool:
    shared, every = _words(first) & _words(second), _words(first) | _words(second)
    return first == second or (len(shared) >= 2 and shared in (_words(first), _words(second))) or shared == every
