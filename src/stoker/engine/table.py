"""Every command that the engine serves."""

import importlib
from collections.abc import Iterator, Mapping
from functools import cache

from stoker.protocol.command import Command

# A module is imported when a request first needs it, so that a search does not wait for HTTP libraries to load.
_FAMILIES = {
    "ACTION": ("engine.actions",),
    "ABORT": ("engine.actions",),
    "TALK": (
        "features.chat.asking",
        "features.chat.sessions",
        "features.chat.follow_ups",
        "features.chat.mention_menu",
    ),
    "CODE": (
        *("features.outline", "features.completion.complete", "features.chat.explain"),
        *("features.editing.inline", "features.review.check"),
    ),
    "INLINECHAT": ("features.editing.inline",),
    "DIALOG": ("features.editing.dialog", "features.editing.inline"),
    "RAG": ("features.search",),
    "GIT": (
        "features.repository",
        "features.commit.message",
        "features.commit.hook",
        "features.review.review",
        "features.review.dismissals",
    ),
    "SQL": tuple(f"features.sql.{name}" for name in ("sources", "tables", "running", "generate", "optimize")),
    "TEST": ("features.tests.java.skeletons", "features.tests.commands", "features.tests.batch"),
    "PROMPT": ("features.prompts.commands",),
    "AGENT": ("features.agent.commands",),
    "LOG": ("features.completion.outcomes", "features.usage.commands"),
    "USER": (
        *("features.settings", "features.models", "features.knowledge"),
        *("features.login", "features.policy", "features.doctor.commands"),
    ),
}


@cache
def _declared_in(module: str) -> dict[str, Command]:
    commands = (
        found for found in vars(importlib.import_module(f"stoker.{module}")).values() if isinstance(found, Command)
    )
    return {name: command for command in commands for name in (command.name, *command.aliases)}


class _Table(Mapping[str, Command]):
    def __getitem__(self, name: str) -> Command:
        for module in _FAMILIES[name.partition(":")[0]]:
            if name in _declared_in(module):
                return _declared_in(module)[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        for family, modules in _FAMILIES.items():
            yield from (name for module in modules for name in _declared_in(module) if name.partition(":")[0] == family)

    def __len__(self) -> int:
        return sum(1 for _ in self)


COMMANDS: Mapping[str, Command] = _Table()
