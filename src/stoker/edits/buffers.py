"""The agent's reads and writes, through the editor's buffers if the client offers them."""

import asyncio

from stoker.base.errors import Stale, StokerError
from stoker.base.textfile import TextFile, decode
from stoker.edits import writing
from stoker.edits.writing import Writer
from stoker.storage.edits import Write
from stoker.workspace.edits.splicing import spliced


async def read(writer: Writer, name: str) -> str:
    return (await asyncio.to_thread(writer.project.read, name, await _buffer(writer, name))).text


async def write(writer: Writer, edit_id: str, label: str, change: writing.Change) -> bool:
    """Gives whether the change has reached the disk, since an editor need not save."""
    name, path, editor = change.path, writer.project.root / change.path, writer.editor
    buffer, data = await _buffer(writer, name), writing.bytes_of(path, name)
    saved = decode(data or b"", name, path).text
    current = saved if buffer is None else TextFile.of(buffer).text
    text = writing.rebased_text(change, current)
    after = writing.encoded(path, name, data, text)
    is_plain_utf8 = after.decode("utf-8", "replace").replace("\r\n", "\n") == text
    is_reachable = buffer is not None or (data is None and change.before is None)
    # An editor is given only text, and may save it in another encoding than the file's.
    if not (editor and editor.can_write and is_reachable) or (current == saved and not is_plain_utf8):
        if current != saved:
            raise Stale(f"{name} has unsaved changes in an editor. It must be saved there first.")
        await writer.write(edit_id, label, [change])
        return True

    async def journal(old: bytes | None, new: bytes) -> None:
        await writer.with_store(lambda edits: edits.journal(edit_id, label, [Write(name, old, new)]))

    writer.check_saved([name], known_text=current)  # the same editor may be a language client too
    content = spliced(buffer.encode(), TextFile.of(buffer), text, name).decode() if buffer else text
    # Undo goes back to what the user had typed, not to what the disk held.
    await journal(data if current == saved else writing.encoded(path, name, data, current), after)
    try:
        await editor.write(name, content)
    except StokerError:
        await writer.with_store(lambda edits: edits.forget(edit_id, last=1))
        raise
    written = writing.bytes_of(path, name)
    if written is not None and written not in (data, after):  # the editor has formatted it on saving
        await journal(after, written)
    return written != data or written == after


async def _buffer(writer: Writer, name: str) -> str | None:
    """None if only the disk has the file's text."""
    if writer.editor is None:
        return None
    path = writer.project.root / writer.project.workspace.permitted(name)
    data = writing.bytes_of(path, name)
    as_utf8 = TextFile.of((data or b"").decode("utf-8", "replace")).text
    is_utf8 = decode(data or b"", name, path).text == as_utf8
    try:
        buffer = await writer.editor.read(name)
    except StokerError:
        if data is not None and is_utf8:
            raise
        return None  # some editors open nothing but UTF-8
    is_placeholder = data is None or not is_utf8  # empty for a missing file, or garbled
    return None if buffer is None or (is_placeholder and TextFile.of(buffer).text == as_utf8) else buffer
