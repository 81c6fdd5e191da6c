"""A model server that speaks the OpenAI chat protocol: Ollama, llama.cpp or LM Studio."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import httpx2

from transcriber.errors import ModelError, TranscriberError
from transcriber.settings import remote_host

STALL_SECONDS = 1200.0  # of silence; a CPU may take minutes to read a prompt
_CONNECT_SECONDS = 10.0
_USUAL_CONTEXT = 4096  # tokens, of Ollama and LM Studio, for a server that states none
_LONGEST_REPLY = 4096  # tokens
_PROBE = "\n\nReply with the word OK."
_OVERFLOW = re.compile(r"context.(size|length|window)|too long", re.IGNORECASE)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
_HOW_TO_START = (
    "Start Ollama (https://ollama.com: `ollama serve`, and once `ollama pull gemma3:12b`), or give "
    "the address of another server: llm=localhost:8080 for `llama-server -m MODEL.gguf`, "
    "llm=localhost:1234 for LM Studio's `lms server start`"
)


class ReplyError(TranscriberError):
    """The model gave no usable reply to this text. Another text may get one."""


class TooLongError(ReplyError):
    """The prompt or the reply did not fit."""


class _Reply(NamedTuple):
    text: str
    finish: str
    prompt_tokens: int


class Server:
    """Raises ModelError for what would fail again with any other text."""

    def __init__(self, address: str, model: str | None) -> None:
        self.address, self._asked = address, model
        # A proxy would take text for this machine off it. Redirects are never followed.
        self._options: dict[str, Any] = {"trust_env": bool(remote_host(address, None))}

    @cached_property
    def model(self) -> str:
        """The one asked for or, failing that, the only one that can chat on this machine."""
        with self._request("GET", f"{self.address}/models") as response:
            content = response.read()
        try:
            names = [str(entry["id"]) for entry in json.loads(content)["data"] or ()]
        except _MALFORMED:
            raise ModelError(f"{self.address} is not a server of language models") from None
        here = "http://localhost"
        names = [name for name in names if "embed" not in name and not remote_host(here, name)]
        if not self._asked and len(names) != 1:
            choice = f"choose one with llm_model: {', '.join(names)}"
            raise ModelError(
                f"{self.address} has several models; {choice}"
                if names
                else f"{self.address} has no model. {_HOW_TO_START}"
            )
        return self._asked or names[0]

    @cached_property
    def context(self) -> int:
        """The tokens that the model has as it is loaded, which is seldom all that it could."""
        self._complete(_PROBE, 1)  # loads it
        names = self.model, f"{self.model}:latest"
        readers = {
            "props": lambda llama: llama["default_generation_settings"]["n_ctx"],
            "api/ps": lambda ollama: next(
                one["context_length"] for one in ollama["models"] if one["name"] in names
            ),
            "api/v0/models": lambda studio: next(
                one["loaded_context_length"] for one in studio["data"] if one["id"] in names
            ),
        }
        for path, read in readers.items():
            url = f"{self.address.removesuffix('/v1')}/{path}"
            with (
                suppress(TranscriberError, StopIteration, *_MALFORMED),
                self._request("GET", url, params={"model": self.model}) as response,
            ):
                return int(read(json.loads(response.read()))) or _USUAL_CONTEXT
        return _USUAL_CONTEXT

    def ask(self, prompt: str, schema: Mapping[str, Any], least_room: int) -> Any:
        """The model's JSON reply, made from the whole prompt with `least_room` tokens to spare.

        Ollama cuts a prompt that is too long, and says nothing. So a slightly longer one is sent
        first, and must be counted as longer. The server's cache saves reading it twice.
        """
        longer = self._complete(prompt + _PROBE, 1).prompt_tokens
        if (room := self.context - longer) < least_room:
            raise TooLongError(f"the model's context of {self.context} tokens is too short")
        form = {"type": "json_schema", "json_schema": {"name": "minutes", "schema": schema}}
        reply = self._complete(prompt, min(room, _LONGEST_REPLY), response_format=form)
        if reply.prompt_tokens >= longer:
            raise TooLongError("the server cut the transcript short; give it a longer context")
        if reply.finish == "length":
            raise TooLongError("the model's reply was cut off")
        try:
            return json.loads(
                re.sub(r"(?s)^\s*(<think>.*?</think>)?\s*(```\w*)?|```\s*$", "", reply.text)
            )
        except ValueError:
            raise ReplyError(f"the model's reply is not JSON: {reply.text[:200]}") from None

    def _complete(self, prompt: str, most_tokens: int, **more: Any) -> _Reply:
        body = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "max_tokens": most_tokens,
            "temperature": 0.1,
            "seed": 1,
            "stream": True,  # so that a slow reply is told from a stall
            "stream_options": {"include_usage": True},
            # Thinking would fill a short context. Each server has its own word for it.
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False},
        }
        with self._request("POST", f"{self.address}/chat/completions", json=body | more) as answer:
            try:
                return _read_events(answer.iter_lines(), prompt)
            except _MALFORMED:
                raise ReplyError(f"{self.address} did not reply in the chat protocol") from None

    @contextmanager
    def _request(self, method: str, url: str, **content: Any) -> Iterator[httpx2.Response]:
        timeout = httpx2.Timeout(STALL_SECONDS, connect=_CONNECT_SECONDS)
        try:
            with httpx2.stream(method, url, timeout=timeout, **self._options, **content) as answer:
                if answer.status_code != 200:
                    text = answer.read().decode(errors="replace")
                    raise _refusal(f"{self.address} answered {answer.status_code}", text)
                yield answer
        except httpx2.ConnectError, httpx2.ConnectTimeout:
            raise ModelError(f"no server answers at {self.address}. {_HOW_TO_START}") from None
        except httpx2.TimeoutException:
            silence = f"{STALL_SECONDS / 60:.0f} minutes"
            raise ModelError(f"{self.address} sent nothing for {silence}") from None
        except httpx2.HTTPError as error:
            raise ReplyError(f"the reply from {self.address} broke off ({error})") from None


def _read_events(lines: Iterable[str], prompt: str) -> _Reply:
    text, finish, usage = "", "", dict[str, int]()
    for line in lines:
        if not line.startswith("data:") or (data := line[len("data:") :].strip()) == "[DONE]":
            continue
        if (event := json.loads(data)).get("error"):
            raise _refusal("the server failed", data)
        usage = event.get("usage") or usage
        for choice in event.get("choices") or ():
            if refusal := choice["delta"].get("refusal"):
                raise ReplyError(f"the model refused: {refusal}")
            text += choice["delta"].get("content") or ""
            finish = choice.get("finish_reason") or finish
    if not finish:
        raise ReplyError("the model's reply broke off")
    # A token is never less than a byte, so without a count the bytes are a safe one.
    return _Reply(text, finish, int(usage.get("prompt_tokens") or len(prompt.encode())))


def _refusal(subject: str, body: str) -> TranscriberError:
    with suppress(*_MALFORMED):
        error = json.loads(body)["error"]
        body = error if isinstance(error, str) else str(error["message"])
    return (TooLongError if _OVERFLOW.search(body) else ModelError)(f"{subject}: {body[:300]}")
