"""`stoker explain`."""

import click

from stoker.frontends.cli.answers import talk
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.places import PLACE, Place


@click.command()
@click.argument("place", type=PLACE)
@click.argument("question", default="")
@model_options
def explain(place: Place, question: str, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Explain code. Follow it up with `stoker ask --continue`.

    \b
    Example:
      stoker explain src/Order.java::Order.total
    """
    data = {"inputText": question, "symbol": place.symbol, "model": model, "dryRun": dry_run}
    talk("CODE:EXPLAIN", data, place.fields(), as_json, [place.path])
