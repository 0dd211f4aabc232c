"""Whether a call may go ahead: by a rule, or by asking the user."""

import asyncio
import time
import uuid
from typing import Literal

from stoker.base.errors import NotFound
from stoker.base.events import Approval, Question, ToolUse
from stoker.services.agent.rules import Rule, allows
from stoker.services.agent.transcript import Run
from stoker.services.call import Call

Answer = Literal["once", "always", "no"]


class _Waiting(dict[str, asyncio.Future[Answer]]):
    pass


def answer(call: Call, approval_id: str, given: Answer) -> None:
    waiting = call.workspace.kept(_Waiting).get(approval_id)
    if waiting is None or waiting.done():
        raise NotFound(f"No run waits for the approval {approval_id[:40]}. It was answered, or the run has stopped.")
    waiting.set_result(given)


class Approvals:
    def __init__(self, call: Call, run: Run, rules: list[Rule], *, can_ask: bool) -> None:
        self._call, self._run, self._rules, self._can_ask = call, run, rules, can_ask
        self.waited = 0.0

    async def refusal(self, use: ToolUse, subject: str) -> str:
        """What to tell the model, or nothing if the call is allowed."""
        if use.kind in ("read", "search", "think") or allows(self._rules, use.name, subject):
            return ""
        grant = ("Edit", "") if use.kind == "edit" else (use.name, subject)
        if grant in self._run.granted:
            return ""
        if not self._can_ask:
            self._call.notify(f"{use.name} was refused, since nobody can be asked. To let it run: --allow {use.name}")
            allowed = ", ".join(f"{rule.tool}({rule.pattern})" for rule in self._rules if rule.tool == use.name)
            way = f"Keep to {allowed}" if allowed else "Do without it"
            return f"Refused: this is not allowed, and the user cannot be asked. {way}, or say what you need."
        given = await self._ask(use)
        self._run.granted += [grant] * (given == "always")
        return "Refused: the user said no. Do not try it another way. Go on without it, or stop." * (given == "no")

    async def _ask(self, use: ToolUse) -> Answer:
        waiting, approval_id, start = self._call.workspace.kept(_Waiting), uuid.uuid4().hex, time.monotonic()
        waiting[approval_id] = asyncio.get_running_loop().create_future()
        question = Question(approval_id=approval_id, call_id=use.id, tool=use.name, title=use.title, diff=use.diff)
        self._call.emit(Approval(approval=question))
        try:
            return await waiting[approval_id]
        finally:
            del waiting[approval_id]
            self.waited += time.monotonic() - start
