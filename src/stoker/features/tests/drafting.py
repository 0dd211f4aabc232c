"""The second step: code from cases. It is checked, run if the user agreed, and mended twice at most."""

from stoker.edits.checks import Version, confirm_syntax
from stoker.features.tests import judging, replies
from stoker.features.tests.briefing import Briefing, quoted_part
from stoker.features.tests.cases import functions_in
from stoker.features.tests.ecosystems.classes import InOneClass
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.merging import merged, overruled, pruned, with_unique_names, without
from stoker.features.tests.running import CannotRun, Runner, Verdicts
from stoker.features.tests.suite import Item, every, flattened
from stoker.features.tests.trial import Report
from stoker.llm.asking import Refused
from stoker.llm.task import Task
from stoker.models.messages import Reply
from stoker.prompts import leading_lines
from stoker.protocol.events import Shape, progress

REPAIRS = 2

_CASES_PER_REQUEST = 6
_EXAMPLE_LINES = 50


class LeftOut(Shape):
    name: str
    reason: str
    code: str


class Coverage(Shape):
    """Lines of the code's file that this test file reaches."""

    lines: int
    before: int
    after: int


class Tests(Shape):
    path: str
    framework: str
    code: str
    """The whole test file, with the new tests in it."""
    added: list[str] = []
    ran: bool = False
    """If so, every added test has passed."""
    failing: list[LeftOut] = []
    """They build, but fail: either they or the code are wrong. They are not in `code`."""
    dropped: list[LeftOut] = []
    coverage: Coverage | None = None
    warnings: list[str] = []


