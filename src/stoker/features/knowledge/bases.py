"""Adding, listing and removing knowledge bases.

Each is mirrored as plain text in a folder of ours, which is then indexed and searched like any project.
"""

import asyncio
import hashlib
import os
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

from stoker.base.errors import BadRequest, Forbidden, NotFound, StokerError
from stoker.call import Call
from stoker.features.knowledge.fetching import fetch, is_remote, locate
from stoker.features.knowledge.mirror import mirror
from stoker.prompts.errors import suggest
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape, progress
from stoker.protocol.shapes import SkippedFile
from stoker.storage.knowledge import Base, Bases

_SUPPLIED_SECONDS = 24 * 3600


class BaseReport(Shape):
    name: str
    kind: str
    """`folder`, `file`, `page` or `repository`."""
    source: str
    supplied: bool = False
    """By the policy."""


class BaseList(Shape):
    knowledge: list[BaseReport]


@command("USER:KNOWLEDGE_LIST")
async def list_bases(call: Call, params: Nothing) -> BaseList:
    """The user's knowledge bases, and the policy's."""
    supplied = _supplied(call)
    return BaseList(knowledge=[BaseReport(**one._asdict(), supplied=one in supplied) for one in saved_bases(call)])


class AddParams(Shape):
    source: str
    """A folder, a file, a web page, or a git address."""
    name: str | None = None


class Added(BaseReport):
    files: int
    skipped: list[SkippedFile]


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
    if base not in _supplied(call):
        _bases(call).save(base)
    await _within(call, base).index.refresh(call.emit)
    reports = [SkippedFile(path=path, reason=reason) for path, reason in skipped.items()]
    return Added(**base._asdict(), files=files, skipped=reports)


class DeleteParams(Shape):
    name: str


@command("USER:KNOWLEDGE_DELETE")
async def delete(call: Call, params: DeleteParams) -> Nothing:
    """Forget a knowledge base and our copy of it. Its own files are not touched."""
    for base in bases_named(call, params.name or "?", whole=True):
        if base in _supplied(call):
            raise Forbidden(f"{base.name} comes with the policy, so it cannot be removed. Ask your administrator.")
        _bases(call).delete(base.name)
        if (_folder(call, base) / "text").exists():
            _within(call, base).index.store.start_afresh()
        await call.engine.drop_workspace(_folder(call, base) / "text")
        await asyncio.to_thread(shutil.rmtree, _folder(call, base), ignore_errors=True)
    return Nothing()


def saved_bases(call: Call) -> list[Base]:
    """The policy's take the place of the user's own of the same names."""
    return list({base.name.lower(): base for base in (*_bases(call).all(), *_supplied(call))}.values())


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
    if address := _supplied(call).get(base):
        await _keep_fetched(call, base, address)
    if _origin(call, base).exists():
        await _mirror(call, base)
    else:
        call.notify(f"{base.source} is gone, so the last copy of {base.name} is used. Add it again, or remove it.")
    inner = _within(call, base)
    await inner.index.refresh(call.emit)
    return inner


def _supplied(call: Call) -> dict[Base, str]:
    """Each with its address, which may hold a password."""
    bases = {}
    for name, (source, _) in call.configuration.policy.knowledge.items():
        if is_remote(source):
            bases[locate(source, name, Path())] = source
        else:  # it may be on a share that is not mounted now
            path = call.configuration.path(source)
            bases[Base(name, "file" if os.path.isfile(path) else "folder", str(path))] = source  # noqa: PTH113
    return bases


async def _keep_fetched(call: Call, base: Base, address: str) -> None:
    """Nobody adds a supplied one, so it is fetched on first use, and then daily."""
    copy = _origin(call, base)
    async with call.engine.kept(_lock_for, _folder(call, base)):
        if not is_remote(address) or (copy.exists() and time.time() - copy.stat().st_mtime < _SUPPLIED_SECONDS):
            return
        try:
            call.emit(progress(f"Reading {base.name}"))
            await fetch(call, base, address, copy)
        except StokerError as error:
            if not copy.exists():
                raise
            copy.touch()
            call.notify(f"The last copy of {base.name} is used. {error}")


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
    identity = f"{base.name} {base.source}" if base in _supplied(call) else base.name.lower()
    return call.configuration.folders.data / "knowledge" / hashlib.sha256(identity.encode()).hexdigest()[:16]


def _bases(call: Call) -> Bases:
    return Bases(call.configuration.folders.data, call.notify)
