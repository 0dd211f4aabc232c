"""What is kept between one keystroke and the next: each file's focus, recent suggestions, and work done ahead."""

import asyncio
import uuid
from collections import OrderedDict, deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field

from stoker.context.completion.focus import Focus
from stoker.features.completion.cleaning import Cleaned

_FILES = 8
_SUGGESTIONS = 50


@dataclass(frozen=True)
class Offered:
    """A suggestion, and the situation that it is good for. Hashes stand in for the text, which may be large."""

    situation: tuple[object, ...]
    offset: int
    before: int
    after: int
    cleaned: Cleaned
    language: str
    model: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def remainder(self, situation: tuple[object, ...], text: str, offset: int) -> Cleaned | None:
        """What is left of it, if the user has typed only its start since."""
        typed, whole = text[self.offset : offset], self.cleaned.text
        is_under_way = offset == self.offset or (offset > self.offset and whole.startswith(typed) and whole != typed)
        if situation != self.situation or not is_under_way:
            return None
        is_same = hash(text[: self.offset]) == self.before and hash(text[offset:]) == self.after
        return self.cleaned._replace(text=whole[len(typed) :]) if is_same else None


class Typist:
    def __init__(self) -> None:
        self.offered: deque[Offered] = deque(maxlen=_SUGGESTIONS)
        self._focuses: OrderedDict[str, Focus] = OrderedDict()
        self._ahead: tuple[object, asyncio.Task[None]] | None = None
        self.next_step: dict[str, Callable[[], None]] = {}
        """By a suggestion's id: starts on what would follow it."""

    def focus(self, path: str) -> Focus:
        self.adopt(path, self._focuses.get(path) or Focus(path))
        return self._focuses[path]

    def adopt(self, path: str, focus: Focus) -> None:
        self._focuses[path] = focus
        self._focuses.move_to_end(path)
        if len(self._focuses) > _FILES:
            self._focuses.popitem(last=False)

    def work_ahead(self, work: Coroutine[None, None, None], wanted_by: object = None) -> None:
        """Run something while the user does not type. Its failure is nobody's concern: a request will meet it too."""
        if self._ahead:
            self._ahead[1].cancel()
        task = asyncio.create_task(work)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._ahead = wanted_by, task

    async def make_way(self, request: object) -> None:
        """Stop the work ahead, unless this is the very request that it is for."""
        if self._ahead:
            wanted_by, task = self._ahead
            if wanted_by != request:
                task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        await self.make_way(self)
