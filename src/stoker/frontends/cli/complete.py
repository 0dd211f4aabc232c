"""`stoker complete`."""

import click

from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import print_aside, print_text


@click.command()
@click.argument("place", type=PLACE, metavar="FILE:LINE:COLUMN")
@click.option("--mode", type=click.Choice(["auto", "line", "block"]), help="How much to suggest.")
@model_options
def complete(place: Place, mode: str | None, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Suggest code at a cursor.

    The cursor stands before the given column; both numbers start at 1. The file is not changed.

    \b
    Example:
      stoker complete src/app.py:12:9
    """
    if place.column is None:
        raise click.UsageError("Completion needs a cursor, such as app.py:12:9.")
    result = request("CODE:COMPLETE", {"model": model, "dryRun": dry_run, "mode": mode, "wait": True}, **place.fields())
    if print_if_raw(result, as_json):
        return
    if result["text"]:
        print_text(result["text"])
    else:
        print_aside(result["reason"])
