"""How many tokens a prompt may have, and trying again when a server refuses a prompt."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from stoker.models.messages import Message, NoSystemRole, Overflow
from stoker.models.model import Model

T = TypeVar("T")

_RETRIES = 2


class TokenBudget:
    """For one task, one completion or one run of the agent. It shrinks when the server reports an overflow."""

    def __init__(self, model: Model) -> None:
        self._model, self._ceiling = model, model.abilities.window
        self._last_tokens, self._last_had_system_role = 0, False

    def room(self, reply_tokens: int) -> int:
        return min(self._ceiling, self._model.abilities.window - reply_tokens)

    def note_prompt(self, tokens: int, messages: Sequence[Message] = ()) -> None:
        """Each attempt tells what it is about to send."""
        self._last_tokens = tokens
        self._last_had_system_role = any(message.role == "system" for message in messages)

    async def retry_until_accepted(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """`attempt` fits a prompt to `room` and sends it. After an overflow or a refused system role, it runs again."""
        for _ in range(_RETRIES):
            try:
                return await attempt()
            except Overflow as overflow:
                self._ceiling = self._ceiling_after(overflow)
            except NoSystemRole:
                if not self._last_had_system_role:
                    raise
                self._model.learn_no_system_role()
        return await attempt()

    def _ceiling_after(self, overflow: Overflow) -> int:
        """The largest estimate that should fit, given how the server counted the last prompt."""
        estimated = self._last_tokens
        if not overflow.window:
            return estimated * 2 // 3
        self._model.learn_window(overflow.window)
        counted = overflow.prompt_tokens or max(estimated, overflow.window * 4 // 3)
        return int(0.95 * (overflow.window - self._model.reply_tokens) * min(1, estimated / counted))
