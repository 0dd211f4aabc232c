"""The shapes that more than one feature sends or takes."""

from stoker.protocol.events import Shape


class SkippedFile(Shape):
    path: str
    reason: str


class ModelParams(Shape):
    """What every command that calls a model takes."""

    dry_run: bool = False
    model: str | None = None


class PartReport(Shape):
    name: str
    tokens: int
    state: str = "whole"
    """`whole`, `shortened` or `dropped`."""
    reason: str = ""
