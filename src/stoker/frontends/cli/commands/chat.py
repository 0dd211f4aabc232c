"""`stoker chat`."""

import re
import sys
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from stoker.base.errors import BadRequest, StokerError
from stoker.frontends.cli.answers import show_answer, talk
from stoker.frontends.cli.approvals import offer_edit
from stoker.frontends.cli.commands.agent import RunView
from stoker.frontends.cli.commands.edit import ACTIONS, show_undone
from stoker.frontends.cli.commands.history import (
    as_markdown,
    chosen_session,
    records_of,
    session_options,
    show_sessions,
)
from stoker.frontends.cli.findings import show_check
from stoker.frontends.cli.options import example, model_options
from stoker.frontends.cli.piped import piped_lines
from stoker.frontends.cli.places import PLACE
from stoker.frontends.cli.requests import print_if_raw, project_folder, request
from stoker.frontends.cli.terminal import print_failure, print_note, print_table
from stoker.frontends.rpc.link import Data
from stoker.prompts.errors import suggest

_DIFF_HEADING = re.compile(r"(?:\x1b\[\d*m)?(?:diff --(?:git|cc) \S|Index: \S+$|\+\+\+ \S|@@ -\d)")


@click.command()
@example("stoker chat --continue")
@session_options
@model_options
def chat(style: str | None, go_on: bool, session: str | None, options: Data, as_json: bool) -> None:
    """Talk about the project.

    @ mentions files, folders and symbols, and / starts a command; both complete as you type. Alt-Enter adds a line.
    Ctrl-C stops an answer, and Ctrl-D leaves. In a pipe, each line is a question.
    """
    conversation = _ChatSession({"style": style, **options}, as_json)
    conversation.session_id = chosen_session(go_on, session)
    if sys.stdin.isatty():
        from stoker.frontends.cli.line_editor import typed_lines

        print_note("Ask about the project. @ mentions code, /help lists commands, Ctrl-D leaves.")
        summaries = {name: command.summary for name, command in conversation.commands.items()}
        lines = typed_lines(summaries, conversation.take_draft)
    else:
        lines = piped_lines()
    has_failed = False
    for line in lines:
        if not sys.stdin.isatty() and _DIFF_HEADING.match(line):  # line by line, ignored files could not be left out
            raise BadRequest("`stoker chat` takes a question from each piped line. Pipe a diff into `stoker ask`.")
        try:
            conversation.say(line)
        except (KeyboardInterrupt, click.Abort):
            if not sys.stdin.isatty():
                raise
            print_note("\nStopped.")
        except (StokerError, click.UsageError) as error:
            print_failure(str(error))
            has_failed = True
        if conversation.is_over:
            break
    if has_failed and not sys.stdin.isatty():
        raise click.exceptions.Exit(1)


class _SlashCommand(NamedTuple):
    run: Callable[[str], object]
    argument: str
    """In brackets if it may be left out."""
    summary: str


