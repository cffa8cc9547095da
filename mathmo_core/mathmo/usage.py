"""What a run has asked of an LLM, summed from its log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self


@dataclass
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cost: float | None = None
    estimated: bool = False
    """Whether some tokens were estimated from the text, since the server did not count them."""

    @classmethod
    def of(cls, exchanges: Iterable[dict[str, Any]]) -> Self:
        total = cls()
        for exchange in exchanges:
            total.add(cls(**exchange["usage"]))
        return total

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens

    def add(self, other: "Usage") -> None:
        self.requests += other.requests
        self.prompt_tokens += other.prompt_tokens
        self.reply_tokens += other.reply_tokens
        self.cost = self.cost if other.cost is None else (self.cost or 0) + other.cost
        self.estimated |= other.estimated

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", cost {self.cost:.4g}"
        return f"{self.requests} requests, {'about ' * self.estimated}{self.tokens:,} tokens{cost}"
