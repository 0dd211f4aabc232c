"""The one path by which a project's files are written: propose, then accept."""

import asyncio
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from stoker.base.atomic import recover, write_all
from stoker.base.charsets import declared_encoding, declared_mark
from stoker.base.errors import Forbidden, NotFound, Stale
from stoker.base.folders import Folders
from stoker.base.positions import Position, Range, utf16_length
from stoker.base.textfile import TextFile, decode, read_bytes
from stoker.call import Call
from stoker.edits.checks import Doubted, Version, check_syntax
from stoker.edits.unsaved import check_saved, unsaved_files
from stoker.llm.asking import Refused
from stoker.protocol.events import Shape
from stoker.storage.edits import Edits, Write
from stoker.workspace.edits.hunks import hunks_between, rebase, unified_diff
from stoker.workspace.edits.splicing import encoded_text, spliced

T = TypeVar("T")

_MOST_NAMED = 20


class Change(Shape):
    path: str
    before: str | None
    """None for a new file."""
    after: str
    own_lines: tuple[int, int] | None = None
    """Lines that the change was made for, beside those that it alters. If they change, it is stale."""

    @property
    def diff(self) -> str:
        return unified_diff(self.path, self.before, self.after)


class Proposal(Shape):
    label: str
    changes: list[Change]
    origin: Any = None
    """What its maker needs to try again."""


class TextEdit(Shape):
    path: str
    range: Range
    new_text: str


class Applied(Shape):
    written: list[str]
    """The files that were changed on the disk."""
    edits: list[TextEdit]
    """For the client to make in the files that it holds open. Each range is in the text as the client has it."""


async def propose(call: Call, proposal: Proposal) -> str:
    """Keep an edit until it is accepted, and give its id. Nothing in the project is touched."""
    edit_id, data = uuid.uuid4().hex[:12], msgspec.msgpack.encode(proposal)
    await with_store(call, lambda edits: edits.propose(edit_id, data))
    return edit_id


async def proposal_named(call: Call, edit_id: str) -> Proposal:
    if data := await with_store(call, lambda edits: edits.proposal(edit_id)):
        return msgspec.msgpack.decode(data, type=Proposal)
    raise NotFound(f"No edit {edit_id[:40]} is waiting in this project. It may have been answered; ask for it again.")


async def withdraw(call: Call, edit_id: str) -> None:
    await with_store(call, lambda edits: edits.withdraw(edit_id))


def check_writable(call: Call, change: Change) -> None:
    """Refuse now what accepting would: text that the file's encoding cannot hold."""
    path = call.workspace.root / change.path
    data = bytes_of(path, change.path)
    text = rebase(change.before or "", change.after, decode(data or b"", change.path, path).text)
    if text is not None:
        encoded(path, change.path, data, text)


def encoded(path: Path, name: str, data: bytes | None, text: str) -> bytes:
    """The bytes of a file, or of a new one for None, changed to read as `text`."""
    if data is None:
        header = text.encode("ascii", "ignore")  # which may declare the encoding
        mark = declared_mark(path)
        encoding = decode(mark, name).encoding if mark else declared_encoding(path, header) or "utf-8"
        return mark + encoded_text(text, encoding, name)
    return spliced(data, decode(data, name, path), text, name)


async def accept(call: Call, edit_id: str) -> Applied:
    proposal = await proposal_named(call, edit_id)

    def write_once(edits: Edits) -> Applied:
        with write_lock(call):
            if edits.proposal(edit_id) is None:
                raise NotFound(f"The edit {edit_id} has just been answered by another client.")
            applied = _apply(call, edits, edit_id, proposal.label, proposal.changes)
            edits.withdraw(edit_id)
        return applied

    return await with_store(call, write_once)


async def write(call: Call, edit_id: str, label: str, changes: Sequence[Change]) -> Applied:
    """For work that the user has agreed to. All that is written under one id is undone together."""

    def write_now(edits: Edits) -> Applied:
        with write_lock(call):
            return _apply(call, edits, edit_id, label, changes)

    return await with_store(call, write_now)


async def has_written(call: Call, edit_id: str, path: str) -> bool:
    writes = await with_store(call, lambda edits: edits.writes(edit_id))
    return any(one.path == path and one.after == bytes_of(call.workspace.root / path, path) for one in writes)


def _apply(call: Call, edits: Edits, edit_id: str, label: str, changes: Sequence[Change]) -> Applied:
    writes, sent_back = _plan(call, changes)
    if writes:
        edits.journal(edit_id, label, writes)  # first, so that a crash midway can be undone
        try:
            write_files(call, {call.workspace.root / one.path: one.after for one in writes})
        except (Forbidden, Stale):
            edits.forget(edit_id, last=len(writes))
            raise
    return Applied(written=[one.path for one in writes], edits=sent_back)


