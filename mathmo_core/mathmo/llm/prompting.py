"""Fills in the templates in `prompts/`. Every prompt opens with the same text, which servers can cache."""

import json
import re
from collections.abc import Callable
from typing import Any

import jinja2

from mathmo import source
from mathmo.llm.privacy import outline
from mathmo.problem import Problem
from mathmo.settings import Settings
from mathmo.summary import scores_line

# By brevity, which rises when a model's context proves too small.
CODE_CHARACTERS = (24_000, 8_000, 2_500, 1_000)
LISTED_TRIALS = (10, 6, 3, 0)


class Prompts:
    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("mathmo.llm", "prompts"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {
            "code": _code,
            "bare": source.without_commentary,
            "scores": lambda trial: scores_line(trial, problem.kind.objectives),
            "numbers": lambda trial: json.dumps({name: float(f"{value:.6g}") for name, value in trial.scores.items()}),
            "brief": lambda text: " ".join(text.split())[:240],
        }
        # Templates get these and never the problem, so that none can reach a value.
        self._opening = self._templates.get_template("problem.md").render(
            description=problem.description,
            contract=problem.kind.contract,
            objectives=problem.kind.objectives,
            instances=len(problem.search),
            arguments=outline(problem.search),
            warm_up=problem.stand_in and outline([problem.stand_in]),
            packages=sorted(problem.allowed),
            settings=settings,
        )

    def __call__(self, name: str, **facts: Any) -> Callable[[int], list[dict[str, str]]]:
        def messages(brevity: int) -> list[dict[str, str]]:
            limits = {"room": CODE_CHARACTERS[brevity], "listed": LISTED_TRIALS[brevity]}
            task = self._templates.get_template(f"{name}.md").render(**facts, **limits)
            return [{"role": "system", "content": self._opening}, {"role": "user", "content": task}]

        return messages


def schema(**fields: Any) -> dict[str, Any]:
    """The JSON schema of an object with these fields, each given by its type's name or by a schema."""
    properties = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields), "additionalProperties": False}


def _code(text: str, room: int) -> str:
    """In a fence that nothing inside can close. What is too long loses its middle, since `solve` tends to come last."""
    if len(text) > room:
        text = f"{text[: room // 3]}\n# ... left out for lack of room ...\n{text[-2 * room // 3 :]}"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}python\n{text.strip()}\n{fence}"
