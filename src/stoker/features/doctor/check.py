"""The result of one check."""

from typing import Literal

from stoker.protocol.events import Shape

State = Literal["ok", "warning", "failed", "skipped"]


class CheckResult(Shape):
    name: str
    state: State
    """`warning`: Stoker works, but less well than it could."""
    detail: str
    remedy: str = ""


def ok(name: str, detail: str) -> CheckResult:
    return CheckResult(name=name, state="ok", detail=detail)


def skipped(name: str, detail: str) -> CheckResult:
    return CheckResult(name=name, state="skipped", detail=detail)


def warning(name: str, message: object) -> CheckResult:
    return _with_remedy(name, "warning", str(message))


def failed(name: str, message: object) -> CheckResult:
    return _with_remedy(name, "failed", str(message))


def _with_remedy(name: str, state: State, message: str) -> CheckResult:
    """A message gives the cause and then the remedy, as those of errors do."""
    cause, _, remedy = message.strip().rpartition(". ")
    return CheckResult(name=name, state=state, detail=f"{cause}." if cause else remedy, remedy=remedy if cause else "")
