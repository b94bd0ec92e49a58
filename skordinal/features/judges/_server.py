"""A judge behind an OpenAI-compatible server, asked through the official client."""

import ipaddress
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from ..._core import require
from ._prompt import Prompt
from ._replies import NO_REPLY, REFUSED, TOO_LONG, Chances, Token, Verdict, read_reply

_OPENAI_KEY, _OWN_KEY = "OPENAI_API_KEY", "SKORDINAL_JUDGE_KEY"
_SETTINGS = {"temperature": 0, "max_tokens": 32, "logprobs": True, "top_logprobs": 20}
_FAILURES_IN_A_ROW = 5
#: A token that begins several grades is worth another request from this chance up.
_WORTH_ASKING = 0.05
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long")


def checked_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("`judge_url=` must be an address such as http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            f"`judge_url=` is stored with the results, so it must hold no password or query. Put "
            f"the key in the environment variable {key_name(url)}."
        )
    return url.rstrip("/")


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_base_url(url: str) -> bool:
    return url == os.environ.get("OPENAI_BASE_URL", "").rstrip("/")


def key_name(url: str) -> str:
    """The environment variable whose key belongs to this server."""
    parts = urlsplit(url)
    is_openai = parts.scheme == "https" and f".{parts.hostname}".endswith(".api.openai.com")
    return _OPENAI_KEY if is_openai or is_base_url(url) else _OWN_KEY


class _RowFailed(Exception):
    """This row has no verdict, but the next may."""


class _BadRequest(_RowFailed):
    """The server refused the row or a setting. The second argument is all that it said."""


