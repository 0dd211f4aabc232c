"""GIT:REVIEW."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from stoker.base.command import command
from stoker.base.errors import StokerError
from stoker.base.events import Shape, progress
from stoker.base.positions import Position, offset_at
from stoker.models.messages import Reply
from stoker.models.model import Model
from stoker.prompts import Part, Preset, Rules, quote
from stoker.services.call import Call
from stoker.services.editing.judging import first_sound
from stoker.services.editing.target import File, Target
from stoker.services.editing.writing import Change, Proposal, propose
from stoker.services.findings.reading import SLOW_REPLY_TOKENS, Finding, findings_in, merged
from stoker.services.prompting import DryRun, Preview, Refused, consult_until_right, prompt_budget
from stoker.services.quoted import fence_label
from stoker.services.review.dismissals import dismissed_in, fingerprint
from stoker.services.review.excerpts import Functions, Row, outline_of_text, parts_of, rendered, windows
from stoker.services.review.references import references
from stoker.services.review.subject import Subject, changes_of
from stoker.services.search.indexing import SkippedFile
from stoker.services.system_prompts.surroundings import nearest_rules
from stoker.services.system_prompts.tasks import system_prompt
from stoker.services.task import Task
from stoker.services.templates import texts_for
from stoker.storage.edits import KEPT_EDITS
from stoker.workspace.changes.change import FileChange
from stoker.workspace.imports.names import Names
from stoker.workspace.workspace import Document

_CHANGE_SHARE = 0.45  # the rest is for the instructions, the references and a second try
_MOST_CHANGE_TOKENS = 6000  # a model finds less in more
_FAILURES_IN_A_ROW = 5


class Review(Shape):
    findings: list[Finding]
    unanchored: list[Finding]
    """Those whose quoted code is not in the file."""
    dismissed: int
    """How many more there were."""
    reviewed: list[str]
    skipped: list[SkippedFile]
    """Named and not read, such as generated files."""
    unreviewed: list[SkippedFile]
    """What should have been read and was not. Only if this is empty does a lack of findings mean clean."""


@command("GIT:REVIEW")
async def review(call: Call, params: Subject) -> Review:
    """Review a change of any size, file by file."""
    changes = await changes_of(call, params)
    for change in changes:
        change.skipped = change.skipped or ("deleted" if change.status == "deleted" else "")
    wanted = [change for change in changes if not change.skipped]
    findings, failures = list[Finding](), list[SkippedFile]()
    if not changes:
        call.notify(
            "Nothing is staged. Stage a change with `git add`." if params.staged else "There is no change to review."
        )
    if wanted:
        await call.index.catch_up(None)
        reviewer = _Reviewer(call, params, await call.model("chat", params))
        await reviewer.read_all(wanted)
        findings, failures = merged(reviewer.findings), reviewer.failures
    dismissed = dismissed_in(call)
    kept = [one for one in findings if one.id not in dismissed]
    if wanted:
        await _offer_fixes(call, kept, reviewer.files)
    failed = {failure.path for failure in failures}
    named = [
        (change.is_unreadable, SkippedFile(path=change.path, reason=change.skipped))
        for change in changes
        if change.skipped
    ]
    return Review(
        findings=[one for one in kept if one.range],
        unanchored=[one for one in kept if not one.range],
        dismissed=len(findings) - len(kept),
        reviewed=[change.path for change in wanted if change.path not in failed],
        skipped=[one for is_unreadable, one in named if not is_unreadable],
        unreviewed=[*(one for is_unreadable, one in named if is_unreadable), *failures],
    )


@dataclass
class _Changed:
    change: FileChange
    names: Names

    @cached_property
    def functions(self) -> Functions:
        return Functions(self.names.outline(self.change.path))


@dataclass
class _Reviewer:
    call: Call
    params: Subject
    model: Model
    findings: list[Finding] = field(default_factory=list)
    failures: list[SkippedFile] = field(default_factory=list)
    files: dict[int, FileChange] = field(default_factory=dict)
    """The change that each finding, by its `id()`, is about."""

    def __post_init__(self) -> None:
        self._texts = texts_for(self.call.configuration)
        self._rules: dict[str, Rules | None] = {}
        self._systems: dict[Rules | None, str] = {}
        self._previews: list[Preview] = []
        self._errors_in_a_row: list[StokerError] = []
        self._has_succeeded = False

    async def read_all(self, changes: list[FileChange]) -> None:
        parts = self._parts(changes)

        async def work() -> None:
            for changed, rows in parts:
                await self._read(changed, rows)

        at_once = 1 if self.model.abilities.prefill_speed or self.params.dry_run else self.call.settings.review.parallel
        workers = [asyncio.create_task(work()) for _ in range(at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        if self._previews:
            raise DryRun(Preview.of_all(self._previews))
        if self._errors_in_a_row and not self._has_succeeded:
            raise self._errors_in_a_row[0]

    def _parts(self, changes: list[FileChange]) -> Iterator[tuple[_Changed, list[Row]]]:
        view, count = self.call.view(), self.model.abilities.count
        most = min(_MOST_CHANGE_TOKENS, int(prompt_budget(self.call, self.model) * _CHANGE_SHARE))
        for number, change in enumerate(changes):
            self.call.emit(progress("Reviewing", number, len(changes), "files"))
            changed = _Changed(change, Names(view, change.path, outline_of_text(change.path, change.after, view)))
            for rows in parts_of(windows(change, changed.functions), most, count):
                yield changed, rows

    async def _read(self, changed: _Changed, rows: list[Row]) -> None:
        await asyncio.sleep(0)  # preparing takes no pause of its own, and other requests must get their turn
        change, problem = changed.change, "The model kept failing, so it was not asked."
        try:
            if len(self._errors_in_a_row) < _FAILURES_IN_A_ROW:
                task = await self._task(changed, rows)
                found = await consult_until_right(
                    self.call, self.params, self.model, task, lambda reply: _findings(reply, change, rows)
                )
                for finding in found:
                    finding.id, self.files[id(finding)] = fingerprint(finding, change.lines, changed.functions), change
                self.findings += found
                self._errors_in_a_row, self._has_succeeded = [], True
                return
        except DryRun as dry_run:
            self._previews.append(dry_run.preview)
            return
        except Refused as refusal:
            problem = f"The model's reply was refused twice, because {refusal}."
        except StokerError as error:
            problem = str(error)
            self._errors_in_a_row += [error] * (error.code != 413)
        self.failures.append(
            SkippedFile(path=change.path, reason=f"Lines {rows[0].line + 1}-{rows[-1].line + 1}: {problem}")
        )

    async def _task(self, changed: _Changed, rows: list[Row]) -> Task:
        path, texts = changed.change.path, self._texts
        if (folder := path.rpartition("/")[0]) not in self._rules:
            self._rules[folder] = nearest_rules(self.call, path)
        if (rules := self._rules[folder]) not in self._systems:
            preset = Preset("review", texts.render("findings_system"))
            self._systems[rules] = await system_prompt(self.call, self.model, texts, preset, path)
        code = Part(
            f"{path}:{rows[0].line + 1}-{rows[-1].line + 1}",
            quote(rendered(rows), path, fence_label(path)),
            required=True,
        )
        slots = {"context": references(changed.names, changed.change, changed.functions, rows, texts), "code": [code]}
        most = SLOW_REPLY_TOKENS if self.model.abilities.prefill_speed else None
        return Task(texts, self._systems[rules], "review/request", slots=slots, max_tokens=most)


def _findings(reply: Reply, change: FileChange, rows: list[Row]) -> list[Finding]:
    """One that quotes a removed line is put where that line was."""
    found = findings_in(reply.text, Document(change.path, change.after, "\n"), {row.line for row in rows})
    for finding in found:
        quoted = "".join(finding.quote.partition("\n")[0].split())
        gone = next((row for row in rows if row.mark == "-" and quoted and quoted in "".join(row.text.split())), None)
        if gone and not finding.range:
            at = Position(max(0, min(gone.line, len(change.lines) - 1)), 0)
            finding.line, finding.range, finding.fix = at.line + 1, (at, at), None
    return found


async def _offer_fixes(call: Call, findings: list[Finding], changes: dict[int, FileChange]) -> None:
    """A fix that fails the checks of any other edit is dropped."""
    files: dict[int, File] = {}
    for number, finding in enumerate(findings):
        change, fix, finding.fix = changes[id(finding)], finding.fix, None
        if not (fix and finding.range) or change.is_partial:
            continue
        file = files.setdefault(id(change), File(Document(change.path, change.after, "\n")))
        quoted = Target(file, *(offset_at(change.after, end) for end in finding.range))
        target = quoted.as_lines if quoted.as_lines.text.strip() == quoted.text else quoted
        with suppress(Refused):
            code, after, _ = first_sound(call, target, fix)
            if code != target.text:
                finding.fix = code.lstrip() if target is not quoted else code
                edit = Change(
                    path=change.path,
                    before=change.after,
                    after=after.text,
                    own_lines=(target.first_line, target.last_line + 1),
                )
                finding.diff = edit.diff
                if number < KEPT_EDITS:
                    finding.edit_id = await propose(
                        call, Proposal(label=f"fix: {finding.message[:90]}", changes=[edit])
                    )