class _ChatSession:
    """Does what each line says: a question, or a /command."""

    def __init__(self, options: Data, as_json: bool) -> None:
        self.session_id: str | None = None
        self._record_id: str | None = None
        self._run = RunView()
        self.is_over = False
        self._draft = ""
        self._options, self._as_json = options, as_json
        self.commands = {
            "explain": _SlashCommand(self._explain, "PLACE [QUESTION]", "Explain code"),
            "debug": _SlashCommand(self._debug, "ERROR", "Find an error's cause"),
            "edit": _SlashCommand(partial(self._edit, "INLINECHAT:DIRECT"), "PLACE INSTRUCTION", "Change code"),
            **{
                name: _SlashCommand(partial(self._edit, command), "PLACE [INSTRUCTION]", summary)
                for name, (command, summary) in ACTIONS.items()
            },
            "check": _SlashCommand(self._check, "PLACE", "Look for faults"),
            "agent": _SlashCommand(self._agent, "TASK", "Have the agent do it, going on from its last task"),
            "undo": _SlashCommand(self._undo, "", "Take back the last edit"),
            "new": _SlashCommand(self._new, "", "Start a new session"),
            "retry": _SlashCommand(self._retry, "", "Answer the last question again"),
            "next": _SlashCommand(self._predict, "", "Suggest a next question"),
            "sessions": _SlashCommand(self._sessions, "[WORDS]", "List or search the sessions"),
            "open": _SlashCommand(self._open, "ID", "Go on with a session"),
            "rename": _SlashCommand(self._rename, "TITLE", "Give this session another title"),
            "clear": _SlashCommand(self._clear, "", "Delete this session's turns"),
            "style": _SlashCommand(
                lambda name: options.update(style=name or None), "[NAME]", "direct, general, pseudocode or a preset"
            ),
            "model": _SlashCommand(lambda name: options.update(model=name or None), "[NAME]", "Use another model"),
            "help": _SlashCommand(self._help, "", "List these commands"),
            "exit": _SlashCommand(self._exit, "", "Leave"),
        }

    def take_draft(self) -> str:
        """What the next line starts as."""
        draft, self._draft = self._draft, ""
        return draft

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

    def _talk(self, command: str, data: Data, **fields: object) -> None:
        if command != "TALK:RESEND":  # now, so that a stopped turn belongs to the session too
            self.session_id = self.session_id or uuid.uuid4().hex[:12]
            self._record_id = None
        result = talk(command, data | self._options, {"sessionId": self.session_id, **fields}, self._as_json)
        self._record_id = result.get("recordId", self._record_id)

    def _explain(self, argument: str) -> None:
        data, fields = _at_place(argument)
        self._talk("CODE:EXPLAIN", data, **fields)

    def _debug(self, error: str) -> None:
        self._talk("CODE:DEBUG", {"inputText": error})

    def _retry(self, _: str) -> None:
        self._talk("TALK:RESEND", {"recordId": self._record_id})

    def _edit(self, command: str, argument: str) -> None:
        data, fields = _at_place(argument)
        offer_edit(request(command, data | self._options, **fields), self._options, as_json=self._as_json)

    def _check(self, argument: str) -> None:
        data, fields = _at_place(argument)
        if not print_if_raw(result := request("CODE:CHECK", data | self._options, **fields), self._as_json):
            show_check(result)

    def _agent(self, task: str) -> None:
        self._run.run({"inputText": task, "runId": self._run.run_id} | self._options, self._as_json)

    def _undo(self, _: str) -> None:
        show_undone(request("DIALOG:UNDO"))

    def _new(self, _: str) -> None:
        self.session_id, self._run = None, RunView()
        print_note("This is a new session.")

    def _predict(self, _: str) -> None:
        result = request("TALK:PREDICT", self._options, sessionId=self.session_id)
        if not print_if_raw(result, self._as_json):
            self._draft = result["question"]
            print_note(f"You might ask: {self._draft}" if self._draft else "The model has no suggestion.")

    def _sessions(self, words: str) -> None:
        show_sessions(request("TALK:LIST", {"query": words, "limit": 20})["sessions"])

    def _open(self, session_id: str) -> None:
        records = list(records_of(session_id))
        show_answer([{"text": as_markdown(records[-3:]), "ended": True}])
        self.session_id, self._record_id = session_id, str(records[-1]["id"])

    def _rename(self, title: str) -> None:
        if not self.session_id:
            raise click.UsageError("This session has no question yet. Ask one first.")
        request("TALK:RENAME", {"title": title}, sessionId=self.session_id)

    def _clear(self, _: str) -> None:
        if self.session_id:  # with none, the command would clear every session
            request("TALK:CLEAR", sessionId=self.session_id)
        print_note("This session is empty now.")

    def _help(self, _: str) -> None:
        rows = [(f"/{name} {command.argument}", command.summary) for name, command in self.commands.items()]
        print_table(("command", ""), rows)

    def _exit(self, _: str) -> None:
        self.is_over = True


def _at_place(argument: str) -> tuple[Data, Data]:
    """A request's data and fields. The place may have been completed as a mention, with `@` and quotes."""
    written, rest = re.fullmatch(r'(?s)@?((?:"[^"]*")?\S*)\s*(.*)', argument).groups()  # type: ignore[union-attr]
    written = written.replace('"', "")
    in_project = project_folder() / written.partition(":")[0]
    is_here = Path(written.partition(":")[0]).exists() or not in_project.exists()
    place = PLACE.convert(written if is_here else str(project_folder() / written), None, None)
    return {"inputText": rest, "symbol": place.symbol}, place.fields()
