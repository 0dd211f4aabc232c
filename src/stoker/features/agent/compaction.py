"""Keeping a run within the window. It happens seldom and goes deep, so that the steps between share a prefix."""

import json
from collections.abc import Callable

from msgspec.structs import replace

from stoker.features.agent.transcript import Run
from stoker.models.messages import Message, ToolCall
from stoker.prompts import Texts, leading_lines
from stoker.prompts.fitting import Measure, trailing_lines

_FADED_CHARS = 200
_MOST_LISTED = 30


def clipped(text: str, limit: int, count: Measure) -> str:
    """The start and the end, where a tool says what it does and what came of it."""
    if len(text) < 20 * limit and count(text) <= limit:
        return text
    head = leading_lines(text[: 8 * limit], limit // 3, count)
    tail = trailing_lines(text[max(len(head), len(text) - 8 * limit) :], limit * 2 // 3, count)
    return f"{head.rstrip()}\n[… {len(text) - len(head) - len(tail):,} characters are left out …]\n{tail}"


def shown(run: Run, texts: Texts) -> list[Message]:
    """The messages as the model gets them."""
    messages = [_faded(one) if at < run.faded else one for at, one in enumerate(run.messages)]
    if not run.dropped:
        return messages
    gone = messages[: run.dropped]
    asked = [message.content for message in gone if message.role == "user"]
    called = {call.id for message in gone for call in message.tool_calls}
    steps = [f"- {use.title[:100]}: {use.status}" for use in run.uses if use.id in called][-_MOST_LISTED:]
    values = {"asked": "\n\n".join(dict.fromkeys([asked[0], asked[-1]])), "steps": "\n".join(steps)}
    digest, rest = texts.render("agent/digest", values), messages[run.dropped :]
    if rest and rest[0].role == "user":
        digest, rest = f"{digest}\n\n{rest[0].content}", rest[1:]
    return [Message(role="user", content=digest), *rest]


def compact(run: Run, size: Callable[[], int], budget: int) -> None:
    """Fade, then drop, the oldest steps until half of the free room is back. The last step goes only if it must."""
    starts = [at for at, message in enumerate(run.messages) if at and message.role != "tool"]
    was = run.faded, run.dropped
    run.faded = run.dropped = starts[-1] if starts else 0
    goal = (min(size(), budget) + budget) // 2
    run.faded, run.dropped = was
    for field in ("faded", "dropped"):
        for start in starts:
            if size() <= goal:
                return
            setattr(run, field, max(start, getattr(run, field)))
    if size() > budget:
        run.faded = len(run.messages)


def _faded(message: Message) -> Message:
    if message.role == "tool":
        return replace(message, content=_start_of(message.content))
    return replace(message, tool_calls=tuple(map(_faded_call, message.tool_calls)), reasoning=message.reasoning[:80])


def _faded_call(call: ToolCall) -> ToolCall:
    given = call.parsed_arguments() or {}
    short = {name: _start_of(value) if isinstance(value, str) else value for name, value in given.items()}
    return call if short == given else replace(call, arguments=json.dumps(short, ensure_ascii=False))


def _start_of(text: str) -> str:
    return text if len(text) < 2 * _FADED_CHARS else f"{leading_lines(text, _FADED_CHARS)}[… no longer shown]"
