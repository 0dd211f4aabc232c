"""The user's knowledge bases, and those that the policy supplies.

Each is mirrored as plain text in a folder of ours, which is then indexed and searched like any project.
"""

import asyncio
import hashlib
import os
import re
import shutil
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from stoker.base.errors import BadRequest, Forbidden, NotFound, StokerError
from stoker.base.instance_cache import InstanceCache
from stoker.base.settings import Configuration
from stoker.context.knowledge.mirror import mirror
from stoker.index.project import IndexedWorkspace, Project
from stoker.prompts.errors import suggest
from stoker.protocol.events import Emit, Notify, progress
from stoker.storage.knowledge import KnowledgeBase, KnowledgeStore

if TYPE_CHECKING:
    import httpx

_REPOSITORY = re.compile(r"(?i)(git\+\w+|git|ssh|file)://.+|https?://.+\.git/?|\w[\w.-]*@\w[\w.-]*:.+")
_SUPPLIED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class KnowledgeBases:
    configuration: Configuration
    kept: InstanceCache
    workspace_at: Callable[[Path], IndexedWorkspace]
    http: Callable[[], "httpx.AsyncClient"]
    emit: Emit
    notify: Notify

    def all(self) -> list[KnowledgeBase]:
        """The policy's take the place of the user's own of the same names."""
        return list({base.name.lower(): base for base in (*self._store().all(), *self.supplied())}.values())

    def named(self, name: str, *, whole: bool = False) -> list[KnowledgeBase]:
        """With no name, all of them. Unless it is `whole`, Chinese may follow a name with no space between."""
        bases = self.all()
        if not bases:
            raise NotFound("There is no knowledge base. Add one with `stoker knowledge add FOLDER`.")
        matches = re.fullmatch if whole else re.match
        named = [base for base in bases if matches(rf"(?ai){re.escape(base.name)}(?![\w.-])", name)]
        if name and not named:
            raise NotFound(f"There is no knowledge base {name[:80]}. {suggest(name[:80], (one.name for one in bases))}")
        return [max(named, key=lambda base: len(base.name))] if name else bases

    async def open(self, base: KnowledgeBase) -> Project:
        """The knowledge base as a project, brought up to date."""
        if address := self.supplied().get(base):
            await self._keep_fetched(base, address)
        if self._origin(base).exists():
            await self._mirror(base)
        else:
            self.notify(f"{base.source} is gone, so the last copy of {base.name} is used. Add it again, or remove it.")
        inner = self._project(base)
        await inner.index.refresh(self.emit)
        return inner

    def supplied(self) -> dict[KnowledgeBase, str]:
        """Each with its address, which may hold a password."""
        bases = {}
        for name, (source, _) in self.configuration.policy.knowledge.items():
            if _is_remote(source):
                bases[_locate(source, name, Path())] = source
            else:  # it may be on a share that is not mounted now
                path = self.configuration.path(source)
                bases[KnowledgeBase(name, "file" if os.path.isfile(path) else "folder", str(path))] = source  # noqa: PTH113
        return bases

    async def add(self, source: str, name: str | None) -> tuple[KnowledgeBase, int, dict[str, str]]:
        """Gives it with the number of its files, and the reason for each file that was skipped."""
        base = _locate(source, name, self.configuration.working_folder)
        if not re.fullmatch(r"\w[\w.-]{0,79}", base.name):
            raise BadRequest(
                f"A knowledge base cannot be named {base.name[:80]}. Use letters, digits, `.`, `_` and `-`."
            )
        earlier = next((one for one in self.all() if one.name.lower() == base.name.lower()), None)
        if earlier and earlier.source != base.source:
            raise BadRequest(f"{earlier.name} is already the name of {earlier.source}. Choose another with --name.")
        folder = self._folder(base)
        try:
            await self._fetch(base, source)
            files, skipped = await self._mirror(base)
            if not files:
                reasons = (why if path in why else f"{path}: {why}" for path, why in skipped.items())
                reason = next(reasons, "Give a folder of documents or code.")
                raise BadRequest(f"{base.source} has no text that can be read. {reason}")
        except BaseException:
            if not earlier:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        if base not in self.supplied():
            self._store().save(base)
        await self._project(base).index.refresh(self.emit)
        return base, files, skipped

    async def delete(self, base: KnowledgeBase, close_workspace: Callable[[Path], Awaitable[None]]) -> None:
        if base in self.supplied():
            raise Forbidden(f"{base.name} comes with the policy, so it cannot be removed. Ask your administrator.")
        self._store().delete(base.name)
        if (self._folder(base) / "text").exists():
            self._project(base).index.store.reset()
        await close_workspace(self._folder(base) / "text")
        await asyncio.to_thread(shutil.rmtree, self._folder(base), ignore_errors=True)

    async def _keep_fetched(self, base: KnowledgeBase, address: str) -> None:
        """Nobody adds a supplied one, so it is fetched on first use, and then daily."""
        copy = self._origin(base)
        async with self.kept(_lock_for, self._folder(base)):
            if not _is_remote(address) or (copy.exists() and time.time() - copy.stat().st_mtime < _SUPPLIED_SECONDS):
                return
            try:
                await self._fetch(base, address)
            except StokerError as error:
                if not copy.exists():
                    raise
                copy.touch()
                self.notify(f"The last copy of {base.name} is used. {error}")

    async def _fetch(self, base: KnowledgeBase, address: str) -> None:
        self.emit(progress(f"Reading {base.name}"))
        if _is_remote(address):
            from stoker.context.knowledge.fetching import fetch  # slow to import

            await fetch(self.configuration, self.http, base, address, self._origin(base))

    async def _mirror(self, base: KnowledgeBase) -> tuple[int, dict[str, str]]:
        folder = self._folder(base)
        async with self.kept(_lock_for, folder):
            return await asyncio.to_thread(mirror, self._origin(base), folder / "text")

    def _project(self, base: KnowledgeBase) -> Project:
        return Project(self.workspace_at(self._folder(base) / "text"), {}, lambda: self.configuration, self.notify)

    def _origin(self, base: KnowledgeBase) -> Path:
        return Path(base.source) if base.kind in ("folder", "file") else self._folder(base) / "fetched"

    def _folder(self, base: KnowledgeBase) -> Path:
        identity = f"{base.name} {base.source}" if base in self.supplied() else base.name.lower()
        return self.configuration.folders.data / "knowledge" / hashlib.sha256(identity.encode()).hexdigest()[:16]

    def _store(self) -> KnowledgeStore:
        return KnowledgeStore(self.configuration.folders.data, self.notify)


