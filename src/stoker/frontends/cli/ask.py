"""`stoker ask`."""

import click

from stoker.frontends.cli.answers import show_turn
from stoker.frontends.cli.history import chosen_session, session_options
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.piped import piped_text
from stoker.frontends.cli.places import PLACE, Place
from stoker.frontends.cli.requests import print_if_raw, request, stream


@click.command()
@click.argument("question")
@click.argument("places", nargs=-1, type=PLACE, metavar="[PLACE]...")
@click.option("--search/--no-search", default=None, help="Bring code from the project. By default, if none is named.")
@session_options
@model_options
def ask(
    question: str,
    places: tuple[Place, ...],
    search: bool | None,
    style: str | None,
    go_on: bool,
    session: str | None,
    model: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Ask a question about code.

    A place is FILE, FILE:10-20, FILE:10:4, FILE::Class.method or a folder. Piped input is shown to the model too.
    The question may mention @FILE, @FOLDER, @SYMBOL, @diff, @project and @knowledge.

    \b
    Examples:
      stoker ask "What does this do?" src/app.py:10-40
      stoker ask "How are refunds calculated?"
      stoker ask --continue "And who calls @RefundService?"
      git diff | stoker ask "Is anything missing?"
    """
    shown = [*(place.fields() | {"symbol": place.symbol} for place in places), {"content": piped_text()}]
    data = {"inputText": question, "places": shown, "search": search, "style": style, "model": model, "dryRun": dry_run}
    session_id = chosen_session(go_on, session)
    if as_json or dry_run:
        print_if_raw(request("TALK:ASK", data, sessionId=session_id), as_json)
    else:
        show_turn(stream("TALK:ASK", data, sessionId=session_id), named=[str(place.path) for place in places])