class Server:
    """The client waits and tries again after rate limits, time-outs and the server's errors."""

    def __init__(self, url: str, model: str, is_agreed: bool, n_jobs: int, **patience: Any) -> None:
        self._openai = require("openai", "judge")
        self._url, self._model, self._n_jobs, self._patience = url, model, n_jobs, patience
        # An address that only a file names gets no key.
        self._is_agreed = is_agreed or is_base_url(url)
        self._key = os.environ.get(key_name(url), "").strip() * self._is_agreed
        self._settings: dict[str, Any] = _SETTINGS
        self._has_replied = False

    def ask(self, prompts: Sequence[Prompt], keep: Callable[[dict[int, Verdict]], None]) -> None:
        """Call ``keep`` with each verdict as it arrives, those under way at an interruption too."""
        client = self._client()
        running: dict[Future[Verdict], int] = {}
        sent = failures = replies = 0
        with client, ThreadPoolExecutor(self._n_jobs) as threads:
            try:
                while running or sent < len(prompts):
                    # One row goes first, to find a wrong key or the settings at the least cost.
                    while sent < len(prompts) and len(running) < (self._n_jobs if replies else 1):
                        running[threads.submit(self._verdict, client, prompts[sent])] = sent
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
                                raise self._stopped(f"gives no reply ({failure.args[0]})") from None
                            keep({running[future]: NO_REPLY})
                        del running[future]
            finally:
                keep({at: done.result() for done, at in running.items() if not done.exception()})

    def _client(self) -> Any:
        key = self._key or "none"
        headers: dict[str, Any] = {}
        if key_name(self._url) != _OPENAI_KEY or not self._is_agreed:
            # The client adds these from the environment, for OpenAI's account.
            custom = re.findall(r"(?m)^\s*(.*?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
            names = ["OpenAI-Organization", "OpenAI-Project", *custom]
            headers = {name: self._openai.omit for name in names if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {key}"
        # Rows go where the user was told: a redirection is not followed.
        options = {"follow_redirects": False, "trust_env": not is_on_this_machine(self._url)}
        return self._openai.OpenAI(
            base_url=self._url,
            api_key=key,
            default_headers=headers,
            http_client=self._openai.DefaultHttpxClient(**options),
            **self._patience,
        )

    def _verdict(self, client: Any, prompt: Prompt) -> Verdict:
        """A reply shows only that "very" might have begun it. Asking again shows very what."""
        chances = self._chances(client, prompt)
        if isinstance(chances, str):
            return chances
        weights, likeliest = np.zeros(len(prompt.grades)), max(chances, key=chances.__getitem__)
        for ranks, chance in chances.items():
            shares: Any = None
            if 1 < len(ranks) < len(weights) and chance >= _WORTH_ASKING:
                grades = [prompt.grades[rank] for rank in ranks]
                shares = self._verdict(client, prompt._replace(grades=grades))
            if not isinstance(shares, list):
                distances = np.abs(np.subtract(ranks, np.mean(likeliest)))
                shares = distances == distances.min()
            weights[list(ranks)] += chance * np.divide(shares, np.sum(shares))
        return (weights / weights.sum()).tolist()

    def _chances(self, client: Any, prompt: Prompt) -> Chances | str:
        """Ask with as many of the settings as the server takes, and keep to those."""
        to_try, tried = [self._settings], []
        while True:
            tried.append(settings := to_try.pop(0))
            try:
                reply = self._reply(client, str(prompt), settings)
            except _BadRequest as error:
                if "content_filter" in (said := error.args[1]):
                    return REFUSED
                if _TOO_LONG.search(said):
                    return TOO_LONG
                # Once some settings have worked, a refusal that names none is the row's own.
                named = [fewer for name, fewer in _fewer(settings) if name in said]
                others = [fewer for _, fewer in _fewer(settings) if not self._has_replied]
                to_try = [
                    s for s in (named + to_try if named else to_try + others) if s not in tried
                ]
                if not to_try:
                    raise
                continue
            chances, is_cut = self._read(reply, prompt.grades, "max_tokens" in settings)
            if is_cut and isinstance(chances, str):  # It may need room to reason.
                to_try = [dict(_fewer(settings))["max_tokens"]]
                continue
            self._has_replied = True
            if len(tried) > 1 and not isinstance(chances, str):
                self._settings = settings
            return chances

    def _reply(self, client: Any, prompt: str, settings: dict[str, Any]) -> Any:
        openai, messages = self._openai, [{"role": "user", "content": prompt}]
        create = client.chat.completions.with_raw_response.create
        try:
            return json.loads(create(model=self._model, messages=messages, **settings).text)
        except openai.APITimeoutError:
            raise _RowFailed("it timed out") from None
        except openai.APIConnectionError:
            raise self._stopped("cannot be reached", "Check `judge_url=`, and run") from None
        except openai.APIStatusError as error:
            raise self._failure(error.status_code, error.body) from None
        except (openai.APIError, ValueError):
            raise _RowFailed("what it sends is not JSON") from None

    def _failure(self, status: int, body: Any) -> Exception:
        whole, said = str(body).lower(), f"status {status}{self._message(body)}"
        if status == 402 or "insufficient_quota" in whole:
            return self._stopped(f"says that the quota is spent ({said})", "Add credit, and run")
        if status in (400, 413, 422) or (status == 403 and "logprobs" in whole):
            return _BadRequest(said, whole)
        if status in (401, 403):
            return PermissionError(
                f"{self._url} refused {'the key' if status == 401 else 'access'} ({said}). Put a "
                f"key that may use {self._model} in the environment variable {key_name(self._url)}"
                f"{'' if self._is_agreed else ', and give the address in `judge_url=`'}."
            )
        if status in (404, 405) or status < 400:
            return ValueError(
                f"{self._url} does not serve {self._model} ({said}). Check `judge=` and "
                "`judge_url=`, which usually ends in /v1."
            )
        return _RowFailed(said)

    def _read(self, reply: Any, grades: Sequence[str], may_cut: bool) -> tuple[Chances | str, bool]:
        """The chances, and whether the reply was stopped by our limit on its length."""
        try:
            choice = reply["choices"][0]
            if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
                return REFUSED, False
            if not isinstance(text := choice["message"].get("content") or "", str):
                text = "".join(part["text"] for part in text if part["type"] == "text")
            tokens = [
                Token(
                    own["token"],
                    {
                        one["token"]: one["logprob"]
                        for one in [*(own.get("top_logprobs") or ()), own]
                    },
                )
                for own in (choice.get("logprobs") or {}).get("content") or ()
            ]
            is_cut = may_cut and choice.get("finish_reason") == "length"
            return read_reply(text, tokens, grades, is_cut), is_cut
        except (AttributeError, LookupError, TypeError):
            raise _RowFailed(f"it sends no chat completion{self._message(reply)}") from None

    def _message(self, body: Any) -> str:
        """What an error says, after a colon. Servers nest it in objects and lists."""
        while body and isinstance(body, list | dict):
            parts = (
                body if isinstance(body, list) else map(body.get, ("error", "message", "detail"))
            )
            body = next(filter(None, parts), "")
        message = " ".join(str(body or "").split())
        return message and f": {message.replace(self._key or '…', '…')[:200]}"

    def _stopped(self, fault: str, cure: str = "Run") -> ConnectionError:
        return ConnectionError(
            f"The judge at {self._url} {fault}. {cure} this again: replies in the cache are not "
            "asked for twice."
        )


def _fewer(settings: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each way to ask for a little less, with the word by which a server would refuse it."""
    if settings.get("top_logprobs", 0) > 5:
        yield "top_logprobs", settings | {"top_logprobs": 5}
    for word in ("logprobs", "max_tokens", "temperature"):
        if word in settings:
            yield word, {name: value for name, value in settings.items() if word not in name}
