"""`stoker edit`."""

import click

from stoker.frontends.cli.offers import decide, say_written, yes_option
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request

ACTIONS = {
    "doc": ("CODE:COMMENT", "Add doc comments; no code changes"),
    "comments": ("CODE:INLINE_COMMENT", "Add comments between the lines; no code changes"),
    "optimize": ("CODE:OPTIMIZE", "Make it faster or clearer"),
    "split": ("CODE:SPLIT", "Split a long function"),
    "fix": ("CODE:FIX", "Fix the problem that the instruction names"),
}


@click.command()
@click.argument("place", type=PLACE, required=False)
@click.argument("instruction", default="")
@click.option(
    "--category",
    type=click.Choice(["doc", "lineDoc", "edit", "generate"], case_sensitive=False),
    help="The kind of edit, instead of telling it from the instruction.",
)
@click.option("--accept", "waiting", metavar="ID", help="Write an edit that was offered earlier.")
@yes_option
@model_options
def edit(
    place: Place | None,
    instruction: str,
    category: str | None,
    waiting: str | None,
    yes: bool,
    model: str | None,
    dry_run: bool,
    as_json: bool,
    **actions: bool,
) -> None:
    """Change code, after showing the diff.

    A cursor, FILE:LINE:COLUMN, means its function. Nothing is written until you accept.

    \b
    Examples:
      stoker edit src/Order.java::Order.total "Round to whole cents"
      stoker edit src/shop.py --doc
      stoker edit src/shop.py:40:1 --split --yes
    """
    chosen = [ACTIONS[name][0] for name, is_set in actions.items() if is_set]
    if waiting:
        if place or dry_run:
            raise click.UsageError("--accept takes only an edit's id.")
        applied = request("DIALOG:ACCEPT", {"editId": waiting})
        if not print_if_raw(applied, as_json):
            say_written(applied)
        return
    if place is None or len(chosen) > 1 or not (chosen or instruction or category):
        raise click.UsageError("Give a place, and an instruction or one action such as --doc.")
    options = {"model": model, "dryRun": dry_run}
    data = options | {"inputText": instruction, "symbol": place.symbol, "category": category}
    decide(
        request(chosen[0] if chosen else "INLINECHAT:DIRECT", data, **place.fields()), options, yes=yes, as_json=as_json
    )


edit.params[2:2] = [
    click.Option([f"--{name}"], is_flag=True, help=f"{summary}.") for name, (_, summary) in ACTIONS.items()
]
