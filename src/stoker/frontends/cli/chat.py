"""`stoker chat`."""

import re
import sys

import click

from stoker.base.errors import BadRequest, StokerError
from stoker.frontends.cli.conversation import Conversation
from stoker.frontends.cli.history import chosen_session, session_options
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.piped import piped_lines
from stoker.frontends.cli.terminal import print_aside, print_failure

_DIFF_HEADING = re.compile(r"(?:\x1b\[\d*m)?(?:diff --(?:git|cc) \S|Index: \S+$|\+\+\+ \S|@@ -\d)")


@click.command()
@session_options
@model_options
def chat(style: str | None, go_on: bool, session: str | None, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Talk about the project.

    @ mentions files, folders and symbols, and / starts a command; both complete as you type. Alt-Enter adds a line.
    Ctrl-C stops an answer, and Ctrl-D leaves. In a pipe, each line is a question.

    \b
    Example:
      stoker chat --continue
    """
    conversation = Conversation({"style": style, "model": model, "dryRun": dry_run}, as_json)
    conversation.session_id = chosen_session(go_on, session)
    if sys.stdin.isatty():
        from stoker.frontends.cli.line_editor import typed_lines

        print_aside("Ask about the project. @ mentions code, /help lists commands, Ctrl-D leaves.")
        lines = typed_lines(conversation)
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
            print_aside("\nStopped.")
        except (StokerError, click.UsageError) as error:
            print_failure(str(error))
            has_failed = True
        if conversation.is_over:
            break
    if has_failed and not sys.stdin.isatty():
        raise click.exceptions.Exit(1)
