"""Adding, listing and removing knowledge bases.

Each is mirrored as plain text in a folder of ours, which is then indexed and searched like any project.
"""

import asyncio
import hashlib
import re
import shutil
from dataclasses import replace
from pathlib import Path

from stoker.base.command import Nothing, command
from stoker.base.errors import BadRequest, NotFound
from stoker.base.events import Shape, progress
from stoker.prompts.errors import suggest
from stoker.services.call import Call
from stoker.services.knowledge.fetching import fetch, locate
from stoker.services.knowledge.mirror import mirror
from stoker.services.search.indexing import Skipped
from stoker.storage.knowledge import Base, Bases


class BaseReport(Shape):
    name: str
    kind: str
    """`folder`, `file`, `page` or `repository`."""
    source: str


class BaseList(Shape):
    knowledge: list[BaseReport]


@command("USER:KNOWLEDGE_LIST")
async def list_bases(call: Call, params: Nothing) -> BaseList:
    """The user's knowledge bases."""
    return BaseList(knowledge=[BaseReport(**base._asdict()) for base in saved_bases(call)])


class AddParams(Shape):
    source: str
    """A folder, a file, a web page, or a git address."""
    name: str | None = None


class Added(BaseReport):
    files: int
    skipped: list[Skipped]


@command("USER:KNOWLEDGE_ADD")
async def add(call: Call, params: AddParams) -> Added:
    """Add a knowledge base, or fetch it again. Local ones follow their files by themselves."""
    base = locate(params.source, params.name, call.configuration.working_folder)
    if not re.fullmatch(r"\w[\w.-]{0,79}", base.name):
        raise BadRequest(f"A knowledge base cannot be named {base.name[:80]}. Use letters, digits, `.`, `_` and `-`.")
    earlier = next((one for one in saved_bases(call) if one.name.lower() == base.name.lower()), None)
    if earlier and earlier.source != base.source:
        raise BadRequest(f"{earlier.name} is already the name of {earlier.source}. Choose another with --name.")
    folder = _folder(call, base)
    try:
        call.emit(progress(f"Reading {base.name}"))
        await fetch(call, base, params.source, folder / "fetched")
        files, skipped = await _mirror(call, base)
        if not files:
            reasons = (why if path in why else f"{path}: {why}" for path, why in skipped.items())
            reason = next(reasons, "Give a folder of documents or code.")
            raise BadRequest(f"{base.source} has no text that can be read. {reason}")
    except BaseException:
        if not earlier:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    _bases(call).save(base)
    await _within(call, base).index.refresh(call.emit)
    reports = [Skipped(path=path, reason=reason) for path, reason in skipped.items()]
    return Added(**base._asdict(), files=files, skipped=reports)


class DeleteParams(Shape):
    name: str


@command("USER:KNOWLEDGE_DELETE")
async def delete(call: Call, params: DeleteParams) -> Nothing:
    """Forget a knowledge base and our copy of it. Its own files are not touched."""
    for base in bases_named(call, params.name or "?", whole=True):
        _bases(call).delete(base.name)
        if (_folder(call, base) / "text").exists():
            _within(call, base).index.store.start_afresh()
        await call.engine.drop_workspace(_folder(call, base) / "text")
        await asyncio.to_thread(shutil.rmtree, _folder(call, base), ignore_errors=True)
    return Nothing()


def saved_bases(call: Call) -> list[Base]:
    return _bases(call).all()


def bases_named(call: Call, name: str, *, whole: bool = False) -> list[Base]:
    """With no name, all of them. Unless it is `whole`, Chinese may follow a name with no space between."""
    bases = saved_bases(call)
    if not bases:
        raise NotFound("There is no knowledge base. Add one with `stoker knowledge add FOLDER`.")
    matches = re.fullmatch if whole else re.match
    named = [base for base in bases if matches(rf"(?ai){re.escape(base.name)}(?![\w.-])", name)]
    if name and not named:
        raise NotFound(f"There is no knowledge base {name[:80]}. {suggest(name[:80], (one.name for one in bases))}")
    return [max(named, key=lambda base: len(base.name))] if name else bases


async def inside(call: Call, base: Base) -> Call:
    """The call as if the knowledge base were its project, brought up to date."""
    if _origin(call, base).exists():
        await _mirror(call, base)
    else:
        call.notify(f"{base.source} is gone, so the last copy of {base.name} is used. Add it again, or remove it.")
    inner = _within(call, base)
    await inner.index.refresh(call.emit)
    return inner


async def _mirror(call: Call, base: Base) -> tuple[int, dict[str, str]]:
    folder = _folder(call, base)
    async with call.engine.kept(_lock_for, folder):
        return await asyncio.to_thread(mirror, _origin(call, base), folder / "text")


def _lock_for(folder: Path) -> asyncio.Lock:
    return asyncio.Lock()


def _within(call: Call, base: Base) -> Call:
    return replace(call, workspace=call.engine.workspace(_folder(call, base) / "text"), open_documents={})


def _origin(call: Call, base: Base) -> Path:
    return Path(base.source) if base.kind in ("folder", "file") else _folder(call, base) / "fetched"


def _folder(call: Call, base: Base) -> Path:
    return call.configuration.folders.data / "knowledge" / hashlib.sha256(base.name.lower().encode()).hexdigest()[:16]


def _bases(call: Call) -> Bases:
    return Bases(call.configuration.folders.data, call.notify)
