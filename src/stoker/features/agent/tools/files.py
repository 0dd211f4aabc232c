"""Read, Write and Edit."""

import asyncio

from stoker.base.errors import BadRequest, NotFound, Stale
from stoker.base.textfile import TextFile
from stoker.edits import buffers, writing
from stoker.edits.checks import Doubted, Version, confirm_syntax
from stoker.features.agent.tools.paths import readable, writable
from stoker.features.agent.tools.tool import Action, Arguments, Bench, Seen, tool
from stoker.llm.asking import Refused
from stoker.prompts import leading_lines
from stoker.workspace.edits.searching import NoMatch, replace_once

_ROOM_FOR_REMARK = 40


class ReadArguments(Arguments):
    path: str
    start_line: int = 1
    end_line: int = 0


@tool("Read", "read")
async def read(bench: Bench, given: ReadArguments) -> Action:
    name, first = readable(bench.call, given.path), max(given.start_line, 1)

    async def perform() -> str:
        if (bench.call.workspace.root / name).is_dir():
            raise BadRequest(f"{name} is a folder. List it with Glob.")
        whole = await buffers.read(bench.call.writer, name)
        lines = whole.removesuffix("\n").split("\n")
        wanted = lines[first - 1 : given.end_line if given.end_line > 0 else None]
        if not wanted:
            raise BadRequest(f"{name} has the lines 1 to {len(lines)}. Ask for some of those.")
        text = "\n".join(wanted)[: 20 * bench.room]
        shown = leading_lines(text, bench.room - _ROOM_FOR_REMARK, bench.count)
        shown = shown if shown == text else shown.removesuffix("\n")
        last = first + shown.count("\n")
        is_cut = not shown.endswith(lines[last - 1])
        earlier = bench.seen.get(name)
        unread = earlier.unread_lines if earlier and earlier.text == whole else frozenset(range(1, len(lines) + 1))
        bench.seen[name] = Seen(whole, unread.difference(range(first, last + (not is_cut))))
        if is_cut:
            return f"{shown}\n[Line {last} of {len(lines)} is too long to show whole.]"
        return shown + f"\n[Lines {first}-{last} of {len(lines)}.]" * (shown != "\n".join(lines))

    return Action(name + f":{first}-{given.end_line or ''}" * (first > 1 or given.end_line > 0), perform)


class WriteArguments(Arguments):
    path: str
    content: str


@tool("Write", "edit")
async def write(bench: Bench, given: WriteArguments) -> Action:
    name = writable(bench.call, given.path)
    try:
        before = await buffers.read(bench.call.writer, name)
    except NotFound:
        before = None
    if before:
        _check_known(name, before, bench.seen.get(name))
    return await _changing(bench, name, before, TextFile.of(given.content).text)


def _check_known(name: str, text: str, seen: Seen | None) -> None:
    """Replacing a file would lose whatever of it the model has not seen."""
    if seen is None:
        raise BadRequest(f"{name} exists, and you have not read it. Read it first, or use Edit.")
    if seen.text != text:
        raise Stale(f"{name} has changed since you read it. Read it again, or use Edit.")
    if seen.unread_lines:
        raise BadRequest(
            f"You have read only a part of {name}. Read on from line {min(seen.unread_lines)}, or use Edit."
        )


class EditArguments(Arguments):
    path: str
    old_text: str
    new_text: str


@tool("Edit", "edit")
async def edit(bench: Bench, given: EditArguments) -> Action:
    name = writable(bench.call, given.path)
    before = await buffers.read(bench.call.writer, name)
    old, new = TextFile.of(given.old_text).text, TextFile.of(given.new_text).text
    try:
        return await _changing(bench, name, before, replace_once(before, old, new))
    except NoMatch as reason:
        raise BadRequest(f"{name} is unchanged, because {reason}. Read it, and quote more or exactly.") from None


async def _changing(bench: Bench, name: str, before: str | None, after: str) -> Action:
    call, change = bench.call, writing.Change(path=name, before=before, after=after)
    call.writer.check_saved([name], known_text=before)
    if before == after:
        raise BadRequest(f"That changes nothing in {name}. Give new text that differs.")
    warning = ""
    try:
        now = await asyncio.to_thread(Version.of, name, before or "")
        await confirm_syntax(
            now, await asyncio.to_thread(now.changed_to, after), call.workspace.root, call.configuration.env
        )
    except Doubted as doubt:
        if name not in bench.doubted:
            bench.doubted.add(name)
            remedy = "Correct the text, or send it again if it is valid."
            raise BadRequest(f"{name} is unchanged: with that text, {doubt}. {remedy}") from None
        warning = doubt.warning
    except Refused as reason:
        raise BadRequest(f"{name} is unchanged: with that text, {reason}. Correct the text.") from None
    writing.check_writable(call.workspace.root, change)

    async def perform() -> str:
        if writable(call, name) != name:
            raise Stale(f"{name} has become a link meanwhile. Read it again.")
        is_saved = await buffers.write(call.writer, bench.run.id, bench.run.label, change)
        bench.doubted.discard(name)
        if not before or bench.seen.get(name) == Seen(before):
            bench.seen[name] = Seen(after)
        if not is_saved:
            call.notify(f"{name} is changed in the editor only. Save it, so that commands and `stoker undo` see it.")
            return f"{name} is changed in the editor. Commands see the old text until the user saves it."
        return f"{name} is {'created' if before is None else 'changed'}."

    return Action(name, perform, name, change, warning)
