"""From an edit that the engine offers to a change in the editor."""

from collections import defaultdict
from collections.abc import Callable

from lsprotocol import types as lsp

from stoker.base.errors import Stale
from stoker.frontends.lsp.document import Document
from stoker.frontends.lsp.job import Job
from stoker.frontends.rpc.link import Data


async def take(
    job: Job, offer: Data, more: Callable[[Document, list[lsp.TextEdit]], list[lsp.TextEdit]] | None = None
) -> bool:
    """Make an offered edit. The engine fits it to the text as it is now, and refuses if its own lines have changed."""
    home, answer = job.home, {"editId": offer["editId"]}
    if offer["editId"] is None:
        job.news.append("The model changed nothing.")
        return False
    try:
        is_wanted = await _is_wanted(job, offer)
        job.projects.document(job.argument.uri)  # had it been closed meanwhile, the engine would write to the disk
    except BaseException:
        job.projects.in_background(home.engine.call("DIALOG:REJECT", answer))
        raise
    if not is_wanted:
        await home.engine.call("DIALOG:REJECT", answer)
        return False
    basis, edits = dict(job.projects.documents), defaultdict[str, list[lsp.TextEdit]](list)
    applied = await home.engine.call("DIALOG:ACCEPT", answer)
    for made in applied["edits"]:
        uri = job.projects.uri_of(home, made["path"])
        if uri not in basis or job.projects.documents.get(uri) is not basis[uri]:
            raise Stale(f"{made['path']} changed just as the edit came, so it was not made. Ask for it again.")
        edits[uri].append(basis[uri].edit(basis[uri].from_engine(made["range"]), made["newText"]))
    for uri, in_file in edits.items():
        in_file += more(basis[uri], in_file) if more else []
        in_file.sort(key=lambda one: (one.range.start, one.range.end))
    if edits:
        await job.editor.apply(job.label, dict(edits), basis)
    for path in applied["written"]:
        job.news.append(f"{path} was written. `stoker undo` takes it back.")
    return True


async def _is_wanted(job: Job, offer: Data) -> bool:
    """An editor that cannot show a diff takes the edit at once, and its undo takes it back."""
    if "confirm" in job.editor.options.extras:
        return await job.editor.confirm(job.projects.uri_of(job.home, offer["path"]), offer["diff"], offer["warnings"])
    job.warnings.extend(offer["warnings"])
    return True
