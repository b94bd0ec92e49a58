"""A judge behind an OpenAI-compatible server, asked through the official client."""

import ipaddress
import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import urlsplit

from ..._core import require
from ._prompt import Prompt
from ._replies import NO_GRADE, NO_REPLY, REFUSED, Token, Verdict, read_reply

_KEY = "OPENAI_API_KEY"
#: What to ask for, best first. Some servers offer no probabilities, and some models take no
#: settings, or need room to reason.
_SETTINGS: tuple[dict[str, Any], ...] = (
    {"temperature": 0, "max_tokens": 32, "logprobs": True, "top_logprobs": 20},
    {"temperature": 0, "max_tokens": 32, "logprobs": True, "top_logprobs": 5},
    {"temperature": 0, "max_tokens": 32},
    {},
)
_FAILURES_IN_A_ROW = 5


def checked_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("`judge_url=` must be an address such as http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            f"`judge_url=` is stored with the results, so it must hold no password or query. Put "
            f"the key in the environment variable {_KEY}."
        )
    return url.rstrip("/")


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class _RowFailed(Exception):
    """This row has no verdict, but the next may."""


class Server:
    """The client waits and tries again after rate limits, time-outs and the server's errors."""

    def __init__(
        self, url: str, model: str, grades: Sequence[str], n_jobs: int, timeout: float, retries: int
    ) -> None:
        self._openai = require("openai", "judge")
        self._url, self._model, self._grades, self._n_jobs = url, model, grades, n_jobs
        self._patience = {"timeout": timeout, "max_retries": retries}
        self._settings = 0

    def ask(self, prompts: Sequence[Prompt], keep: Callable[[dict[int, Verdict]], None]) -> None:
        """Call ``keep`` with each verdict as it arrives, those under way at an interruption too."""
        # Rows go where the user was told: a redirection is not followed.
        options = {"follow_redirects": False, "trust_env": not is_on_this_machine(self._url)}
        client = self._openai.OpenAI(
            base_url=self._url,
            api_key=os.environ.get(_KEY, "").strip() or "none",
            http_client=self._openai.DefaultHttpxClient(**options),
            **self._patience,
        )
        running: dict[Future[Verdict], int] = {}
        sent = failures = replies = 0
        with client, ThreadPoolExecutor(self._n_jobs) as threads:
            try:
                while running or sent < len(prompts):
                    # One row goes first, to find a wrong key or the settings at the least cost.
                    while sent < len(prompts) and len(running) < (self._n_jobs if replies else 1):
                        running[threads.submit(self._verdict, client, str(prompts[sent]))] = sent
                        sent += 1
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        try:
                            keep({running[future]: future.result()})
                            failures, replies = 0, replies + 1
                        except _RowFailed as failure:
                            failures += 1
                            if failures == (
                                _FAILURES_IN_A_ROW if replies else min(2, len(prompts))
                            ):
                                raise self._stopped(str(failure)) from None
                            keep({running[future]: NO_REPLY})
                        del running[future]
            finally:
                keep({at: done.result() for done, at in running.items() if not done.exception()})

    def _verdict(self, client: Any, prompt: str) -> Verdict:
        for level in range(self._settings, len(_SETTINGS)):
            try:
                reply = self._reply(client, prompt, _SETTINGS[level])
            except (self._openai.BadRequestError, self._openai.UnprocessableEntityError) as error:
                if error.code in ("content_filter", "context_length_exceeded"):
                    return REFUSED
                complaint = self._said(error)
                continue
            verdict, cut_short = self._read(reply)
            if cut_short and _SETTINGS[level]:
                verdict, _ = self._read(self._unlimited(client, prompt))
                level = level if isinstance(verdict, str) else len(_SETTINGS) - 1
            self._settings = max(self._settings, level)
            return verdict
        raise _RowFailed(complaint)

    def _unlimited(self, client: Any, prompt: str) -> Any:
        try:
            return self._reply(client, prompt, {})
        except (self._openai.BadRequestError, self._openai.UnprocessableEntityError) as error:
            raise _RowFailed(self._said(error)) from None

    def _reply(self, client: Any, prompt: str, settings: dict[str, Any]) -> Any:
        openai, messages = self._openai, [{"role": "user", "content": prompt}]
        try:
            return client.chat.completions.create(model=self._model, messages=messages, **settings)
        except (openai.BadRequestError, openai.UnprocessableEntityError):
            raise
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise PermissionError(
                f"{self._url} refused the key. Put one that may use {self._model} in the "
                f"environment variable {_KEY}."
            ) from None
        except openai.APITimeoutError:
            raise _RowFailed("it timed out") from None
        except openai.APIConnectionError:
            raise self._stopped("it cannot be reached") from None
        except openai.APIStatusError as error:
            if error.status_code in (404, 405) or error.status_code < 400:
                raise ValueError(
                    f"{self._url} does not serve {self._model} ({self._said(error)}). Check "
                    "`judge=` and `judge_url=`, which usually ends in /v1."
                ) from None
            raise _RowFailed(self._said(error)) from None
        except (openai.APIError, ValueError):
            raise _RowFailed("its reply is not JSON") from None

    def _read(self, reply: Any) -> tuple[Verdict, bool]:
        """The verdict, and whether the model was stopped while it was still reasoning."""
        try:
            choice = reply.choices[0]
            if choice.message.refusal or choice.finish_reason == "content_filter":
                return REFUSED, False
            text = choice.message.content or ""
            tokens = [
                Token(
                    token.token,
                    {rival.token: rival.logprob for rival in [*(token.top_logprobs or ()), token]},
                )
                for token in (choice.logprobs and choice.logprobs.content) or ()
            ]
            verdict = read_reply(text, tokens, self._grades)
            reasoning = not text.strip() or text.lstrip().startswith("<think>")
        except (AttributeError, IndexError, KeyError, TypeError):  # The client checks no reply.
            raise _RowFailed("its reply is no chat completion") from None
        return verdict, verdict == NO_GRADE and choice.finish_reason == "length" and reasoning

    def _said(self, error: Any) -> str:
        message = error.body.get("message") if isinstance(error.body, dict) else None
        message = " ".join(str(message or "").split())
        if key := os.environ.get(_KEY, "").strip():
            message = message.replace(key, "…")
        return f"status {error.status_code}{': ' * bool(message)}{message[:200]}"

    def _stopped(self, reason: str) -> ConnectionError:
        return ConnectionError(
            f"The judge at {self._url} does not answer ({reason}). Check `judge_url=`, and run "
            "this again: replies in the cache are not asked for twice."
        )
