"""The one way to record usage."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stoker.base.errors import Cancelled, StokerError
from stoker.base.kept import Kept
from stoker.base.settings import Configuration
from stoker.code import language_named
from stoker.models.messages import Usage
from stoker.models.model import Model
from stoker.protocol.command import Request
from stoker.protocol.events import Notify
from stoker.storage.database import now
from stoker.storage.usage import Entry, ModelCall
from stoker.usage.ledger import Ledger
from stoker.workspace.kinds import language_name

if TYPE_CHECKING:
    import httpx


@dataclass(frozen=True)
class UsageRecorder:
    """Records usage on behalf of one request."""

    request: Request
    client_name: str
    configuration: Configuration
    kept: Kept
    http: Callable[[], "httpx.AsyncClient"]
    notify: Notify

    @property
    def language(self) -> str:
        """Of the file that the request is about, if it is about one."""
        known = language_named(self.request.lang or "")
        return known.name if known else language_name(self.request.path or "")[:20]

    @contextmanager
    def metered(self, model: Model) -> Iterator[list[Usage]]:
        """Records the model call made inside, however it ends. Append its usage to the list."""
        spent, code = list[Usage](), 200
        start, started = now(), time.perf_counter()
        try:
            yield spent
        except asyncio.CancelledError:
            code = Cancelled.code
            raise
        except Exception as error:
            code = error.code if isinstance(error, StokerError) else StokerError.code
            raise
        finally:
            taken = round((time.perf_counter() - started) * 1000, 1)
            tokens = sum(one.prompt_tokens for one in spent), sum(one.completion_tokens for one in spent)
            name = model.abilities.name
            self.record(ModelCall(start, self.request.command, self.language, name, code, taken, *tokens))

    def record(self, entry: Entry) -> None:
        settings = self.configuration.settings.usage
        self._ledger.add(entry, settings.max_days)
        if settings.collector_url:
            from stoker.usage import exporting, otlp  # slow to import, and seldom wanted

            report = otlp.UsageReport(entry, self.client_name[:40], self.request.traceparent)
            exporting.export(report, self.configuration, self.kept, self.http)

    async def record_and_save(self, entry: Entry) -> None:
        self.record(entry)
        await self._save()

    async def since(self, start: int) -> list[Entry]:
        await self._save()
        entries = await self._ledger.since(start)
        self._report_notices()
        return entries

    @property
    def _ledger(self) -> Ledger:
        return self.kept(Ledger, self.configuration.folders.data)

    async def _save(self) -> None:
        await self._ledger.save(self.configuration.settings.usage.max_days)
        self._report_notices()

    def _report_notices(self) -> None:
        while self._ledger.notices:
            self.notify(self._ledger.notices.pop(0))
