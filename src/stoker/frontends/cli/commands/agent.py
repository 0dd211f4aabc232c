"""`stoker agent`."""

from contextlib import closing

import click

from stoker.base.errors import StokerError
from stoker.frontends.cli.answers import show_answer
from stoker.frontends.cli.approvals import answer_approval, show_call
from stoker.frontends.cli.options import example, metadata_option, model_options
from stoker.frontends.cli.piped import piped_text
from stoker.frontends.cli.requests import print_if_raw, request, stream
from stoker.frontends.cli.terminal import (
    can_ask,
    discard_typed_ahead,
    format_paths,
    format_time,
    print_note,
    print_table,
)
from stoker.frontends.rpc.link import Data

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
_SHOWN_LINES = 6
_SHOWN_COLUMNS = 300


@click.command()
@example("stoker agent \"Make tests/test_prices.py pass\" --allow 'Edit,Bash(pytest *)'")
@click.argument("task", nargs=-1)
@click.option("--preset", metavar="ID", help="By default code-assistant. `stoker prompt list` has them all.")
@metadata_option("--set", "metadata", "Metadata, which switches prompt modules on. Repeatable.")
@click.option(
    "--allow", multiple=True, metavar="RULE", help="Needs no approval: Edit, or 'Bash(pytest *)'. Repeatable."
)
@click.option("--resume", metavar="RUN", help="Go on with a run, with a further task or without.")
@click.option("--list", "is_listing", is_flag=True, help="List this project's runs.")
@click.option("--delete", metavar="RUN", help="Forget a run's transcript.")
@model_options
def agent(
    task: tuple[str, ...],
    preset: str | None,
    metadata: dict[str, str],
    allow: tuple[str, ...],
    resume: str | None,
    is_listing: bool,
    delete: str | None,
    options: Data,
    as_json: bool,
) -> int:
    """Have the model work on a task with tools. It asks before it writes, runs a command or uses the network.

    With no terminal, what --allow does not cover is refused. It exits with 1 if a limit stopped it.
    """
    if delete:
        request("AGENT:DELETE", {"runId": delete})
        return 0
    if is_listing:
        if not print_if_raw(listed := request("AGENT:LIST"), as_json):
            rows = [(run["runId"], format_time(run["time"]), run["title"]) for run in listed["runs"]]
            print_table(("run", "time", "task"), rows)
        return 0
    text = "\n\n".join(filter(None, [" ".join(task), piped_text().strip()]))
    if not (text or resume):
        raise click.UsageError("Say what to do, or give --resume RUN.")
    data = {"inputText": text, "preset": preset, "metadata": metadata, "allow": allow, "runId": resume}
    return int(RunView().run(data | options, as_json).get("stopReason", "done") != "done")


class RunView:
    """Shows a run as it goes, and asks for its approvals."""

    def __init__(self) -> None:
        self.run_id: str | None = None
        self._is_shown = False
        self._written: list[str] = []

    def run(self, data: Data, as_json: bool) -> Data:
        if as_json or data.get("dryRun"):
            print_if_raw(result := request("AGENT:RUN", data), as_json)
            self.run_id = result.get("runId", self.run_id)
            return result
        self._written, self._is_shown = [], False
        try:
            with closing(stream("AGENT:RUN", data | {"interactive": can_ask()})) as run:
                return show_answer(run, self._show)
        except (KeyboardInterrupt, click.Abort, StokerError) as stop:
            if self.run_id:
                after_echo = "" if isinstance(stop, StokerError) else "\n"
                print_note(f"{after_echo}Stopped. To go on: stoker agent --resume {self.run_id}")
            raise
        finally:
            discard_typed_ahead()
            if self._is_shown:
                print_note("If the last step has changed any file, `stoker undo` takes that back too.")
            if self._written:
                print_note(f"Changed: {format_paths(self._written)}. `stoker undo` takes it all back.")

    def _show(self, frame: Data) -> None:
        self.run_id = frame.get("runId", self.run_id)
        if "todos" in frame:
            print_note("\n".join(f"  {_MARKS[todo['status']]} {todo['content']}" for todo in frame["todos"]))
        elif question := frame.get("approval"):
            answer_approval(question)
        elif use := frame.get("toolCall"):
            self._show_use(use)

    def _show_use(self, use: Data) -> None:
        if not self._is_shown:
            show_call(use)
        self._is_shown = use["status"] == "running"
        self._written += use["written"]
        if use["status"] == "failed" or (use["status"] == "done" and use["kind"] == "execute"):
            lines = use["output"].split("\n")
            shown = [lines[0], "…", *lines[2 - _SHOWN_LINES :]] if len(lines) > _SHOWN_LINES else lines
            for line in shown:
                print_note(f"  {line[:_SHOWN_COLUMNS]}…" if len(line) > _SHOWN_COLUMNS else f"  {line}")
