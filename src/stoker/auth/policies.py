"""Fetching a policy with the user's token."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import msgspec

from stoker.auth.gateway import bearer
from stoker.auth.peers import AuthHost
from stoker.base.errors import Forbidden, StokerError, TooLarge, Unauthorized, UpstreamFailed
from stoker.base.hosts import without_credentials
from stoker.base.http import describe_failure
from stoker.base.policy.cache import CachedPolicy, copy_path, read_copy, write_copy
from stoker.base.policy.document import parse_policy
from stoker.base.settings import Configuration
from stoker.base.shared_task import SharedTask
from stoker.base.textfile import decode
from stoker.base.urls import secure_url
from stoker.protocol.events import Emit, Notice

_SECONDS = 15
_WAIT_SECONDS = 2
_RETRY_SECONDS = 60
_MOST_BYTES = 2**20


async def refresh(engine: AuthHost, configuration: Configuration, emit: Emit) -> None:
    """With a copy in hand, a request waits only briefly, and a server that is down fails nothing."""
    for url in configuration.policy.due:
        path = copy_path(configuration.folders.data, url, configuration.account)
        await engine.kept(_PolicyFetcher, engine, url, path).run(configuration, emit)


class _PolicyFetcher:
    def __init__(self, engine: AuthHost, url: str, path: Path) -> None:
        self._engine, self._url, self._path, self._name = engine, url, path, without_credentials(url)
        self._shared: SharedTask[None] = SharedTask()

    async def run(self, configuration: Configuration, emit: Emit) -> None:
        copy = read_copy(self._path)
        if copy:  # first, so that the requests that follow do not wait too
            write_copy(self._path, msgspec.structs.replace(copy, due=time.time() + _RETRY_SECONDS))
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_SECONDS if copy else None):
                await self._shared.join(partial(self._update, configuration, copy), emit)

    async def close(self) -> None:
        await self._shared.cancel()

    async def _update(self, configuration: Configuration, copy: CachedPolicy | None, emit: Emit) -> None:
        try:
            text, tag = await self._download(configuration, copy)
            due = time.time() + parse_policy(text, self._name).refresh_seconds
            write_copy(self._path, CachedPolicy(text=text, tag=tag, due=due))
        except StokerError as error:
            if not (copy and self._path.exists()):
                raise
            emit(Notice(notice=f"The last copy of the policy is used. {error}"))

    async def _download(self, configuration: Configuration, copy: CachedPolicy | None) -> tuple[str, str]:
        url = secure_url(self._url, "The policy's address")
        auth = bearer(self._engine, configuration) if configuration.signs_in else None
        headers = {"If-None-Match": copy.tag} if copy and copy.tag else {}
        http, body = self._engine.models().http.for_sign_in(configuration), bytearray()
        try:
            async with asyncio.timeout(_SECONDS), http.stream("GET", url, headers=headers, auth=auth) as response:
                if copy and response.status_code == 304:
                    return copy.text, copy.tag
                self._check(response.status_code)
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _MOST_BYTES:
                        raise TooLarge(f"The policy {self._name} is over 1 MB. Tell your administrator.")
        except (httpx.RequestError, TimeoutError) as error:
            reason = describe_failure(error) if isinstance(error, httpx.RequestError) else "it did not answer in time"
            raise UpstreamFailed(f"The policy {self._name} cannot be fetched: {reason}. Check the network.") from None
        text, tag = decode(bytes(body), self._name).text, response.headers.get("etag", "")
        if not text.strip():  # more likely a file that is being written than a wish to allow everything
            raise UpstreamFailed(f"The policy {self._name} is empty. Tell your administrator.")
        return text, tag if tag.isascii() else ""

    def _check(self, status: int) -> None:
        if status == 403:
            self._path.unlink(missing_ok=True)
            raise Forbidden(f"The policy's server, {self._name}, has turned you away. Ask your administrator.")
        if status == 401:
            raise Unauthorized(f"The policy {self._name} needs a valid sign-in. Run `stoker login`.")
        if status != 200:
            raise UpstreamFailed(
                f"The policy {self._name} cannot be fetched: status {status}. Tell your administrator."
            )