async def with_store(call: Call, work: Callable[[Edits], T]) -> T:
    notices: list[str] = []
    try:
        return await asyncio.to_thread(work, store_of(call, notices.append))
    finally:
        for notice in notices:
            call.notify(notice)


def store_of(call: Call, tell: Callable[[str], None]) -> Edits:
    return Edits(call.configuration.folders.data, call.workspace.root, tell)


@contextmanager
def write_lock(call: Call) -> Iterator[None]:
    """No other request or process of ours writes between our reading a file and our writing it."""
    with _locked(call, call.configuration.folders):
        yield


def write_files(call: Call, files: Mapping[Path, bytes | None], new_mode: int = 0o666) -> None:
    """`write_all` for a project's files, under `write_lock`. It spares unsaved text, and a kill is rolled back."""
    check_saved(call, files)
    write_all(files, new_mode, call.configuration.folders.journal)


async def recover_writes(call: Call, folders: Folders) -> None:
    """Wait for a write that is under way, or roll back one that was killed."""

    def take_lock() -> list[Path] | None:
        with _locked(call, folders) as left:
            return left

    left = await asyncio.to_thread(take_lock)
    if left is not None:
        call.notify("Stoker was stopped while it wrote files, so that write has been rolled back.")
        for path in left[:_MOST_NAMED]:
            call.notify(f"{call.workspace.name_of(str(path))} has changed since, or cannot be written, and is left.")


@contextmanager
def _locked(call: Call, folders: Folders) -> Iterator[list[Path] | None]:
    """If the last holder was killed, gives the files that could not be rolled back."""
    with FileLock(folders.data / "edits.lock"):
        yield recover(folders.journal, unsaved_files(call)) if folders.journal.exists() else None


def _plan(call: Call, changes: Sequence[Change]) -> tuple[list[Write], list[TextEdit]]:
    writes, sent_back = [], list[TextEdit]()
    for change in changes:
        path = call.workspace.permitted(change.path)
        if held := editor_text(call, path):
            sent_back += _text_edits(path, held, brought_forward(change, held.text))
            continue
        file = call.workspace.root / path
        if (data := bytes_of(file, path)) is None and change.before is not None:
            raise Stale(f"{path} is not on the disk. Save it, or open it with ACTION:OPEN_DOCUMENT, and accept again.")
        text = brought_forward(change, decode(data or b"", path, file).text)
        writes.append(Write(path, data, encoded(file, path, data, text)))
    return writes, sent_back


def brought_forward(change: Change, current: str) -> str:
    if current == (change.before or ""):
        return change.after
    merged = None if change.before is None else rebase(change.before, change.after, current, change.own_lines)
    try:
        if merged is not None:
            now = Version.of(change.path, current)
            check_syntax(now, now.changed_to(merged))
            return merged
    except Doubted:
        try:
            then = Version.of(change.path, change.before or "")
            check_syntax(then, then.changed_to(change.after))
        except Doubted:  # the doubt is the edit's own, and was settled when it was offered
            return merged or ""
    except Refused:
        pass
    raise Stale(f"{change.path} has changed where this edit goes, so nothing was written. Ask for the edit again.")


def editor_text(call: Call, path: str) -> TextFile | None:
    """The editor's text, if this client has the file open or has sent it along."""
    request = call.request
    if request.path and request.content is not None and call.workspace.name_of(request.path) == path:
        return TextFile.of(request.content)
    return TextFile.of(call.open_documents[path].content) if path in call.open_documents else None


def bytes_of(file: Path, name: str) -> bytes | None:
    return read_bytes(file, name) if file.is_file() else None


def _text_edits(path: str, held: TextFile, text: str) -> Iterator[TextEdit]:
    """The last first, so that making them one by one comes to the same as making them at once."""
    old = held.text.split("\n")

    def end_of(line: int) -> Position:
        return Position(line, utf16_length(old[line]))

    for start, end, lines in reversed(hunks_between(old, text.split("\n"))):
        if end < len(old):
            span, new = (Position(start, 0), Position(end, 0)), [*lines, ""]
        elif start:  # the last line has no line end to take along, so take the one before it
            span, new = (end_of(start - 1), end_of(end - 1)), ["", *lines]
        else:
            span, new = (Position(0, 0), end_of(end - 1)), lines
        yield TextEdit(path=path, range=span, new_text=held.newline.join(new))
