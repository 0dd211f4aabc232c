"""`stoker undo`."""

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import format_paths, format_table, format_time, print_aside, print_text
from stoker.frontends.rpc.link import Data


@click.command()
@click.argument("edit_id", required=False, metavar="[ID]")
@click.option("--list", "listing", is_flag=True, help="List the edits that can be undone.")
@engine_options
def undo(edit_id: str | None, listing: bool, as_json: bool) -> int:
    """Take back this project's last edit, or all that the agent's last run did. It needs no git.

    It never loses your later work. It exits with 1 if that kept it from restoring a file.

    \b
    Example:
      stoker undo
    """
    result = request("DIALOG:LIST") if listing else request("DIALOG:UNDO", {"editId": edit_id})
    if print_if_raw(result, as_json):
        return int(bool(result.get("kept")))
    if listing and not result["edits"]:
        print_aside("This project has no edit to undo.")
    elif listing:
        rows = [
            (one["editId"], format_time(one["time"]), format_paths(one["paths"], 5), one["label"])
            for one in result["edits"]
        ]
        print_text(format_table(("edit", "written", "files", "request"), rows))
    else:
        show_undone(result)
    return int(bool(result.get("kept")))


def show_undone(undone: Data) -> None:
    print_text(f"Restored {format_paths(undone['restored']) or 'its folders'} ({undone['label']}).")
    if undone["kept"]:
        print_aside(f"Not restored, since that would lose later changes: {format_paths(undone['kept'])}.")
    if undone["redoId"]:
        print_aside(f"To bring it back: stoker undo {undone['redoId']}")
