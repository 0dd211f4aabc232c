"""Telling what a knowledge base's source is, and bringing a remote one to this machine."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from stoker.base.errors import NotFound, UpstreamFailed
from stoker.base.settings import Configuration
from stoker.storage.knowledge import Base
from stoker.workspace.git import git

if TYPE_CHECKING:
    import httpx

_REPOSITORY = re.compile(r"(?i)(git\+\w+|git|ssh|file)://.+|https?://.+\.git/?|\w[\w.-]*@\w[\w.-]*:.+")
_CLONE_SECONDS = 600


def is_remote(source: str) -> bool:
    return bool(_REPOSITORY.fullmatch(source) or re.match(r"(?i)https?://", source))


def locate(source: str, name: str | None, working_folder: Path) -> Base:
    """A password in an address is used once, and not kept."""
    if is_remote(source):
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
    return Base(name or re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:80] or "knowledge", kind, source)


async def fetch(
    configuration: Configuration, http: Callable[[], "httpx.AsyncClient"], base: Base, address: str, into: Path
) -> None:
    """An earlier copy stays until the new one is whole."""
    if base.kind not in ("page", "repository"):
        return
    into.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        fresh = Path(scratch, "new")
        fresh.mkdir()
        if base.kind == "page":
            await _download(http(), base, address, fresh)
        else:
            await _clone(configuration, address, fresh)
        shutil.rmtree(into, ignore_errors=True)
        fresh.rename(into)


async def _clone(configuration: Configuration, address: str, into: Path) -> None:
    from stoker.context.knowledge.git_network import environment_for

    address = address.removeprefix("git+")
    env = environment_for(address, configuration, into.parent)
    await git(into, env, "clone", "--depth=1", "--", address, ".", seconds=_CLONE_SECONDS)
    shutil.rmtree(into / ".git", ignore_errors=True)  # its settings hold the address, with any password


async def _download(client: "httpx.AsyncClient", base: Base, address: str, into: Path) -> None:
    import httpx

    from stoker.base.http import describe_failure, parse_url
    from stoker.context.knowledge.pages import save_page

    try:
        async with client.stream("GET", parse_url(address, base.source), follow_redirects=True) as response:
            await save_page(response, into / base.name, base.source)
    except httpx.RequestError as error:
        raise UpstreamFailed(
            f"{base.source} cannot be fetched: {describe_failure(error)}. Check the address."
        ) from None
