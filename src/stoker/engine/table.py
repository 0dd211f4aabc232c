"""Every command that the engine serves."""

import importlib
from collections.abc import Iterator, Mapping
from functools import cache

from stoker.base.command import Command

# A family's modules are imported at its first request, so that a search does not wait for HTTP libraries to load.
_FAMILIES = {
    "ACTION": ("engine.actions",),
    "ABORT": ("engine.actions",),
    "TALK": ("services.chat.asking", "services.chat.sessions", "services.chat.follow_ups", "services.chat.mentions"),
    "CODE": ("services.completion.complete", "services.outline"),
    "RAG": ("services.search.indexing", "services.search.search"),
    "GIT": ("services.repository",),
    "PROMPT": ("services.system_prompts.commands",),
    "LOG": ("services.completion.outcomes",),
    "USER": ("services.user", "services.model_choice", "services.knowledge.bases"),
}


@cache
def _family(family: str) -> dict[str, Command]:
    modules = (importlib.import_module(f"stoker.{name}") for name in _FAMILIES[family])
    commands = (found for module in modules for found in vars(module).values() if isinstance(found, Command))
    return {name: command for command in commands for name in (command.name, *command.aliases)}


class _Table(Mapping[str, Command]):
    def __getitem__(self, name: str) -> Command:
        return _family(name.partition(":")[0])[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for family in _FAMILIES for name in _family(family)))

    def __len__(self) -> int:
        return sum(1 for _ in self)


COMMANDS: Mapping[str, Command] = _Table()
