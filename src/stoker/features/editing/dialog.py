"""Answering an edit that was offered, and taking one back."""

from stoker.call import Call
from stoker.edits import undo, writing
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape


class EditParams(Shape):
    edit_id: str


@command("DIALOG:ACCEPT")
async def accept(call: Call, params: EditParams) -> writing.Applied:
    """Write an edit: all its files, or none. A file that this client holds open is left to it.

    It ends with 409 if the edit's own lines have changed meanwhile.
    """
    return await call.writer.accept(params.edit_id)


@command("DIALOG:REJECT")
async def reject(call: Call, params: EditParams) -> Nothing:
    """Forget an edit."""
    await call.writer.proposal_named(params.edit_id)
    await call.writer.withdraw(params.edit_id)
    return Nothing()


class UndoParams(Shape):
    edit_id: str | None = None
    """By default, the last one that was written in this project."""


@command("DIALOG:UNDO")
async def undo_edit(call: Call, params: UndoParams) -> undo.Undone:
    """Give an edit's files back the bytes that they had. It ends with 409 if one has changed since.

    Of a run with commands, it takes back all that it can without losing later work, and names the rest in `kept`.
    """
    return await undo.undo(call.writer, params.edit_id)


class WrittenEdit(Shape):
    edit_id: str
    time: int
    label: str
    paths: list[str]


class WrittenEdits(Shape):
    edits: list[WrittenEdit]
    """The latest first."""


@command("DIALOG:LIST")
async def list_edits(call: Call, params: Nothing) -> WrittenEdits:
    """The edits of this project that can be undone."""
    return WrittenEdits(edits=[WrittenEdit(**one._asdict()) for one in await undo.entries(call.writer)])
