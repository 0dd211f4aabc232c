"""Running a request for a command, with its progress and notices shown on the way."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from stoker.base.folders import find_project
from stoker.frontends.cli.terminal import ProgressDisplay, format_table, print_aside, print_json, print_text
from stoker.frontends.rpc.connection import Connection, Data


@cache
def project_folder() -> Path:
    return find_project(Path.cwd())


@contextmanager
def connect() -> Iterator[Connection]:
    """A connection in the current project. Leaving, by Ctrl-C too, aborts what it started."""
    from stoker.frontends.rpc.in_process import engine_in_process

    here = Path.cwd()
    with engine_in_process() as channel, closing(Connection(channel)) as connection:
        client = {"projectPath": str(project_folder()), "clientName": "cli", "workingFolder": str(here)}
        connection.call("ACTION:INIT", client | {"env": dict(os.environ)})
        yield connection


def stream(command: str, data: Data | None = None, **fields: object) -> Iterator[Data]:
    """The frames of one request. Its progress is shown, not yielded."""
    display = ProgressDisplay()
    try:
        with connect() as connection:
            for frame in connection.stream(command, data, **fields):
                if "progress" in frame:
                    display.show(frame["progress"])
                    continue
                display.clear()
                yield frame
    finally:
        display.clear()


def request(command: str, data: Data | None = None, **fields: object) -> Data:
    """The final frame of one request, with any streamed text joined into it."""
    streamed = {"text": "", "reasonText": ""}
    for frame in stream(command, data, **fields):
        if frame.get("discardText"):
            streamed["text"] = ""
        for key in streamed:
            streamed[key] += frame.get(key, "")
        if "notice" in frame:
            print_aside(frame["notice"])
    return frame | {key: text for key, text in streamed.items() if text}


def print_if_raw(result: Data, as_json: bool) -> bool:
    """Print a result that is wanted as JSON or is a dry run's. False if it is neither."""
    if as_json:
        print_json(result)
    elif result.get("dryRun"):
        print_text(result["prompt"])
        rows = [(part["name"], part["tokens"], part["state"], part["reason"]) for part in result["parts"]]
        print_aside("\n" + format_table(("part", "tokens", "state", "why"), rows))
        print_aside(
            f"About {result['tokens']:,} of {result['budget']:,} tokens, for {result['model']}. Nothing was sent."
        )
    return as_json or bool(result.get("dryRun"))
