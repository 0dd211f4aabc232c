"""LOG:OPERATE, LOG:FEEDBACK and LOG:STATS."""

import asyncio
import re
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from msgspec import Meta

from stoker.call import Call
from stoker.features.usage.statistics import Statistics, summed_up
from stoker.models.privacy.masks import Masks
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.storage.database import now
from stoker.storage.usage import Action, Rating

_LONGEST_REASON = 500
_FENCED = re.compile(r"(?s)(```|~~~).*?(\1|$)")


class OperateParams(Shape):
    action: Annotated[str, Meta(pattern=r"^[\w.:-]{1,40}\Z")]
    """A short name, such as `copy` or `insert`; no free text."""


@command("LOG:OPERATE")
async def operate(call: Call, params: OperateParams) -> Nothing:
    """Count something that the user did in a client."""
    await call.usage.record_and_save(Action(now(), params.action, call.usage.language))
    return Nothing()


class FeedbackParams(Shape):
    record_id: str | int
    rating: Literal["up", "down"]
    reason: str | None = None
    """Its first 500 characters are kept, less any fenced code and secrets."""


@command("LOG:FEEDBACK")
async def feedback(call: Call, params: FeedbackParams) -> Nothing:
    """Rate an answer. A later rating of the same answer takes the place of this one."""
    words = _FENCED.sub("…", (params.reason or "")[: 10 * _LONGEST_REASON]).strip()
    reason = Masks([words]).hide(words)[:_LONGEST_REASON]
    rated = str(params.record_id)[:64]
    # One that has been deleted from the history still counts.
    records = await call.history.store.records(call.request.session_id)
    model = next((str(one.details.get("model", "")) for one in records if str(one.id) == rated), "")
    await call.usage.record_and_save(Rating(now(), rated, params.rating, reason, call.usage.language, model))
    return Nothing()


class StatsParams(Shape):
    days: Annotated[int, Meta(ge=1, le=3650)] = 30
    """Today is the first."""


@command("LOG:STATS")
async def stats(call: Call, params: StatsParams) -> Statistics:
    """Acceptance, latency, tokens and ratings, by day, language, model and command."""
    start = datetime.combine(date.today() - timedelta(params.days - 1), time())
    entries = await call.usage.since(int(start.timestamp() * 1000))
    return await asyncio.to_thread(summed_up, entries, params.days)
