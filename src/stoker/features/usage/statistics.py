"""Summing entries up."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from stoker.base.errors import Cancelled
from stoker.protocol.events import Shape
from stoker.storage.usage import Action, Entry, ModelCall, Outcome, Rating

_MOST_REASONS = 20


class Figures(Shape):
    key: str
    """A day as `2026-01-31`, a language, a model or a command. Empty where it is not known."""
    shown: int
    accepted: int
    rejected: int
    """Of suggestions, each counted once however often it is reported."""
    requests: int
    """Model calls, less those that were cancelled."""
    failed: int
    median_ms: int | None
    p95_ms: int | None
    """Of the calls that succeeded; null if none did."""
    tokens: int
    up: int
    down: int


class Reason(Shape):
    time: int
    rating: str
    reason: str
    model: str


class Statistics(Shape):
    days: int
    total: Figures
    by_day: list[Figures]
    """Oldest first, in local time. A day with no use is left out."""
    by_language: list[Figures]
    by_model: list[Figures]
    by_command: list[Figures]
    """The most used first."""
    actions: dict[str, int]
    reasons: list[Reason]
    """The latest that were given with a rating."""


Counted = ModelCall | Outcome | Rating


def summed_up(entries: Sequence[Entry], days: int) -> Statistics:
    counted = _counted(entries)
    reasons = [one for one in reversed(counted) if isinstance(one, Rating) and one.reason][:_MOST_REASONS]
    return Statistics(
        days=days,
        total=_figures("", counted),
        by_day=sorted(_grouped(counted, _day), key=lambda figures: figures.key),
        by_language=_grouped(counted, lambda one: one.language),
        by_model=_grouped(counted, lambda one: one.model),
        by_command=_grouped(counted, _command),
        actions=dict(Counter(one.action for one in entries if isinstance(one, Action)).most_common()),
        reasons=[Reason(time=one.time, rating=one.rating, reason=one.reason, model=one.model) for one in reasons],
    )


def _counted(entries: Iterable[Entry]) -> list[Counted]:
    """A suggestion has one fate, on the day when it was first heard of, so that no rate can pass 100%."""
    counted, fates = list[Counted](), dict[str, tuple[Outcome, set[str]]]()
    for entry in entries:
        if isinstance(entry, Outcome):
            fates.setdefault(entry.suggestion, (entry, set()))[1].add(entry.outcome)
        elif isinstance(entry, Rating) or (isinstance(entry, ModelCall) and entry.code != Cancelled.code):
            counted.append(entry)
    for first, outcomes in fates.values():
        counted.append(
            first._replace(outcome=next(one for one in ("accepted", "rejected", "shown") if one in outcomes))
        )
    return counted


def _day(entry: Counted) -> str:
    return date.fromtimestamp(entry.time / 1000).isoformat()


def _command(entry: Counted) -> str:
    return (
        entry.command if isinstance(entry, ModelCall) else "TALK:ASK" if isinstance(entry, Rating) else "CODE:COMPLETE"
    )


def _grouped(entries: Iterable[Counted], key_of: Callable[[Counted], str]) -> list[Figures]:
    groups: dict[str, list[Counted]] = defaultdict(list)
    for entry in entries:
        groups[key_of(entry)].append(entry)
    return [_figures(key, group) for key, group in sorted(groups.items(), key=lambda item: -len(item[1]))]


def _figures(key: str, entries: Sequence[Counted]) -> Figures:
    calls = [one for one in entries if isinstance(one, ModelCall)]
    times = sorted(one.milliseconds for one in calls if one.code == 200)
    fates = Counter(one.outcome for one in entries if isinstance(one, Outcome))
    ratings = Counter(one.rating for one in entries if isinstance(one, Rating))
    return Figures(
        key=key,
        shown=fates.total(),
        accepted=fates["accepted"],
        rejected=fates["rejected"],
        requests=len(calls),
        failed=len(calls) - len(times),
        median_ms=_percentile(times, 50),
        p95_ms=_percentile(times, 95),
        tokens=sum(one.prompt_tokens + one.completion_tokens for one in calls),
        up=ratings["up"],
        down=ratings["down"],
    )


def _percentile(ordered: Sequence[float], percent: int) -> int | None:
    return round(ordered[math.ceil(len(ordered) * percent / 100) - 1]) if ordered else None
