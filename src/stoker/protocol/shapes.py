"""The shapes that more than one feature sends or takes."""

from stoker.protocol.events import Shape


class SkippedFile(Shape):
    path: str
    reason: str
