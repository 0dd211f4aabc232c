"""Running drafted tests, and telling which pass, which fail and which do not build."""

import asyncio
import hashlib
import re
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from stoker.base.errors import NotFound, TimedOut
from stoker.base.events import progress
from stoker.base.process import without_secrets
from stoker.services.call import Call
from stoker.services.testgen.ecosystems.ecosystem import Ecosystem
from stoker.services.testgen.merging import without
from stoker.services.testgen.suite import Item, every
from stoker.services.testgen.trial import MARK, Report, Trial

_MOST_BUILDS = 3
_MESSAGE_CHARS = 1500
_ERROR_AT = re.compile(
    rf"(?m)^(?!.*\b(?:warning|note|WARNING)\b).*{MARK}[\w.]*(?::\[?|\(|\", line )(\d+).*(?:\n[ \tE].*){{0,3}}"
)


class CannotRun(Exception):
    """The fault is not in the new tests: a tool is missing, or the project does not build."""


@dataclass
class Verdicts:
    """Each by a test's name, with what the tool said."""

    passed: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)


class Runner:
    def __init__(self, ecosystem: Ecosystem) -> None:
        self._ecosystem = ecosystem
        self._reports: dict[str, Report] = {}

    async def report(self, text: str) -> Report:
        if text not in self._reports:
            self._reports[text] = await self._run(text)
        return self._reports[text]

    async def baseline(self, text: str) -> Report:
        """Of the file as it is."""
        if not any(every(self._ecosystem.read(text), "test")):
            return Report("")
        report = await self.report(text)
        if not report.failures:
            raise CannotRun(f"{self._ecosystem.path} does not run as it is: {_gist(report.output)}")
        return report

    async def judge(self, draft: str, merge: Callable[[str], str], before: Report) -> Verdicts:
        """Tests that stop the build are taken out, so that the others get their turn."""
        ecosystem, verdicts = self._ecosystem, Verdicts()
        names = [test.name for test in every(ecosystem.read(draft), "test")]
        for builds_left in range(_MOST_BUILDS - 1, -1, -1):
            text = merge(without(ecosystem, draft, verdicts.broken))
            tests = [test for test in every(ecosystem.read(text), "test") if test.name in names]
            report = await self.report(text) if tests else Report("")
            if report.failures or not tests:
                break
            if MARK not in report.output:
                raise CannotRun(_gist(report.output))
            blamed = _blamed(report.output, tests) if builds_left else {}
            verdicts.broken |= blamed or dict.fromkeys((test.name for test in tests), _errors(report.output))
        spoiled = [name for name, why in report.failures.items() if why and before.failures.get(name) == ""]
        for test in (test for test in tests if test.name not in verdicts.broken):
            results = [why for name, why in report.failures.items() if ecosystem.is_reported_as(test, name)]
            if spoiled or not results:
                why = f"its set-up makes {spoiled[0]} fail, which passed before" if spoiled else "it did not run"
                verdicts.broken[test.name] = why
            elif any(results):
                verdicts.failed[test.name] = _unmarked(next(filter(None, results)))
            else:
                verdicts.passed.append(test.name)
        return verdicts

    async def _run(self, text: str) -> Report:
        call = self._ecosystem.call
        call.emit(progress("Running the tests"))
        env, seconds = without_secrets(call.configuration.env), call.settings.test.seconds
        async with _one_build_at_a_time(call):
            with tempfile.TemporaryDirectory(prefix="stoker-") as scratch, ExitStack() as afterwards:
                try:
                    async with asyncio.timeout(seconds):
                        return await self._ecosystem.run(Trial(text, Path(scratch), env, seconds, afterwards))
                except NotFound as missing:
                    raise CannotRun(str(missing)) from None
                except (TimeoutError, TimedOut):
                    return Report(f"{MARK} The tests did not end within {seconds:g} s (test.seconds).")


@asynccontextmanager
async def _one_build_at_a_time(call: Call) -> AsyncIterator[None]:
    """In a project, one file that does not compile would fail the others."""
    key = hashlib.sha256(bytes(call.workspace.root)).hexdigest()[:16]
    lock = FileLock(call.configuration.folders.data / "locks" / f"tests-{key}", blocking=False)
    while True:
        try:
            lock.acquire()
            break
        except Timeout:
            await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()


def _blamed(output: str, tests: list[Item]) -> dict[str, str]:
    """By the lines that the errors name."""
    blamed: dict[str, str] = {}
    for error in _ERROR_AT.finditer(output):
        for test in tests:
            if test.node.start_point.row < int(error[1]) <= test.node.end_point.row + 1:
                blamed.setdefault(test.name, _unmarked(error[0]))
    return blamed


def _errors(output: str) -> str:
    located = "\n".join(dict.fromkeys(error[0] for error in _ERROR_AT.finditer(output)))
    return _unmarked(located if len(output) > _MESSAGE_CHARS and located else output[-_MESSAGE_CHARS:])


def _unmarked(message: str) -> str:
    """Without the trial's folders and name, which would only mislead."""
    message = re.sub(rf"""[^\s"'(]*[/\\](?=[\w.-]*{MARK})""", "", message)
    return re.sub(rf"[._-]?{MARK}", "", message).strip()[:_MESSAGE_CHARS]


def _gist(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["the tool ran no test"]
    telling = (
        line for line in lines if re.search(r"(?i)error\b.*\w.*[\w)\]]|cannot|undefined", line) and " : " not in line
    )
    return _unmarked(next(telling, lines[-1]))[:300]
