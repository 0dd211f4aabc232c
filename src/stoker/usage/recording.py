"""The one way to record usage."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stoker.base.errors import Cancelled, StokerError
from stoker.call import Call
from stoker.code import language_named
from stoker.models.messages import Usage
from stoker.models.model import Model
from stoker.storage.database import now
from stoker.storage.usage import Entry, ModelCall
from stoker.usage.ledger import Ledger
from stoker.workspace.kinds import language_name


@contextmanager
def metered(call: Call, model: Model) -> Iterator[list[Usage]]:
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
        record(
            call, ModelCall(start, call.request.command, language_of(call), model.abilities.name, code, taken, *tokens)
        )


def record(call: Call, entry: Entry) -> None:
    settings = call.settings.usage
    _ledger(call).add(entry, settings.max_days)
    if settings.collector_url:
        from stoker.usage.exporting import export  # slow to import, and seldom wanted

        export(call, entry)


async def record_and_save(call: Call, entry: Entry) -> None:
    record(call, entry)
    await _save(call)


async def recorded_since(call: Call, start: int) -> list[Entry]:
    await _save(call)
    entries = await _ledger(call).since(start)
    _pass_on_notices(call)
    return entries


def language_of(call: Call) -> str:
    """Of the file that a request is about, if it is about one."""
    known = language_named(call.request.lang or "")
    return known.name if known else language_name(call.request.path or "")[:20]


async def _save(call: Call) -> None:
    await _ledger(call).save(call.settings.usage.max_days)
    _pass_on_notices(call)


def _pass_on_notices(call: Call) -> None:
    notices = _ledger(call).notices
    while notices:
        call.notify(notices.pop(0))


def _ledger(call: Call) -> Ledger:
    return call.engine.kept(Ledger, call.configuration.folders.data)
