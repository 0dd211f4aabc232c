"""`stoker debug`."""

import click

from stoker.frontends.cli.answers import talk
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.piped import piped_text
from stoker.frontends.cli.places import PLACE, Place


@click.command()
@click.argument("error", default="")
@click.option("--at", "place", type=PLACE, help="Code to show the model, beside that of the frames.")
@model_options
def debug(error: str, place: Place | None, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Find the cause of an error. A stack trace's frames are followed into the project.

    \b
    Examples:
      mvn test 2>&1 | stoker debug
      stoker debug "total is off by a cent" --at src/Order.java::Order.total
    """
    data = {
        "inputText": f"{error}\n{piped_text()}",
        "symbol": place and place.symbol,
        "model": model,
        "dryRun": dry_run,
    }
    talk("CODE:DEBUG", data, place.fields() if place else {}, as_json)
