"""Running generated tests in the sandbox, and telling which pass, which fail and which do not build."""

import asyncio
import re
import tempfile
import uuid
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from stoker.base.errors import Forbidden, NotFound, TimedOut
from stoker.base.surrogates import encodable
from stoker.base.textfile import decode
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.merging import pruned
from stoker.features.tests.suite import Item
from stoker.features.tests.trial_run import MARK, RunResult, TrialRun
from stoker.index.project import Project
from stoker.protocol.events import Emit, ToolCalled, ToolUse, progress
from stoker.workspace import approvals
from stoker.workspace.edits.hunks import unified_diff
from stoker.workspace.sandbox.sandbox import Access, CommandSandbox
from stoker.workspace.sandbox.toolchains import NEEDS_NETWORK

_MOST_RUNS = 4
_MESSAGE_CHARS = 1500
_NEVER_STARTED = re.compile(r"\bfixture '\w+' not found")
_SOUNDS_LIKE_ERROR = re.compile(r"(?i)error\b.*\w.*[\w)\]]|cannot|undefined")
_ERROR_AT = re.compile(
    rf"(?m)^(?!.*\b(?:warning|note|WARNING)\b).*{MARK}[\w.]*(?::\[?|\(|\", line )(\d+).*(?:\n[ \tE].*){{0,3}}"
)


class CannotRun(Exception):
    """The fault is not in the new tests: a tool is missing, or the project does not build."""


@dataclass
class TestOutcomes:
    """By test name, with the tool's message. A `broken` test does not build or start."""

    passed: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)


async def open_sandbox(project: Project, held: AsyncExitStack, *, can_ask: bool) -> CommandSandbox:
    sandbox = await CommandSandbox.open(project.configuration, project.workspace.ignore, held)
    if sandbox.warning and not can_ask:
        remedy = "Or run `stoker test FILE --run` in a terminal, which shows each test and asks."
        raise Forbidden(f"The model's tests cannot be run. There is no sandbox, since {sandbox.problem} {remedy}")
    return sandbox


