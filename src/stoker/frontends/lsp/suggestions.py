"""Completion, as ghost text or in the menu, and the record of what became of it."""

import asyncio
import re
from typing import NamedTuple

from lsprotocol import types as lsp

from stoker.base.errors import Cancelled, Forbidden, StokerError, TooLarge
from stoker.frontends.lsp.document import Document
from stoker.frontends.lsp.editor import Editor, State
from stoker.frontends.lsp.progress import Progress
from stoker.frontends.lsp.projects import Projects
from stoker.frontends.lsp.uptake import Uptake
from stoker.frontends.rpc.link import EngineLost

ACCEPTED = "stoker.accepted"

_QUIET_SECONDS = 2
_NO_FAULT = (Forbidden.code, TooLarge.code, Cancelled.code)
"""An ignored file, a huge one and a newer request are nothing to interrupt for."""
_WORD = re.compile(r"[\w$]*")


class _Suggestion(NamedTuple):
    text: str
    span: lsp.Range
    on_accept: lsp.Command


class Suggestions:
    def __init__(self, editor: Editor, projects: Projects, progress: Progress) -> None:
        self._editor, self._projects, self._progress = editor, projects, progress
        self._shown: Uptake | None = None
        self._latest: asyncio.Task[object] | None = None

    async def inline(self, params: lsp.InlineCompletionParams) -> lsp.InlineCompletionList:
        chosen = params.context.selected_completion_info
        found = await self._suggest(params.text_document.uri, params.position, chosen)
        if found is None:
            return lsp.InlineCompletionList([])
        # Editors keep ghost text with bare line feeds, whatever the file has.
        return lsp.InlineCompletionList([lsp.InlineCompletionItem(found.text, None, found.span, found.on_accept)])

    async def in_menu(self, params: lsp.CompletionParams) -> lsp.CompletionList:
        found = await self._suggest(params.text_document.uri, params.position, None)
        if found is None:
            return lsp.CompletionList(is_incomplete=True, items=[])
        # A menu filters by the word at the cursor, so the item must begin with it.
        document = self._projects.documents[params.text_document.uri]
        line, index = document.place(params.position)
        word = _WORD.findall(document.lines[line][:index][::-1][:200])[0][::-1]
        text, span = word + found.text, lsp.Range(document.position(line, index - len(word)), found.span.end)
        first, *more = text.strip().split("\n")
        item = lsp.CompletionItem(
            label=first + " …" * bool(more),
            kind=lsp.CompletionItemKind.Text,
            detail="Stoker",
            documentation=text if more else None,
            filter_text=text.partition("\n")[0],
            insert_text_mode=lsp.InsertTextMode.AsIs,
            text_edit=document.edit(span, text),
            command=found.on_accept,
        )
        return lsp.CompletionList(is_incomplete=True, items=[item])

    def follow(self, document: Document) -> None:
        """After each change."""
        if self._shown and self._shown.uri == document.uri and self._shown.completes(document.text):
            self.accepted(self._shown.suggestion_id)

    def accepted(self, suggestion_id: object) -> None:
        if self._shown and self._shown.suggestion_id == suggestion_id:
            self._record("LOG:ACCEPT", self._shown)
            self._shown = None

    def settle(self) -> None:
        """The last suggestion is over. Record the part that was taken, if any."""
        if self._shown and self._shown.taken:
            self._record("LOG:ACCEPT", self._shown, characters=self._shown.taken)
        self._shown = None

    async def _suggest(
        self, uri: str, cursor: lsp.Position, chosen: lsp.SelectedCompletionInfo | None
    ) -> _Suggestion | None:
        if uri not in self._projects.documents:
            return None
        self._latest = asyncio.current_task()
        self._editor.show_status("working")
        found = None
        status: tuple[State, str] = "ready", ""
        try:
            try:
                found, reason = await self._ask(self._projects.document(uri), cursor, chosen)
            except EngineLost:  # asking twice does no harm
                found, reason = await self._ask(self._projects.document(uri), cursor, chosen)
            status = "ready" if found else "empty", reason
        except StokerError as error:
            status = "empty" if error.code in _NO_FAULT else "failed", str(error)
            if error.code not in _NO_FAULT:
                self._editor.warn_once(str(error))
        finally:
            if self._latest is asyncio.current_task():
                self._editor.show_status(*status)
        return found

    async def _ask(
        self, document: Document, cursor: lsp.Position, chosen: lsp.SelectedCompletionInfo | None
    ) -> tuple[_Suggestion | None, str]:
        """While a menu is open, ghost text must go on from the item that is `chosen` in it."""
        start, lead, seen = cursor, "", document
        if chosen and chosen.range.start.line == chosen.range.end.line and "\n" not in chosen.text:
            start, lead = chosen.range.start, chosen.text
            seen = document.changed(chosen.range, lead)
        line, index = document.place(start)
        at = seen.position(line, index + len(lead))
        with self._progress.shown("Stoker", after_seconds=_QUIET_SECONDS) as watch:
            content = None if seen is document else seen.text
            result = await self._projects.ask("CODE:COMPLETE", seen, lsp.Range(at, at), None, watch, content=content)
        for notice in result.get("notices", ()):
            self._editor.warn_once(notice)
        if self._projects.documents.get(document.uri) is not document:
            return None, "The text changed before the suggestion came."

        text, replaced = result["text"], seen.lines[line][index + len(lead) :]
        replaced = replaced[: seen.place(seen.from_engine(result["range"]).end)[1] - index - len(lead)]
        if replaced and self._editor.options.insert_only:
            text, replaced = text.rpartition(replaced)[0], ""
        if not text:
            return None, result["reason"] or "The model had nothing to add."
        end = document.place(chosen.range.end)[1] if chosen and seen is not document else index
        span = lsp.Range(document.position(line, index), document.position(line, end + len(replaced)))
        offset = document.offset(span.start)
        before, after = document.text[:offset] + lead, document.text[offset + end - index :]
        self._show(Uptake(result["suggestionId"], document.uri, before, text, after, len(replaced)))
        return _Suggestion(
            lead + text, span, lsp.Command("Accepted", ACCEPTED, arguments=[result["suggestionId"]])
        ), result["reason"]

    def _show(self, uptake: Uptake) -> None:
        """What is left of a suggestion, after a part was typed or taken, keeps its id and counts once."""
        if self._shown and self._shown.suggestion_id == uptake.suggestion_id:
            uptake.taken = self._shown.taken
        else:
            self.settle()
            self._record("LOG:DISPLAY", uptake)
        self._shown = uptake

    def _record(self, command: str, uptake: Uptake, **more: int) -> None:
        engine = self._projects.home(uptake.uri).engine
        self._projects.in_background(engine.call(command, {"suggestionId": uptake.suggestion_id, **more}))
