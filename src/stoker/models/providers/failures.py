"""Mapping a model server's errors to ours, each one line with the cause and the remedy."""

import json
import re
from typing import Any

from stoker.base.errors import Busy, StokerError, Unauthorized, UpstreamFailed
from stoker.models.messages import CutShort, Finish, NoSystemRole, Overflow

_OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum context length|prompt is too long"
    r"|exceeds (the )?(available )?context|longer than the context|\"code\": ?10907",
    re.IGNORECASE,
)
_NO_SYSTEM_ROLE = re.compile(r"(?i)system role (is )?not supported|not support '?system|roles must alternate")
_WINDOW = re.compile(r"\"n_ctx\": ?(\d+)|maximum context length is (\d+)|> (\d+) maximum")
_PROMPT_TOKENS = re.compile(r"\"n_prompt_tokens\": ?(\d+)|(\d+) in the messages|resulted in (\d+)|too long: (\d+)")
_LENGTH = re.compile(r"(?i)length|max_tokens|context_window|pause_turn")
_FILTERED = re.compile(r"(?i)filter|refusal|sensitive|safety|recitation|prohibited|blocklist|guardrail")
_ABORTED = re.compile(r"(?i)abort|error|fail|cancel|time_?out|insufficient|malformed|repetition|unload")


class ServerRefused(UpstreamFailed):
    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


def failure(server: str, status: int, body: str, *, key_sent: bool = True) -> StokerError:
    """The error for a reply with this status. An error inside a stream has status 200."""
    reason = reason_in(body)
    if _OVERFLOW.search(body):
        message = f"The prompt is longer than the model's window ({reason}). Set context_window, or send less."
        return Overflow(message, _number(_WINDOW, body), _number(_PROMPT_TOKENS, body))
    if _NO_SYSTEM_ROLE.search(body):
        return NoSystemRole(f"{server} refused the order of the messages ({reason}). Check the model's chat template.")
    if status in (401, 403):
        problem = "refused the key" if key_sent else "wants a key, and none is set for it"
        hint = "" if key_sent else " A key goes only to the server that it was set for: see `stoker config`."
        return Unauthorized(f"{server} {problem} ({reason}). Set api_key or STOKER_API_KEY to a valid one.{hint}")
    if status == 429:
        return Busy(f"{server} is busy or the quota is used up ({reason}). Try again later.")
    if status == 200:
        return ServerRefused(f"{server} failed in mid-answer ({reason}). Ask again.", status, reason)
    if status == 404 and re.search(r"(?i)\bmodel\b", reason):
        remedy = "Set model to one that `stoker models list` shows."
    elif status == 404 or 300 <= status < 400:
        remedy = "Check base_url (it usually ends in /v1) and model; `stoker models list` shows what is served."
    else:
        remedy = "Try again, or see the server's log." if status >= 500 else "Check the model's settings."
    return ServerRefused(f"{server} answered {status} ({reason}). {remedy}", status, reason)


def finish_for(server: str, reason: str) -> Finish:
    """Each vendor has its own finish reasons. One that says that the server broke the answer off is a failure."""
    shown = " ".join(reason.split())[:60]
    if _FILTERED.search(reason):
        raise UpstreamFailed(f"The content filter of {server} stopped the answer ({shown}). Ask in other words.")
    if _ABORTED.search(reason):
        raise CutShort(f"{server} aborted the answer ({shown}), so it is incomplete. Ask again.")
    return "length" if _LENGTH.search(reason) else "stop"


def reason_in(body: str) -> str:
    found: Any
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = re.sub(r"<[^>]*>", " ", body[:2000])  # a gateway's HTML page
    while isinstance(found, dict) and (inner := found.get("error") or found.get("message") or found.get("detail")):
        found = inner
    return " ".join(str(found).split())[:200].rstrip(".") or "no reason given"


def _number(pattern: re.Pattern[str], body: str) -> int | None:
    found = pattern.search(body)
    return int(next(filter(None, found.groups()))) if found else None
