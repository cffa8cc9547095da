"""Reading what a model wrote, however it dressed it up."""

import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

REASONING = re.compile(r"\A.*</(think|thinking|reasoning)>|<(think|thinking|reasoning)>.*\Z", re.DOTALL)
FENCED = re.compile(r"^[ \t]*(`{3,})[^\n`]*\n(.*?)^[ \t]*\1[ \t]*$", re.DOTALL | re.MULTILINE)
ENTRY = re.compile(r"^(def (solve|fit)\b|(solve|fit) *=)", re.MULTILINE)
IMPORT_NAMES = {"scikit_learn": "sklearn", "or_tools": "ortools", "google_or_tools": "ortools", "highs": "highspy"}


@dataclass(frozen=True)
class Reply:
    text: str
    """Without the model's reasoning."""
    cut_off: bool = False
    refusal: str = ""
    tokens: tuple[Any, ...] = ()

    @classmethod
    def of(cls, body: dict[str, Any]) -> Self:
        choice = body["choices"][0]
        content, reason = choice["message"].get("content") or "", choice.get("finish_reason")
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content if isinstance(part, dict))
        refusal = choice["message"].get("refusal") or ("content filter" if reason == "content_filter" else "")
        text = REASONING.sub("", str(content)).strip()
        tokens = choice["logprobs"].get("content") if isinstance(choice.get("logprobs"), dict) else None
        return cls(text, reason == "length", str(refusal), tuple(tokens or ()))

    def fields(self, name: str) -> dict[str, Any]:
        """The last JSON object that has this field, or an empty one. Earlier ones are drafts or echoes."""
        return [{}, *(found for found in _objects(self.text) if name in found)][-1]

    def program(self) -> tuple[str, tuple[str, ...], str]:
        """Source, the packages that it declares, and its explanation. The source is empty if there is none."""
        fields = self.fields("model")
        code, explanation = fields.get("model"), str(fields.get("model_explanation") or "")
        code = "\n".join(map(str, code)) if isinstance(code, list) else code
        if not isinstance(code, str) or not ("def " in code or ENTRY.search(code)):
            code = "" if self.cut_off and not FENCED.search(self.text) else self.text
        if "\n" not in code.strip():
            code = code.replace("\\n", "\n") if code is not self.text else code  # line breaks escaped twice
        blocks = [block for _, block in FENCED.findall(code) if ENTRY.search(block)]
        code = blocks[-1] if blocks else code if ENTRY.search(code) or (fields and code is not self.text) else ""
        listed = fields.get("dependencies") or []
        names = re.split(r"\s*,\s*", listed) if isinstance(listed, str) else listed if isinstance(listed, list) else []
        declared = {_import_name(str(name)) for name in names} - sys.stdlib_module_names - {"", "none", "python"}
        return _encodable(code), tuple(sorted(declared)), _encodable(explanation[:2000])

    def chance_of_a(self) -> tuple[float, bool] | None:
        """How strongly it answers A and not B, and whether token probabilities say so. None if it does neither."""
        last = self.text.splitlines()[-1] if self.text else ""
        alone, stated = (
            re.fullmatch(r"\W*([AB])\W*", last),
            re.findall(r"(?:[Aa]nswer|[Mm]odel)\W+(?:is\W+)?([AB])\b", last),
        )
        letters = {alone[1]} if alone else set(stated) or set(re.findall(r"\A\W*([AB])(?:[.:,)*]|\s*\n)", self.text))
        if len(letters) != 1:
            return None
        try:
            token = [each for each in self.tokens if _letter(each) in letters][-1]
            a, b = (sum(math.exp(x["logprob"]) for x in token["top_logprobs"] if _letter(x) == each) for each in "AB")
            return a / (a + b), True
        except (LookupError, TypeError, AttributeError, ArithmeticError):
            return float(letters == {"A"}), False


def _letter(token: dict[str, Any]) -> str:
    return re.sub(r"\W", "", token["token"])


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0  # models put raw line breaks in strings
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            try:
                found, end = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            yield from [found, *(value for value in found.values() if isinstance(value, dict))]


def _import_name(requirement: str) -> str:
    name = re.split(r"[^\w-]", requirement.strip().lower())[0].replace("-", "_")
    return IMPORT_NAMES.get(name, name)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
