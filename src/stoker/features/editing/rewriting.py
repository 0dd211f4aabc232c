"""Asking the model for an edit, and offering it only if it passes the checks."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stoker.base.errors import BadRequest, TooLarge, UpstreamFailed
from stoker.base.positions import Range
from stoker.call import Call
from stoker.context.completion.surroundings import Surroundings
from stoker.context.knowledge.bases import KnowledgeBases
from stoker.context.mentions import read_mentions
from stoker.context.quoting import MAX_FILE_CHARS, fence_label
from stoker.context.related_code import neighbours, project_context, surroundings_of
from stoker.context.system_prompt.building import system_prompt
from stoker.context.target import Target
from stoker.edits.checks import Doubted, check_only_comments, confirm_syntax
from stoker.edits.replies import code_in
from stoker.edits.validation import first_valid_reading
from stoker.edits.writing import Change, Proposal
from stoker.features.editing.category import Category
from stoker.features.editing.documenting import chinese_comments, convention_of, lost_comments, with_lone_comment
from stoker.features.editing.unknown_calls import unknown_calls
from stoker.index.project import Project
from stoker.llm.asking import ModelClient, Refused
from stoker.llm.task import Task
from stoker.llm.templates import texts_for
from stoker.models.messages import Reply
from stoker.prompts import Part, Preset, Texts, quote
from stoker.protocol.events import Shape, progress
from stoker.protocol.shapes import ModelParams

Action = Literal["doc", "lineDoc", "edit", "generate", "optimize", "split", "fix"]

_CONTEXT_CHARS, _SLOW_CONTEXT_CHARS = 6000, 1200
_SPARE_REPLY_TOKENS = 400
_LARGEST_PIECE = 6000


class Job(Shape):
    """An edit that was asked for. It is kept with the proposal, for trying again."""

    action: Action
    instruction: str
    start: int
    end: int
    refinements: list[tuple[str, str]] = []
    """Each earlier offer, with what the user then said."""
    is_retry: bool = False

    @property
    def is_comment_only(self) -> bool:
        return self.action in ("doc", "lineDoc")


class Offer(Shape):
    edit_id: str | None
    """For DIALOG:ACCEPT, REJECT and RETRY. Null if the model changed nothing."""
    path: str
    diff: str
    range: Range
    new_text: str
    """What would take the place of `range`."""
    category: Category
    warnings: list[str]
    """Calls to methods that do not exist, comments that would be lost, and whatever could not be checked."""
    doubt: str = ""
    """A syntax error that no compiler could confirm; it is in `warnings` too. Accept only if a person has seen it."""


class _Draft(NamedTuple):
    code: str
    warnings: list[str]
    doubt: Doubted | None = None


async def offer_edit(call: Call, params: ModelParams, target: Target, job: Job) -> Offer:
    document = target.file.document
    if job.is_comment_only and not target.file.version.parsed:
        raise BadRequest(f"It cannot be proved that only comments change in {document.path}. Ask for a plain edit.")
    if len(target.text) > MAX_FILE_CHARS and not job.is_comment_only:
        raise TooLarge(f"An edit takes at most {MAX_FILE_CHARS:,} characters. Name fewer lines.")
    texts = texts_for(call.configuration, job.instruction or chinese_comments(document.text))
    rewriter = _Rewriter(call.project, call.knowledge, await call.llm(params), texts, job)
    is_one_piece = job.refinements or not job.is_comment_only
    pieces = [target] if is_one_piece else target.pieces(min(_LARGEST_PIECE, rewriter.llm.model.reply_tokens))
    draft = await rewriter.rewrite(target) if len(pieces) == 1 else await rewriter.rewrite_pieces(target, pieces)
    code, doubt = draft.code, draft.doubt.warning if draft.doubt else ""

    own_lines = (target.first_line, target.last_line + 1)
    change = Change(
        path=document.path, before=document.text, after=target.above + code + target.below, own_lines=own_lines
    )
    edit_id = None
    if code == target.text:
        call.notify("The model changed nothing.")
    else:
        label = " ".join(f"{job.action}: {job.instruction}".split()).removesuffix(":")[:100]
        edit_id = await call.writer.propose(Proposal(label=label, changes=[change], origin=job))
    return Offer(
        edit_id=edit_id,
        path=document.path,
        diff=change.diff,
        range=target.range,
        new_text=code.replace("\n", document.newline),
        category=job.action if job.action in ("doc", "lineDoc", "generate") else "edit",
        warnings=[doubt, *draft.warnings] if doubt else draft.warnings,
        doubt=doubt,
    )


@dataclass(frozen=True)
class _Rewriter:
    project: Project
    knowledge: KnowledgeBases
    llm: ModelClient
    texts: Texts
    job: Job

    async def rewrite(self, target: Target) -> _Draft:
        """A doubt is sent back to the model like an error. If the second try is no better, the user decides."""
        around = await surroundings_of(self.project, target)
        task, doubted = await self._task(target, around), list[_Draft]()

        async def judge(reply: Reply) -> _Draft:
            draft = await _judge(self.project, around, target, self.job, reply)
            if draft.doubt:
                doubted.append(draft)
                raise draft.doubt
            return draft

        try:
            return await self.llm.ask_checked(task, judge)
        except (Refused, UpstreamFailed) as error:
            if doubted:
                return doubted[-1]
            if isinstance(error, UpstreamFailed):
                raise
            remedy = "Nothing was changed. Ask again, name fewer lines, or use a larger model."
            raise UpstreamFailed(f"The model's edit was refused twice, because {error}. {remedy}") from None

    async def rewrite_pieces(self, target: Target, pieces: list[Target]) -> _Draft:
        """One that fails is left as it is, and named."""
        done, warnings, at = "", list[str](), target.start
        failures: list[Exception] = []
        for number, piece in enumerate(pieces):
            self.llm.emit(progress("Writing comments", number, len(pieces), "parts"))
            try:
                code, more, _ = await self.rewrite(piece)
            except (UpstreamFailed, TooLarge) as error:
                failures.append(error)
                code, more = (
                    piece.text,
                    [f"Lines {piece.first_line + 1}-{piece.last_line + 1} are left as they are. {error}"],
                )
            done, warnings, at = done + target.file.document.text[at : piece.start] + code, warnings + more, piece.end
        if len(failures) == len(pieces):
            raise failures[0]
        done += target.file.document.text[at : target.end]
        before = target.file.version
        try:  # each was proved by itself, but it is the whole that is offered
            check_only_comments(before, before.changed_to(target.above + done + target.below))
        except Refused as refusal:
            raise UpstreamFailed(f"The comments were refused, because together {refusal}. Name fewer lines.") from None
        return _Draft(done, list(dict.fromkeys(warnings)))

    async def _task(self, target: Target, around: Surroundings) -> Task:
        job, texts, path = self.job, self.texts, target.file.document.path
        label, abilities = fence_label(path), self.llm.abilities
        preset = Preset("edit", texts.render("edit/system"))
        wanted = 2 * abilities.count(target.text) + _SPARE_REPLY_TOKENS
        is_long = abilities.count(target.text) * 1.3 > self.llm.model.reply_tokens
        mentioned = [
            one.part for one in (await read_mentions(self.project, self.knowledge, job.instruction, texts)).evidence
        ]
        room = _SLOW_CONTEXT_CHARS if abilities.prefill_speed else _CONTEXT_CHARS
        context = project_context(around, target, job.instruction, room // (2 if job.is_comment_only else 1))
        slots = {"context": [*mentioned, *context], **neighbours(target, texts), "code": []}
        if target.text.strip():
            quoted = quote(target.text, path, label, (target.first_line + 1, target.last_line + 1))
            slots["code"] = [Part("the code to change", quoted, required=True)]
        values = {"instruction": job.instruction, "convention": convention_of(around.language), "path": path}
        request = texts.render(f"edit/{job.action}", values)
        task = Task(
            texts,
            await system_prompt(self.project, self.llm, texts, preset, path),
            "edit/request",
            {"request": request, "in_blocks": is_long and not job.is_comment_only, "path": path},
            slots,
            # A small model that has started to repeat itself would go on for minutes.
            max_tokens=min(wanted, self.llm.model.reply_tokens) if abilities.prefill_speed else None,
            temperature=0.8 if job.is_retry else 0.2,
        )
        for offered, said in job.refinements:
            task = task.followed_by(quote(offered, language=label), texts.render("edit/refine", {"instruction": said}))
        return task


async def _judge(project: Project, around: Surroundings, target: Target, job: Job, reply: Reply) -> _Draft:
    code = code_in(reply.text, target)
    if not code.strip() and not re.search(r"(?i)delete|remove|drop|删|去掉|移除", job.instruction):
        raise Refused("its code block is empty")
    if job.action == "doc":
        code = with_lone_comment(code, target) or code
    doubt = None
    try:
        code, after, unchecked = first_valid_reading(project.root, target, code, comments_only=job.is_comment_only)
    except Doubted as error:
        doubt, after, unchecked = error, error.after, ""
        code = after.text[target.start : len(after.text) - len(target.below)]
    try:
        if doubt or unchecked:
            doubt = None
            unchecked = await confirm_syntax(target.file.version, after, project.root, project.configuration.env)
    except Doubted as error:
        if job.is_comment_only:  # the proof that no code changed needs a sound tree
            raise
        doubt = error
    warnings = lost_comments(target, code) if job.is_comment_only else unknown_calls(around, target, after, code)
    return _Draft(code, [*warnings, unchecked] if unchecked else warnings, doubt)
