"""A program: standalone source, and where it came from."""

import hashlib
import json
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, Self

from mathmo.errors import InputError
from mathmo.source import Code, imported_packages, standalone, with_settings

Origin = Literal["family", "llm", "baseline", "user"]


@dataclass(frozen=True)
class Framework:
    """A named approach, such as constraint programming. One arm of the bandit."""

    name: str
    description: str = ""
    slow: bool = False
    """Whether its trials take several times as long as others, so that it should not be among the first."""


@dataclass(frozen=True)
class Program:
    """Source that defines `solve`, or `fit` and `predict`, with the keyword arguments to call it with."""

    name: str
    source: str
    framework: str = "your own"
    origin: Origin = "user"
    settings: Mapping[str, Any] = field(default_factory=dict)
    explanation: str = ""
    declared: tuple[str, ...] = ()
    """Packages that its author says it needs. They are checked like its imports, and never installed."""

    @classmethod
    def baseline(cls, name: str, framework: Framework, module: Code, explanation: str = "", **settings: Any) -> Self:
        return cls(name, standalone(module), framework.name, "baseline", settings, explanation)

    @classmethod
    def from_file(cls, file: str | Path) -> Self:
        try:
            with tokenize.open(file) as stream:
                return cls(Path(file).stem, stream.read())
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
        except (SyntaxError, UnicodeError):
            raise InputError(f"{file} is not Python source in UTF-8.") from None

    @property
    def code(self) -> str:
        """The source with the settings written in."""
        return with_settings(self.source, self.settings)

    @property
    def dependencies(self) -> frozenset[str]:
        return imported_packages(self.source).union(self.declared)

    @property
    def digest(self) -> str:
        """Names the source alone, which all settings of a family share."""
        return _digest(self.source)

    @cached_property
    def identity(self) -> str:
        """Equal for programs that are the same model. Another seed does not make another model."""
        settings = {name: value for name, value in self.settings.items() if name != "seed"}
        return self.digest + json.dumps(settings, sort_keys=True)


@lru_cache(maxsize=256)
def _digest(source: str) -> str:
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()[:24]