class TestRunner:
    def __init__(self, ecosystem: Ecosystem, sandbox: CommandSandbox, emit: Emit) -> None:
        self._ecosystem, self._project, self._sandbox, self._emit = ecosystem, ecosystem.project, sandbox, emit
        self._may_download = ecosystem.downloads and not self._project.configuration.policy.limits_on("hosts")
        self._cache: dict[str, RunResult] = {}

    async def run(self, text: str) -> RunResult:
        """The result for a test file with this text. Each text is run once."""
        if text not in self._cache:
            self._cache[text] = await self._run_with_downloads(text)
        return self._cache[text]

    async def baseline(self, text: str) -> RunResult:
        """The result before any test is added."""
        if not self._ecosystem.tests_in(text):
            return RunResult("")
        report = await self.run(text)
        if not report.failures:
            raise CannotRun(f"{self._ecosystem.path} does not run as it is: {_error_summary(report.output)}")
        return report

    async def try_draft(self, draft: str, merge: Callable[[str], str], before: RunResult) -> TestOutcomes:
        """Tests that stop the build or the run are taken out, so that the others get their turn."""
        ecosystem, outcomes = self._ecosystem, TestOutcomes()
        names = ecosystem.test_names(draft)
        if self._sandbox.warning:
            await self._ask_approval(merge(draft))
        for runs_left in range(_MOST_RUNS - 1, -1, -1):
            text = merge(pruned(ecosystem, draft, outcomes.broken | outcomes.failed))
            if not (tests := [test for test in ecosystem.tests_in(text) if test.name in names]):
                break
            report = await self.run(text)
            if not report.failures:
                if MARK not in report.output or NEEDS_NETWORK.search(report.output):
                    raise CannotRun(_error_summary(report.output))
                blamed = _tests_with_errors(report.output, tests) if runs_left else {}
                outcomes.broken |= blamed or {test.name: _errors(report.output) for test in tests}
                continue
            if regressed := [name for name, why in report.failures.items() if why and before.failures.get(name) == ""]:
                why = f"its set-up makes {regressed[0]} fail, which passed before"
                outcomes.broken |= {test.name: why for test in tests}
                break
            results = {test.name: self._results_of(test, report) for test in tests}
            failed = {
                name: _without_mark(next(filter(None, messages))) for name, messages in results.items() if any(messages)
            }
            missing = {name: "it did not run" for name, messages in results.items() if not messages}
            for name, why in failed.items():
                (outcomes.broken if _NEVER_STARTED.search(why) else outcomes.failed)[name] = why
            if not (failed and missing and runs_left):
                outcomes.broken |= missing
                outcomes.passed = [name for name in results if name not in failed | missing]
                break
        return outcomes

    def has_passed(self, test: Item, report: RunResult) -> bool:
        results = self._results_of(test, report)
        return bool(results) and not any(results)

    def _results_of(self, test: Item, report: RunResult) -> list[str]:
        return [why for name, why in report.failures.items() if self._ecosystem.is_reported_as(test, name)]

    async def _ask_approval(self, text: str) -> None:
        path = self._ecosystem.path
        diff = unified_diff(path, None, text)
        use = ToolUse(id=uuid.uuid4().hex, name="Test", title=f"Run {path}", kind="execute", diff=diff)
        self._emit(ToolCalled(tool_call=use))
        if (await approvals.ask(self._project.workspace, self._emit, use, self._sandbox.warning)).answer == "no":
            raise CannotRun("you said no")

    async def _run_with_downloads(self, text: str) -> RunResult:
        report, ecosystem = await self._run_once(text, "build"), self._ecosystem
        if self._may_download and NEEDS_NETWORK.search(report.output):
            # The project's own build, with a skeleton that Stoker wrote, holds no code of the model's.
            self._may_download = False
            self._project.notify(
                "The build lacks a download, so it is run once outside the sandbox, without the new tests."
            )
            await self._run_once(await ecosystem.skeleton(), "outside")
            report = await self._run_once(text, "build")
        return report

    async def _run_once(self, text: str, access: Access) -> RunResult:
        seconds = self._project.configuration.settings.test.seconds
        self._emit(progress("Running the tests"))
        async with self._sandbox.turn(), self._sandbox.confinement(access) as confined:
            with tempfile.TemporaryDirectory(dir=self._sandbox.work) as scratch, ExitStack() as afterwards:
                trial = TrialRun(text, self._encoding(), Path(scratch), confined, seconds, afterwards)
                try:
                    async with asyncio.timeout(seconds):
                        report = await self._ecosystem.run(trial)
                except NotFound as missing:
                    raise CannotRun(str(missing)) from None
                except (TimeoutError, TimedOut):
                    report = RunResult(f"{MARK} The tests did not end within {seconds:g} s (test.seconds).")
        if left := sorted(confined.changeable(confined.after).keys() - confined.before.kinds.keys()):
            self._ecosystem.warnings.append(f"{encodable(left[0])} appeared while the tests ran. It may be theirs.")
        return report

    def _encoding(self) -> str:
        """A build that is set up for GBK would misread a copy in UTF-8."""
        file = self._ecosystem.root / self._ecosystem.path
        encoding = decode(file.read_bytes() if file.is_file() else b"", file.name, file).encoding
        return "utf-8" if encoding.startswith("utf") else encoding


def _tests_with_errors(output: str, tests: list[Item]) -> dict[str, str]:
    """The tests that hold a line that an error names, each with that error."""
    blamed: dict[str, str] = {}
    for error in _ERROR_AT.finditer(output):
        for test in tests:
            if test.node.start_point.row < int(error[1]) <= test.node.end_point.row + 1:
                blamed.setdefault(test.name, _without_mark(error[0]))
    return blamed


def _errors(output: str) -> str:
    located = "\n".join(dict.fromkeys(error[0] for error in _ERROR_AT.finditer(output)))
    return _without_mark(located if len(output) > _MESSAGE_CHARS and located else output[-_MESSAGE_CHARS:])


def _without_mark(message: str) -> str:
    """Without the trial's folders and name, which would only mislead."""
    message = re.sub(rf"""[^\s"'(]*[/\\](?=[\w.-]*{MARK})""", "", message)
    return re.sub(rf"[._-]?{MARK}", "", message).strip()[:_MESSAGE_CHARS]


def _error_summary(output: str) -> str:
    if NEEDS_NETWORK.search(output):
        return "the build wants to download something, and the sandbox has no network. Run the project's tests once."
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["the tool ran no test"]
    errors = (line for line in lines if _SOUNDS_LIKE_ERROR.search(line) and " : " not in line)
    return _without_mark(next(errors, lines[-1]))[:300]
