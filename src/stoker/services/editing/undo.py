"""Taking back an edit, a batch or an agent's run."""

from pathlib import Path

from stoker.base.atomic import write_all
from stoker.base.errors import NotFound, Stale
from stoker.base.textfile import TextFile, decode
from stoker.services.call import Call
from stoker.services.editing.writing import bytes_of, editor_text, with_store, write_lock
from stoker.storage.edits import Edits, Write
from stoker.workspace.edits.hunks import rebase
from stoker.workspace.edits.splicing import spliced


async def undo(call: Call, edit_id: str | None) -> tuple[str, list[str]]:
    """Restore the files of an edit, by default the last. Gives its label and their paths."""

    def restore(edits: Edits) -> tuple[str, list[str]]:
        with write_lock(call):
            entry = next((one for one in edits.entries() if edit_id in (None, one.edit_id)), None)
            if entry is None:
                raise NotFound(
                    f"There is no edit{f' {edit_id[:40]}' if edit_id else ''} to undo. See `stoker undo --list`."
                )
            writes, files = edits.writes(entry.edit_id), dict[Path, bytes | None]()
            for path in entry.paths:
                current = bytes_of(call.workspace.root / path, path)
                restored = _before([one for one in writes if one.path == path], current, editor_text(call, path))
                if restored != current:
                    files[call.workspace.root / path] = restored
            write_all(files)
            edits.forget(entry.edit_id)
            return entry.label, entry.paths

    return await with_store(call, restore)


def _before(writes: list[Write], current: bytes | None, held: TextFile | None) -> bytes | None:
    """One file without these writes. What the user changed between two of them stays."""
    path, last = writes[-1].path, writes[-1]
    remedy = "Undo the later edits first, or change it back by hand."
    stale = Stale(f"{path} has changed since that edit, and undoing it would lose that. {remedy}")
    if current not in (last.before, last.after) or (held and held.text != decode(current or b"", path).text):
        raise stale
    for write in reversed(writes):
        if current in (write.before, write.after):
            current = write.before
            continue
        after, before, file = (decode(data or b"", path) for data in (write.after, write.before, current))
        if current is None or (text := rebase(after.text, before.text, file.text)) is None:
            raise stale
        current = spliced(current, file, text, path)
    return current
