"""Fetching one file from a model hub: resumable, checked, and through our one HTTP client."""

import asyncio
import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx

from stoker.base.errors import UpstreamFailed
from stoker.base.http import describe_failure
from stoker.base.urls import parse_url
from stoker.protocol.events import Emit, progress

_DEFAULT_HUB = "https://huggingface.co"
_REMEDY = "Set HF_ENDPOINT to a mirror, STOKER_MODEL to a GGUF file, or STOKER_BASE_URL to a server."
_REPORT_SECONDS = 0.1


class DownloadFailed(UpstreamFailed):
    pass


class HubRefused(DownloadFailed):
    """The hub answered, and will not give this file."""


@dataclass(frozen=True)
class HubClient:
    http: httpx.AsyncClient
    env: Mapping[str, str]

    async def download(self, repository: str, file: str, target: Path, emit: Emit) -> None:
        """Fetch to `target`. What an interrupted run left beside it is continued."""
        hub = parse_url(self.env.get("HF_ENDPOINT") or _DEFAULT_HUB, "HF_ENDPOINT")
        url = hub.copy_with(path=f"{hub.path.rstrip('/')}/{repository}/resolve/main/{file}")
        partial = target.with_name(f"{target.name}.part")
        try:
            digest = await self._continue(url, partial, f"Downloading {repository}", emit)
        except httpx.RequestError as error:
            remedy = "Run it again to go on from there." if partial.exists() else _REMEDY
            problem = f"{repository} could not be downloaded from {hub.host}: {describe_failure(error)}."
            raise DownloadFailed(f"{problem} {remedy}") from None
        if digest and digest != await asyncio.to_thread(_sha256, partial):
            partial.unlink()
            raise DownloadFailed(f"{file} from {hub.host} does not match its checksum. Run it again to start afresh.")
        partial.replace(target)

    async def _continue(self, url: httpx.URL, partial: Path, label: str, emit: Emit) -> str | None:
        """Append the rest of the file. Gives its SHA-256, if the hub told."""
        done = partial.stat().st_size if partial.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
        if token := self.env.get("HF_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"  # httpx drops it at a redirect to another host
        async with self.http.stream("GET", url, headers=headers, follow_redirects=True) as response:
            if response.status_code == 416 and done:  # what we have is no start of this file
                partial.unlink()
                return await self._continue(url, partial, label, emit)
            if not response.is_success:
                kind = HubRefused if response.status_code in (401, 403, 404, 451) else DownloadFailed
                raise kind(f"{url.host} answered {response.status_code} for {url.path.lstrip('/')}. {_REMEDY}")
            done = done if response.status_code == 206 else 0
            length = int(response.headers.get("content-length", 0))
            total, reported = done + length if length else None, 0.0
            with partial.open("ab" if done else "wb") as file:
                async for chunk in response.aiter_bytes():
                    done += file.write(chunk)
                    if total and total > 2**22 and (done == total or time.monotonic() - reported > _REPORT_SECONDS):
                        emit(progress(label, done, total, "bytes"))
                        reported = time.monotonic()
            return _announced_digest(response)


def _announced_digest(response: httpx.Response) -> str | None:
    """The hub's own answer has a large file's SHA-256 as its tag; a storage host's tag is something else."""
    answers = [*response.history, response]
    tags = [*(answer.headers.get("x-linked-etag") for answer in answers), answers[0].headers.get("etag")]
    return next((found[1] for tag in tags if (found := re.fullmatch(r'"([0-9a-f]{64})"', tag or ""))), None)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
