"""`stoker undo`."""

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import format_table, format_time, print_aside, print_text


@click.command()
@click.argument("edit_id", required=False, metavar="[ID]")
@click.option("--list", "listing", is_flag=True, help="List the edits that can be undone.")
@engine_options
def undo(edit_id: str | None, listing: bool, as_json: bool) -> None:
    """Take back this project's last edit, unless its files have changed since. It needs no git.

    \b
    Example:
      stoker undo
    """
    result = request("DIALOG:LIST") if listing else request("DIALOG:UNDO", {"editId": edit_id})
    if print_if_raw(result, as_json):
        return
    if listing and not result["edits"]:
        print_aside("This project has no edit to undo.")
    elif listing:
        rows = [
            (one["editId"], format_time(one["time"]), ", ".join(one["paths"]), one["label"]) for one in result["edits"]
        ]
        print_text(format_table(("edit", "written", "files", "request"), rows))
    else:
        print_text(f"Restored {', '.join(result['restored'])} ({result['label']}).")
