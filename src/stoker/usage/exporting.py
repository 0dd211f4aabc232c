"""Sending usage to an OpenTelemetry collector, in the background. No request ever waits for it."""

import asyncio
import logging
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from stoker.base.errors import BadRequest, StokerError, UpstreamFailed
from stoker.base.hosts import without_credentials
from stoker.base.http import describe_failure
from stoker.base.instance_cache import InstanceCache
from stoker.base.settings import Configuration
from stoker.base.urls import parse_url
from stoker.storage.usage import ModelCall
from stoker.usage import otlp

log = logging.getLogger(__name__)

_BATCH_SECONDS, _LONGEST_PAUSE = 5, 300
_ANSWER_SECONDS = 5
_LAST_SECONDS = 0.5
_MOST_WAITING = 4096
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*=\s*([ -~]*?)\s*", re.ASCII)
_ENCODERS = {"traces": otlp.traces, "logs": otlp.logs}
_RETRYABLE = (429, 502, 503, 504)


class CollectorUnavailable(UpstreamFailed):
    """The collector may take the same batch later."""


@dataclass(frozen=True)
class OtlpEndpoint:
    http: httpx.AsyncClient
    url: httpx.URL
    headers: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, configuration: Configuration, http: httpx.AsyncClient) -> "OtlpEndpoint":
        settings = configuration.settings.usage
        headers = [_HEADER.fullmatch(line) for line in settings.collector_headers]
        if not all(headers):
            raise BadRequest("usage.collector_headers has an entry that is no header. Write NAME=VALUE, in ASCII.")
        url = parse_url(settings.collector_url, "usage.collector_url")
        return cls(http, url, tuple((one[1], one[2]) for one in headers if one))

    async def post(self, signal: str, body: bytes) -> None:
        base = re.sub(r"(/v1/(traces|logs))?/*$", "", self.url.path, count=1)
        headers = [*self.headers, ("Content-Type", "application/x-protobuf")]
        name, remedy = without_credentials(str(self.url)), "Check usage.collector_url and usage.collector_headers."
        try:
            url = self.url.copy_with(path=f"{base}/v1/{signal}")
            response = await self.http.post(url, content=body, headers=headers, timeout=_ANSWER_SECONDS)
        except httpx.RequestError as error:
            raise CollectorUnavailable(f"{name} cannot be reached: {describe_failure(error)}. {remedy}") from None
        if not response.is_success:
            kind = CollectorUnavailable if response.status_code in _RETRYABLE else UpstreamFailed
            raise kind(f"{name} answered {response.status_code} to {signal}. {remedy}")


def export(
    report: otlp.UsageReport, configuration: Configuration, kept: InstanceCache, http: Callable[[], httpx.AsyncClient]
) -> None:
    try:
        exporter = kept(Exporter, OtlpEndpoint.of(configuration, http()), configuration.folders.data)
    except StokerError as error:  # `stoker doctor` says so too
        log.info("usage is not exported: %s", error)
    else:
        exporter.add(report)


class Exporter:
    def __init__(self, destination: OtlpEndpoint, folder: Path) -> None:
        self._destination = destination
        self._waiting = {signal: deque[otlp.UsageReport](maxlen=_MOST_WAITING) for signal in _ENCODERS}
        self._task: asyncio.Task[None] | None = None
        self._stalled = folder / "collector-stalled"
        """Touched when the collector kept an exit waiting, so that the next commands do not wait too."""

    def add(self, report: otlp.UsageReport) -> None:
        self._waiting["traces" if isinstance(report.entry, ModelCall) else "logs"].append(report)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._keep_sending())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        with suppress(OSError):
            if self._stalled.exists() and time.time() - self._stalled.stat().st_mtime < _LONGEST_PAUSE:
                return
            try:
                await asyncio.wait_for(self._send(), _LAST_SECONDS)
            except TimeoutError:
                self._stalled.touch()

    async def _keep_sending(self) -> None:
        pause: float = _BATCH_SECONDS
        while any(self._waiting.values()):
            await asyncio.sleep(pause)
            pause = _BATCH_SECONDS if await self._send() else min(2 * pause, _LONGEST_PAUSE)

    async def _send(self) -> bool:
        """False if the collector is down; what it did not take then waits for the next try."""
        for signal, waiting in self._waiting.items():
            batch = list(waiting)
            try:
                if body := _ENCODERS[signal](batch):
                    await self._destination.post(signal, body)
            except StokerError as error:
                log.info("usage was not exported: %s", error)
                if isinstance(error, CollectorUnavailable):
                    return False
            sent = set(map(id, batch))
            while waiting and id(waiting[0]) in sent:
                waiting.popleft()
        return True
