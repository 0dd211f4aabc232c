"""The agent's loop, and what stops it."""

import re
import time
from typing import Literal

from stoker.base.settings.schema import AgentSettings
from stoker.features.agent.tool_calling import ToolCallingClient
from stoker.features.agent.toolbox import Toolbox
from stoker.features.agent.transcript import Transcript
from stoker.models.messages import Message, ToolCall, Usage

StopReason = Literal["done", "steps", "tokens", "time", "repeats", "length"]

_STALE_STEPS = 3


async def work(transcript: Transcript, client: ToolCallingClient, toolbox: Toolbox, limits: "Limits") -> StopReason:
    while not (reason := limits.reached()):
        reply = await client.reply(transcript.run)
        limits.spend(reply.usage)
        await transcript.add(
            Message(role="assistant", content=reply.text, tool_calls=tuple(reply.tool_calls), reasoning=reply.reasoning)
        )
        if not reply.tool_calls:
            return "length" if reply.cut_off else "done"
        for call in reply.tool_calls:
            use = await toolbox.use(call)
            is_repeat = limits.is_repeat(call, use.output)
            await transcript.add_result(use, is_repeat=is_repeat)
    return reason


class Limits:
    def __init__(self, settings: AgentSettings, toolbox: Toolbox) -> None:
        self._settings, self._permissions, self._start = settings, toolbox.permissions, time.monotonic()
        self.steps, self.usage = 0, Usage()
        self._seen: set[tuple[str, ...]] = set()
        self._last_news = 0

    def spend(self, usage: Usage) -> None:
        self.steps += 1
        self.usage.prompt_tokens += usage.prompt_tokens
        self.usage.completion_tokens += usage.completion_tokens
        self.usage.cached_tokens += usage.cached_tokens
        self.usage.estimated |= usage.estimated

    def is_repeat(self, call: ToolCall, output: str) -> bool:
        """A test run prints its own duration, so fractions do not count."""
        event = call.name, "".join(call.arguments.split()), re.sub(r"\d+[.,]\d+|\d+ ?ms\b", "", output)
        if event in self._seen:
            return True
        self._seen.add(event)
        self._last_news = self.steps
        return False

    def reached(self) -> StopReason | None:
        if self.steps - self._last_news >= _STALE_STEPS:
            return "repeats"
        if self.steps >= self._settings.max_steps:
            return "steps"
        if self.usage.prompt_tokens + self.usage.completion_tokens >= self._settings.max_tokens:
            return "tokens"
        if time.monotonic() - self._start - self._permissions.waited >= self._settings.max_seconds:
            return "time"
        return None
