"""Running drafted tests, and telling which pass, which fail and which do not build."""

import asyncio
import re
import tempfile
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from stoker.base.errors import NotFound, TimedOut
from stoker.base.surrogates import encodable
from stoker.base.textfile import decode
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.merging import pruned
from stoker.features.tests.suite import Item, every
from stoker.features.tests.trial import MARK, Report, Trial
from stoker.protocol.events import ToolCalled, ToolUse, progress
from stoker.workspace import approvals
from stoker.workspace.edits.hunks import unified_diff
from stoker.workspace.sandbox.sandbox import Access, Sandbox
from stoker.workspace.sandbox.toolchains import NEEDS_NETWORK

_MOST_RUNS = 4
_MESSAGE_CHARS = 1500
_NEVER_STARTED = re.compile(r"\bfixture '\w+' not found")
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
    def __init__(self, ecosystem: Ecosystem, sandbox: Sandbox) -> None:
        self._ecosystem, self._sandbox = ecosystem, sandbox
        self._may_download = ecosystem.downloads and not ecosystem.call.configuration.policy.limits_on("hosts")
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
        """Tests that stop the build or the run are taken out, so that the others get their turn."""
        ecosystem, verdicts = self._ecosystem, Verdicts()
        names = [test.name for test in every(ecosystem.read(draft), "test")]
        if self._sandbox.warning:
            await self._ask(merge(draft))
        for runs_left in range(_MOST_RUNS - 1, -1, -1):
            text = merge(pruned(ecosystem, draft, verdicts.broken | verdicts.failed))
            if not (tests := [test for test in every(ecosystem.read(text), "test") if test.name in names]):
                break
            report = await self.report(text)
            if not report.failures:
                if MARK not in report.output or NEEDS_NETWORK.search(report.output):
                    raise CannotRun(_gist(report.output))
                blamed = _blamed(report.output, tests) if runs_left else {}
                verdicts.broken |= blamed or {test.name: _errors(report.output) for test in tests}
                continue
            if spoiled := [name for name, why in report.failures.items() if why and before.failures.get(name) == ""]:
                why = f"its set-up makes {spoiled[0]} fail, which passed before"
                verdicts.broken |= {test.name: why for test in tests}
                break
            results = {test.name: self._results_of(test, report) for test in tests}
            failed = {name: _unmarked(next(filter(None, said))) for name, said in results.items() if any(said)}
            missing = {name: "it did not run" for name, said in results.items() if not said}
            for name, why in failed.items():
                (verdicts.broken if _NEVER_STARTED.search(why) else verdicts.failed)[name] = why
            if not (failed and missing and runs_left):
                verdicts.broken |= missing
                verdicts.passed = [name for name in results if name not in failed | missing]
                break
        return verdicts

    def has_passed(self, test: Item, report: Report) -> bool:
        results = self._results_of(test, report)
        return bool(results) and not any(results)

    def _results_of(self, test: Item, report: Report) -> list[str]:
        return [why for name, why in report.failures.items() if self._ecosystem.is_reported_as(test, name)]

    async def _ask(self, text: str) -> None:
        call, path = self._ecosystem.call, self._ecosystem.path
        diff = unified_diff(path, None, text)
        use = ToolUse(id=uuid.uuid4().hex, name="Test", title=f"Run {path}", kind="execute", diff=diff)
        call.emit(ToolCalled(tool_call=use))
        if (await approvals.ask(call.workspace, call.emit, use, self._sandbox.warning)).answer == "no":
            raise CannotRun("you said no")

    async def _run(self, text: str) -> Report:
        report, ecosystem = await self._try(text, "build"), self._ecosystem
        if self._may_download and NEEDS_NETWORK.search(report.output):
            # The project's own build, with a skeleton that Stoker wrote, holds no code of the model's.
            self._may_download = False
            ecosystem.call.notify(
                "The build lacks a download, so it is run once outside the sandbox, without the new tests."
            )
            await self._try(await ecosystem.skeleton(), "outside")
            report = await self._try(text, "build")
        return report

    async def _try(self, text: str, access: Access) -> Report:
        call, seconds = self._ecosystem.call, self._ecosystem.call.settings.test.seconds
        call.emit(progress("Running the tests"))
        async with self._sandbox.turn(), self._sandbox.confinement(access) as confined:
            with tempfile.TemporaryDirectory(dir=self._sandbox.work) as scratch, ExitStack() as afterwards:
                trial = Trial(text, self._encoding(), Path(scratch), confined, seconds, afterwards)
                try:
                    async with asyncio.timeout(seconds):
                        report = await self._ecosystem.run(trial)
                except NotFound as missing:
                    raise CannotRun(str(missing)) from None
                except (TimeoutError, TimedOut):
                    report = Report(f"{MARK} The tests did not end within {seconds:g} s (test.seconds).")
        if left := sorted(confined.changeable(confined.after).keys() - confined.before.kinds.keys()):
            self._ecosystem.warnings.append(f"{encodable(left[0])} appeared while the tests ran. It may be theirs.")
        return report

    def _encoding(self) -> str:
        """A build that is set up for GBK would misread a copy in UTF-8."""
        file = self._ecosystem.root / self._ecosystem.path
        encoding = decode(file.read_bytes() if file.is_file() else b"", file.name, file).encoding
        return "utf-8" if encoding.startswith("utf") else encoding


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
    if NEEDS_NETWORK.search(output):
        return "the build wants to download something, and the sandbox has no network. Run the project's tests once."
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["the tool ran no test"]
    telling = (
        line for line in lines if re.search(r"(?i)error\b.*\w.*[\w)\]]|cannot|undefined", line) and " : " not in line
    )
    return _unmarked(next(telling, lines[-1]))[:300]
