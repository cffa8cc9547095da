"""One request to a server, and learning from its refusals what it accepts. The openai package does the retrying."""

import json
import os
import re
from typing import Any

import openai

from mathmo.errors import InputError, Stopped
from mathmo.settings import Settings

TEMPERATURE, TOP_P, ALTERNATIVES, RETRIES = 0.7, 0.9, 5, 4
# What a refusal may call each parameter that we can do without.
OPTIONAL = {
    "response_format": r"response.format|json.schema|structured.output|grammar",
    "logprobs": r"log.?probs",
    "top_p": r"top.p\b",
    "temperature": r"temperature",
}
TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum context|too long|too many tokens|token count", re.IGNORECASE
)
UNKNOWN_MODEL = re.compile(
    r"model.{0,80}(not.found|not exist|not a valid)|(unknown|invalid|no such) model|not a valid model", re.IGNORECASE
)


class Refused(Exception):
    """The server rejected the form of a request, and the next one will differ."""


class TooLong(Exception):
    """The prompt and the reply's allowance do not fit the model's context."""


class Server:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._key = settings, os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds characters that no key has.")
        self._client = openai.AsyncOpenAI(
            api_key=self._key or "none",  # local servers need none, but the package does
            base_url=settings.base_url,
            max_retries=RETRIES,
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"response": [_unmask]}),
        )
        self._dropped: set[str] = set()
        self._cap_name, self.most_reply_tokens = "max_tokens", 1 << 30

    def request(self, messages: list[Any], tokens: int, schema: Any, logprobs: bool) -> dict[str, Any]:
        wanted = {
            "temperature": TEMPERATURE,
            "top_p": TOP_P,
            "response_format": schema and {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
            "logprobs": logprobs,
        }
        body = {name: value for name, value in wanted.items() if value and name not in self._dropped}
        body |= {"top_logprobs": ALTERNATIVES} if "logprobs" in body else {}
        cap = {self._cap_name: min(tokens, self.most_reply_tokens)}
        return {"model": self._settings.llm, "messages": messages, **cap, **body}

    async def send(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            response = await self._client.chat.completions.with_raw_response.create(**request)
            return json.loads(self.redacted(response.http_response.text))
        except openai.APIStatusError as error:
            raise self._meaning(error.status_code, self.redacted(error.response.text), request) from None
        except openai.APIError as error:
            cause = self.redacted(str(error.__cause__ or "") or str(error)).rstrip(".")
            raise Stopped(f"No answer from {self._settings.base_url}: {cause}.") from None

    async def close(self) -> None:
        await self._client.close()

    def redacted(self, text: str) -> str:
        """Servers quote the key in their errors. A very short one is a placeholder, and may be an ordinary word."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def _meaning(self, status: int, text: str, request: dict[str, Any]) -> Exception:
        address, said = self._settings.base_url, f"It said ({status}): {_message(text):.300}"
        if status in (401, 403) or (status == 400 and re.search(r"(?i)api.key", text)):
            if "logprobs" not in text:
                return InputError(
                    f"{address} refused the key in OPENAI_API_KEY{' (not set)' * (not self._key)}. {said}"
                )
        elif status in (404, 405) or (status < 500 and UNKNOWN_MODEL.search(text)):
            return InputError(f"{address} has no model {self._settings.llm!r}, or is the wrong base URL. {said}")
        if status == 413 or (status != 429 and TOO_LONG.search(text)):
            return TooLong(said)
        if status < 500 and status not in (402, 408, 409, 429):
            return Refused(said) if self._adapt(text, request) else Stopped(f"{address} rejects our requests. {said}")
        return Stopped(f"{address} is not answering requests. {said}")

    def _adapt(self, complaint: str, request: dict[str, Any]) -> bool:
        """Leave out what the server names, or else try without the least needed. False if nothing is left to try."""
        optional = [name for name in OPTIONAL if name in request]
        if named := [name for name in optional if re.search(OPTIONAL[name], complaint, re.IGNORECASE)]:
            self._dropped.add(named[0])
        elif re.search(r"max.(\w+.)?tokens", complaint, re.IGNORECASE):
            tokens = request.get("max_tokens") or request["max_completion_tokens"]
            if "max_tokens" in request and re.search(r"(?i)unsupported|not supported|unknown|unrecognized", complaint):
                self._cap_name = "max_completion_tokens"
            else:
                self.most_reply_tokens = tokens // 2
                return tokens >= 256
        else:
            self._dropped.update(optional[:1])
            return bool(optional)
        return True


async def _unmask(response: Any) -> None:
    """Give an error that came as a 200 its true status, so that it is retried or reported like any other."""
    await response.aread()
    if "insufficient_quota" in response.text and response.status_code == 429:
        response.headers["x-should-retry"] = "false"
    if response.status_code == 200:
        try:
            body = response.json()
            if not (error := body.get("error") or body["choices"][0].get("error")):
                body["choices"][0]["message"].get("content")
                return
            code = error["code"]
        except (ValueError, LookupError, TypeError, AttributeError):
            code = None
        response.status_code = code if isinstance(code, int) and 400 <= code < 600 else 502


def _message(text: str) -> str:
    try:
        return str(json.loads(text)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return " ".join(text.split())
