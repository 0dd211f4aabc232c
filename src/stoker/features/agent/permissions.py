"""Whether a tool call may go ahead: by a rule, or by asking the user."""

import time

from stoker.call import Call
from stoker.features.agent.rules import Rule, allows
from stoker.features.agent.transcript import Run
from stoker.protocol.events import ToolUse
from stoker.workspace import approvals


class Permissions:
    def __init__(self, call: Call, run: Run, rules: list[Rule], *, can_ask: bool) -> None:
        self._call, self._run, self._rules, self._can_ask = call, run, rules, can_ask
        self.waited = 0.0

    async def refusal(self, use: ToolUse, subject: str, warning: str) -> str:
        """What to tell the model, or nothing if the call is allowed. No rule covers a call with a warning."""
        if use.kind in ("read", "search", "think"):
            return ""
        grant = ("Edit", "") if use.kind == "edit" else (use.name, subject)
        if not warning and (grant in self._run.granted or allows(self._rules, use.name, subject)):
            return ""
        if not self._can_ask:
            return self._unasked(use.name, warning)
        start = time.monotonic()
        answer, reason = await approvals.ask(self._call.workspace, self._call.emit, use, warning)
        self.waited += time.monotonic() - start
        if answer == "always" and not warning:
            self._run.granted.append(grant)
        if answer != "no":
            return ""
        if reason.strip():
            return f"Refused. The user says: {reason.strip()}"
        return "Refused: the user said no. Do not try it another way. Go on without it, or stop."

    def _unasked(self, tool: str, warning: str) -> str:
        if warning:
            self._call.notify(
                f"{tool} was refused, since it needs your own approval and nobody can be asked. {warning}"
            )
            return f"Refused: this needs the user's own approval, and the user cannot be asked. {warning}"
        self._call.notify(f"{tool} was refused, since nobody can be asked. To let it run: --allow {tool}")
        allowed = ", ".join(f"{rule.tool}({rule.pattern})" for rule in self._rules if rule.tool == tool)
        way = f"Keep to {allowed}" if allowed else "Do without it"
        return f"Refused: this is not allowed, and the user cannot be asked. {way}, or say what you need."
