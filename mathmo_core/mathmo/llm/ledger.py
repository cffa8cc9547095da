"""Counts tokens and cost, and keeps requests in flight from passing the user's caps."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from mathmo.errors import Stopped
from mathmo.settings import Settings
from mathmo.usage import Usage


class Ledger:
    def __init__(self, settings: Settings, usage: Usage) -> None:
        self.settings, self.usage = settings, usage
        self._reserved: list[tuple[int, float]] = []
        self._dearest = Usage(cost=0.0)
        self._cost_a_token = (usage.cost or 0) / max(usage.tokens, 1)
        self._changed = asyncio.Condition()

    def price(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        prices = self.settings.prices
        return None if prices is None else (prompt_tokens * prices[0] + reply_tokens * prices[1]) / 1e6

    def count(self, usage: Usage) -> None:
        self.usage.add(usage)
        self._dearest = max(self._dearest, usage, key=lambda each: each.tokens)
        self._cost_a_token = max(self._cost_a_token, (usage.cost or 0) / max(usage.tokens, 1))

    @contextlib.asynccontextmanager
    async def reserve(self, prompt_bytes: int, reply_tokens: int) -> AsyncIterator[None]:
        """Hold the most that a request can use: a token is at least a byte. Waits for room, or raises `Stopped`."""
        async with self._changed:
            while True:
                tokens = max(prompt_bytes + reply_tokens, self._dearest.tokens)
                cost = self.price(prompt_bytes, reply_tokens)
                worst = tokens, tokens * self._cost_a_token if cost is None else max(cost, self._dearest.cost or 0)
                cap = self._cap_passed([worst, *self._reserved])
                # Until one reply is in, nothing is known of the server, so one request goes alone.
                if not cap and len(self._reserved) < (self.settings.requests if self._dearest.requests else 1):
                    break
                if not self._reserved:
                    raise Stopped(f"{cap} So far: {self.usage}.")
                await self._changed.wait()
            self._reserved.append(worst)
        try:
            yield
        finally:
            async with self._changed:
                self._reserved.remove(worst)
                self._changed.notify_all()

    def _cap_passed(self, requests: list[tuple[int, float]]) -> str:
        tokens, cost = map(sum, zip((self.usage.tokens, self.usage.cost or 0), *requests, strict=True))
        most_tokens, most_cost = self.settings.max_tokens, self.settings.max_cost
        if most_tokens and tokens > most_tokens:
            return f"The next request could pass the cap of {most_tokens:,} tokens. Raise --max-tokens to go on."
        if most_cost and self.usage.tokens and self.usage.cost is None and not self.settings.prices:
            return "This server reports no cost, so --max-cost needs --prices."
        if most_cost and cost > most_cost:
            return f"The next request could pass the cost cap of {most_cost:g}. Raise --max-cost to go on."
        return ""
