"""A module: one part of a system prompt."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from stoker.prompts.context import Context
from stoker.prompts.metadata import Kind


class Module(NamedTuple):
    name: str
    priority: int
    """From 0 to 100. The lower comes first, and is the last to give way in compression."""
    build: Callable[[Context], str]
    condition: Callable[[Context], object] | None = None
    """With none, the module is always built."""
    short: Callable[[Context], str] | None = None
    """Builds a shorter form, which compression prefers to dropping the module."""
    keys: Mapping[str, Kind] = MappingProxyType({})
    """The metadata that it reads. A key that no module declares is taken for a slip."""
    needs: str = "its condition met"
    """The condition in words that can follow "needs" and "has"."""
    origin: str = "Python"
