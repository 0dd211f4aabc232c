"""What each line of `stoker chat` does: a question, or a /command."""

import re
import uuid
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import click

from stoker.frontends.cli.answers import show_answer, show_turn
from stoker.frontends.cli.history import as_markdown, records_of, show_sessions
from stoker.frontends.cli.requests import print_if_raw, request, stream
from stoker.frontends.cli.terminal import format_table, print_aside, print_text
from stoker.frontends.rpc.connection import Data
from stoker.prompts.errors import suggest


class Slash(NamedTuple):
    run: Callable[[str], object]
    argument: str
    """In brackets if it may be left out."""
    summary: str


class Conversation:
    def __init__(self, options: Data, as_json: bool) -> None:
        self.session_id: str | None = None
        self.is_over = False
        self.draft = ""
        """What the next line starts as."""
        self._options, self._as_json = options, as_json
        self.commands = {
            "new": Slash(self._new, "", "Start a new session"),
            "retry": Slash(lambda _: self._talk("TALK:RESEND", {}), "", "Answer the last question again"),
            "next": Slash(self._predict, "", "Suggest a next question"),
            "sessions": Slash(self._sessions, "[WORDS]", "List or search the sessions"),
            "open": Slash(self._open, "ID", "Go on with a session"),
            "rename": Slash(self._rename, "TITLE", "Give this session another title"),
            "clear": Slash(self._clear, "", "Delete this session's turns"),
            "style": Slash(
                lambda name: options.update(style=name or None), "[NAME]", "direct, general, pseudocode or a preset"
            ),
            "model": Slash(lambda name: options.update(model=name or None), "[NAME]", "Use another model"),
            "help": Slash(self._help, "", "List these commands"),
            "exit": Slash(self._exit, "", "Leave"),
        }

    def say(self, line: str) -> None:
        slash = re.fullmatch(r"(?s)/([\w-]+)(?:\s+(.*))?", line.strip())  # `/api/orders fails` is a question
        if not slash:
            if line.strip():
                self._talk("TALK:ASK", {"inputText": line})
            return
        name, argument = slash[1].lower(), slash[2] or ""
        if name not in self.commands:
            raise click.UsageError(f"There is no command /{name}. {suggest(name, self.commands)}")
        command = self.commands[name]
        if not argument and command.argument[:1] not in ("", "["):
            raise click.UsageError(f"Write it as /{name} {command.argument}.")
        command.run(argument)

    def _talk(self, command: str, data: Data) -> None:
        self.session_id = self.session_id or uuid.uuid4().hex[:12]  # now, so that a stopped turn belongs to it too
        data |= self._options
        if self._as_json or data["dryRun"]:
            print_if_raw(request(command, data, sessionId=self.session_id), self._as_json)
        else:
            with closing(stream(command, data, sessionId=self.session_id)) as frames:
                show_turn(frames)

    def _new(self, _: str) -> None:
        self.session_id = None
        print_aside("This is a new session.")

    def _predict(self, _: str) -> None:
        result = request("TALK:PREDICT", self._options, sessionId=self.session_id)
        if not print_if_raw(result, self._as_json):
            self.draft = result["question"]
            print_aside(f"You might ask: {self.draft}" if self.draft else "The model has no suggestion.")

    def _sessions(self, words: str) -> None:
        show_sessions(request("TALK:LIST", {"query": words, "limit": 20})["sessions"])

    def _open(self, session_id: str) -> None:
        show_answer([{"text": as_markdown(list(records_of(session_id))[-3:]), "ended": True}])
        self.session_id = session_id

    def _rename(self, title: str) -> None:
        request("TALK:RENAME", {"title": title}, sessionId=self.session_id)

    def _clear(self, _: str) -> None:
        if self.session_id:  # with none, the command would clear every session
            request("TALK:CLEAR", sessionId=self.session_id)
        print_aside("This session is empty now.")

    def _help(self, _: str) -> None:
        rows = [(f"/{name} {command.argument}", command.summary) for name, command in self.commands.items()]
        print_text(format_table(("command", ""), rows))

    def _exit(self, _: str) -> None:
        self.is_over = True
