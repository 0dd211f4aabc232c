"""A streaming parser of `<think>` tags, for servers that send reasoning and answer as one text."""

import enum
import re
from collections.abc import Iterable, Iterator

from stoker.protocol.events import Reasoning, Retraction, Text

OPEN, CLOSE = "<think>", "</think>"

Piece = Text | Reasoning | Retraction


class _State(enum.Enum):
    START = enum.auto()
    THINKING = enum.auto()
    PERHAPS_THINKING = enum.auto()  # the model's template is known to open the tag itself
    PERHAPS_ANSWER = enum.auto()  # shown as the answer, unless a closing tag follows
    AFTER_THINKING = enum.auto()
    ANSWER = enum.auto()


def opens_thinking(model: str) -> bool:
    """Whether this model's chat template writes `<think>` for it, so that only `</think>` is seen."""
    return bool(re.search(r"(?i)(?<![a-z0-9])r1(?![a-z0-9])|qwq|thinking", model))


def partial_length(text: str, markers: Iterable[str]) -> int:
    """How much of the end of `text` could be the start of a marker that the next chunk completes."""
    sizes = (size for marker in markers for size in range(1, len(marker)) if text.endswith(marker[:size]))
    return max(sizes, default=0)


class ReasoningSplitter:
    """Splits a stream at `<think>` tags, which may span chunks. A tag inside code is left alone."""

    def __init__(self, *, starts_open: bool = False) -> None:
        self._state = _State.START
        self._untagged = _State.PERHAPS_THINKING if starts_open else _State.PERHAPS_ANSWER
        self._held = ""
        self._shown = ""

    def separate_field_seen(self) -> None:
        """The server splits reasoning off itself, so its text is all answer."""
        if self._state is _State.START:
            self._state = _State.AFTER_THINKING

    def feed(self, text: str) -> Iterator[Piece]:
        self._held += text
        if self._state is _State.START:
            self._start()
        if self._state is _State.THINKING:
            yield from self._thinking()
        elif self._state in (_State.PERHAPS_THINKING, _State.PERHAPS_ANSWER):
            yield from self._undecided()
        if self._state is _State.AFTER_THINKING:
            self._held = self._held.lstrip("\n")
            self._state = _State.ANSWER if self._held else self._state
        if self._state is _State.ANSWER and self._held:
            yield Text(text=self._take(len(self._held)))

    def finish(self, *, cut_off: bool) -> Iterator[Piece]:
        thinking = self._state is _State.THINKING or (cut_off and self._state is _State.PERHAPS_THINKING)
        if rest := self._take(len(self._held)):
            yield Reasoning(reason_text=rest) if thinking else Text(text=rest)

    def _start(self) -> None:
        opening = self._held.lstrip()
        if opening.startswith(OPEN):
            self._held, self._state = opening.removeprefix(OPEN), _State.THINKING
        elif not OPEN.startswith(opening):
            self._state = self._untagged

    def _thinking(self) -> Iterator[Piece]:
        thought, closed, answer = self._held.partition(CLOSE)
        if closed:
            self._held, self._state = answer, _State.AFTER_THINKING
        else:
            thought = self._take(len(thought) - partial_length(thought, [CLOSE]))
        if thought:
            yield Reasoning(reason_text=thought)

    def _undecided(self) -> Iterator[Piece]:
        while (end := self._held.find(CLOSE)) >= 0:
            thought = self._shown + self._held[:end]
            if not _quotes_the_tag(thought):
                self._held, self._state = self._held[end + len(CLOSE) :], _State.AFTER_THINKING
                yield Retraction(reason_text=thought) if self._shown else Reasoning(reason_text=thought)
                return
            yield self._show(end + len(CLOSE))
        if self._state is _State.PERHAPS_ANSWER and (size := len(self._held) - partial_length(self._held, [CLOSE])):
            yield self._show(size)

    def _show(self, size: int) -> Text:
        text = self._take(size)
        self._shown += text
        return Text(text=text)

    def _take(self, size: int) -> str:
        taken, self._held = self._held[:size], self._held[size:]
        return taken


def _quotes_the_tag(before: str) -> bool:
    """Whether a closing tag after this text is being written about: in code, in quotes, or beside its opening."""
    line = before.rpartition("\n")[2]
    in_fence = len(re.findall(r"(?m)^\s*```", before)) % 2 == 1
    in_quotes = line.count('"') % 2 == 1 or line.replace("```", "").count("`") % 2 == 1 or line.endswith("'")
    return in_fence or in_quotes or OPEN in before
