"""Recording what became of suggestions."""

from typing import Annotated

from msgspec import Meta

from stoker.call import Call
from stoker.features.completion.cache import CompletionCache
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.storage.database import now
from stoker.storage.usage import SuggestionOutcome
from stoker.usage.recording import UsageRecorder


class OutcomeParams(Shape):
    suggestion_id: str
    characters: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    """How much was accepted, if not all."""


@command("LOG:DISPLAY")
async def display(call: Call, params: OutcomeParams) -> Nothing:
    """Record that a suggestion was shown."""
    return await _record(call.usage, call.workspace.kept(CompletionCache), params, "shown")


@command("LOG:ACCEPT")
async def accept(call: Call, params: OutcomeParams) -> Nothing:
    """Record that a suggestion was accepted, and start on the one that would follow it."""
    cache = call.workspace.kept(CompletionCache)
    if params.characters is None and (prefetch := cache.prefetchers.pop(params.suggestion_id, None)):
        prefetch()
    return await _record(call.usage, cache, params, "accepted")


@command("LOG:REJECT")
async def reject(call: Call, params: OutcomeParams) -> Nothing:
    """Record that a suggestion was turned down."""
    return await _record(call.usage, call.workspace.kept(CompletionCache), params, "rejected")


async def _record(usage: UsageRecorder, cache: CompletionCache, params: OutcomeParams, what: str) -> Nothing:
    # One that the engine has forgotten, as after a restart, still counts.
    known = next((one for one in cache.offered if one.id == params.suggestion_id), None)
    characters = len(known.cleaned.text) if known and params.characters is None else params.characters or 0
    language, model = (known.language, known.model) if known else (usage.language, "")
    await usage.record_and_save(SuggestionOutcome(now(), params.suggestion_id[:64], what, language, model, characters))
    return Nothing()
