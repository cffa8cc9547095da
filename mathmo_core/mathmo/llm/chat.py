"""Asks questions side by side, logs them, and never asks one that the run's log already answers."""

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import json
import threading
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from mathmo.errors import InputError, Stopped
from mathmo.llm.ledger import Ledger
from mathmo.llm.replies import Reply
from mathmo.llm.server import Refused, Server, TooLong
from mathmo.runner.process import Cancelled
from mathmo.settings import Settings
from mathmo.store import Store
from mathmo.usage import Usage

SHORT_REPLY_TOKENS, MOST_REPLY_TOKENS, MOST_BREVITY, DRAIN_SECONDS = 400, 32_000, 3, 30


@dataclass(frozen=True)
class Question:
    key: tuple[Any, ...]
    """Its role and then its place in the run. A resumed run may word it differently, and still has the answer."""
    messages: Callable[[int], list[dict[str, str]]]
    """The prompt, which shortens as its argument, the brevity, rises from 0."""
    schema: dict[str, Any] | None = None
    long: bool = False
    logprobs: bool = False
    optional: bool = False
    """Whether the run can go on without an answer."""


class Chat:
    def __init__(self, settings: Settings, store: Store, cancelled: threading.Event) -> None:
        self._settings, self._store, self._cancelled = settings, store, cancelled
        self._server, usage = Server(settings), Usage()
        self.answered: dict[tuple[Any, ...], Reply] = {}
        for exchange in store.exchanges():
            usage.add(Usage(**exchange["usage"]))
            if exchange.get("final"):
                self.answered[tuple(exchange["key"])] = Reply.of(exchange["reply"])
        self.ledger = Ledger(settings, usage)
        self._brevity = self._thinking = 0
        self._refusal: Exception | None = None
        """Once set, requests that are still waiting are not sent."""
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def ask(self, questions: Sequence[Question]) -> list[Reply]:
        futures = [self._start(self._answer(question)) for question in questions]
        while concurrent.futures.wait(futures, 0.05).not_done:
            if self._cancelled.is_set():
                raise Cancelled
        return [future.result() for future in futures]

    def close(self, patiently: bool) -> None:
        """With patience, replies that are on their way reach the log, since they will be paid for."""
        self._refusal = Cancelled()
        self._start(self._finish(DRAIN_SECONDS if patiently else 0)).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start(self, work: Coroutine[Any, Any, Any]) -> concurrent.futures.Future[Any]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _finish(self, seconds: float) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), seconds)
        await self._server.close()

    async def _answer(self, question: Question) -> Reply:
        while question.key not in self.answered:
            brevity = self._brevity
            try:
                await self._exchange(question, brevity)
            except Refused:
                continue
            except TooLong as error:
                if brevity == MOST_BREVITY:
                    raise Stopped(f"The model's context is too small even for the shortest prompt. {error}") from None
                self._brevity = max(self._brevity, brevity + 1)
        return self.answered[question.key]

    async def _exchange(self, question: Question, brevity: int) -> None:
        messages, most = question.messages(brevity), self._settings.reply_tokens
        tokens = (
            max(most >> brevity, min(most, 1000)) if question.long else min(most, SHORT_REPLY_TOKENS)
        ) + self._thinking
        async with self.ledger.reserve(len(json.dumps(messages)), tokens):
            if self._refusal:
                raise self._refusal
            request = self._server.request(messages, tokens, question.schema, question.logprobs)
            exchange = {"key": question.key, "request": request, "usage": {"requests": 1}}
            try:
                body = await self._server.send(request)
            except Exception as error:
                self.ledger.usage.add(Usage(requests=1))
                self._store.log(exchange | {"error": str(error)})
                if isinstance(error, InputError | Stopped) and not question.optional:
                    self._refusal = error
                raise
            reply, usage = Reply.of(body), self._usage(request, body)
            # A model that spent its whole allowance on reasoning gets more, from now on.
            starved = (
                reply.cut_off and not reply.text and tokens < min(MOST_REPLY_TOKENS, self._server.most_reply_tokens)
            )
            self._thinking = (
                max(self._thinking, min(3 * tokens + 2000, MOST_REPLY_TOKENS)) if starved else self._thinking
            )
            self.ledger.count(usage)
            self._store.log(exchange | {"reply": body, "final": not starved, "usage": dataclasses.asdict(usage)})
            if not starved:
                self.answered[question.key] = reply

    def _usage(self, request: dict[str, Any], body: dict[str, Any]) -> Usage:
        told = body["usage"] if isinstance(body.get("usage"), dict) else {}
        prompt, reply, total, cost = (
            value if isinstance(value := told.get(name), int | float) and value >= 0 else None
            for name in ("prompt_tokens", "completion_tokens", "total_tokens", "cost")
        )
        estimated = prompt is None or reply is None
        prompt = int(len(json.dumps(request["messages"])) / 4 if prompt is None else prompt)
        reply = int(len(json.dumps(body["choices"])) / 4 if reply is None else reply)
        reply = max(reply, int(total or 0) - prompt)  # some servers count reasoning in the total alone
        return Usage(1, prompt, reply, self.ledger.price(prompt, reply) if cost is None else cost, estimated)