class Drafter:
    """Grows the text of one test file."""

    def __init__(
        self, briefing: Briefing, ecosystem: Ecosystem, existing: str, skeleton: str, runner: Runner | None
    ) -> None:
        self._briefing, self._ecosystem, self._skeleton = briefing, ecosystem, skeleton
        self._runner = runner
        self._existing, self._text, self._before = existing, existing, Report("")
        self._drafts: list[str] = []
        self._taken = [test.name for text in ecosystem.rivals() for test in self._tests(text)]
        self._added: list[str] = []
        self._failing: dict[str, LeftOut] = {}
        self._dropped: dict[str, LeftOut] = {}

    async def write(self, cases: list[str]) -> Tests:
        ecosystem, refusals = self._ecosystem, []
        if self._runner and not self._briefing.llm.dry_run:
            try:
                self._before = await self._runner.baseline(self._text)
            except CannotRun as reason:
                self._stop_running(reason)
        for at in range(0, len(cases), _CASES_PER_REQUEST):
            self._briefing.llm.emit(progress("Writing tests", at, len(cases), "cases"))
            some = cases[at : at + _CASES_PER_REQUEST]
            try:
                await self._write_some(await self._task(some))
            except Refused as refusal:
                refusals.append(refusal)
                ecosystem.warnings.append(
                    f"The reply for cases {at + 1}-{at + len(some)} was refused, because {refusal}."
                )
        if refusals and not (self._added or self._failing or self._dropped):
            raise refusals[0]
        after = await self._settle(self._runner) if self._runner else None
        return Tests(
            path=ecosystem.path,
            framework=ecosystem.framework,
            code=self._text,
            added=self._added,
            ran=bool(self._runner),
            failing=list(self._failing.values()),
            dropped=list(self._dropped.values()),
            coverage=_gain(self._before, after),
            warnings=list(dict.fromkeys(ecosystem.warnings)),
        )

    async def _write_some(self, task: Task) -> None:
        llm = self._briefing.llm
        draft: str = await llm.ask_checked(task, self._draft_in)
        for repairs_left in range(REPAIRS, -1, -1):
            problems = await self._keep_what_passes(draft)
            if not (problems and repairs_left):
                return
            share = llm.abilities.window // 6
            shown, errors = (
                leading_lines(text, share, llm.abilities.count)
                for text in (
                    without(self._ecosystem, draft, {test.name for test in self._tests(draft)} - set(problems)),
                    _listed(problems),
                )
            )
            told = task.texts.render("tests/repair", {"errors": errors})
            try:
                draft = await llm.ask_checked(task.followed_by(f"```\n{shown}\n```", told), self._draft_in)
            except Refused:
                return

    async def _draft_in(self, reply: Reply) -> str:
        ecosystem = self._ecosystem
        code = replies.less_copies(replies.code_in(reply.text, ecosystem), ecosystem)
        if isinstance(ecosystem, InOneClass):
            if not self._text and not any(item.kind == "group" for item in flattened(ecosystem.read(code))):
                code = merged(ecosystem, self._skeleton_for([], keep_class=True), code)  # only methods were written
            code = ecosystem.renamed(code, ecosystem.class_name)
        draft = with_unique_names(ecosystem, code, self._text, self._taken)
        now = Version.of(ecosystem.path, self._text, ecosystem.language)
        project = self._briefing.project
        await confirm_syntax(now, now.changed_to(self._merge(draft)), project.root, project.configuration.env)
        return draft

    async def _keep_what_passes(self, draft: str) -> dict[str, str]:
        """Gives what the tool said of the others."""
        ecosystem, tests = self._ecosystem, {test.name: test for test in self._tests(draft)}
        worthless = judging.worthless(ecosystem, draft, self._text)
        draft = pruned(ecosystem, draft, worthless)
        verdicts = Verdicts([name for name in tests if name not in worthless])
        if self._runner and verdicts.passed:
            try:
                verdicts = await self._runner.judge(draft, self._merge, self._before)
            except CannotRun as reason:
                self._stop_running(reason)
        problems = verdicts.broken | verdicts.failed
        for name, test in tests.items():
            self._dropped.pop(name, None)
            if name in verdicts.passed and (earlier := self._failing.pop(name, None)):
                first = " ".join(earlier.reason.split())[:160]
                ecosystem.warnings.append(f"{name} was rewritten after it failed ({first}). Check what it now expects.")
            elif name not in verdicts.passed:
                left_out = self._failing if name in verdicts.failed else self._dropped
                left_out[name] = _left_out(test, (worthless | problems)[name])
        if verdicts.passed:
            draft = pruned(ecosystem, draft, problems)
            for name in overruled(ecosystem, self._text, draft):
                ecosystem.warnings.append(f"The file keeps its own {name.partition('/')[0]}, not the model's.")
            self._drafts.append(draft)
            self._text = self._merge(draft)
            self._added += verdicts.passed
        return problems

    def _merge(self, draft: str) -> str:
        base = self._text if self._text.strip() else self._ecosystem.blank(draft)
        return merged(self._ecosystem, base, draft, self._skeleton)

    def _stop_running(self, reason: CannotRun) -> None:
        self._runner = None
        self._ecosystem.warnings.append(f"The tests could not be run: {reason}")

    async def _settle(self, runner: Runner) -> Report | None:
        """Run the final file. A test may have passed only because of another, which has since been left out."""
        while self._added:
            report = await runner.report(self._text)
            tests = [test for test in self._tests(self._text) if test.name in self._added]
            if not (fickle := {test.name: test for test in tests if not runner.has_passed(test, report)}):
                return report
            reason = "it passed at first, and not in the final file"
            self._dropped |= {name: _left_out(test, reason) for name, test in fickle.items()}
            self._added = [name for name in self._added if name not in fickle]
            self._text, self._drafts = self._existing, [pruned(self._ecosystem, one, fickle) for one in self._drafts]
            for draft in filter(self._tests, self._drafts):
                self._text = self._merge(draft)
        return None

    async def _task(self, cases: list[str]) -> Task:
        briefing, ecosystem, said = self._briefing, self._ecosystem, "\n".join(f"- {case}" for case in cases)
        pieces = [piece for piece in briefing.pieces if any(name in said for name in functions_in(piece))]
        pieces = pieces or briefing.pieces
        names = [name for piece in pieces for name in functions_in(piece)]
        other = next((path for path in ecosystem.other_tests if path != ecosystem.path), "")
        example = "\n".join(ecosystem.text_of(other).split("\n")[:_EXAMPLE_LINES]) if not self._text else ""
        older = [test.name for test in self._tests(self._text)][:-2]
        slots = {
            "skeleton": quoted_part("the skeleton", self._skeleton_for(names), ecosystem.path, 70),
            "existing": quoted_part("the test file", without(ecosystem, self._text, older), ecosystem.path, 80),
            "example": quoted_part(f"{other} (style)", example, other, 30),
        }
        values = {"cases": said, "framework": ecosystem.framework, "path": ecosystem.path}
        return await briefing.task("tests/code", pieces, values, slots)

    def _skeleton_for(self, functions: list[str], *, keep_class: bool = False) -> str:
        """With only the tests of these functions."""
        tests = self._tests(self._skeleton)
        others = [test for test in tests if not any(f"{name}(" in test.text for name in functions)]
        if keep_class or len(others) == len(tests):
            source = self._skeleton.encode()
            for test in reversed(tests):
                source = source[: test.first_node.start_byte].rstrip() + source[test.node.end_byte :]
            return source.decode()
        return without(self._ecosystem, self._skeleton, [test.name for test in others])

    def _tests(self, text: str) -> list[Item]:
        return list(every(self._ecosystem.read(text), "test"))


def _left_out(test: Item, reason: str) -> LeftOut:
    return LeftOut(name=test.name, reason=reason, code=" " * test.node.start_point.column + test.text)


def _listed(problems: dict[str, str]) -> str:
    names_by_message: dict[str, list[str]] = {}
    for name, message in problems.items():
        names_by_message.setdefault(message, []).append(name)
    return "\n\n".join(f"{', '.join(names)}:\n{message}" for message, names in names_by_message.items())


def _gain(before: Report, after: Report | None) -> Coverage | None:
    if not (after and after.lines):
        return None
    return Coverage(lines=len(after.lines), before=sum((before.lines or {}).values()), after=sum(after.lines.values()))
