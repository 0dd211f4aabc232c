"""Typing in `stoker chat`: editing, earlier questions, several lines, and menus for @ and /."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from stoker.base.errors import StokerError
from stoker.frontends.cli.requests import connection
from stoker.frontends.cli.terminal import printable

_RECALLED_SESSIONS = 10


def typed_lines(commands: Mapping[str, str], take_draft: Callable[[], str]) -> Iterator[str]:
    """Until Ctrl-D. `commands` has the summary of each, and `take_draft` gives what the next line starts as."""
    session: PromptSession[str] = PromptSession(
        [("bold ansicyan", "› ")],
        prompt_continuation="  ",
        multiline=True,
        key_bindings=_keys(),
        completer=_ChatCompleter(commands),
        history=InMemoryHistory(_earlier_questions()),
    )
    while True:
        try:
            yield session.prompt(default=printable(take_draft()))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _earlier_questions() -> list[str]:
    """From the history itself, so that what is deleted there is gone here too."""
    with suppress(StokerError):
        sessions = connection().call("TALK:LIST", {"thisProject": True, "limit": _RECALLED_SESSIONS})["sessions"]
        pages = (connection().call("TALK:HISTORY", sessionId=one["sessionId"]) for one in reversed(sessions))
        return [record["user"]["content"] for page in pages for record in page["records"]]
    return []


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif buffer.text.count("```") % 2:  # inside a code block
            buffer.insert_text("\n")
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


class _ChatCompleter(Completer):
    def __init__(self, commands: Mapping[str, str]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before = document.text_before_cursor
        if re.fullmatch(r"/[\w-]*", before):
            for name, summary in self._commands.items():
                if name.startswith(before[1:]):
                    yield Completion(f"/{name}", -len(before), display_meta=summary)
        elif typed := re.search(r"(?a)(?<!\w)@(\S*)$", before[-300:]):
            with suppress(StokerError):
                for mention in connection().call("TALK:MENTIONS", {"prefix": typed[1]})["mentions"]:
                    yield Completion(mention["text"], -len(typed[1]), display_meta=mention["kind"])
