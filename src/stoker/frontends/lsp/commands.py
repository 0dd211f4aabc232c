"""What `workspace/executeCommand` does. Each command takes one `Argument`."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lsprotocol import types as lsp

from stoker.base.errors import BadRequest, Stale, StokerError, Unconfirmed
from stoker.base.textfile import read_text
from stoker.frontends.lsp.document import Document
from stoker.frontends.lsp.findings import Located
from stoker.frontends.lsp.instruction import removal_of, written_instruction
from stoker.frontends.lsp.job import Job
from stoker.frontends.lsp.offers import take
from stoker.frontends.lsp.projects import file_of
from stoker.frontends.lsp.titles import title
from stoker.frontends.rpc.link import Data, joined
from stoker.workspace.changes.moving import shifted_diff


async def explain(job: Job) -> Data:
    frames: list[Data] = []

    def show(frame: Data) -> None:
        job.watch(frame)
        if frame.get("text") or frame.get("discardText"):
            frames[:] = [joined([*frames, frame]) | {"discardText": False}]
            job.editor.show_draft(frames[0].get("text", ""))

    answer = await replace(job, watch=show).ask("CODE:EXPLAIN", job.span, inputText=job.argument.instruction)
    if not await job.editor.show_answer(answer["text"]):
        job.news.append(answer["text"])
    return {"text": answer["text"]}


async def rewrite(command: str, job: Job) -> None:
    await take(job, await job.ask(command, job.span, inputText=job.argument.instruction))


async def edit(job: Job) -> None:
    instruction, span = job.argument.instruction, job.span
    if not instruction:
        first, last = await _lines_meant(job)
        if written := written_instruction(job.document, first, last):
            offer = await job.ask("INLINECHAT:DIRECT", span, inputText=written[1], category="edit")
            await take(job, offer, partial(removal_of, written[0], first))
            return
        if "input" not in job.editor.options.extras:
            raise BadRequest("There is no instruction. Write it in the code as a comment that starts with `stoker:`.")
        instruction = await job.editor.ask(title("instruction", job.editor.is_chinese))
    if instruction:
        await take(job, await job.ask("INLINECHAT:DIRECT", span, inputText=instruction))


async def fix(job: Job) -> None:
    """A finding, or what the instruction names, or else the worst that a check finds."""
    if job.argument.instruction:
        await rewrite("CODE:FIX", job)
        return
    found = [_finding_meant(job)] if job.argument.finding is not None else await _check(job)
    if not found:
        return
    worst = min(found, key=lambda one: one.diagnostic.severity or 0)
    finding = worst.finding
    if finding.get("editId"):  # a review's fix is ready, and can be answered once
        shift = worst.span.start.line + 1 - finding["line"]
        offer: Data = finding | {"warnings": [], "diff": shifted_diff(finding["diff"], shift)}
        finding["editId"] = None
    else:
        quote = finding["quote"] if worst.span.start != worst.span.end else ""  # removed code is not to be looked for
        wrong = {"message": finding["message"], "quote": quote, "range": job.document.to_engine(worst.span)}
        offer = await job.ask("CODE:FIX", worst.span, finding=wrong)
    if await take(job, offer):
        job.findings.remove(job.argument.uri, [worst])


async def dismiss(job: Job) -> None:
    found = _finding_meant(job)
    if found.finding.get("id"):
        await job.home.engine.call("GIT:DISMISS", {"findingId": found.finding["id"]})
    job.findings.remove(job.argument.uri, [found])


async def tests(job: Job) -> None:
    offer = await job.ask("TEST:MAKE_CODE", job.span, cases=job.argument.instruction)
    if offer["editId"] is None:
        job.warnings.extend(["No test was added.", *offer["warnings"]])
    elif await take(job, offer):
        await job.editor.show_file(job.home.root / offer["path"])


async def check(job: Job) -> None:
    await _check(job)


async def review(job: Job, confirmed: bool = False) -> None:
    """Of the saved files, since that is what git compares."""
    home, saved = job.home, dict[str, Document]()
    for uri in job.projects.documents:  # before the review, during which the user may save again
        with suppress(StokerError):
            saved[uri] = _saved(job, uri)
    try:
        result = job.told(await home.engine.call("GIT:REVIEW", {"confirmed": confirmed}, job.watch))
    except Unconfirmed as error:
        estimate = str(error).partition(". ")[0]
        if await job.editor.agrees(f"{estimate}.", title("start", job.editor.is_chinese)):
            await review(job, confirmed=True)
        else:
            job.warnings.append(f"{estimate}, and was not started. `stoker review --yes` starts it in a terminal.")
        return
    for uri, earlier in job.findings.reviewed().items():
        if job.projects.home(uri).root == home.root:
            job.findings.remove(uri, earlier)
    by_file = defaultdict[str, list[Data]](list)
    for finding in result["findings"]:
        by_file[job.projects.uri_of(home, finding["path"])].append(finding)
    for uri, findings in by_file.items():
        basis = saved.get(uri) or _saved(job, uri)
        job.findings.add(basis, job.projects.documents.get(uri, basis), findings, is_review=True)
    unread = [f"{one['path']} was not reviewed: {one['reason']}" for one in result["unreviewed"]]
    if result["reviewed"] or unread:
        _sum_up(job, result, unread)


async def commit_message(job: Job) -> Data:
    result = job.told(
        await job.home.engine.call("GIT:COMMIT_MESSAGE", {"inputText": job.argument.instruction}, job.watch)
    )
    return {"message": result["message"]}


COMMANDS: dict[str, Callable[[Job], Awaitable[Data | None]]] = {
    "explain": explain,
    "document": partial(rewrite, "CODE:COMMENT"),
    "optimize": partial(rewrite, "CODE:OPTIMIZE"),
    "edit": edit,
    "fix": fix,
    "dismiss": dismiss,
    "tests": tests,
    "check": check,
    "review": review,
    "commitMessage": commit_message,
}


async def _check(job: Job) -> list[Located]:
    first, last = await _lines_meant(job)
    basis = job.document
    earlier = job.findings.at(basis.uri, lsp.Range(lsp.Position(first, 0), lsp.Position(last, 0)))
    result = await job.ask("CODE:CHECK", job.span)
    job.findings.remove(basis.uri, earlier)
    _sum_up(job, result, result["unchecked"])
    return job.findings.add(basis, job.projects.documents.get(basis.uri, basis), result["findings"])


async def _lines_meant(job: Job) -> tuple[int, int]:
    """The selection's, or those of the function at the cursor."""
    start, end = (await job.ask("INLINECHAT:GET_FUNC_RANGE", job.span))["range"]
    return start["line"], end["line"]


def _finding_meant(job: Job) -> Located:
    for one in job.findings.at(job.argument.uri):
        if one.key == job.argument.finding:
            return one
    raise Stale("The code of that finding has changed. Check the file again.")


def _saved(job: Job, uri: str) -> Document:
    return Document.of(uri, read_text(file_of(uri) or job.home.root).text, job.editor.encoding)


def _sum_up(job: Job, result: Data, unread: list[str]) -> None:
    """Never "no findings" unless all was read."""
    unplaced = [f"With no line, in {one['path']}: {one['message']}" for one in result["unanchored"]]
    count = len(result["findings"]) + len(unplaced)
    job.warnings.extend([*unread, *unplaced])
    if count or not unread:
        job.news.append(f"{count or 'No'} finding{'s' * (count != 1)}.")
