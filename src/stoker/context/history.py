"""Keeping a turn in the history as it streams, and reading earlier turns back into a prompt."""

import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec

from stoker.base.settings import load_configuration
from stoker.base.settings.schema import HistorySettings
from stoker.context.evidence import POINTED_AT, Evidence, SourceRange
from stoker.context.quoting import truncator
from stoker.index.project import Project
from stoker.llm.task import Exchange
from stoker.prompts import Part
from stoker.protocol.command import Request
from stoker.protocol.events import Event, Reasoning, Retraction, Shape, Text
from stoker.storage.database import StorageFailed, now
from stoker.storage.history import AssistantTurn, History, Record, Turn, UserTurn, finished

_CHECKPOINT_SECONDS = 1
_TITLE_CHARS = 60


class _StoredQuote(Shape):
    """What the user pointed at, as it was sent. Later turns are about this, whatever becomes of the file."""

    name: str
    text: str
    source: SourceRange | None = None


@dataclass(frozen=True)
class SessionHistory:
    """The stored conversations, and in them the session of one request."""

    store: History
    project: Project
    request: Request
    client_name: str

    async def past_turns(self) -> list[Record]:
        """Empty if the history cannot be read: a question is still answered."""
        with self.opened() as store:
            try:
                return await store.records(self.request.session_id) if self.request.session_id else []
            except StorageFailed as error:
                self.project.notify(f"Earlier turns are left out. {error}")
                return []

    @contextmanager
    def opened(self) -> Iterator[History]:
        """The store. Afterwards the user hears its notices, such as that a damaged file was set aside."""
        try:
            yield self.store
        finally:
            while self.store.notices:
                self.project.notify(self.store.notices.pop(0))


def evidence_in(record: Record) -> list[Evidence]:
    with suppress(msgspec.ValidationError):
        quoted = msgspec.convert(record.details.get("quoted", []), list[_StoredQuote])
        return [Evidence(Part(one.name, one.text, POINTED_AT, cut=truncator(one.text)), one.source) for one in quoted]
    return []


def exchanges(past: list[Record]) -> list[Exchange]:
    return [
        Exchange(
            {"question": one.user.content}, {"code": [seen.part for seen in evidence_in(one)]}, one.assistant.content
        )
        for one in past
        if one.assistant.content.strip()
    ]


class TurnRecorder:
    """A turn is written when it starts and every second, marked `interrupted`. Only finishing removes the mark."""

    def __init__(
        self, history: SessionHistory, question: str, past: list[Record], replacing: Record | None = None
    ) -> None:
        self._history, self._project = history, history.project
        self.session_id = history.request.session_id or uuid.uuid4().hex[:12]
        self._turn = Turn(bool(past), replacing.id if replacing else None)
        earlier = past[-1] if past else replacing
        self.title = earlier.title if earlier and earlier.title else _title_for(question)
        self.text = self._reasoning = ""
        self._details: dict[str, Any] | None = None
        """None unless it is under way."""
        self._saved_at = 0.0
        self._record = Record(
            id=uuid.uuid4().hex,
            start_time=max(now(), earlier.start_time if earlier else 0),  # the clock may have been set back
            platform=history.client_name,
            type=replacing.type if replacing else history.request.command,
            session_id=self.session_id,
            title=self.title,
            user=UserTurn(content=question),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._checkpoint()

    def begin(self, model: str, shown: list[Evidence]) -> None:
        quoted = [
            _StoredQuote(name=one.part.name, text=one.part.text, source=one.source)
            for one in shown
            if not one.is_search_result
        ]
        sources = [one.source for one in shown if one.source]
        self._details = {"project": str(self._project.root), "model": model, "sources": sources, "quoted": quoted}
        self._checkpoint()

    def record(self, event: Event) -> None:
        if isinstance(event, Text):
            self.text += event.text
        elif isinstance(event, Reasoning | Retraction):
            self._reasoning += event.reason_text
            self.text = "" if isinstance(event, Retraction) else self.text
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._checkpoint()

    async def finish(self, outcome: dict[str, Any]) -> str | None:
        """`outcome` joins the record's data. Gives its id once it is on the disk, or else says why it is not."""
        record, self._details = self._current_record(outcome | {"interrupted": False}), None
        with self._history.opened() as store:
            try:
                if await finished(store.save(record, self._turn)):
                    store.keep_within(partial(_limits, self._project.configuration.env))
                    return str(record.id)
                problem = "This answer is not saved, since its turn was deleted or answered again meanwhile."
            except StorageFailed as error:
                problem = f"This answer is not saved. {error}"
            self._project.notify(problem)
            return None

    def _checkpoint(self) -> None:
        # Half a new answer must not stand beside the whole one that it was to replace.
        if self._details is not None and self._turn.replacing is None:
            self._saved_at = time.monotonic()
            self._history.store.save(self._current_record({"interrupted": True}), self._turn)

    def _current_record(self, outcome: dict[str, Any]) -> Record:
        assistant = AssistantTurn(content=self.text, reason_content=self._reasoning)
        data, end_time = (self._details or {}) | outcome, max(now(), self._record.start_time)
        return msgspec.structs.replace(self._record, end_time=end_time, data=data, assistant=assistant)


def _limits(env: Mapping[str, str]) -> HistorySettings:
    return load_configuration(None, env, Path()).settings.history


def _title_for(question: str) -> str:
    words = " ".join(question[: 10 * _TITLE_CHARS].split())
    return words if len(words) <= _TITLE_CHARS else words[: _TITLE_CHARS - 1].rstrip() + "…"
