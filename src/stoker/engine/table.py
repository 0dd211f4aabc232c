"""Every command that the engine serves."""

import importlib
from collections.abc import Iterator, Mapping
from functools import cache

from stoker.base.command import Command

# A module is imported when a request first needs it, so that a search does not wait for HTTP libraries to load.
_FAMILIES = {
    "ACTION": ("engine.actions",),
    "ABORT": ("engine.actions",),
    "TALK": ("services.chat.asking", "services.chat.sessions", "services.chat.follow_ups", "services.chat.mentions"),
    "CODE": (
        *("services.outline", "services.completion.complete", "services.explaining"),
        *("services.editing.inline", "services.findings.check"),
    ),
    "INLINECHAT": ("services.editing.inline",),
    "DIALOG": ("services.editing.dialog", "services.editing.inline"),
    "RAG": ("services.search.indexing", "services.search.search"),
    "GIT": (
        "services.repository",
        "services.commit.message",
        "services.commit.hook",
        "services.review.review",
        "services.review.dismissals",
    ),
    "SQL": tuple(f"services.sql.{name}" for name in ("sources", "tables", "running", "generate", "optimize")),
    "TEST": ("services.testgen.java.skeletons", "services.testgen.commands", "services.testgen.batch"),
    "PROMPT": ("services.system_prompts.commands",),
    "AGENT": ("services.agent.commands",),
    "LOG": ("services.completion.outcomes", "services.usage.commands"),
    "USER": (
        *("services.user", "services.model_choice", "services.knowledge.bases"),
        *("services.login.commands", "services.policy.commands", "services.doctor.commands"),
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
