"""`stoker ask`."""

import click

from stoker.frontends.cli.answers import talk
from stoker.frontends.cli.history import chosen_session, session_options
from stoker.frontends.cli.options import model_options
from stoker.frontends.cli.piped import piped_text
from stoker.frontends.cli.places import PLACE, Place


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

    A place is FILE, FILE:10-20, FILE:10:4, FILE::Class.method or a folder; FILE may be just the end of a path.
    Piped input is shown to the model too. The question may mention @FILE, @FOLDER, @SYMBOL, @diff, @project and
    @knowledge.

    \b
    Examples:
      stoker ask "What does this do?" src/app.py:10-40
      stoker ask "How are refunds calculated?"
      stoker ask --continue "And who calls @RefundService?"
      git diff | stoker ask "Is anything missing?"
    """
    shown = [*(place.fields() | {"symbol": place.symbol} for place in places), {"content": piped_text()}]
    data = {"inputText": question, "places": shown, "search": search, "style": style, "model": model, "dryRun": dry_run}
    talk("TALK:ASK", data, {"sessionId": chosen_session(go_on, session)}, as_json, [place.path for place in places])
