"""What programs can rely on. `surface.txt` only grows: UPDATE_SNAPSHOTS=1 adds what is new, and removes nothing."""

import inspect
import os
import typing
from pathlib import Path

import click
from msgspec import inspect as shapes

import stoker
import stoker.prompts
from stoker.base.settings.schema import DECLARED
from stoker.engine.table import COMMANDS
from stoker.frontends.cli import main
from stoker.protocol.command import Request
from stoker.protocol.events import Event

RECORD = Path(__file__).with_name("surface.txt")


def command_line(command=main.stoker, path="stoker"):
    yield (
        path,
        [word for one in command.params if isinstance(one, click.Option) for word in one.opts + one.secondary_opts],
    )
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from command_line(command.get_command(None, name), f"{path} {name}")


def words_of(shape, prefix="", within=()):
    """Each field at any depth, and each value of a choice."""
    if isinstance(shape, shapes.StructType) and shape.cls not in within:
        for field in shape.fields:
            yield prefix + field.encode_name
            yield from words_of(field.type, f"{prefix}{field.encode_name}.", (*within, shape.cls))
    elif isinstance(shape, shapes.LiteralType):
        yield from (f"{prefix[:-1]}={value}".replace(" ", "_") for value in shape.values)
    for inner in (*getattr(shape, "types", ()), *(getattr(shape, name, None) for name in ("item_type", "type"))):
        yield from words_of(inner, prefix, within) if inner else ()


def protocol():
    yield "request", words_of(shapes.type_info(Request))
    yield "event", [word for event in typing.get_args(Event) for word in words_of(shapes.type_info(event))]
    for name, command in COMMANDS.items():
        yield f"{name} data", words_of(shapes.type_info(command.params))
        yield f"{name} result", words_of(shapes.type_info(command.result))


def settings():
    for key, setting in DECLARED.items():
        table, _, name = key.rpartition(".")
        yield f"setting [{table}]", [name, *words_of(shapes.type_info(setting.type), f"{name}.")]


def arguments_of(function):
    found = inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
    return [one.name if one.kind == one.KEYWORD_ONLY else f"{one.name}@{at}" for at, one in enumerate(found)]


def python():
    for module in (stoker, stoker.prompts):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path, arguments_of(thing)
            if inspect.isclass(thing) and thing.__module__.startswith("stoker"):
                yield path, [f".{field}" for field in thing.__annotations__]
                for member, value in vars(thing).items():
                    if member == "__init__" or not (member.startswith("_") or member in thing.__annotations__):
                        yield f"{path}.{member}", arguments_of(value)


def pairs(lines):
    return {(owner, word) for owner, words in lines for word in ("", *words)}


def test_nothing_is_removed_and_all_that_is_new_is_recorded():
    recorded = pairs(
        (owner, words.split()) for owner, words in (line.split(" |") for line in RECORD.read_text().splitlines())
    )
    current = pairs([*command_line(), *protocol(), *settings(), *python()])
    assert not sorted(recorded - current), "programs rely on these"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        lines = {}
        for owner, word in sorted(recorded := current):
            lines[owner] = lines.get(owner, f"{owner} |") + f" {word}".rstrip()
        RECORD.write_text("\n".join(lines.values()) + "\n")
    assert not sorted(current - recorded), "run this test with UPDATE_SNAPSHOTS=1"
