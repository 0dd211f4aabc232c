"""`stoker ask`."""

import click

from stoker.frontends.cli.answers import show_answer
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.piped import piped_text
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request, stream


@click.command()
@click.argument("question")
@click.argument("places", nargs=-1, type=PLACE, metavar="[PLACE]...")
@model_options
def ask(question: str, places: tuple[Place, ...], model: str | None, dry_run: bool, as_json: bool) -> None:
    """Ask a question about code.

    A place is FILE, FILE:10-20, FILE:10:4 or FILE::Class.method. Piped input is shown to the model too.

    \b
    Examples:
      stoker ask "What does this do?" src/app.py:10-40
      git diff | stoker ask "Is anything missing?"
    """
    shown = [*(place.fields() | {"symbol": place.symbol} for place in places), {"content": piped_text()}]
    data = {"inputText": question, "places": shown, "model": model, "dryRun": dry_run}
    if as_json or dry_run:
        print_if_raw(request("TALK:ASK", data), as_json)
    else:
        show_answer(stream("TALK:ASK", data))
