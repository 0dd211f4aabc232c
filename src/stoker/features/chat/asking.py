"""TALK:ASK and TALK:RESEND."""

import asyncio
import uuid
from dataclasses import dataclass, replace

import msgspec

from stoker.base.errors import BadRequest, NotFound, Stale
from stoker.call import Call, ModelParams
from stoker.features.chat.citations import unknown_citations
from stoker.features.chat.evidence import Evidence, Source
from stoker.features.chat.mentions import Mentions, read_mentions
from stoker.features.chat.places import Place, own_place, pointed_at
from stoker.features.chat.remembering import Recorder, evidence_in, exchanges, session_so_far
from stoker.features.chat.retrieval import retrieve
from stoker.features.chat.styles import styled_prompt
from stoker.llm.asking import Answered, answer
from stoker.llm.repetition import stopping_loops
from stoker.llm.task import Prompt, Task
from stoker.llm.templates import texts_for
from stoker.prompts import Texts
from stoker.protocol.command import command
from stoker.storage.history import Record
from stoker.workspace.changes.pasted import without_ignored_files


class TalkParams(ModelParams):
    style: str | None = None
    """Instead of the setting `chat.style`."""
    search: bool | None = None
    """Whether to bring code from the project. Instead of the setting `chat.search`."""


class AskParams(TalkParams):
    input_text: str
    """It may mention `@FILE`, `@FOLDER`, `@SYMBOL`, `@diff`, `@project` and `@knowledge`."""
    places: tuple[Place, ...] = ()
    """More to show the model, beside the request's own `path` and `range`."""


class Talked(Answered):
    session_id: str
    record_id: str | None
    """Null if the history could not be written."""
    title: str
    sources: list[Source]
    """What the model was shown for this question."""
    unknown_paths: list[str]
    """Places that the answer cites and that do not exist."""


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[Evidence]
    mentions: Mentions
    past: list[Record]
    replacing: Record | None = None


@command("TALK:ASK")
async def ask(call: Call, params: AskParams) -> Talked:
    """Answer a question, in the session `sessionId` or else in a new one."""
    if not params.input_text.strip():
        raise BadRequest("The question is empty. Say what you want to know.")
    text = without_ignored_files(call, params.input_text)
    texts = texts_for(call.configuration, text)
    places = [_as_allowed(call, place) for place in (own_place(call), *params.places)]
    evidence = [one for place in places for one in pointed_at(call, place, texts)]
    mentions = await read_mentions(call, text, texts)
    once_each = {one.part.text: one for one in (*evidence, *mentions.evidence)}  # a file may be named twice
    question = Question(text, list(once_each.values()), mentions, await session_so_far(call))
    return await converse(call, params, texts, question)


def _as_allowed(call: Call, place: Place) -> Place:
    if place.path or not place.content:
        return place
    return msgspec.structs.replace(place, content=without_ignored_files(call, place.content))


class ResendParams(TalkParams):
    record_id: str | None = None
    """The answer that the user is looking at. If it is no longer the session's last, the request ends with 409."""


@command("TALK:RESEND")
async def resend(call: Call, params: ResendParams) -> Talked:
    """Answer a session's last question again, about the code as it was then. The new answer replaces the old."""
    if not (records := await session_so_far(call)):
        raise NotFound("This session has no question to answer again. Ask one first, or choose another session.")
    *past, last = records
    if params.record_id not in (None, str(last.id)):
        raise Stale("This session has changed elsewhere, so nothing was replaced. Open it again.")
    texts = texts_for(call.configuration, last.user.content)
    mentions = await read_mentions(call, last.user.content, texts, quietly=True)
    return await converse(call, params, texts, Question(last.user.content, evidence_in(last), mentions, past, last))


async def converse(call: Call, params: TalkParams, texts: Texts, question: Question) -> Talked:
    """Find what else the question needs, stream its answer, and keep both."""
    model = await call.model("chat", params)
    subject = next((one.source.path for one in question.evidence if one.source), None)
    system = await styled_prompt(call, model, texts, params.style, subject)
    wanted = {"always": True, "never": False}.get(
        call.settings.chat.search, not (question.evidence or question.mentions.bases)
    )
    in_project = question.mentions.wants_project or (wanted if params.search is None else params.search)
    found = await retrieve(call, params, model, texts, question.text, question.past, question.mentions, in_project)
    evidence = [*question.evidence, *(one for one in found if not any(map(one.overlaps, question.evidence)))]
    session_id = call.request.session_id or uuid.uuid4().hex[:12]
    recorder = Recorder(call, session_id, question.text, question.past, question.replacing)
    shown: list[Evidence] = []

    def sending(prompt: Prompt) -> None:
        sent = zip(evidence, prompt.slots["code"], strict=True)
        shown[:] = [one.as_sent(text) for one, text in sent if text]
        recorder.begin(model.abilities.name, shown)

    slots = {"code": [one.part for one in evidence]}
    task = Task(
        texts, system, "ask", {"question": question.text}, slots, past=exchanges(question.past), on_send=sending
    )
    with recorder:
        emit = stopping_loops(recorder.emit) if model.abilities.prefill_speed else recorder.emit
        answered = await answer(replace(call, emit=emit), params, task)
        unknown = await asyncio.to_thread(unknown_citations, call, recorder.text, question.text, shown, question.past)
        outcome = {"usage": answered.usage, "truncated": answered.truncated, "unknownPaths": unknown}
        record_id = await recorder.finish(outcome | {"parts": answered.parts, "window": answered.window})
    if unknown:
        call.notify(f"The answer cites what is not in the project: {', '.join(unknown)}.")
    return Talked(
        **{name: getattr(answered, name) for name in Answered.__struct_fields__},
        session_id=session_id,
        record_id=record_id,
        title=recorder.title,
        sources=list(dict.fromkeys(one.source for one in shown if one.source)),
        unknown_paths=unknown,
    )