def _lock_for(folder: Path) -> asyncio.Lock:
    return asyncio.Lock()


def _is_remote(source: str) -> bool:
    return bool(_REPOSITORY.fullmatch(source) or re.match(r"(?i)https?://", source))


def _locate(source: str, name: str | None, working_folder: Path) -> KnowledgeBase:
    """A password in an address is used once, and not kept."""
    if _is_remote(source):
        kind = "repository" if _REPOSITORY.fullmatch(source) else "page"
        source = re.sub(r"(?i)(?<=://)[^/]*@", "", source, count=1) if "http" in source[:9].lower() else source
        last = re.split(r"[/:]", unquote(re.split(r"[?#]", source)[0]).rstrip("/"))[-1]
    else:
        path = working_folder / os.path.expanduser(source)  # noqa: PTH111 (Path's raises at `~nobody`)
        if not source or not os.path.exists(path):  # noqa: PTH110
            raise NotFound(f"There is no {source[:200]}. Give a folder, a file, a web page or a git address.")
        path = path.resolve()
        kind, source, last = "folder" if path.is_dir() else "file", str(path), path.name
    stem = last if kind == "folder" else re.sub(r"\.[A-Za-z]{2,4}$", "", last)
    return KnowledgeBase(name or re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:80] or "knowledge", kind, source)
